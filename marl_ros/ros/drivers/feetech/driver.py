"""The supervisor's side of the servo bus, whose node looks like ros2_control."""

import time
from collections.abc import Iterator
from contextlib import closing

from rclpy.node import Node
from std_msgs.msg import String

from marl_ros.ros.drivers.arms import ArmTask
from marl_ros.ros.drivers.driver import Driver
from marl_ros.ros.drivers.feetech.bus import MULTI_TURN, PHASE, TURN, Bus, BusError
from marl_ros.ros.drivers.feetech.node import ALARM
from marl_ros.ros.drivers.feetech.servos import Joint, calibrated, joints_of
from marl_ros.ros.drivers.plausibility.doubt import Doubt
from marl_ros.ros.drivers.preflight import Finding, Preflight
from marl_ros.ros.drivers.ros2_control.driver import RealArm
from marl_ros.ros.interface import Robots
from marl_ros.ros.nodes.state_machine import Trouble
from marl_ros.ros.robots.joints import STATES, TRAJECTORY, TrajectoryOutlet
from marl_ros.ros.transport import qos
from marl_ros.tasks.task import World

BRAKING_LEAD = 0.75  # a servo's own ramp turns back no faster than it came


class FeetechArm(RealArm):
    def __init__(self, node: Node, task: ArmTask, world: World) -> None:
        super().__init__(node, task, world, task.model.names, TrajectoryOutlet, BRAKING_LEAD)
        self._alarm = Doubt()
        node.create_subscription(String, ALARM, self._on_alarm, qos.RELIABLE)

    def troubles(self) -> list[Trouble]:
        alarm = self._alarm.cause(time.monotonic())
        return [Trouble(alarm, is_fault=True)] if alarm else super().troubles()

    def _on_alarm(self, alarm: String) -> None:
        self._alarm.add(alarm.data, time.monotonic())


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
        return FeetechArm(node, self.task, world)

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
            if bus.read(joint.servo, PHASE) & MULTI_TURN:  # which a run clears
                status = status._replace(position=status.position % TURN)
            servo.check(status)
        except BusError as error:
            return Finding(joint.name, error.seen, error.remedy)
        return Finding(joint.name, f"servo {joint.servo}, at {servo.angle(status.position):.3f}")
