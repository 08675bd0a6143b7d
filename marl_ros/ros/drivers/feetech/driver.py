"""The supervisor's side of the servo bus, whose node looks like ros2_control."""

from collections.abc import Iterator
from contextlib import closing

from rclpy.node import Node

from marl_ros.ros.drivers.arms import ArmTask
from marl_ros.ros.drivers.driver import Driver
from marl_ros.ros.drivers.feetech.bus import Bus, BusError
from marl_ros.ros.drivers.feetech.servos import Joint, calibrated, joints_of
from marl_ros.ros.drivers.preflight import Finding, Preflight
from marl_ros.ros.drivers.ros2_control.driver import RealArm, TrajectoryOutlet
from marl_ros.ros.interface import Robots
from marl_ros.ros.robots.joints import STATES, TRAJECTORY
from marl_ros.tasks.task import World


class ServoArm(RealArm):
    braking_lead = 0.75  # a servo's own ramp turns back no faster than it came


class Feetech(Driver):
    roles = ("servos",)
    task: ArmTask

    def __init__(self, task: ArmTask) -> None:
        super().__init__(task)
        self.joints = joints_of(task)

    def own_topics(self) -> list[str]:
        return [self.task.settings.topic(TRAJECTORY)]

    def claimed_topics(self) -> list[str]:
        return [self.task.settings.topic(STATES), *self.own_topics()]

    def connect(self, node: Node, world: World) -> Robots:
        return ServoArm(node, self.task, world, self.task.model.names, TrajectoryOutlet)

    def examine(self, preflight: Preflight) -> Iterator[Finding]:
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
