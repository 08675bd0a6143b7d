"""Tan's pursuit as a task, and what the capture shares with it."""

from collections.abc import Mapping
from typing import Any, TypeVar

import numpy as np
from pydantic import Field, model_validator

from marl_ros.arrays import Records
from marl_ros.coordination.agent import AgentSpec
from marl_ros.files import shipped
from marl_ros.scenarios.pursuit.board import Board
from marl_ros.scenarios.pursuit.grid import OUTCOME
from marl_ros.scenarios.pursuit.hunt import Hunt
from marl_ros.scenarios.pursuit.hunter import FEATURES, MOVE_NAMES, MOVES, SIGHT, Hunter
from marl_ros.tasks.task import Task, TaskSettings


class GridSettings(TaskSettings):
    size: int = Field(ge=3, le=100)
    max_steps: int = Field(ge=1, le=1_000_000)


class PursuitSettings(GridSettings):
    hunters: int = Field(ge=1, le=50)
    prey: int = Field(ge=1, le=50)
    depth: int = Field(ge=0)
    scouting: bool
    carry_over: bool

    @model_validator(mode="after")
    def _room_for_all(self) -> "PursuitSettings":
        if self.hunters + self.prey > self.size**2:
            raise ValueError(f"hunters and prey need a cell each, and there are {self.size**2}")
        return self


OwnSettings = TypeVar("OwnSettings", bound=GridSettings)


class GridTask(Task[OwnSettings]):
    headline = "mean_steps"
    period = 0.25

    def __init__(self, settings: OwnSettings, hunters: int, prey: int, body: Hunter) -> None:
        super().__init__(settings)
        self.agents, self.prey = [f"hunter_{k}" for k in range(hunters)], prey
        self.action_names = MOVE_NAMES[body.first_move :]
        actions = len(MOVES) - body.first_move
        self.spec = AgentSpec(body, SIGHT, FEATURES, actions, control_size=2, context_size=1)

    def blank_arrays(self) -> dict[str, Any]:
        hunters = len(self.agents)
        return {
            "sensed": np.zeros((hunters + self.prey, 3)),
            "command": np.zeros((hunters, 2)),
            "order": np.arange(hunters),
            "outcome": np.zeros(1, OUTCOME),
            "stream": np.zeros(1, np.uint64),
        }

    def summarise(self, outcomes: Records) -> dict[str, float | None]:
        return {
            "mean_steps": float(outcomes["steps"].mean()),
            "capture_rate": float(outcomes["caught"].mean()),
        }

    def signature(self) -> Mapping[str, Any]:
        return {"hunters": len(self.agents)}


class Pursuit(GridTask[PursuitSettings]):
    name = "pursuit"
    defaults = shipped("config", "pursuit.yaml")
    Settings = PursuitSettings
    adaptable = ("hunters",)

    def __init__(self, settings: PursuitSettings) -> None:
        super().__init__(settings, settings.hunters, settings.prey, Hunter(first_move=1, span=9))

    def world(self) -> Hunt:
        given = self.settings
        rules = given.size, given.depth, given.scouting, given.carry_over, given.max_steps
        return Hunt(*rules, **self.blank_arrays())

    def sketch(self, world: Hunt) -> Board:
        return Board(world, world.size, world.depth)
