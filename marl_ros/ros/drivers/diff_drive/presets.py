"""What differs between kinds of base, and the topics that follow from a scenario."""

from typing import Any, NamedTuple

from geometry_msgs.msg import PoseStamped, Twist, TwistStamped
from nav_msgs.msg import Odometry

from marl_ros.errors import InputError
from marl_ros.ros.drivers.diff_drive.limits import VelocityLimits
from marl_ros.ros.drivers.diff_drive.settings import BasesHardware
from marl_ros.ros.robots.bases import cmd_vel_topic, odom_topic


class Preset(NamedTuple):
    body: dict[str, float]  # what the scenario's `base` must allow for
    controller: str = ""  # the namespace of its topics, within the robot's
    has_timeout: bool = True
    reverses: bool = True
    resolution: float = 0.0  # that its firmware cuts commands down to


PRESETS = {
    "turtlebot3": Preset(
        {"max_speed": 0.26, "max_turn_rate": 2.84}, has_timeout=False, resolution=0.01
    ),
    "turtlebot4": Preset(
        {"radius": 0.171, "max_speed": 0.306, "max_turn_rate": 1.9, "acceleration": 0.9},
        reverses=False,
    ),
    "diff_drive_controller": Preset({}, controller="/diff_drive_controller"),
}


class Model:
    """A scenario's make of base, checked against its preset: its topics and its limits."""

    def __init__(self, scenario: Any, base: Any) -> None:
        """`base` has the keys of the scenario's `base` section."""
        self.settings: BasesHardware = scenario.hardware
        self.preset, self._topic = PRESETS[self.settings.kind], scenario.topic
        self.command_type: type = TwistStamped if self.settings.stamped else Twist
        self.limits = VelocityLimits(base.max_speed, base.max_turn_rate, self.preset.resolution)
        kind, body = self.settings.kind, self.preset.body
        for key, limit in body.items():
            value = getattr(base, key, limit)
            if value < limit if key == "radius" else value > limit:
                lines = ", ".join(f"{key}: {limit}" for key, limit in body.items())
                raise InputError(f"base.{key}: a {kind}'s is not {value}; write base: {{{lines}}}")
        if not self.preset.reverses and getattr(scenario, "reverse", False):
            raise InputError(f"reverse: a {kind} backs up only a little; write reverse: false")
        if not self.preset.has_timeout and not self.settings.guard:
            raise InputError(f"hardware.guard: a {kind} never stops by itself, so it needs one")

    def sensor(self, robot: str) -> tuple[str, type]:
        if topic := self.settings.mocap.get(robot):
            return self._topic(topic), PoseStamped
        return self.odometry(robot), Odometry

    def odometry(self, robot: str) -> str:
        return str(self._topic(odom_topic(robot + self.preset.controller)))

    def cmd_vel(self, robot: str) -> str:
        return str(self._topic(cmd_vel_topic(robot + self.preset.controller)))

    def guarded(self, robot: str) -> str:
        """Where a robot's guard listens."""
        return str(self._topic(cmd_vel_topic(f"{robot}/guard")))
