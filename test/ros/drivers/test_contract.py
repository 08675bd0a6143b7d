"""What a user can count on with any driver, seen only through the public topics."""

import signal
import time

import numpy as np
import pytest
from emulators import teams
from emulators.mechanics import JOINTS, LIMITS
from emulators.rig import until
from geometry_msgs.msg import TwistStamped
from nav_msgs.msg import Odometry
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import JointState
from std_msgs.msg import Bool, Float64MultiArray
from trajectory_msgs.msg import JointTrajectory

from marl_ros import client
from marl_ros.ros.interface import from_stamp

SIMULATED = ("pybullet", "model")


class Arm:
    goals = (0.2, 0.3, 0.2), (0.38, -0.15, 0.15)
    client = client.Arm
    stops_within = 0.2  # rad: two steps

    def __init__(self, rig, driver):
        self.forward = driver == "forward"
        if driver in SIMULATED:
            self.words = teams.scenario(rig, "arm", {}), "--driver", driver
        else:
            self.words = teams.emulate_arm(rig, driver)[1]
        self.readings = rig.record(JointState, "/arm/joint_states")
        self.commands = (
            rig.record(Float64MultiArray, "/arm/forward_position_controller/commands")
            if self.forward
            else rig.record(JointTrajectory, "/arm/joint_trajectory_controller/joint_trajectory")
        )

    def where(self):
        angles = dict(zip(self.readings[-1].name, self.readings[-1].position, strict=True))
        return np.array([angles[name] for name in JOINTS[:5]])

    def is_within_limits(self, command):
        angles = command.data[:0:-1] if self.forward else command.points[-1].positions
        return all(lo <= angle <= hi for angle, (lo, hi) in zip(angles, LIMITS[:5], strict=True))


class Formation:
    goals = (3.0, 0.0), (0.3, 0.0)
    client = client.Formation
    stops_within = 0.2  # m, and in the sine of half its yaw

    def __init__(self, rig, driver):
        self.words = *teams.formation(rig)[:2], driver
        if driver not in SIMULATED:
            teams.emulate_bases(rig)
            rig.start("guard", self.words[0], *teams.STARTS)
        self.readings = rig.record(Odometry, "/robot_0/odom")
        self.commands = rig.record(TwistStamped, "/robot_0/cmd_vel")

    def where(self):
        pose = self.readings[-1].pose.pose
        return np.array([pose.position.x, pose.position.y, pose.orientation.z])

    def is_within_limits(self, command):
        return abs(command.twist.linear.x) <= 0.22 and abs(command.twist.angular.z) <= 2.84


def travel(robot):
    """How far it goes in ten readings, and in no less than half a second."""
    until(lambda: robot.readings, "a reading")
    start, count, end = robot.where(), len(robot.readings) + 10, time.monotonic() + 0.5
    until(lambda: len(robot.readings) >= count and time.monotonic() > end, "readings")
    return np.abs(robot.where() - start).max()


@pytest.mark.parametrize(
    ("kind", "driver"),
    [(Arm, driver) for driver in (*SIMULATED, "ros2_control", "forward", "feetech")]
    + [(Formation, driver) for driver in (*SIMULATED, "diff_drive")],
)
def test_the_contract(rig, kind, driver):
    robot, is_real = kind(rig, driver), driver not in SIMULATED
    clock = rig.record(Clock, "/clock")
    team = rig.start("run", *robot.words)
    user = rig.client(robot.client)
    if is_real:
        team.says("ready, and disabled")
        assert rig.node.count_publishers("/clock") == 0
        early = user.move_to(robot.goals[0])
        assert (early.state, "/enable" in early.reason) == ("refused", True)
        assert travel(robot) < 1e-9
        user.enable()
        assert travel(robot) < 0.05  # a servo takes up its load, and that is all
        assert travel(robot) < 2e-3

    def set_off(goal):
        result = user.move_to(goal, wait=False)
        start = until(lambda: robot.readings and [robot.where()], "a reading")[0]
        until(lambda: np.abs(robot.where() - start).max() > 0.03, "motion")
        return result

    stopped = set_off(robot.goals[0])
    rig.estop()
    pressed_at = robot.where()
    assert (stopped.wait().state, stopped.reason) == ("failed", "stopped by /estop; call /enable")
    until(lambda: travel(robot) < 2e-3, "rest")
    assert np.abs(robot.where() - pressed_at).max() < robot.stops_within
    rig.publish("/estop", Bool(data=False))
    assert user.move_to(robot.goals[1]).state == "refused"
    user.enable()
    assert travel(robot) < 2e-3
    assert is_real == bool(rig.node.count_publishers("/enabled"))

    canceled = set_off(robot.goals[0])
    assert user.cancel()
    assert canceled.wait().state == "canceled"
    assert not user.cancel()
    until(lambda: travel(robot) < 2e-3, "rest")
    last = user.move_to(robot.goals[1])
    assert last.succeeded, last.reason
    until(lambda: travel(robot) < 2e-3, "rest")

    assert team.end(signal.SIGINT) == 0
    assert "Traceback" not in "".join(team.log)
    ticks = np.diff([from_stamp(tick.clock) for tick in clock])
    assert ticks.any() != is_real
    assert np.all((ticks == 0) | (ticks >= 10**8))  # never back, and no finer than a step
    assert robot.commands
    assert all(map(robot.is_within_limits, robot.commands))
