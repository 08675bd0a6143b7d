"""The keys of a scenario's `hardware` section that the `feetech` driver reads."""

from typing import Annotated

from pydantic import Field

from marl_ros.tasks.hardware import HardwareSettings


class FeetechSettings(HardwareSettings):
    port: str = "/dev/ttyACM0"
    servos: dict[str, Annotated[int, Field(ge=0, le=252)]] = Field(default={})  # IDs, by joint
    reversed: list[str] = Field(default=[])  # joints whose servos count against the URDF's axis
