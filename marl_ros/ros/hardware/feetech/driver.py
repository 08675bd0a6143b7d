"""The supervisor's side of the servo bus, whose node looks like ros2_control."""

from collections.abc import Iterator
from contextlib import closing

from rclpy.node import Node

from marl_ros.ros.arm.joints import STATES, TRAJECTORY
from marl_ros.ros.hardware.driver import Driver, Robots
from marl_ros.ros.hardware.examination import Examination, Finding
from marl_ros.ros.hardware.feetech.bus import Bus, BusError
from marl_ros.ros.hardware.feetech.servos import Joint, calibrated, joints_of
from marl_ros.ros.hardware.ros2_control import RealArm, TrajectoryOutlet
from marl_ros.tasks.arm.task import Arm
from marl_ros.tasks.arm.world import ArmWorld


class ServoArm(RealArm):
    braking_lead = 0.75  # a servo's own ramp turns back no faster than it came


class Feetech(Driver):
    roles = ("servos",)
    task: Arm

    def __init__(self, task: Arm) -> None:
        super().__init__(task)
        self.joints = joints_of(task)

    def own_topics(self) -> list[str]:
        return [self.task.settings.topic(TRAJECTORY)]

    def claimed_topics(self) -> list[str]:
        return [self.task.settings.topic(STATES), *self.own_topics()]

    def connect(self, node: Node, world: ArmWorld) -> Robots:
        return ServoArm(node, self.task, world, self.task.model.names, TrajectoryOutlet)

    def examine(self, examination: Examination) -> Iterator[Finding]:
        port = self.task.settings.hardware.port
        try:
            bus = Bus(port)
        except BusError as error:
            yield Finding(port, error.seen, error.remedy)
            return
        with closing(bus):
            yield Finding(port, "open")
            yield from (self._examine(bus, joint) for joint in self.joints)

    def _examine(self, bus: Bus, joint: Joint) -> Finding:
        try:
            servo, (status,) = calibrated(bus, joint), bus.poll([joint.servo])
            servo.check(status)
        except BusError as error:
            return Finding(joint.name, error.seen, error.remedy)
        return Finding(joint.name, f"servo {joint.servo}, at {servo.angle(status.position):.3f}")
