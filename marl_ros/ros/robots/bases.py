"""Both ends of `/NAME/odom` and `/NAME/cmd_vel`, for any number of differential-drive bases.

`states` and `commands` are a world's own arrays, or views of them, with the rows of `robots.bases`.
Names beyond those that have a command are of objects, which are only tracked.
In simulation every robot's odometry frame is the map's.
"""

import cmath
import math
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
from geometry_msgs.msg import PoseStamped, TwistStamped
from nav_msgs.msg import Odometry
from rclpy.node import Node
from rclpy.qos import QoSProfile
from std_msgs.msg import Header

from marl_ros.arrays import Floats
from marl_ros.ros.interface import Robots, SimulatorBridge, from_stamp, to_stamp
from marl_ros.ros.transport import qos


def odom_topic(robot: str) -> str:
    return f"/{robot}/odom"


def cmd_vel_topic(robot: str) -> str:
    return f"/{robot}/cmd_vel"


def odom_frame(robot: str) -> str:
    return f"{robot}/odom"


def base_frame(robot: str) -> str:
    return f"{robot}/base_footprint"


def tracked(task: Any) -> list[str]:
    """The name of each row of a task's `sensed`: its agents, and then any objects."""
    return [*task.agents, *getattr(task, "objects", ())]


def planar_state(message: Odometry | PoseStamped, y_is_up: bool = False) -> list[float] | None:
    """A message as a row of `robots.bases`, unless it has no pose. A bare pose has no velocity."""
    pose, velocity = message.pose, [0.0, 0.0]
    if isinstance(message, Odometry):
        twist = message.twist.twist
        pose, velocity = pose.pose, [twist.linear.x, twist.angular.z]
    p, q = pose.position, pose.orientation
    half_turn = complex(q.w, q.z)
    if y_is_up or q.x or q.y:
        left = 2 * (q.w * q.y - q.x * q.z) if y_is_up else 2 * (q.x * q.y + q.w * q.z)
        half_turn = cmath.sqrt(complex(q.w * q.w + q.x * q.x - q.y * q.y - q.z * q.z, left))
    state = [p.x, -p.z if y_is_up else p.y, half_turn.imag, half_turn.real, *velocity]
    return state if math.isfinite(sum(state)) and 1e-3 < abs(half_turn) < 1e3 else None


class VelocityOutlet:
    """A base's `cmd_vel`, of Twist or TwistStamped, with so many copies of each message."""

    def __init__(
        self,
        node: Node,
        topic: str,
        kind: type = TwistStamped,
        profile: QoSProfile = qos.RELIABLE,
        copies: int = 1,
        frame: str = "",
    ) -> None:
        self.publisher, self._copies = node.create_publisher(kind, topic, profile), copies
        self._stamped = TwistStamped(header=Header(frame_id=frame))
        self._message = self._stamped if kind is TwistStamped else self._stamped.twist

    def send(self, speed: float, turn: float, stamp: int) -> None:
        self._stamped.header.stamp, twist = to_stamp(stamp), self._stamped.twist
        twist.linear.x, twist.angular.z = speed, turn
        for _ in range(self._copies):
            self.publisher.publish(self._message)


class Bases(Robots):
    """Simulated bases. A reading is whole once every robot has reported."""

    def __init__(self, node: Node, names: Sequence[str], states: Floats, commands: Floats) -> None:
        self._states, self._commands = states, commands
        self._latest, self._stamps = np.zeros(states.shape), [0] * len(names)
        self._outlets = [
            VelocityOutlet(node, cmd_vel_topic(name), frame=base_frame(name))
            for name in names[: len(commands)]
        ]
        for robot, name in enumerate(names):
            receive = partial(self._on_odometry, robot)
            node.create_subscription(Odometry, odom_topic(name), receive, qos.SENSOR)

    def _on_odometry(self, robot: int, odometry: Odometry) -> None:
        stamp, state = from_stamp(odometry.header.stamp), planar_state(odometry)
        if state and stamp >= self._stamps[robot]:
            self._latest[robot], self._stamps[robot] = state, stamp
            self.sensed_at = min(self._stamps)
            self.on_reading()

    def read(self) -> None:
        self._states[:] = self._latest

    def send(self, stamp: int) -> None:
        for outlet, (speed, turn) in zip(self._outlets, self._commands.tolist(), strict=True):
            outlet.send(speed, turn, stamp)

    def halt(self) -> None:
        self._commands[:] = 0


class BasesBridge(SimulatorBridge):
    """A command is whole once every robot has one that answers the latest reading."""

    def __init__(self, node: Node, names: Sequence[str], states: Floats, commands: Floats) -> None:
        self._node, self._names, self._states, self._commands = node, names, states, commands
        self._latest, self._now = np.zeros(commands.shape), 0
        self._commanded: set[int] = set()
        self._odometries = [Odometry(child_frame_id=base_frame(name)) for name in names]
        self._publishers = [
            node.create_publisher(Odometry, odom_topic(name), qos.RELIABLE) for name in names
        ]
        for robot, name in enumerate(names):
            self._odometries[robot].header.frame_id = odom_frame(name)
        for robot, name in enumerate(names[: len(commands)]):
            receive = partial(self._on_twist, robot)
            node.create_subscription(TwistStamped, cmd_vel_topic(name), receive, qos.RELIABLE)

    def _on_twist(self, robot: int, message: TwistStamped) -> None:
        command = message.twist.linear.x, message.twist.angular.z
        if not math.isfinite(sum(command)):
            text = f"ignored a malformed command for {self._names[robot]}: it is not finite"
            self._node.get_logger().warning(text, throttle_duration_sec=1)
        elif not 0 < from_stamp(message.header.stamp) < self._now:
            self._latest[robot] = command
            self._commanded.add(robot)
            if len(self._commanded) == len(self._commands):
                self.on_command(self._now)

    def take(self) -> None:
        self._commands[:] = self._latest

    def publish(self, stamp: int) -> None:
        if stamp != self._now:
            self._now = stamp
            self._commanded.clear()
        now = to_stamp(stamp)
        for publisher, message, state in zip(
            self._publishers, self._odometries, self._states.tolist(), strict=True
        ):
            message.header.stamp = now
            pose, twist = message.pose.pose, message.twist.twist
            pose.position.x, pose.position.y, pose.orientation.z, pose.orientation.w = state[:4]
            twist.linear.x, twist.angular.z = state[4:]
            publisher.publish(message)
