"""A fleet scenario. config/fleet.yaml explains each key."""

from pydantic import Field, model_validator

from marl_ros.config import Settings
from marl_ros.errors import suggest
from marl_ros.robots.bases import robot_names
from marl_ros.ros.robots.bases_task import BasesSettings

MOST_ROBOTS = 100
LONGEST_DELAY = 0.5  # s
LEAST_CELL = 3.5  # times a robot's radius and margin, for two to pass on neighbouring lanes

Pose = tuple[float, float] | tuple[float, float, float]  # x, y, and perhaps a yaw


class Disturbance(Settings):
    delay: float = Field(default=0.0, ge=0, le=LONGEST_DELAY)
    noise: float = Field(default=0.0, ge=0, le=0.02)


class FleetSettings(BasesSettings):
    robots: int = Field(ge=1, le=MOST_ROBOTS)
    map: str | None
    cell: float = Field(ge=0.1, le=5)
    starts: dict[str, Pose]
    goals: dict[str, Pose]
    seconds: float = Field(gt=0, le=10**6)
    training_seconds: float = Field(gt=0, le=10**6)
    margin: float = Field(ge=0.005, le=1)
    tolerance: float = Field(ge=0.01, le=1)
    detour_after: int | None = Field(ge=2)
    disturbance: Disturbance

    @model_validator(mode="after")
    def _fits(self) -> "FleetSettings":
        if self.cell < (least := LEAST_CELL * (self.base.radius + self.margin)):
            raise ValueError(f"cell: robots of this radius and margin need {least:.2f} m or more")
        names = robot_names(self.robots)
        for key, poses in (("starts", self.starts), ("goals", self.goals)):
            for name in poses.keys() - set(names):
                raise ValueError(f"{key}: no robot '{name}'; {suggest(name, names)}")
        return self
