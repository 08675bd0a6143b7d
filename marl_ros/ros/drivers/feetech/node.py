"""The servo bus as a node, with the topics of ros2_control. A thread of its own works the bus.

Torque comes on at `/enable`, and is never cut here: an arm without it falls. After an alarm or
a loss of torque, it needs `/enable` again. For a moment after it is disabled it still obeys stops,
which are trajectories of one point.
"""

import math
import threading
import time
from contextlib import suppress
from typing import Any

from sensor_msgs.msg import JointState
from std_msgs.msg import String
from trajectory_msgs.msg import JointTrajectory

from marl_ros.ros.drivers.feetech import bus as registers
from marl_ros.ros.drivers.feetech.bus import Bus, BusError, Status
from marl_ros.ros.drivers.feetech.gripper import GripperServo
from marl_ros.ros.drivers.feetech.servos import COUNTS, ServoAlarm, calibrated, joints_of
from marl_ros.ros.nodes.enable_latch import Interlock
from marl_ros.ros.nodes.parameters import TeamNode
from marl_ros.ros.robots.joints import GRIPPER, STATES, TRAJECTORY, final_positions
from marl_ros.ros.transport import qos

ALARM = "servos/alarm"  # repeated for as long as it lasts
STOPS_WITHIN = 1.5  # s of the last move
POLL_EVERY = 0.02  # s
RETRY_EVERY = 0.2  # s, after a fault
CRAWL = 0.25  # the least speed, as a share of the greatest


class ServosNode(TeamNode):
    task: Any  # an `ArmTask`

    def __init__(self, name: str = "servos", **options: Any) -> None:
        super().__init__(name, **options)
        joints = joints_of(self.task)
        self._bus = Bus(self.task.settings.hardware.port)
        self._servos = [calibrated(self._bus, joint) for joint in joints]
        for joint in joints:
            self._bus.count_one_turn(joint.servo)
        self._holding: set[int] = set()  # servos that have had torque since `/enable`
        self._alarm = self.create_publisher(String, ALARM, qos.RELIABLE)
        self._steps = [math.ceil(step * COUNTS) for step in self.task.model.limits["step"]]
        self._statuses: list[Status] = []  # none while there is a fault
        self._orders: list[tuple[list[float], float]] = []  # the newest angles, and their seconds
        self._moved_at = -math.inf
        self._wake, self._closing = threading.Event(), False
        self._gripper = self._find_gripper()
        self._grips: list[float] = []  # the newest angle for it
        self._polled = [*self._servos, *([self._gripper.servo] if self._gripper else [])]
        self._state = JointState(name=[servo.joint.name for servo in self._polled])
        self._publisher = self.create_publisher(JointState, STATES, qos.RELIABLE)
        self._interlock = Interlock(self)
        self.create_subscription(JointTrajectory, TRAJECTORY, self._on_trajectory, qos.RELIABLE)
        self._worker = threading.Thread(target=self._work, daemon=True)
        self._worker.start()

    def close(self) -> None:
        self._closing = True
        self._wake.set()
        self._worker.join()
        self._bus.close()

    def _find_gripper(self) -> GripperServo | None:
        if not self.task.model.jaws:
            return None
        try:
            gripper = GripperServo(self._bus, self.task, self.task.model.jaws)
        except BusError as error:
            self.get_logger().warning(f"the arm runs without its gripper: {error}")
            return None
        self.create_subscription(JointTrajectory, GRIPPER, self._on_grip, qos.RELIABLE)
        return gripper

    def _on_grip(self, trajectory: JointTrajectory) -> None:
        self._grips[:] = final_positions(self, trajectory, self._state.name[-1:])
        self._wake.set()

    def _on_trajectory(self, trajectory: JointTrajectory) -> None:
        angles = final_positions(self, trajectory, self.task.model.names)
        if not angles or not self._statuses:
            return
        now, span = time.monotonic(), trajectory.points[-1].time_from_start
        stops = len(trajectory.points) == 1 and now < self._moved_at + STOPS_WITHIN
        if self._interlock.enabled or stops:
            self._moved_at = now if self._interlock.enabled else self._moved_at
            self._orders[:] = [(angles, span.sec + span.nanosec / 1e9)]
            self._wake.set()

    def _work(self) -> None:
        due, fault = time.monotonic(), ""
        while not self._closing:
            self._wake.wait(due - time.monotonic())
            self._wake.clear()
            try:
                self._obey()
                self._grip()
                if time.monotonic() >= due:
                    due = max(due + POLL_EVERY, time.monotonic())
                    self._sense()
                    fault = ""
            except BusError as error:
                if str(error) != fault:
                    self.get_logger().error(fault := str(error))
                if isinstance(error, ServoAlarm):
                    self._interlock.trip()
                    self._holding.clear()
                    self._moved_at = -math.inf
                    self._alarm.publish(String(data=fault))
                self._statuses, due = [], time.monotonic() + RETRY_EVERY
                self._orders.clear()
                self._grips.clear()
                with suppress(BusError):
                    self._bus.open()

    def _sense(self) -> None:
        """A fault publishes nothing, which stops the supervisor. The servos hold their goals."""
        statuses = self._bus.poll([servo.joint.servo for servo in self._polled])
        pairs = list(zip(self._servos, statuses, strict=False))
        for servo, status in pairs:
            servo.check(status)
            if servo.joint.servo in self._holding and not status.torque:
                raise ServoAlarm(f"{servo.joint.name} has lost its torque", "check the power")
        self._statuses = statuses
        self._state.header.stamp = self.get_clock().now().to_msg()
        self._state.position = [
            servo.angle(status.position)
            for servo, status in zip(self._polled, statuses, strict=True)
        ]
        self._publisher.publish(self._state)
        for servo, status in pairs:
            if self._interlock.enabled and servo.joint.servo not in self._holding:
                self._hold(servo.joint.servo, status)
                break  # one a poll, so that readings never pause
        if not self._interlock.enabled:
            self._holding.clear()

    def _hold(self, servo: int, status: Status) -> None:
        self._bus.tune(servo)
        if not status.torque:  # or it would leap to an old goal
            self._bus.write(servo, registers.GOAL, status.position)
            self._bus.write(servo, registers.TORQUE, 1)
        self._holding.add(servo)

    def _grip(self) -> None:
        with suppress(IndexError):  # no order, or no reading
            angle, status = self._grips.pop(), self._statuses[-1]
            if self._gripper and self._interlock.enabled:
                self._gripper.move(angle, status)

    def _obey(self) -> None:
        """No goal is more than a step away, or sought faster than a step each period."""
        try:
            angles, seconds = self._orders.pop()
        except IndexError:
            return
        if self._interlock.enabled and len(self._holding) < len(self._servos):
            return  # a goal would turn a limp servo's torque on
        goals, period = {}, self.task.period
        for servo, status, step, angle in zip(
            self._servos, self._statuses, self._steps, angles, strict=False
        ):
            away = min(max(servo.count(angle) - status.position, -step), step)
            top_speed = step / period
            speed = min(max(abs(away) / max(seconds, period), CRAWL * top_speed), top_speed)
            speed = top_speed if seconds < period else speed
            goals[servo.joint.servo] = status.position + away, round(speed)
        if goals:
            self._bus.aim(goals)
