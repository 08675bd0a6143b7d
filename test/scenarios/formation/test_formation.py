"""Trained formations, judged from the robots' own poses."""

import numpy as np
import pytest

from marl_ros.files import shipped
from marl_ros.scenarios.formation.shapes import SHAPES
from marl_ros.tasks.scenario import load_task
from marl_ros.training.evaluation import evaluate, play_episodes
from marl_ros.training.trainer import Trainer, train

DISTURBED = "disturbance.delay=0.1", "disturbance.noise=0.01"


def on_model(policy, *changes, episodes=10, **options):
    return evaluate(load_task("formation", changes), policy, episodes, backend="model", **options)


def track(task, policy, backend="model"):
    """An episode's outcome, and the robots' states and commands at each step."""
    steps = []

    def watch(runner, *_):
        steps.append((runner.world.sensed.copy(), runner.world.command.copy()))

    (outcome,) = play_episodes(task, policy, 1, 3, backend, watch=watch)
    states, commands = map(np.array, zip(*steps, strict=True))
    return outcome, states[..., 0] + 1j * states[..., 1], states, commands


def misfit(positions, goal, shape):
    """The farthest that any place of a shape, laid along x at the goal, is from a robot."""
    offsets = 0.6 * np.array([SHAPES[shape](k, len(positions)) for k in range(len(positions))])
    wanted = goal + offsets
    return np.abs(wanted[:, None] - positions).min(axis=1).max()


def test_the_shape_is_learned_and_the_context_tightens_it(policy):
    error = on_model(policy)["mean_error_m"]
    blank = Trainer(load_task("formation")).checkpoint()
    assert on_model(blank, episodes=2)["mean_error_m"] > 0.3
    assert error < 0.0006
    assert error < 0.8 * on_model(policy, commands=False)["mean_error_m"]


def test_the_baseline_has_the_context_so_errors_do_not_add_up_along_a_column():
    assert on_model("baseline", "robots=12", "shape=column")["mean_error_m"] < 0.0003


def test_smoothing_and_prediction_each_help_under_delay_and_noise(policy):
    error = on_model(policy, *DISTURBED)["mean_error_m"]
    assert error < 1.25 * on_model("baseline", *DISTURBED)["mean_error_m"] < 0.003
    for without in ("smoothing=null", "prediction=false"):
        assert error < 0.8 * on_model(policy, *DISTURBED, without)["mean_error_m"]


@pytest.mark.parametrize(
    "changes", [(), ("shape=grid", "events=[{after: 3, shape: circle}]", "route=[[2, 0]]")]
)
def test_fifty_robots_form_and_change_shape_in_time(policy, changes):
    result = on_model(policy, "robots=50", *changes, episodes=10)
    assert (result["collisions"], result["success_rate"]) == (0, 1)


@pytest.mark.parametrize(
    "changes",
    [
        ("robots=2",),
        ("robots=12", *DISTURBED),
        ("shape=circle", "disturbance.slip=0.1"),
        ("absent=[robot_0]", "events=[{after: 2, join: robot_0}]", "route=[[2, 0]]"),
    ],
)
def test_a_policy_of_five_serves_other_teams(policy, changes):
    result = on_model(policy, *changes, episodes=3)
    assert (result["collisions"], result["success_rate"]) == (0, 1)
    assert result["mean_error_m"] < 0.03


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("leaver", [0, 2])
def test_the_gap_closes_when_a_robot_leaves(policy, shape, leaver):
    event = f"events=[{{after: 6, leave: robot_{leaver}}}]"
    task = load_task("formation", [f"shape={shape}", event, "route=[{at: [2.5, 0], yaw: 0}]"])
    outcome, positions, _, commands = track(task, policy)
    stayed = np.delete(np.arange(5), leaver)
    leader = stayed[np.abs(positions[-1, stayed] - 2.5).argmin()]
    assert abs(positions[-1, leader] - 2.5) < 0.03
    assert misfit(positions[-1, stayed], 2.5, shape) < 0.03
    assert 0 < outcome["repair_time"] < 15
    assert not commands[-5:, leaver].any()


@pytest.mark.parametrize("changes", [(), DISTURBED, ("disturbance.delay=0.5",)])
def test_the_filter_keeps_random_robots_apart(changes):
    crowded = "robots=9", "shape=grid", "spacing=0.35", "scatter=0.1", "route=[[0.5, 0]]"
    task = load_task("formation", [*crowded, "obstacles=[{at: [0, 1], radius: 0.4}]", *changes])
    assert evaluate(task, "random", 20, backend="model")["collisions"] == 0
    positions = track(task, "random")[1]
    apart = np.abs(positions[:, :, None] - positions[:, None, :]) + np.eye(9)
    assert 2 * task.base.radius < apart.min() < 2 * task.base.radius + 0.08
    assert np.abs(positions - 1j).min() > 0.4 + task.base.radius


def test_a_base_that_cannot_reverse_is_never_asked_to():
    task = load_task("formation", ["reverse=false"])
    forward = train(task, 1_500_000, seed=11)
    outcome, _, _, commands = track(task, forward)
    assert commands[..., 0].min() == 0
    assert outcome["error_sum"] / outcome["measured_steps"] < 0.01


def test_the_tour_in_pybullet(policy):
    task = load_task(str(shipped("config", "formation_tour.yaml")))
    outcome, positions, _, _ = track(task, policy, "pybullet")
    leader = np.abs(positions[-1] - (8 + 1j)).argmin()
    assert (outcome["contacts"], outcome["overlaps"], outcome["arrived"]) == (0, 0, 1)
    assert leader != 0
    assert abs(positions[-1, leader] - (8 + 1j)) < 0.03
    assert misfit(positions[-1], 8 + 1j, "circle") < 0.03
    assert np.abs(positions - (5 + 0j)).min() < 0.03
    assert np.abs(positions - (2.5 + 0.2j)).min() > 0.25 + task.base.radius


def test_the_leader_learns_to_wait_for_a_slow_robot_that_only_evaluations_tell_it_of(policy):
    slow = "shape=column", "scatter=0.1", "slow={robot_3: 0.048}", "route=[[2, 0]]"
    task = load_task("formation", slow)
    outcomes = play_episodes(task, policy, 10, backend="model")
    error = task.summarise(outcomes)["mean_error_m"]
    assert outcomes["arrived"].all()
    assert outcomes["travel_time"].min() > (2 - 2 * task.settings.tolerance) / 0.048
    assert error < 0.5 * on_model(policy, *slow, "commands.evaluations=false")["mean_error_m"]


def test_the_leader_does_not_wait_for_a_team_that_keeps_up(policy):
    times = [
        play_episodes(load_task("formation", [pacing]), policy, 10, backend="model")["travel_time"]
        for pacing in ("pacing=true", "pacing=false")
    ]
    assert times[0].sum() < 1.02 * times[1].sum()
