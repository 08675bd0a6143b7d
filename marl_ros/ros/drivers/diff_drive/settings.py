"""The keys of a scenario's `hardware` section that the `diff_drive` driver reads."""

from typing import Literal

from pydantic import Field

from marl_ros.coordination.topics import RosName
from marl_ros.tasks.hardware import HardwareSettings

BASE_DRIVERS = {"diff_drive": "marl_ros.ros.drivers.diff_drive.driver:DiffDrive"}


class BasesHardware(HardwareSettings):
    kind: Literal["turtlebot3", "turtlebot4", "diff_drive_controller"] = "turtlebot3"
    stamped: bool = True  # whether `cmd_vel` is TwistStamped, and not Twist
    guard: bool = True  # whether commands go through a guard node on each robot
    starts: dict[str, tuple[float, float, float]] = Field(default={})  # x, y, yaw: odometry's zero
    at_starts: bool | None = None  # whether robots stand there now, whatever their odometry reads
    mocap: dict[str, RosName] = Field(default={})  # or a topic of poses, by robot
    # Whether robots with neither take `amcl_pose`. By default they do if the scenario has a map.
    localisation: bool | None = None
    lidar_pose: tuple[float, float, float] | None = None  # x, y, yaw on the base; else its kind's
    mocap_up: Literal["z", "y"] = "z"

    def localises(self, map_file: str | None) -> bool:
        return bool(map_file) if self.localisation is None else self.localisation
