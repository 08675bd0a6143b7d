"""Both ends of `/NAME/odom` and `/NAME/cmd_vel`, for any number of differential-drive bases.

`states` and `commands` are a world's own arrays, or views of them, with the rows of `robots.bases`.
Names beyond those that have a command are of objects, which are only tracked.
In simulation every robot's odometry frame is the map's.
"""

import math
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
from geometry_msgs.msg import TwistStamped
from nav_msgs.msg import Odometry
from rclpy.node import Node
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


class Bases(Robots):
    """A reading is whole once every robot has reported."""

    def __init__(self, node: Node, names: Sequence[str], states: Floats, commands: Floats) -> None:
        self._states, self._commands = states, commands
        self._latest, self._stamps = np.zeros(states.shape), [0] * len(names)
        self._twists, self._publishers = [], []
        for name in names[: len(commands)]:
            self._twists.append(TwistStamped(header=Header(frame_id=base_frame(name))))
            topic = cmd_vel_topic(name)
            self._publishers.append(node.create_publisher(TwistStamped, topic, qos.RELIABLE))
        for robot, name in enumerate(names):
            receive = partial(self._on_odometry, robot)
            node.create_subscription(Odometry, odom_topic(name), receive, qos.SENSOR)

    def _on_odometry(self, robot: int, odometry: Odometry) -> None:
        stamp, pose, twist = from_stamp(odometry.header.stamp), odometry.pose.pose, odometry.twist
        where, facing = pose.position, pose.orientation
        state = where.x, where.y, facing.z, facing.w, twist.twist.linear.x, twist.twist.angular.z
        if math.isfinite(sum(state)) and (facing.z or facing.w) and stamp >= self._stamps[robot]:
            self._latest[robot], self._stamps[robot] = state, stamp
            self.sensed_at = min(self._stamps)
            self.on_reading()

    def read(self) -> None:
        self._states[:] = self._latest

    def send(self, stamp: int) -> None:
        now = to_stamp(stamp)
        for publisher, message, (speed, turn) in zip(
            self._publishers, self._twists, self._commands.tolist(), strict=True
        ):
            message.header.stamp = now
            message.twist.linear.x, message.twist.angular.z = speed, turn
            publisher.publish(message)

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
