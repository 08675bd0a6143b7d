"""Readings that must not be believed, and stops that must hold, in emulated time."""

import cmath
import math

import numpy as np
import pytest
from emulators import faults
from emulators.faults import during
from emulators.offline import Agents, ArmBench, BasesBench

from marl_ros.compiling import compiled
from marl_ros.errors import InputError
from marl_ros.robots.arm.chain import room
from marl_ros.robots.bases import yaw
from marl_ros.ros.drivers.diff_drive.team import Team
from marl_ros.ros.drivers.plausibility.freshness import Freshness
from marl_ros.ros.drivers.plausibility.joints import JointMonitor
from marl_ros.ros.drivers.setpoints import Setpoints
from marl_ros.ros.nodes.state_machine import GoalState
from marl_ros.tasks.scenario import learner_for, load_task
from marl_ros.training.policy import signature
from marl_ros.training.trainer import runner

STEP = 0.1  # rad


@pytest.fixture(scope="module")
def arm():
    return Agents(load_task("arm"), "baseline")


@pytest.fixture(scope="module")
def team():
    return Agents(load_task("formation", ["robots=3"]), "baseline")


def under_way(bench, seconds=0.3):
    assert bench.enable()
    bench.set_off(0, 1)
    bench.wait(seconds)
    assert bench.run.moving
    return bench


def cruising(bench):
    under_way(bench)
    while min(base.velocity()[0] for base in bench.bases) < 0.1:
        assert bench.run.moving
        assert bench.now < 60
        bench.advance()
    return bench


def assert_stopped(bench, cause):
    """By a fault, which has ended the goal; and /enable is refused while it lasts."""
    assert cause in bench.cause
    assert (bench.statuses[-1].state, cause in bench.statuses[-1].reason) == (
        GoalState.FAILED,
        True,
    )
    assert not bench.run.enable()


@pytest.mark.parametrize("forward", [False, True])
@pytest.mark.parametrize(
    ("kind", "size", "seconds", "cause"),
    [
        ("second publisher", 0, 9, "jumped"),
        ("zeros", 0, 0.12, "jumped"),
        ("offset", 6.38, 9, "outside its limits of -1.92 to 1.92"),
        ("offset", 0.3, 9, "shoulder_pan jumped"),
    ],
)
def test_a_reading_that_no_arm_could_give_stops_it(arm, forward, kind, size, seconds, cause):
    bench, judge = under_way(ArmBench(arm, forward=forward)), faults.ArmJudge(arm.task)
    bench.fault = during(bench.now, seconds, faults.arm_fault(kind, 0, size, bench.chance))
    bench.wait(1.0, judge.watch(bench))
    assert_stopped(bench, cause)
    assert bench.largest_command < 1.02 * STEP
    assert judge.speed < 1.5
    bench.wait(11)
    at_rest = bench.truth
    assert "call /enable" in bench.cause
    assert bench.enable()
    bench.wait(1)
    assert bench.truth == pytest.approx(at_rest)


def test_a_continuous_joint_is_followed_across_pi():
    limits = {"slides": False, "endless": True, "step": STEP, "lower": -math.pi, "upper": math.pi}
    joint = JointMonitor("roll", limits, 0.1)
    for tick in range(1, 800):
        assert joint.take(math.remainder(3 + tick / 100, math.tau), tick / 100, tick / 100, True)
        assert joint.position == pytest.approx(3 + tick / 100)
    assert not joint.misread.cause(8)


@pytest.mark.parametrize("forward", [False, True])
@pytest.mark.parametrize("estop_after", [0.2, None])
def test_a_jammed_joint_stops_being_pushed(arm, forward, estop_after):
    bench = under_way(ArmBench(arm, forward=forward))
    before = bench.truth
    bench.wait(0.1)
    joint = int(np.abs(bench.truth - before).argmax())
    bench.mechanics.jammed = [joint]

    def strain():
        wanted = bench.controller.setpoints[joint] + bench.mechanics.sag()[joint]
        return abs(wanted - bench.truth[joint])

    bench.wait(0.2)
    assert strain() > 0.5 * STEP
    if estop_after:
        bench.run.stop("stopped by /estop")
    else:
        bench.finish()
        assert_stopped(bench, f"{arm.task.model.names[joint]} does not follow its commands")
    bench.wait(1.0)
    assert strain() < 0.25 * STEP


def test_a_controller_that_ignores_its_commands_is_named_within_two_seconds(arm):
    bench = ArmBench(arm)
    bench.obeys = False
    under_way(bench).wait(1.7)
    assert "its controller ignores them" in bench.statuses[-1].reason


@pytest.mark.parametrize("forward", [False, True])
def test_an_arm_is_at_rest_within_twelve_ticks_and_a_step_of_a_stop(arm, forward):
    for ticks in range(10):
        bench = under_way(ArmBench(arm, forward=forward), 0.3 + ticks / 100)
        pressed_at = bench.truth
        bench.run.stop("stopped by /estop")
        bench.wait(0.12)
        at_rest = bench.truth
        bench.wait(2)
        assert np.abs(bench.truth - at_rest).max() < 0.002
        assert np.abs(bench.truth - pressed_at).max() < STEP


def test_an_arm_that_is_pushed_off_its_goal_is_no_fault_and_goes_back(arm):
    bench = under_way(ArmBench(arm))
    assert bench.finish().state == GoalState.SUCCEEDED
    bench.mechanics.jammed = [2]
    bench.wait(1)
    for _ in range(20):
        bench.mechanics.angles[2] += 0.015
        bench.advance()
    bench.controller.setpoints[2] += 0.3
    bench.mechanics.jammed = ()
    pushed_to = bench.truth
    bench.wait(0.2)
    assert bench.set_off(0, 1)
    assert bench.finish().state == GoalState.SUCCEEDED
    assert np.abs(bench.truth - pushed_to).max() > 0.1


def test_a_parked_joint_is_not_forced_within_its_limit():
    setpoints, parked = Setpoints(load_task("arm").model.limits), np.array([0, -1.815, 0, 0, 0])
    for move, expected in ((0, -1.815), (-0.05, -1.815), (0.03, -1.785), (-0.03, -1.785)):
        setpoints.resting(parked)
        setpoints.advance(np.array([0.01, move, 0, 0, 0]), parked)
        assert setpoints.positions[1] == pytest.approx(expected)


def test_a_sagging_joint_does_not_creep_and_a_jammed_one_is_not_forced():
    joints = load_task("arm").model.limits
    setpoints, measured, sag = Setpoints(joints), np.zeros(5), 0.03
    move = np.array([0.01, 0, 0, 0, 0])
    for _ in range(50):
        setpoints.resting(measured)
        setpoints.advance(move, measured)
        measured = setpoints.positions - sag
    assert measured == pytest.approx([0.5 - sag, *[-sag] * 4])
    assert setpoints.resting(measured) == pytest.approx(measured, abs=1e-6)
    for move in np.random.default_rng(0).uniform(0, 0.1, (200, 5)):
        setpoints.resting(measured)
        setpoints.advance(move, measured)
        assert np.all(np.abs(setpoints.positions - measured) <= joints["step"] + 1e-12)


def test_news_is_as_old_as_its_delay_on_any_clock():
    news = Freshness()
    assert news.accept(5000.0, now=1.0)
    assert not news.accept(5000.0, now=1.1)
    assert news.accept(5000.1, now=2.0)  # it waited in a queue
    assert news.sensed_at < 1.25
    assert news.accept(3.0, now=2.1)  # the robot's clock was set back
    assert news.sensed_at == pytest.approx(2.1)


def test_stamps_that_run_slowly_stay_fresh():
    news = Freshness()
    for tick in range(1, 6000):
        news.accept(0.8 * tick / 100, now=tick / 100)
        assert news.sensed_at > tick / 100 - 0.01


def placed(start, **hardware):
    changes = ["robots=2", f"hardware.starts={{robot_0: {list(start)}, robot_1: [9, 9, 0]}}"]
    task = load_task("formation", changes + [f"hardware.{k}={v}" for k, v in hardware.items()])
    return Team(task, task.agents).bases[0]


def reading(x, angle, speed=0.0, turn=0.0):
    return x, 0.0, math.sin(angle / 2), math.cos(angle / 2), speed, turn


def test_odometry_starts_from_its_start_pose():
    base = placed((1.0, 2.0, math.pi / 2))
    assert base.take(reading(0.5, 2.0, speed=0.2), 0, 10.0, False)
    state, heading = np.array(base.state(now=10.1)), math.pi / 2 + 2
    assert complex(*state[:2]) == pytest.approx(1 + 2.5j + cmath.rect(0.02, heading))
    assert yaw(state) == pytest.approx(heading - math.tau)
    assert base.describe() == "at (1.00, 2.50) on the map, heading -155° (yaw -2.71)"


@pytest.mark.parametrize(("x", "angle", "cause"), [(5e7, 0, "5e+07 m away"), (0, 0.9, "of 52°")])
def test_odometry_that_begins_anywhere_is_named_with_a_remedy_that_works(x, angle, cause):
    base = placed((1, 2, 0))
    assert base.take(reading(x, angle), 0, 10.0, False) == (x == 0)  # it may have turned there
    assert cause in (named := base.suspicion or base.misread.cause(10.0))
    assert "hardware.at_starts: true" in named
    base = placed((1, 2, 0), at_starts="true")
    assert base.take(reading(x, angle), 0, 10.0, False)
    assert base.state(10.0) == pytest.approx((1, 2, 0, 1, 0, 0), abs=1e-6)


def test_a_yaw_in_degrees_is_refused():
    with pytest.raises(InputError, match=r"hardware.starts.robot_0: .* for 90° write 1.5708"):
        placed((0, 0, 90))


def test_a_base_that_turns_on_its_start_and_reboots_is_lost():
    base = placed((0, 0, 0))
    for tick in range(21):
        assert base.take(reading(0, tick * math.pi / 40), 0, tick / 20, False)
    for tick in range(100):
        assert not base.take(reading(0, 0), 0, 30 + tick / 20, False)
    assert "jumped by 0.00 m and 90°" in base.misread.cause(35)


def test_a_turn_rate_of_125_is_not_extrapolated():
    base = placed((0, 0, 0), at_starts="false")
    base.take(reading(0, 3.1, turn=1.0), 0, 1.0, False)
    assert base.take(reading(0, -3.133, turn=-125.0), 0, 1.05, False)
    assert yaw(np.array(base.state(1.1))) == pytest.approx(-3.083)


@pytest.mark.parametrize(
    ("kind", "mocap", "cause"),
    [
        ("heading", True, "the pose of robot_1 jumped"),
        ("swap", True, "jumped"),
        ("reboot", False, "the odometry of robot_1 jumped"),
    ],
)
def test_a_pose_that_no_base_could_reach_stops_the_team(team, kind, mocap, cause):
    bench = cruising(BasesBench(team, mocap=mocap))
    before = [base.pose[0] for base in bench.bases]
    bench.fault = during(bench.now, 60, faults.base_fault(kind, 1, math.pi, bench.chance))
    bench.wait(10)
    assert_stopped(bench, cause)
    assert max(abs(b.pose[0] - at) for b, at in zip(bench.bases, before, strict=True)) < 0.04


@pytest.mark.parametrize("error", [math.pi, 1.2])
def test_a_heading_that_was_wrong_from_the_start_is_found_by_the_motion(team, error):
    bench = BasesBench(team, mocap=True)
    start = bench.bases[1].pose[0]
    bench.fault = during(0, 999, faults.base_fault("heading", 1, error, bench.chance))
    under_way(bench, 0.05).finish()
    assert "robot_1 does not move as it is commanded" in bench.statuses[-1].reason
    assert abs(bench.bases[1].pose[0] - start) < 0.3


@pytest.mark.parametrize("independent", [0, 3])
def test_held_wheels_stop_the_team_or_in_a_fleet_that_base_alone(team, independent):
    bench = cruising(BasesBench(team, independent=independent))
    bench.bases[2].held = True
    bench.wait(2)
    assert "robot_2 has stalled" in bench.run.machine(2).why_off
    assert bench.bases[2].commands[-1][1:] == (0, 0)
    assert bench.run.moving == bool(independent)


def test_bases_are_at_rest_within_six_ticks_and_3_cm_of_a_stop(team):
    bench = cruising(BasesBench(team))
    before = [base.pose[0] for base in bench.bases]
    bench.run.stop("stopped by /estop")
    bench.wait(6 * bench.tick)
    assert not np.any([base.wheels for base in bench.bases])
    assert max(abs(b.pose[0] - at) for b, at in zip(bench.bases, before, strict=True)) < 0.03


def test_noise_sag_delay_slip_and_loss_stop_nothing(arm, team):
    network = {"delay": 0.05, "loss": 0.2}
    for bench, goals in (
        (ArmBench(arm, noise=1.0, **network), 15),
        (BasesBench(team, **network), 1),
        (BasesBench(team, mocap=True, slip=0.05, **network), 1),
    ):
        assert bench.enable()
        for goal in range(goals):
            bench.set_off(7, goal)
            bench.finish()
        assert bench.cause is None


def test_difference_rewards_read_the_real_robots_world():
    task = load_task("arm", ["credit=difference"])
    real = runner(task, learner_for(task), real=True)
    assert any(np.shares_memory(real.world.sensed, memory) for memory in real.credit.originals)


def test_a_real_arm_keeps_a_wider_margin_with_the_same_policy():
    usual, wary = load_task("arm"), load_task("arm", ["hardware.margin=0.02"])
    assert signature(usual) == signature(wary)
    poses = np.random.default_rng(0).uniform(-1.6, 1.6, (500, 5))
    chains = usual.world().chain, usual.real_world().chain, wary.real_world().chain
    clear = np.array([[compiled(room)(c, pose, 0.0) >= 0 for pose in poses] for c in chains])
    assert np.all(clear[0] >= clear[1])
    assert clear[0].sum() > clear[1].sum() > clear[2].sum() > 0.7 * clear[0].sum()
