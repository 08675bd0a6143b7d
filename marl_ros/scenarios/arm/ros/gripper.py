"""Both ends of the gripper's topics: its joint's state, and a trajectory controller of its own."""

import math
import time

from builtin_interfaces.msg import Duration
from rclpy.node import Node
from sensor_msgs.msg import JointState
from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint

from marl_ros.errors import InputError
from marl_ros.ros.interface import to_stamp
from marl_ros.ros.robots.joints import (
    GRIPPER,
    STATES,
    JointsBridge,
    final_positions,
    joint_positions,
)
from marl_ros.ros.transport import qos
from marl_ros.scenarios.arm.ros.scene import follow_scene
from marl_ros.scenarios.arm.task import Arm
from marl_ros.scenarios.arm.world import ArmWorld

SILENCE = 2.0  # s without a reading, after which the gripper takes no goal


class GripperTopics:
    """The supervisor's end, in simulation and on hardware. It works on the world's `jaw`."""

    def __init__(self, node: Node, task: Arm, world: ArmWorld) -> None:
        self._task, self._jaw, self._heard_at = task, world.jaw, -math.inf
        if task.model.jaws:
            self._jaws = task.model.jaws
            self._publisher = node.create_publisher(JointTrajectory, GRIPPER, qos.RELIABLE)
            node.create_subscription(JointState, STATES, self._on_state, qos.SENSOR)

    def check(self) -> None:
        """Refuse to grip with a gripper that is not there."""
        joint, topic = self._jaws.settings.joint, self._task.settings.topic
        if time.monotonic() - self._heard_at > SILENCE:
            raise InputError(f"'{joint}' has no position on {topic(STATES)}")
        if not self._publisher.get_subscription_count():
            raise InputError(f"no controller of '{joint}' subscribes to {topic(GRIPPER)}")

    def send(self) -> None:
        span = to_stamp(round(self._task.period * 1e9))
        point = JointTrajectoryPoint(
            positions=[self._jaws.position(min(max(float(self._jaw["command"][0]), 0.0), 1.0))],
            time_from_start=Duration(sec=span.sec, nanosec=span.nanosec),
        )
        self._publisher.publish(
            JointTrajectory(joint_names=[self._jaws.settings.joint], points=[point])
        )

    def _on_state(self, state: JointState) -> None:
        for _, position in joint_positions(state, {self._jaws.settings.joint: 0}):
            self._jaw["sensed"], self._heard_at = self._jaws.opening(position), time.monotonic()


class ArmBridge(JointsBridge):
    """The simulator's end: the arm's joints, its gripper and its obstacles."""

    def __init__(self, node: Node, task: Arm, world: ArmWorld) -> None:
        super().__init__(node, task, world)
        self._jaws, self._jaw = task.model.jaws, world.jaw
        follow_scene(node, world)
        if self._jaws:
            self._state.name = [*self._names, self._jaws.settings.joint]
            node.create_subscription(JointTrajectory, GRIPPER, self._on_grip, qos.RELIABLE)

    def publish(self, stamp: int) -> None:
        jaw = [self._jaws.position(float(self._jaw["sensed"][0]))] if self._jaws else []
        self._state.header.stamp = to_stamp(stamp)
        self._state.position = [*self._world.sensed.tolist(), *jaw]
        self._publisher.publish(self._state)

    def _on_grip(self, trajectory: JointTrajectory) -> None:
        for position in final_positions(self._node, trajectory, self._state.name[-1:]):
            if self._jaws:
                self._jaw["command"] = min(max(self._jaws.opening(position), 0.0), 1.0)
