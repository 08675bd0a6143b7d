"""What a task needs for real arms: the drivers' names, and their settings. It imports no ROS."""

from typing import Any, Protocol

from pydantic import Field

from marl_ros.robots.arm.model import ArmModel
from marl_ros.ros.drivers.feetech.settings import FeetechSettings
from marl_ros.ros.drivers.ros2_control.settings import Ros2ControlSettings

ARM_DRIVERS = {
    "ros2_control": "marl_ros.ros.drivers.ros2_control.driver:Ros2Control",
    "feetech": "marl_ros.ros.drivers.feetech.driver:Feetech",
}


class ArmHardware(FeetechSettings, Ros2ControlSettings):
    margin: float | None = Field(default=None, ge=0, le=1)  # m; by default 2.5% of the reach
    braking_lead: float | None = Field(default=None, ge=0, le=1)  # see `Setpoints.release`


class ArmTask(Protocol):
    """A task whose world's `sensed` and `command` are the positions of its model's joints."""

    model: ArmModel
    period: float
    settings: Any  # whose `hardware` is an `ArmHardware`
