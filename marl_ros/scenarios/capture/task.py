"""The capture as a task."""

from typing import Literal

from pydantic import Field

from marl_ros.arrays import Records
from marl_ros.files import shipped
from marl_ros.scenarios.capture.world import HUNTERS, Siege
from marl_ros.scenarios.pursuit.board import Board
from marl_ros.scenarios.pursuit.hunter import Hunter
from marl_ros.scenarios.pursuit.task import GridSettings, GridTask


class CaptureSettings(GridSettings):
    near: int = Field(ge=0)
    sees_partner: Literal["always", "near"]


class Capture(GridTask[CaptureSettings]):
    name = "capture"
    defaults = shipped("config", "capture.yaml")
    Settings = CaptureSettings

    def __init__(self, settings: CaptureSettings) -> None:
        super().__init__(settings, HUNTERS, 1, Hunter(first_move=0, span=5))

    def world(self) -> Siege:
        given, always = self.settings, self.settings.sees_partner == "always"
        return Siege(given.size, given.near, always, given.max_steps, **self.blank_arrays())

    def sketch(self, world: Siege) -> Board:
        return Board(world, world.size)

    def summarise(self, outcomes: Records) -> dict[str, float | None]:
        return {**super().summarise(outcomes), "mishaps": float(outcomes["mishaps"].mean())}
