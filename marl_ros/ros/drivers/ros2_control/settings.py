"""The keys of a scenario's `hardware` section that the `ros2_control` driver reads."""

from typing import Literal

from pydantic import Field

from marl_ros.tasks.hardware import HardwareSettings


class Ros2ControlSettings(HardwareSettings):
    controller: Literal["trajectory", "forward"] = "trajectory"
    joints: list[str] = Field(default=[], max_length=64)  # all of the controller's, in its order
