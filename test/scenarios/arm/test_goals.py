"""Points, poses, lines and obstacles: the learned agents, the planner and the baseline."""

import math

import numpy as np
import pytest
from arm_trials import DOWN, REST_POSES, begin_among_boxes, bench, line_errors
from chains import write_chain

from marl_ros.compiling import compiled
from marl_ros.errors import InputError
from marl_ros.robots.arm import inverse
from marl_ros.robots.arm.chain import pose
from marl_ros.robots.arm.collision_model import measure
from marl_ros.tasks.scenario import load_task
from marl_ros.training.evaluation import evaluate, play_episodes

WALL = "obstacles=[{at: [0.22, 0, 0.06], size: [0.16, 0.03, 0.12]}]"


def on_the_model(policy, episodes, *changes, **options):
    return evaluate(load_task("arm", changes), policy, episodes, seed=1, backend="model", **options)


def test_goals_in_a_row_are_all_reached_in_pybullet_nearly_as_soon_as_by_the_baseline(trained):
    arm = load_task("arm", ["start=last"])
    learned, baseline = (evaluate(arm, policy, 100, seed=1) for policy in (trained, "baseline"))
    assert learned["success_rate"] == baseline["success_rate"] == 1
    assert learned["contacts"] == baseline["contacts"] == 0
    assert baseline["mean_steps"] < learned["mean_steps"] < 1.2 * baseline["mean_steps"]


def test_each_goal_starts_where_the_last_ended():
    seen = []

    def watch(runner, simulator, episode):
        seen.append((episode, runner.world.sensed.tolist()))

    play_episodes(load_task("arm", ["start=last"]), "baseline", 4, backend="model", watch=watch)
    joins = [(a, b) for (one, a), (other, b) in zip(seen, seen[1:], strict=False) if one != other]  # noqa: RUF007
    assert len(joins) == 3
    assert all(before == after for before, after in joins)


def test_the_agents_reach_points_with_no_planner_and_the_planner_does_not_with_no_learning(trained):
    alone = on_the_model(trained, 2000, "planner=false")
    unheard = on_the_model(trained, 2000, "planner=false", commands=False)
    assert (alone["planned_share"], alone["success_rate"] > 0.95) == (0, True)
    assert alone["mean_steps"] < unheard["mean_steps"]
    assert on_the_model("random", 60, "goals=pose")["success_rate"] < 0.05


def test_poses_are_reached_as_pybullet_measures_them(trained):
    arm, misses = load_task("arm", ["goals=pose"]), {}

    def watch(runner, simulator, episode):
        state, bullet = runner.world.state[0], simulator.bullet
        at, turn = bullet.getLinkState(simulator.arm, simulator.links["tool0"], 0, 1)[4:]
        x, z = state["goal_x"], state["goal_z"]
        between = np.array([x, np.cross(z, x), z]) @ np.reshape(
            bullet.getMatrixFromQuaternion(turn), (3, 3)
        )
        misses[episode] = (
            math.dist(at, state["goal"]),
            math.acos(min((np.trace(between) - 1) / 2, 1)),
        )

    assert evaluate(arm, trained, 40, seed=1, watch=watch)["contacts"] == 0
    assert np.all(np.array(list(misses.values())) <= (0.005001, 0.0874))


def test_least_squares_matches_numpy_and_so_do_the_gains_in_turn(arm):
    world, rng = arm.world(), np.random.default_rng(0)
    solver, chain, positions = world.guide.planner.solver, world.chain, world.sensed
    solver.motions[:], solver.error[:] = rng.normal(size=solver.motions.shape), rng.normal(size=6)
    solver.lower[:], solver.upper[:] = -9, 9
    compiled(pose)(chain, positions)
    compiled(inverse.least_squares)(solver, chain, positions, 0.3)
    jacobian, left = solver.motions.T, solver.error.copy()
    expected = np.linalg.solve(
        jacobian.T @ jacobian + 0.09 * np.eye(len(positions)), jacobian.T @ left
    )
    np.testing.assert_allclose(solver.shares, expected)
    for gain, motion, move in zip(solver.gains, solver.motions, expected, strict=True):
        assert gain @ left == pytest.approx(move)
        left -= motion * move


def test_the_baseline_reaches_full_poses_on_seven_joints(tmp_path):
    changes = f"urdf={write_chain(tmp_path / 'chain.urdf', 7, 0.8, 1)}", "goals=pose"
    assert on_the_model("baseline", 100, *changes)["success_rate"] >= 0.99


def test_lines_are_straight_and_smooth(trained):
    with bench(load_task("arm"), trained) as on:
        finished, off, tilt, change = line_errors(on, np.random.default_rng(1), 12).T
        assert on.arm.contacts == 0
    assert finished.all()
    assert off.max() < 0.005
    assert tilt.max() < math.radians(5)
    assert change.max() <= 4 * 0.1**2 + 1e-3


def test_a_line_takes_the_time_that_its_speed_gives(trained):
    with bench(load_task("arm"), trained, "model") as on:
        assert on.arm.move_to([0.2, -0.05, 0.05], DOWN).succeeded
        for y, speed in ((0.05, 0.02), (-0.05, 0.05)):
            on.trace.clear()
            assert on.arm.move_to([0.2, y, 0.05], DOWN, straight=True, speed=speed).succeeded
            assert 0.1 * len(on.trace) == pytest.approx(0.1 / speed, abs=0.5)


def test_goals_among_boxes_are_reached_with_no_contact(trained):
    with bench(load_task("arm"), trained) as on:
        outcomes = np.array([(begin_among_boxes(on, 1, k), on.play())[1] for k in range(50)])
    assert outcomes["success"].mean() >= 0.96
    assert not outcomes["contacts"].any()


def test_what_is_held_is_carried_clear_of_a_wall(trained):
    task = load_task(
        "arm",
        [
            WALL,
            "start=[0, 0, 0, 0, 0]",
            "gripper={joint: gripper, closed: 0, open: 0.5, effort: 1, payload_radius: 0.05}",
        ],
    )
    with bench(task, trained, "model") as on:
        assert on.arm.move_to([0.18, 0.13, 0.07], DOWN).succeeded
        on.arm._requests.hold(True)
        on.arm._requests.review = lambda: None  # or it would find the fast model's hand empty
        assert "in the way of the held object" in on.arm.move_to([0.2, 0.055, 0.07], DOWN).reason
        on.trace.clear()
        assert on.arm.move_to([0.18, -0.13, 0.07], DOWN).succeeded
    outside = np.abs([np.subtract(tool.position, (0.22, 0, 0.06)) for _, tool in on.trace]) - (
        0.08,
        0.015,
        0.06,
    )
    assert np.linalg.norm(outside.clip(0), axis=1).min() > 0.05


@pytest.mark.parametrize(
    ("position", "direction", "straight", "reason"),
    [
        ((0.7, 0, 0.1), None, False, "no pose comes within"),
        ((0.22, 0, 0.06), None, False, "the box at (0.22, 0, 0.06) is in the way of"),
        ((0.2, 0.2, -0.03), None, False, "the table is in the way of"),
        ((0.3, 0, 0.2), (0, 1, 0), False, "the joints cannot point the tool that way"),
        ((0.2, -0.12, 0.05), DOWN, True, "is in the way of"),
        ((0.2, 0.12, 0.3), DOWN, True, "the joints cannot put the tool so"),
        ((math.nan, 0, 0), DOWN, True, "not finite"),
    ],
)
def test_the_impossible_is_refused_before_any_motion(position, direction, straight, reason):
    with bench(load_task("arm", [WALL]), "baseline", "model") as on:
        assert on.arm.move_to([0.2, 0.12, 0.05], DOWN).succeeded
        on.trace.clear()
        ending = on.arm.move_to(position, direction, straight=straight)
    assert (ending.succeeded, on.trace) == (False, [])
    assert reason in ending.reason


@pytest.mark.parametrize("rest", REST_POSES)
def test_a_parked_arm_unfolds_with_nothing_deeper_than_it_was(trained, rest):
    task, poses = load_task("arm", [f"start={np.radians(REST_POSES[rest]).tolist()}"]), []
    watch = lambda runner, *_: poses.append(runner.world.sensed.copy())  # noqa: E731
    assert evaluate(task, trained, 60, backend="model", watch=watch)["success_rate"] >= 0.97
    chain = task.world().chain
    _, heights, gaps = compiled(measure)(chain, np.array(poses))
    distances = np.hstack([heights[:, chain.capsules["meets_table"]], gaps])
    assert distances[0].min() < chain.margin
    assert np.all(distances >= np.minimum(distances[0], chain.margin) - 1e-9)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("start=[0, 0]", "start: it needs a position for each of shoulder_pan"),
        ("start=[0, -104, 96, 72, 0]", "start: shoulder_lift is at -104"),
        ("obstacles=[{at: [0, 0, 0], size: [2, 2, 2]}]", "obstacles: they leave the arm no clear"),
        ("obstacles=[{at: [0, 0, 0], size: [1, 0, 1]}]", "size"),
        ("gripper={joint: griper, closed: 0, open: 1, effort: 1}", "did you mean 'gripper'"),
        ("gripper={joint: gripper, closed: 0, open: 90, effort: 1}", "only moves from"),
    ],
)
def test_bad_settings_are_refused(change, message):
    with pytest.raises(InputError, match=message):
        load_task("arm", [change])
