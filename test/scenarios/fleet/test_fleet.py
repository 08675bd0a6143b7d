"""The fleet's rules under any policy, its planner and baseline, and what it learns."""

import floor_plans
import numpy as np
import pytest

from marl_ros.compiling import bound
from marl_ros.coordination.agent import NOBODY, TERMINAL
from marl_ros.errors import InputError
from marl_ros.robots.bases import position
from marl_ros.robots.maps import generated
from marl_ros.robots.maps.roadmap import MOVES, lanes_from
from marl_ros.scenarios.fleet import scene
from marl_ros.scenarios.fleet.state import PARKED, STOPPED
from marl_ros.tasks.scenario import load_task
from marl_ros.training import loop
from marl_ros.training.evaluation import evaluate, play_episodes, rollout
from marl_ros.training.explanation import Explainer
from marl_ros.training.trainer import train

DISTURBED = "disturbance={delay: 0.15, noise: 0.01}"


def on_model(policy, changes, episodes=1):
    return evaluate(load_task("fleet", changes), policy, episodes, seed=3, backend="model")


@pytest.fixture
def crowd(tmp_path):
    """A floor that no policy was trained on, with 15% of its cells taken."""
    free = generated.clutter(np.random.default_rng(40), 20, 0.25)
    return [f"map={floor_plans.save(tmp_path, free)}", f"robots={round(0.15 * free.sum())}"]


@pytest.mark.parametrize("played", ["random", "baseline"])
def test_no_two_robots_ever_hold_one_node_or_touch(crowd, played):
    task, ticks = load_task("fleet", [*crowd, DISTURBED, "seconds=90"]), []

    def watch(runner, *_):
        traffic, percepts = runner.world.traffic, runner.mailboxes.percepts
        held = traffic.robots["node"]
        assert traffic.holders[held].tolist() == list(range(len(held)))
        assert (traffic.holders != NOBODY).sum() == len(set(traffic.robots["next"])) == len(held)
        assert (traffic.claims == NOBODY).all()
        order = runner.world.order.tolist()
        ticks.append(order[0] != NOBODY)
        for robot in order if ticks[-1] else ():
            for child in set(percepts["children"][robot].astype(int)) - {NOBODY}:
                assert robot in percepts["parents"][child]
                assert order.index(robot) < order.index(child)

    (outcome,) = play_episodes(task, played, 1, backend="model", watch=watch)
    assert outcome["overlaps"] == 0
    assert 15 < sum(ticks) < len(ticks) / 10


def test_the_planners_distances_are_scipys(crowd):
    task = load_task("fleet", crowd)
    playing = rollout(task, "baseline", 0)
    bound(loop.begin, playing.runner.world)(0, 0, False)
    bound(loop.step, playing)()
    traffic = playing.runner.world.traffic
    for robot, goal in enumerate(traffic.robots["goal"]):
        assert traffic.distances[robot].tolist() == lanes_from(task.roadmap, goal).tolist()
        assert scene.path(traffic, robot)[-1] == traffic.nodes["at"][goal]


def test_a_robot_alone_does_what_its_twin_does(crowd):
    figures = on_model("baseline", [crowd[0], "robots=1", "seconds=1000"])
    assert figures["solo_share"] == pytest.approx(1, abs=0.03)


def test_in_a_crowd_commands_beat_the_context_and_pibt(crowd, policy):
    changes = [*crowd, "seconds=900"]
    control = train(load_task("fleet", ["learner=context"]), steps=1_000_000)
    ours = on_model(policy, changes, 4)["goals_per_minute"]
    assert ours > 1.3 * on_model(control, [*changes, "learner=context"])["goals_per_minute"]
    assert ours > on_model("baseline", changes, 4)["goals_per_minute"]


@pytest.mark.parametrize("bay", [1, 4, 8, None])
def test_two_robots_learn_to_pass_where_pibt_jams(tmp_path, policy, bay):
    meeting = (
        floor_plans.corridor_swap(tmp_path, bay) if bay else floor_plans.dead_end_exit(tmp_path)
    )
    changes = [*meeting, DISTURBED, "detour_after=null"]
    assert on_model(policy, changes, 10)["success_rate"] == 1
    if bay in (1, None):
        assert on_model("baseline", changes, 10)["success_rate"] == 0


def test_robots_share_a_door_in_pybullet(tmp_path, policy):
    path = floor_plans.save(tmp_path, floor_plans.DOOR)
    task = load_task("fleet", [f"map={path}", "robots=4", DISTURBED, "seconds=90"])
    figures = evaluate(task, policy, 1, backend="pybullet")
    assert (figures["collisions"], figures["goals_per_minute"] > 5) == (0, True)


def test_pybullet_has_the_maps_walls(tmp_path):
    from marl_ros.scenarios.fleet.simulator import FleetSimulator

    task = load_task("fleet", [f"map={floor_plans.save(tmp_path, floor_plans.DOOR)}", "robots=1"])
    world = task.world()
    world.sensed[0, :2], world.command[0, 0] = (1.5, 0.3), 0.2
    simulator = FleetSimulator(task, world)
    simulator.reset()
    for _ in range(25):
        simulator.step()
    assert simulator.touched
    assert world.sensed[0, 0] < 1.8
    simulator.close()


def drive(task, policy, dead=None):
    """Play an episode in which a robot's wheels stop for good after 2 s. Returns its steps."""
    playing = rollout(task, policy, 0)
    world, steps = playing.runner.world, []
    step, advance = bound(loop.step, playing), bound(loop.advance, world)
    bound(loop.begin, world)(0, 0, False)
    while step() < TERMINAL:
        if dead is not None and len(steps) > 20:
            world.command[dead] = 0
        advance()
        steps.append([position(state) for state in world.sensed])
    assert world.outcome["overlaps"] == 0
    return world, np.array(steps)


def test_a_parked_robot_makes_way_when_asked_and_returns(tmp_path, policy):
    path = floor_plans.save(tmp_path, floor_plans.DOOR)
    starts = floor_plans.poses("starts", (0.3, 0.9), (2.15, 0.95), (3.8, 0.2))
    task = load_task("fleet", [f"map={path}", "robots=3", starts, "goals={robot_0: [3.8, 1.6, 2]}"])
    world, steps = drive(task, policy)
    assert world.outcome["all_arrived"]
    assert np.abs(steps[-1] - [3.8 + 1.6j, 2.15 + 0.95j, 3.8 + 0.2j]).max() < 0.05
    assert np.angle(world.traffic.robots["heading"][0]) == pytest.approx(2, abs=0.06)
    assert np.abs(steps[:, 1] - steps[0, 1]).max() > 0.5
    assert np.abs(steps[:30, 2] - steps[0, 2]).max() == 0


@pytest.mark.parametrize("played", ["learned", "baseline"])
def test_a_robot_that_dies_in_the_way_is_driven_round(tmp_path, policy, played):
    path = floor_plans.save(tmp_path, ["........", ".@@@@@@.", "........"])
    starts = floor_plans.poses("starts", (2.1, 0.3, 0), (1.5, 0.3, 0), (0.9, 0.3, 0))
    goals = floor_plans.poses("goals", (4.5, 1.5), (4.5, 0.3), (3.9, 0.3))
    task = load_task("fleet", [f"map={path}", "robots=3", starts, goals])
    world, steps = drive(task, policy if played == "learned" else played, dead=0)
    assert world.traffic.robots["mode"].tolist() == [STOPPED, PARKED, PARKED]
    assert np.abs(steps[-1, 1:] - [4.5 + 0.3j, 3.9 + 0.3j]).max() < 0.05


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ("starts={robot_1: [0.9, 0.3]}", r"starts.robot_1: \(0.9, 0.3\) is in a wall"),
        ("goals={robot_0: [-3, 0]}", "goals.robot_0: .* off the map"),
        ("goals={robot_0: [0.55, 0.3]}", "goals.robot_0: .* too near a wall"),
        ("goals={robot_0: [0.3, 0.3]}", "goals.robot_0: it is cut off"),
        ("goals={robot_0: [2.1, 0.3], robot_1: [2.2, 0.3]}", "too near that of robot_0"),
        ("goals={robot_7: [2.1, 0.3]}", "goals: no robot 'robot_7'"),
        ("robots=9", "has room for 3 at most"),
        ("cell=0.3", "need 0.48 m or more"),
        ("map=gone.yaml", "gone.yaml: No such file"),
    ],
)
def test_a_place_that_cannot_be_is_refused_by_name(tmp_path, change, cause):
    path = floor_plans.save(tmp_path, [".@...", ".@..."])
    with pytest.raises(InputError, match=cause):
        load_task("fleet", [f"map={path}", "robots=2", change])


def test_robots_play_by_the_mean_of_the_teams_tables(policy):
    tables = rollout(load_task("fleet", ["robots=3"]), policy, 0).team.tables
    mean = np.mean([agent["values"] for agent in policy.agents.values()], axis=0)
    np.testing.assert_array_equal(tables[:, 0], [mean] * 3)


def test_explain_shows_the_values_that_the_robots_chose_by(crowd, policy):
    task = load_task("fleet", crowd)
    playing, explainer = rollout(task, policy, 0), Explainer(task, policy)
    bound(loop.begin, playing.runner.world)(0, 0, False)
    bound(loop.step, playing)()
    for robot in range(len(task.agents)):
        account = explainer.explain(robot, playing.runner.mailboxes)
        worths = dict(zip(MOVES, playing.team.learner_states["values"][robot], strict=True))
        shown = account["values"]
        assert shown.keys() == {move for move, worth in worths.items() if worth > -1e6}
        if not account["commands_heard"]:  # with parents, `claimed` is that of the last round
            assert shown == pytest.approx({move: worths[move] for move in shown}, abs=1e-4)


def test_the_default_policy_is_the_same_for_every_map_and_team(crowd):
    trained = load_task("fleet", [*crowd, DISTURBED]).as_trained()
    assert trained.settings == load_task("fleet").settings
