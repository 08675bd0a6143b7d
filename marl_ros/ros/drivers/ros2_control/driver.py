"""An arm under ros2_control: its joint state broadcaster, and a position controller."""

import time
from collections.abc import Iterator, Sequence

import numpy as np
from rclpy.node import Node
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64MultiArray

from marl_ros.arrays import Floats
from marl_ros.errors import InputError, suggest
from marl_ros.ros.drivers.arms import ArmTask
from marl_ros.ros.drivers.driver import Driver
from marl_ros.ros.drivers.preflight import Finding, Preflight
from marl_ros.ros.drivers.ros2_control.controller import ControllerCheck
from marl_ros.ros.drivers.servo_arm import Ramp, ServoArm
from marl_ros.ros.interface import Robots, from_stamp
from marl_ros.ros.nodes.spinning import steady_timer
from marl_ros.ros.nodes.state_machine import Trouble
from marl_ros.ros.robots.joints import STATES, TrajectoryOutlet, joint_positions
from marl_ros.ros.transport import qos
from marl_ros.ros.transport.network import node_name, unheard
from marl_ros.tasks.task import World

FORWARD = "forward_position_controller/commands"
RAMP_POINTS = 5  # in a step, for a controller that does not interpolate
BRAKING_LEAD = 0.35  # see `Setpoints.release`


class ForwardOutlet:
    """A forward controller passes each position straight on, so the ramp is made here."""

    topic, kind = FORWARD, Float64MultiArray

    def __init__(self, node: Node, names: Sequence[str], period: float) -> None:
        self._publisher = node.create_publisher(self.kind, self.topic, qos.RELIABLE)
        self._interval = period / RAMP_POINTS
        self._ramp: list[list[float]] = []
        self._sent: Floats = np.zeros(len(names))
        self._timer = steady_timer(node, self._interval, self._next_point)

    def move(self, start: Floats | None, end: Floats, seconds: float) -> None:
        points = max(round(seconds / self._interval), 1)
        ramp = np.linspace(self._sent if start is None else start, end, points + 1)
        self._ramp, self._sent = ramp[1:].tolist(), end
        self._timer.reset()
        self._next_point()

    def _next_point(self) -> None:
        if self._ramp:
            self._publisher.publish(Float64MultiArray(data=self._ramp.pop(0)))


Outlet = type[TrajectoryOutlet] | type[ForwardOutlet]


class RealArm(Robots):
    """Carries a `ServoArm`'s messages. Commands have no stamp: they start by the robot's clock."""

    def __init__(
        self, node: Node, task: ArmTask, world: World, names: list[str], outlet: Outlet, lead: float
    ) -> None:
        self._node, self._world, self._names = node, world, names
        self._arm, self._outlet = ServoArm(task, names, lead), outlet(node, names, task.period)
        self._states, self._commands = map(task.settings.topic, (STATES, outlet.topic))
        self._index = {name: j for j, name in enumerate(names)}
        node.create_subscription(JointState, STATES, self._on_state, qos.SENSOR)

    def read(self) -> None:
        self._world.sensed[:] = self._arm.resting(time.monotonic())

    def send(self, stamp: int) -> None:
        self._move(self._arm.move(self._world.command - self._world.sensed, time.monotonic()))

    def halt(self) -> None:
        self._move(self._arm.halt(time.monotonic()))

    def keep_up(self, stamp: int) -> None:
        self._move(self._arm.ease(time.monotonic()))

    def troubles(self) -> list[Trouble]:
        return [
            trouble._replace(cause=trouble.cause + self._sources(trouble))
            for trouble in self._arm.troubles(time.monotonic())
        ]

    def miswired(self) -> list[Trouble]:
        fault = unheard(self._node, self._commands, self._outlet.kind)
        return [Trouble(fault)] if fault else []

    def whereabouts(self) -> list[str]:
        joints = zip(self._names, self._arm.measured, strict=True)
        return [f"the arm is at {', '.join(f'{name} {at:.2f}' for name, at in joints)}"]

    def _sources(self, trouble: Trouble) -> str:
        if not trouble.is_fault:
            return f" on {self._states}"
        return other_sources(self._node, self._states)

    def _on_state(self, state: JointState) -> None:
        readings, stamp = joint_positions(state, self._index), from_stamp(state.header.stamp) / 1e9
        if self._arm.take(readings, stamp, time.monotonic(), self.enabled):
            self.on_reading()

    def _move(self, ramp: Ramp | None) -> None:
        if ramp:
            self._outlet.move(*ramp)


class ControlledArm(RealArm):
    controller: ControllerCheck

    def miswired(self) -> list[Trouble]:
        if self.controller.is_waiting:
            return [Trouble(f"the controller of {self._commands} has yet to give its joints")]
        faults = (finding for finding in self.controller.findings() if finding.remedy)
        return super().miswired() + [Trouble(str(fault), is_fault=True) for fault in faults]


def other_sources(node: Node, topic: str) -> str:
    """A likely cause of readings that jump. Several publishers are no fault in themselves."""
    sources = sorted(map(node_name, node.get_publishers_info_by_topic(topic)))
    return f" ({' and '.join(sources)} each publish {topic})" if len(sources) > 1 else ""


class Ros2Control(Driver):
    task: ArmTask

    def __init__(self, task: ArmTask) -> None:
        super().__init__(task)
        hardware = task.settings.hardware
        self.names = hardware.joints or task.model.names
        self.outlet: Outlet = TrajectoryOutlet
        if hardware.controller == "forward":
            self.outlet = ForwardOutlet
            if not hardware.joints:
                raise InputError(
                    "hardware.joints: a forward controller's commands carry no names, "
                    "so list its joints here in its order"
                )
        for name in task.model.names:
            if name not in self.names:
                raise InputError(f"hardware.joints: the arm's joint '{name}' is missing")
        if twice := [name for name in self.names if self.names.count(name) > 1]:
            raise InputError(f"hardware.joints: '{twice[0]}' is given twice")

    def own_topics(self) -> list[str]:
        return [self.task.settings.topic(self.outlet.topic)]

    def connect(self, node: Node, world: World) -> Robots:
        arm = ControlledArm(node, self.task, world, self.names, self.outlet, BRAKING_LEAD)
        arm.controller = self._controller(node)
        return arm

    def examine(self, preflight: Preflight) -> Iterator[Finding]:
        states, commands = map(self.task.settings.topic, (STATES, self.outlet.topic))
        controller = self._controller(preflight.node)
        yield from preflight.sensors({states: JointState})
        if preflight.heard[states]:
            yield from self._examine_joints(preflight, states)
        yield preflight.commands(commands, self.outlet.kind, "set hardware.controller")
        preflight.seek(lambda: not controller.is_waiting)
        yield from controller.findings()

    def _controller(self, node: Node) -> ControllerCheck:
        (commands,) = self.own_topics()
        return ControllerCheck(node, commands, self.names, self.outlet is ForwardOutlet)

    def _examine_joints(self, preflight: Preflight, topic: str) -> Iterator[Finding]:
        arm, states = ServoArm(self.task, self.names, BRAKING_LEAD), preflight.heard[topic]
        index = {name: j for j, name in enumerate(self.names)}
        positions: dict[int, float] = {}
        faults: dict[int, str] = {}
        for state, now in zip(states, preflight.arrivals[topic], strict=True):
            positions.update(readings := joint_positions(state, index))
            arm.take(readings, from_stamp(state.header.stamp) / 1e9, now, enabled=False)
            faults = {j: c for j, m in arm.monitors.items() if (c := m.misread.cause(now))} | faults
        for name, j in index.items():
            if j not in positions:
                known = {other for state in states for other in state.name}
                remedy = f"give --urdf the robot's own file; {suggest(name, sorted(known))}"
                yield Finding(name, f"it has no position on {topic}", remedy)
            elif j in faults:
                remedy = "check the robot's units and calibration, and that one node reports it"
                yield Finding(name, faults[j] + other_sources(preflight.node, topic), remedy)
            else:
                yield Finding(name, f"at {positions[j]:.3f}")
