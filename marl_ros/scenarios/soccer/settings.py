"""The keys that a soccer scenario adds."""

from pathlib import Path
from typing import Literal

from pydantic import Field, NonNegativeInt, model_validator

from marl_ros.config import Settings
from marl_ros.coordination.roles import RoleSettings
from marl_ros.learning.settings import Fraction, Grid, LearningSettings, Schedule
from marl_ros.ros.drivers.diff_drive.settings import BasesHardware
from marl_ros.scenarios.soccer.pitch import MOST_PLAYERS, Pitch
from marl_ros.scenarios.soccer.scripts import Passing
from marl_ros.tasks.task import TaskSettings


class PitchSettings(Settings):
    length: float = Field(ge=3, le=12)
    width: float = Field(ge=2, le=9)
    goal_width: float = Field(ge=0.4, le=2)

    @model_validator(mode="after")
    def _goal_fits(self) -> "PitchSettings":
        if self.goal_width > self.width - 0.8:
            raise ValueError("goal_width should be at least 0.8 m less than the width")
        return self

    def pitch(self) -> Pitch:
        return Pitch(self.length / 2, self.width / 2, self.goal_width / 2)


class Curriculum(Settings):
    """Episodes of each lesson, in the order of `GAMES`."""

    intercept: NonNegativeInt = Field(le=10**12)
    dribble: NonNegativeInt = Field(le=10**12)
    shoot: NonNegativeInt = Field(le=10**12)
    passing: NonNegativeInt = Field(le=10**12)
    keep_goal: NonNegativeInt = Field(le=10**12)
    keepaway: NonNegativeInt = Field(le=10**12)


class PassingSettings(Settings):
    pressure: float = Field(ge=0)
    room_weight: float
    turn_weight: float

    def passing(self) -> Passing:
        return Passing(**self.model_dump())


class ChoiceSettings(Settings):
    step_size: float = Field(gt=0, le=100)
    entropy: Schedule
    influence: Schedule
    trace_decay: Fraction
    grids: list[Grid] = Field(min_length=1, max_length=64)  # of places; `commands` has the holder's


class CriticSettings(Settings):
    discount: Fraction
    trace_decay: Fraction
    step_size: Schedule
    grids: list[Grid] = Field(min_length=1, max_length=64)

    def learning(self) -> LearningSettings:
        return LearningSettings(**self.model_dump(exclude={"grids"}))


class RoleLearningSettings(LearningSettings):
    grids: list[Grid] = Field(min_length=1, max_length=64)


class SoccerSettings(TaskSettings):
    players: int = Field(ge=1, le=MOST_PLAYERS)
    pitch: PitchSettings
    carrying_speed: float = Field(gt=0, le=1)
    game: Literal["match", "keepaway", "intercept", "dribble", "shoot", "pass", "keep_goal"]
    match_seconds: float = Field(ge=1, le=3600)
    opponent: Literal["scripted", "rush", "counter", "random"]
    opponent_policy: Path | None
    roles: Literal["learned", "fixed", "random"]
    fixed_roles: list[Literal["chaser", "supporter", "defender", "keeper"]]
    passing: Literal["learned", "scripted"]
    positions: Literal["learned", "scripted"]
    scripted_passing: PassingSettings
    curriculum: Curriculum
    choices: ChoiceSettings
    critic: CriticSettings
    upc: RoleSettings
    role_learning: RoleLearningSettings
    hardware: BasesHardware

    @model_validator(mode="after")
    def _enough_players(self) -> "SoccerSettings":
        if self.game in ("keepaway", "pass") and self.players == 1:
            raise ValueError(f"game: {self.game} needs at least 2 players")
        if self.roles == "fixed" and len(self.fixed_roles) < self.players:
            raise ValueError(f"fixed_roles: should name a role for each of {self.players} players")
        return self
