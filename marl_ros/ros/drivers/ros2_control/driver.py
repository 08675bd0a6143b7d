"""An arm under ros2_control: its joint state broadcaster, and a position controller."""

import math
import time
from collections.abc import Iterator, Sequence

import numpy as np
from builtin_interfaces.msg import Duration
from rclpy.node import Node
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64MultiArray
from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint

from marl_ros.arrays import Floats
from marl_ros.errors import InputError, suggest
from marl_ros.ros.drivers.arms import ArmTask
from marl_ros.ros.drivers.driver import Driver
from marl_ros.ros.drivers.freshness import Freshness
from marl_ros.ros.drivers.preflight import Finding, Preflight
from marl_ros.ros.drivers.setpoints import HALT_WITHIN, Setpoints
from marl_ros.ros.interface import Robots, from_stamp, to_stamp
from marl_ros.ros.nodes.spinning import steady_timer
from marl_ros.ros.nodes.state_machine import Trouble
from marl_ros.ros.robots.joints import STATES, TRAJECTORY
from marl_ros.ros.transport import qos
from marl_ros.ros.transport.network import unheard
from marl_ros.tasks.task import World

FORWARD = "forward_position_controller/commands"
RAMP_POINTS = 5  # in a step, for a controller that does not interpolate


class TrajectoryOutlet:
    """One point for each decision, without a stamp: it starts now by the robot's own clock."""

    topic, kind = TRAJECTORY, JointTrajectory

    def __init__(self, node: Node, names: Sequence[str], period: float) -> None:
        self._point = JointTrajectoryPoint()
        self._message = JointTrajectory(joint_names=names, points=[self._point])
        self._publisher = node.create_publisher(self.kind, self.topic, qos.RELIABLE)

    def move(self, start: Floats, end: Floats, seconds: float) -> None:
        span = to_stamp(round(seconds * 1e9))
        self._point.time_from_start = Duration(sec=span.sec, nanosec=span.nanosec)
        self._point.positions = end.tolist()
        self._publisher.publish(self._message)


class ForwardOutlet:
    """A forward controller passes each position straight on, so the ramp is made here."""

    topic, kind = FORWARD, Float64MultiArray

    def __init__(self, node: Node, names: Sequence[str], period: float) -> None:
        self._publisher = node.create_publisher(self.kind, self.topic, qos.RELIABLE)
        self._interval = period / RAMP_POINTS
        self._ramp: list[list[float]] = []
        self._timer = steady_timer(node, self._interval, self._next_point)

    def move(self, start: Floats, end: Floats, seconds: float) -> None:
        points = max(round(seconds / self._interval), 1)
        self._ramp = np.linspace(start, end, points + 1)[1:].tolist()
        self._timer.reset()
        self._next_point()

    def _next_point(self) -> None:
        if self._ramp:
            self._publisher.publish(Float64MultiArray(data=self._ramp.pop(0)))


Outlet = type[TrajectoryOutlet] | type[ForwardOutlet]


class RealArm(Robots):
    """Matches joints by name. Those of the controller that are not the arm's stay as they are."""

    coasts = False
    braking_lead = 0.35  # see `Setpoints.release`

    def __init__(
        self, node: Node, task: ArmTask, world: World, names: Sequence[str], outlet: Outlet
    ) -> None:
        self._node, self._world, self._period = node, world, task.period
        self._index = {name: j for j, name in enumerate(names)}
        self._ours = [self._index[name] for name in task.model.names]
        self._measured, self._start, self._sent = np.zeros((3, len(names)))
        self._freshness = [Freshness() for _ in names]
        self._sensed_at = self._sent_at = -math.inf
        self._setpoints = Setpoints(task.model.limits)
        self._outlet = outlet(node, names, task.period)
        self._states, self._commands = map(task.settings.topic, (STATES, outlet.topic))
        self._timeout = task.settings.hardware.silence(task.period)
        node.create_subscription(JointState, STATES, self._on_state, qos.SENSOR)

    def _on_state(self, state: JointState) -> None:
        stamp, now = from_stamp(state.header.stamp) / 1e9, time.monotonic()
        for name, position in zip(state.name, state.position, strict=False):
            j = self._index.get(name)
            if j is not None and math.isfinite(position) and self._freshness[j].accept(stamp, now):
                self._measured[j] = position
        before, self._sensed_at = self._sensed_at, min(f.sensed_at for f in self._freshness)
        if self._sensed_at > before:
            self.on_reading()

    def troubles(self) -> list[Trouble]:
        since = time.monotonic() - self._timeout
        late = [name for name, j in self._index.items() if self._freshness[j].sensed_at < since]
        return [Trouble(f"no fresh position of {', '.join(late)} on {self._states}")] * bool(late)

    def miswired(self) -> list[Trouble]:
        fault = unheard(self._node, self._commands, self._outlet.kind)
        return [Trouble(fault)] if fault else []

    def read(self) -> None:
        self._world.sensed[:] = self._setpoints.resting(self._measured[self._ours])

    def send(self, stamp: int) -> None:
        if not self._setpoints.followed:
            self._sent[:] = self._measured
        self._sent[self._ours] = self._setpoints.positions
        move = self._world.command - self._world.sensed
        self._setpoints.advance(move, self._measured[self._ours])
        self._move(self._period)

    def halt(self) -> None:
        """An old reading is no place to stop at. The last command then ends within its period."""
        sensing = time.monotonic() - self._sensed_at < min(2 * self._period, self._timeout)
        ramp, ours = self._ramp(), self._ours
        if self._setpoints.release(self._measured[ours], ramp[ours], self.braking_lead) and sensing:
            self._sent[:] = ramp
            self._move(HALT_WITHIN * self._period)

    def _ramp(self) -> Floats:
        """How far the last command has got."""
        share = min((time.monotonic() - self._sent_at) / self._period, 1)
        return self._start + share * (self._sent - self._start)

    def _move(self, seconds: float) -> None:
        self._start[:], self._sent_at = self._sent, time.monotonic()
        self._sent[self._ours] = self._setpoints.positions
        self._outlet.move(self._start, self._sent, seconds)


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
        return RealArm(node, self.task, world, self.names, self.outlet)

    def examine(self, preflight: Preflight) -> Iterator[Finding]:
        states, commands = map(self.task.settings.topic, (STATES, self.outlet.topic))
        yield from preflight.sensors({states: JointState})
        if preflight.heard[states]:
            yield from self._examine_joints(states, preflight.heard[states])
        yield (heard := preflight.commands(commands, self.outlet.kind, "set hardware.controller"))
        controller = commands.rpartition("/")[0]
        if not heard.remedy and (joints := preflight.parameter(controller, "joints")):
            ordered = self.outlet is ForwardOutlet
            fits = joints == self.names if ordered else sorted(joints) == sorted(self.names)
            remedy = None if fits else f"set hardware.joints: [{', '.join(joints)}]"
            yield Finding(controller, f"controls {', '.join(joints)}", remedy)

    def _examine_joints(self, topic: str, states: list[JointState]) -> Iterator[Finding]:
        pairs = (pair for s in states for pair in zip(s.name, s.position, strict=False))
        positions = {name: position for name, position in pairs if math.isfinite(position)}
        limits = dict(zip(self.task.model.names, self.task.model.limits, strict=True))
        for name in self.names:
            if name not in positions:
                remedy = f"give --urdf the robot's own file; {suggest(name, positions)}"
                yield Finding(name, f"it has no position on {topic}", remedy)
                continue
            joint, position = limits.get(name), positions[name]
            inside = (
                joint is None
                or joint["endless"]
                or joint["lower"] - joint["step"] <= position <= joint["upper"] + joint["step"]
            )
            remedy = "that is outside the URDF's limits: check the robot's units and calibration"
            yield Finding(name, f"at {position:.3f}", None if inside else remedy)
