"""Bases that AMCL places and whose lidars stop them: in emulated time, and then over DDS."""

import re

import numpy as np
import pytest
from emulators import teams
from emulators.localised_bench import LocalisedBench
from emulators.offline import Agents
from emulators.rig import until
from geometry_msgs.msg import TwistStamped
from std_msgs.msg import Bool

from marl_ros.client import Formation
from marl_ros.ros.nodes.state_machine import GoalState
from marl_ros.ros.transport import qos
from marl_ros.tasks.scenario import load_task
from marl_ros.training.trainer import train


@pytest.fixture(scope="module")
def team():
    return Agents(load_task("formation", ["robots=3"]), train(load_task("formation"), 300_000))


def cruising(team):
    bench = LocalisedBench(team)
    assert bench.enable()
    bench.set_off(0, 0)
    bench.wait(20)
    assert bench.run.moving
    return bench


def test_late_noisy_fixes_that_jump_undo_the_drift_and_stop_nothing(team):
    bench = LocalisedBench(team, seed=1)
    assert bench.enable()
    for episode in range(3):
        bench.set_off(1, episode)
        bench.finish()
    from_place = np.array(bench.errors)[:, 0]
    assert (bench.cause, bench.pauses) == (None, 0)
    assert from_place.mean() < 0.04
    assert (
        min(
            abs(base.odometry[1] - base.pose[1] + start)
            for base, start in zip(bench.bases, bench.start_yaws, strict=True)
        )
        > 0.2
    )


def test_nothing_moves_before_the_first_fix(team):
    bench = LocalisedBench(team)
    bench.amcls[1].LATENESS = 5
    assert not bench.enable()
    assert "robot_1 has not been localised" in bench.cause
    bench.wait(5)
    assert bench.enable()


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        (lambda bench: setattr(bench, "shift", 1.0), "robot_0 was localised"),
        (lambda bench: setattr(bench.amcls[0], "variance", 1.0), "robot_0 is lost"),
        (lambda bench: setattr(bench.amcls[0], "LATENESS", 999), "2 m without a fix"),
    ],
)
def test_a_lost_robot_stops_the_team(team, fault, cause):
    bench = cruising(team)
    fault(bench)
    end = bench.finish()
    bench.wait(1)
    assert end.state == GoalState.FAILED
    assert cause in end.reason
    assert not np.any([base.wheels for base in bench.bases])


def test_a_reboot_stops_the_team_until_the_next_fix_and_enable(team):
    bench = cruising(team)
    base, amcl = bench.bases[1], bench.amcls[1]
    base.odometry, amcl.MOTION = (0j, 0.0), (99, 99)
    assert "as at a reboot" in bench.finish().reason
    bench.wait(3)
    assert not bench.enable()
    amcl.restart()
    bench.wait(1)
    assert not bench.run.moving
    assert bench.enable()
    assert abs(bench.team.bases[1].where - base.pose[0]) < 0.15


def test_a_guard_holds_its_base_for_a_return_in_its_way_and_for_a_silent_scan(rig):
    floor = teams.emulate_bases(rig, "--lidar", robots=["robot_0"])
    floor.set(posts=[[0.6, 0.05, 0.1]])
    guard = rig.start("guard", teams.formation(rig, {"lidar": True})[0], "robot_0")
    guard.says("guarding")
    enabled = rig.node.create_publisher(Bool, "/enabled", qos.LATCHED)
    enabled.publish(Bool(data=True))

    def obeys(speed):
        command = TwistStamped()
        command.twist.linear.x = speed
        rig.publish("/robot_0/guard/cmd_vel", command)
        return abs(floor.state(after=0.05)["robot_0"][3]) > 0.01

    until(lambda: obeys(0.2) and floor.state()["robot_0"][0] > 0.1, "motion")
    until(lambda: not obeys(0.2) and "in the way" in "".join(guard.log), "a stop")
    assert abs(complex(*teams.await_rest(floor)[:2]) - (0.6 + 0.05j)) > 0.1 + 0.113
    until(lambda: obeys(-0.1), "it to back away")
    floor.set(blind=["robot_0"])
    until(lambda: not obeys(-0.1) and "no scan" in "".join(guard.log), "a stop")


@pytest.mark.slow
def test_a_localised_team_drives_round_a_post_that_only_its_lidars_see(rig):
    floor = teams.emulate_bases(rig, "--lidar", "--amcl", robots=["robot_0", "robot_1"])
    floor.set(posts=[[0.7, 0, 0.1]])
    scenario = teams.scenario(rig, "formation", {"localisation": True}, robots=2, lidar=True)
    words = scenario, "--driver", "diff_drive"
    rig.start("guard", scenario, "robot_0", "robot_1")
    team = rig.start_team(*words)
    since = floor.set()
    result = rig.client(Formation).move_to((1.8, 0.0))
    assert result.succeeded, result.reason
    assert abs(complex(*floor.state()["robot_0"][:2]) - 1.8) < 0.15
    for _, spots in teams.trails([floor], since).values():
        assert np.abs(np.array(spots) - 0.7).min() > 0.1 + 0.113
    floor.set(blind=["robot_1"])
    team.says("no fresh scan of robot_1 on /robot_1/scan")


def test_doctor_shows_localised_poses_and_names_a_missing_scan(rig):
    floor = teams.emulate_bases(rig, "--lidar", "--amcl", robots=["robot_0", "robot_1"])
    floor.set(blind=["robot_1"])
    scenario = teams.scenario(rig, "formation", {"localisation": True}, robots=2, lidar=True)
    rig.start("guard", scenario, "robot_0", "robot_1").says("guarding")
    doctor = rig.start("doctor", scenario, "--driver", "diff_drive")
    assert doctor.end(None) != 0
    report = "".join(doctor.output)
    assert re.search(r"robot_1: at \(-0\.[5-8]\d, 0\.[4-7]\d\) on the map", report), report
    assert re.search(r"/robot_0/scan: \d+ returns", report)
    assert re.search(r"/robot_1/scan: no scan", report)
