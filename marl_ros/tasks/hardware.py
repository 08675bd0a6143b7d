"""The `hardware` section of a scenario. Only real robots read it, and no policy depends on it."""

from typing import Annotated, Literal

from pydantic import Field

from marl_ros.config import Settings
from marl_ros.coordination.topics import RosName

SHORTEST_TIMEOUT = 0.25  # s
TIMEOUT_STEPS = 2.5

# For `Task.drivers`.
ARM_DRIVERS = {
    "ros2_control": "marl_ros.ros.drivers.ros2_control.driver:Ros2Control",
    "feetech": "marl_ros.ros.drivers.feetech.driver:Feetech",
}
BASE_DRIVERS = {"diff_drive": "marl_ros.ros.drivers.diff_drive.driver:DiffDrive"}


class HardwareSettings(Settings):
    timeout: float | None = Field(default=None, ge=0.02, le=5)  # s of silence that stop the robots
    resume_within: float = Field(default=2.0, ge=0, le=600)  # s; a longer silence needs /enable
    exploration: float = Field(default=0.0, ge=0, le=0.2)  # ε while learning online
    save_every: float = Field(default=30.0, ge=0.1, le=3600)  # s, while learning online

    def silence(self, period: float) -> float:
        """How long a sensor or an agent may be silent, in seconds."""
        return self.timeout or max(SHORTEST_TIMEOUT, TIMEOUT_STEPS * period)


class ArmHardware(HardwareSettings):
    margin: float | None = Field(default=None, ge=0, le=1)  # m; by default 2.5% of the reach
    # ros2_control
    controller: Literal["trajectory", "forward"] = "trajectory"
    joints: list[str] = Field(default=[], max_length=64)  # all of the controller's, in its order
    # feetech
    port: str = "/dev/ttyACM0"
    servos: dict[str, Annotated[int, Field(ge=0, le=252)]] = Field(default={})  # IDs, by joint
    reversed: list[str] = Field(default=[])  # joints whose servos count against the URDF's axis


class BasesHardware(HardwareSettings):
    kind: Literal["turtlebot3", "turtlebot4", "diff_drive_controller"] = "turtlebot3"
    stamped: bool = True  # whether `cmd_vel` is TwistStamped, and not Twist
    guard: bool = True  # whether commands go through a guard node on each robot
    starts: dict[str, tuple[float, float, float]] = Field(default={})  # x, y, yaw: odometry's zero
    mocap: dict[str, RosName] = Field(default={})  # or a topic of poses, by robot
    mocap_up: Literal["z", "y"] = "z"
