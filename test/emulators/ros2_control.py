"""An arm under ros2_control at 100 Hz, after the controllers' source for Jazzy."""

import argparse
import math
import random
import time

import rclpy
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.node import Node
from rclpy.qos import QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64MultiArray
from trajectory_msgs.msg import JointTrajectory

from emulators.device import spin, take_orders, tell
from emulators.mechanics import COUNT, JOINTS, Interpolator, Mechanics


def seconds(span):
    return span.sec + span.nanosec / 1e9


class Controller(Node):
    mute = False
    frozen = False  # goes on publishing one old message
    flood = 0  # more copies of each message
    clock_offset = 0.0
    every = 1  # cycles between joint states
    jammed = ()  # joints, by number
    active = True  # an inactive controller keeps its topics, and ignores them
    jaw_stops_at = -9.0  # the angle at which the gripper meets something
    grip = None  # the setpoint of the gripper's own controller
    cycles = 0

    def __init__(self, options):
        kind = "forward_position" if options.forward else "joint_trajectory"
        super().__init__(f"{kind}_controller", namespace=options.namespace)
        self.joints = self.declare_parameter("joints", options.joints).value
        self.split, self.messages = options.split, []
        self.arm = Mechanics(time.monotonic())
        self.output = Interpolator(self.arm)
        self.declare_parameter("interpolation_method", options.interpolation)
        self.manager = self.create_publisher(DiagnosticArray, "/diagnostics", 1)
        self.create_timer(1.0, self.report_activity)
        if options.forward:
            self.create_subscription(Float64MultiArray, "~/commands", self.on_positions, 10)
        else:
            self.create_subscription(JointTrajectory, "~/joint_trajectory", self.on_trajectory, 10)
        if JOINTS[-1] not in self.joints:
            topic = "gripper_controller/joint_trajectory"
            self.create_subscription(JointTrajectory, topic, self.on_grip, 10)
        reliability = ReliabilityPolicy["BEST_EFFORT" if options.best_effort else "RELIABLE"]
        profile = QoSProfile(depth=10, reliability=reliability)
        self.states = self.create_publisher(JointState, "joint_states", profile)
        self.create_timer(0.01, self.update)

    def now(self):
        return time.time() + self.clock_offset

    def report_activity(self):
        """As the controller manager does."""
        state = KeyValue(key=f"{self.get_name()}.state", value="in" * (not self.active) + "active")
        status = DiagnosticStatus(name="controller_manager: Controllers Activity", values=[state])
        self.manager.publish(DiagnosticArray(status=[status]))

    def on_positions(self, message):
        if not self.active:
            return
        if len(message.data) != len(self.joints) or not all(map(math.isfinite, message.data)):
            tell(rejected=str(message.data))
        else:
            self.output.setpoints = self.with_positions(self.joints, message.data)
            tell(command=self.output.setpoints, angles=self.arm.angles)

    def on_trajectory(self, message):
        points, stamp = message.points, seconds(message.header.stamp)
        times = [(stamp or self.now()) + seconds(point.time_from_start) for point in points]
        if (
            not self.active
            or sorted(message.joint_names) != sorted(self.joints)
            or not points
            or any(points[-1].velocities)
            or (stamp and times[-1] < self.now())
            or sorted(set(times)) != times
            or any(len(point.positions) != len(self.joints) for point in points)
        ):
            tell(rejected=str(message))
            return
        ends = [self.with_positions(message.joint_names, point.positions) for point in points]
        joints = [JOINTS.index(name) for name in self.joints]
        self.output.follow(self.now(), list(zip(times, ends, strict=True)), joints)
        tell(command=ends[-1], angles=self.arm.angles)

    def on_grip(self, message):
        if message.joint_names != JOINTS[-1:] or not message.points:
            tell(rejected=str(message))
        else:
            (self.grip,) = message.points[-1].positions

    def with_positions(self, names, positions):
        given = dict(zip(names, positions, strict=True))
        return [
            given.get(name, old) for name, old in zip(JOINTS, self.output.setpoints, strict=True)
        ]

    def update(self):
        self.arm.jammed = self.jammed
        *setpoints, jaw = self.output.sample(self.now() + 0.01)  # a cycle ahead
        self.arm.advance(time.monotonic(), [*setpoints, jaw if self.grip is None else self.grip])
        self.arm.angles[-1] = max(self.arm.angles[-1], self.jaw_stops_at)
        tell(state=self.arm.angles)
        if not self.frozen:
            self.messages = self.broadcast()
        self.cycles += 1
        is_silent = self.mute or self.cycles % self.every
        for message in [] if is_silent else self.messages * (1 + self.flood):
            self.states.publish(message)

    def broadcast(self):
        joints = [(name, n * COUNT) for name, n in zip(JOINTS, self.arm.counts(), strict=True)]
        joints.append(("unmeasured", math.nan))
        random.shuffle(joints)
        messages = []
        for part in (joints[:3], joints[3:]) if self.split else (joints,):
            message = JointState(name=[j[0] for j in part], position=[j[1] for j in part])
            message.header.stamp.sec, message.header.stamp.nanosec = divmod(
                int(self.now() * 1e9), 10**9
            )
            messages.append(message)
        return messages


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--namespace", default="arm")
    parser.add_argument("--joints", nargs="+", default=JOINTS[:5])
    parser.add_argument("--interpolation", default="splines", help="only reported")
    for flag in ("--forward", "--split", "--best-effort"):
        parser.add_argument(flag, action="store_true")
    parser.add_argument("--remap", nargs="+", default=[], metavar="FROM:=TO")
    options = parser.parse_args()
    rclpy.init(args=["--ros-args", *(word for rule in options.remap for word in ("-r", rule))])
    controller = Controller(options)
    take_orders(controller)
    spin(controller)
