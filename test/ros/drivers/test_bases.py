"""Mobile bases and their guards."""

import re
import signal
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest
from emulators import teams
from emulators.rig import until
from geometry_msgs.msg import TwistStamped
from std_msgs.msg import Bool, String

from marl_ros.client import Formation
from marl_ros.errors import InputError
from marl_ros.ros.drivers.driver import driver_for
from marl_ros.ros.transport import qos
from marl_ros.tasks.scenario import load_task


def velocity(speed, turn):
    command = TwistStamped()
    command.twist.linear.x, command.twist.angular.z = speed, turn
    return command


def test_a_base_without_a_time_out_stops_when_a_robot_or_the_team_falls_silent(rig):
    floor, words = (
        teams.emulate_bases(rig, "--twist"),
        teams.formation(rig, stamped=False, resume_within=600),
    )
    team = rig.start("run", *words)
    team.says("robot_0 has no guard")
    guard = rig.start("guard", words[0], *teams.STARTS)
    team.says("robot_1 is at (-0.70, 0.60) on the map, heading 46°")
    team.says("ready")
    rig.enable()
    rig.client(Formation).move_to((5.0, 0.0), wait=False)
    teams.await_motion(floor)
    floor.set(mute=["robot_1"])
    team.says("no fresh pose of robot_1 on /robot_1/odom")
    teams.await_rest(floor)
    floor.set(mute=[])
    until(lambda: floor.state()["robot_0"][3] > 0.05, "the team to go on")
    team.end(signal.SIGKILL)
    teams.await_rest(floor)
    guard.says("stopped: no command")


def test_a_guard_limits_commands_and_latches_a_stop_by_itself(rig):
    floor = teams.emulate_bases(rig, robots=["robot_0"])
    guard = rig.start("guard", teams.formation(rig, timeout=5)[0], "robot_0")
    guard.says("guarding /robot_0/cmd_vel")
    until(lambda: floor.events("command"), "its first stop")
    enabled = rig.node.create_publisher(Bool, "/enabled", qos.LATCHED)

    def answer(speed, turn):
        rig.publish("/robot_0/guard/cmd_vel", velocity(speed, turn))
        floor.state(after=0.05)
        return floor.events("command")[-1]["command"]

    assert [answer(0.1, 0.0) for _ in range(5)] == [[0, 0]] * 5
    enabled.publish(Bool(data=True))
    until(lambda: answer(2.2, 10.0) == pytest.approx([0.22, 1.0]), "a limited command")
    until(lambda: answer(float("nan"), 1.0) == [0, 0], "a stop")
    until(lambda: answer(0.029, 0.0) == pytest.approx([0.03, 0]), "a rounded command")
    until(lambda: rig.estop() or answer(0.1, 0.0) == [0, 0], "a stop")
    assert [answer(0.1, 0.0) for _ in range(5)] == [[0, 0]] * 5
    until(lambda: enabled.publish(Bool(data=True)) or answer(0.1, 0.0)[0], "it to go on")
    assert guard.end(signal.SIGTERM) == 0
    until(lambda: floor.events("command")[-1]["command"] == [0, 0], "a last stop")
    assert np.all(np.abs([event["command"] for event in floor.events("command")]) <= [0.22, 2.84])


def test_a_guard_stays_until_a_busy_base_has_taken_its_last_stop(rig):
    floor = teams.emulate_bases(rig, robots=["robot_0"])
    guard = rig.start("guard", teams.formation(rig, timeout=5)[0], "robot_0")
    rig.node.create_publisher(Bool, "/enabled", qos.LATCHED).publish(Bool(data=True))

    def is_driving():
        rig.publish("/robot_0/guard/cmd_vel", velocity(0.1, 0.0))
        return floor.state(after=0.05)["robot_0"][3] > 0.05

    until(is_driving, "motion")
    floor.process.send_signal(signal.SIGSTOP)
    guard.process.send_signal(signal.SIGTERM)
    guard.says("waiting for the base to take its stop")
    floor.process.send_signal(signal.SIGCONT)
    assert guard.end(None) == 0
    assert "not acknowledged" not in "".join(guard.log)
    teams.await_rest(floor)


@pytest.mark.parametrize("transports", ["", "DEFAULT"])
def test_nothing_is_received_through_shared_memory_unless_the_user_chooses(
    rig, monkeypatch, transports
):
    """A killed process's port there can leave its successor deaf."""
    if transports:
        monkeypatch.setenv("FASTDDS_BUILTIN_TRANSPORTS", transports)
    guard = rig.start("guard", teams.formation(rig)[0], "robot_0")
    guard.says("nothing subscribes")
    files = [str(link.resolve()) for link in Path(f"/proc/{guard.process.pid}/fd").iterdir()]
    assert any("fastrtps_port" in name for name in files) == bool(transports)


def test_a_guard_needs_no_compiler_or_simulator_and_under_80_mb(rig):
    guard = rig.start("guard", teams.formation(rig)[0], "robot_0")
    guard.says("nothing subscribes")
    about = Path(f"/proc/{guard.process.pid}")
    assert not re.search("numba|llvmlite|pybullet|/scipy/", (about / "maps").read_text())
    assert int(re.search(r"VmHWM:\s+(\d+)", (about / "status").read_text())[1]) * 1024 < 80e6


def test_a_robot_that_describes_itself_is_not_described_again(rig):
    teams.emulate_bases(rig, "--kind", "diff_drive_controller")
    rig.node.create_publisher(String, "/robot_0/robot_description", qos.LATCHED)
    words = teams.formation(rig, kind="diff_drive_controller", guard=False)
    rig.start("run", *words, "--policy", "blank", "--no-learn")
    until(lambda: rig.node.count_publishers("/robot_2/robot_description"), "the descriptions")
    assert rig.node.count_publishers("/robot_0/robot_description") == 1
    if find_spec("tf2_msgs"):
        frames = rig.record(import_module("tf2_msgs.msg").TFMessage, "/tf")
        until(lambda: frames and len(frames[-1].transforms) == 3, "every robot's transform")
        assert {(t.header.frame_id, t.child_frame_id) for t in frames[-1].transforms} == {
            ("map", "robot_0/odom"),
            ("robot_1/odom", "robot_1/base_footprint"),
            ("robot_2/odom", "robot_2/base_footprint"),
        }


def test_a_mistaken_type_is_named_with_its_topic(rig):
    teams.emulate_bases(rig, "--twist")
    line = rig.start("run", *teams.formation(rig)).says(" takes ")
    assert "geometry_msgs/msg/Twist on /robot_0/cmd_vel" in line
    assert "geometry_msgs/msg/TwistStamped" in line


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ([], "hardware.starts: robot_0 needs"),
        (["hardware.starts={robot0: [0, 0, 0]}"], "did you mean 'robot_0'"),
        (["hardware.guard=false"], "never stops by itself"),
        (["hardware.kind=turtlebot4"], r"write base: \{radius: 0.171"),
    ],
)
def test_unsafe_settings_are_refused(changes, message):
    with pytest.raises(InputError, match=message):
        driver_for(load_task("formation", changes), "diff_drive")
