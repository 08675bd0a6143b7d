"""Both ends of the topics of ros2_control's state broadcaster and trajectory controller."""

import math
from collections.abc import Mapping, Sequence

import numpy as np
from builtin_interfaces.msg import Duration
from rclpy.node import Node
from sensor_msgs.msg import JointState
from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint

from marl_ros.arrays import Floats
from marl_ros.robots.arm.chain import bounds
from marl_ros.ros.drivers.arms import ArmTask
from marl_ros.ros.interface import Robots, SimulatorBridge, from_stamp, to_stamp
from marl_ros.ros.transport import qos
from marl_ros.tasks.task import World

STATES = "joint_states"
TRAJECTORY = "joint_trajectory_controller/joint_trajectory"
GRIPPER = "gripper_controller/joint_trajectory"


def final_positions(node: Node, trajectory: JointTrajectory, names: list[str]) -> list[float]:
    """Where a trajectory leaves these joints; or nothing, with a warning, if it is malformed."""
    positions = trajectory.points[-1].positions if trajectory.points else ()
    target = dict(zip(trajectory.joint_names, positions, strict=False))
    if lacking := [name for name in names if not math.isfinite(target.get(name, math.nan))]:
        text = f"ignored a malformed trajectory: no finite position for {', '.join(lacking)}"
        node.get_logger().warning(text, throttle_duration_sec=1)
        return []
    return [target[name] for name in names]


def joint_positions(state: JointState, index: Mapping[str, int]) -> list[tuple[int, float]]:
    """Matched by name, so states may be shuffled, split over messages, or have extras."""
    pairs = zip(state.name, state.position, strict=False)
    return [(index[name], at) for name, at in pairs if name in index and math.isfinite(at)]


class TrajectoryOutlet:
    """One trajectory for each decision."""

    topic, kind = TRAJECTORY, JointTrajectory

    def __init__(self, node: Node, names: Sequence[str], period: float) -> None:
        self._start, self._end = JointTrajectoryPoint(), JointTrajectoryPoint()
        self._message = JointTrajectory(joint_names=names)
        self._publisher = node.create_publisher(self.kind, self.topic, qos.RELIABLE)

    def move(self, start: Floats | None, end: Floats, seconds: float, stamp: int = 0) -> None:
        """Without a start, the controller first sets its setpoints back to the measured joints."""
        span, message = to_stamp(round(seconds * 1e9)), self._message
        self._end.time_from_start = Duration(sec=span.sec, nanosec=span.nanosec)
        self._end.positions, message.points = end.tolist(), [self._end]
        if start is not None:
            self._start.positions, message.points = start.tolist(), [self._start, self._end]
        message.header.stamp = to_stamp(stamp)
        self._publisher.publish(message)


class Joints(Robots):
    """A simulated arm, whose readings are exact."""

    def __init__(self, node: Node, task: ArmTask, world: World) -> None:
        self._world, self._period, names = world, task.period, task.model.names
        self._index = {name: j for j, name in enumerate(names)}
        self._bounds = bounds(task.model.limits)  # a joint that leans on one is read just past it
        self._steps = task.model.limits["step"]
        self._positions, self._stamps = [0.0] * len(names), [0] * len(names)
        self._outlet = TrajectoryOutlet(node, names, task.period)
        node.create_subscription(JointState, STATES, self._on_state, qos.SENSOR)

    def _on_state(self, state: JointState) -> None:
        stamp = from_stamp(state.header.stamp)
        for j, position in joint_positions(state, self._index):
            if stamp >= self._stamps[j]:
                self._positions[j], self._stamps[j] = position, stamp
        self.sensed_at = min(self._stamps)
        self.on_reading()

    def read(self) -> None:
        self._world.sensed[:] = self._positions

    def send(self, stamp: int) -> None:
        self._outlet.move(None, self._world.command.clip(*self._bounds), self._period, stamp)

    def halt(self) -> None:
        """The last command holds the arm, unless there has been none since it was put here."""
        if np.any(np.abs(self._world.command - self._world.sensed) > self._steps / 10):
            self._world.command[:] = self._world.sensed


class JointsBridge(SimulatorBridge):
    """Takes the last point of each trajectory as the target for one step."""

    def __init__(self, node: Node, task: ArmTask, world: World) -> None:
        self._node, self._world, self._names = node, world, task.model.names
        self._target = [0.0] * len(self._names)
        self._state = JointState(name=self._names)
        self._publisher = node.create_publisher(JointState, STATES, qos.RELIABLE)
        node.create_subscription(JointTrajectory, TRAJECTORY, self._on_trajectory, qos.RELIABLE)

    def _on_trajectory(self, trajectory: JointTrajectory) -> None:
        if target := final_positions(self._node, trajectory, self._names):
            self._target = target
            self.on_command(from_stamp(trajectory.header.stamp))

    def take(self) -> None:
        self._world.command[:] = self._target

    def publish(self, stamp: int) -> None:
        self._state.header.stamp = to_stamp(stamp)
        self._state.position = self._world.sensed.tolist()
        self._publisher.publish(self._state)
