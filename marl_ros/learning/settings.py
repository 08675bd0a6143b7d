"""The `learning` section of a scenario."""

from typing import Annotated, Literal

from pydantic import Field, PositiveInt, model_validator

from marl_ros.config import Settings

Fraction = Annotated[float, Field(ge=0, le=1)]


class Grid(Settings):
    """Some features cut into bins, laid down `layers` times."""

    bins: dict[str, PositiveInt] = Field(min_length=1, max_length=12)  # by feature name
    layers: int = Field(default=1, ge=1, le=64)


class Schedule(Settings):
    """Falls from `start` towards `end`, and is halfway there after `half_life` steps.

    It does not depend on how long training lasts, so a run can be stopped or extended anywhere.
    A bare number is a constant.
    """

    start: float = Field(ge=0)
    end: float = Field(ge=0)
    half_life: float = Field(default=100_000, gt=0)

    @model_validator(mode="before")
    @classmethod
    def _constant(cls, value: object) -> object:
        return {"start": value, "end": value} if isinstance(value, int | float | str) else value


class LearningSettings(Settings):
    algorithm: Literal["q_lambda", "q_learning", "sarsa_lambda"] = "q_lambda"
    discount: Fraction = 0.9
    trace_decay: Fraction = 0.7
    step_size: Schedule = Schedule(start=0.2, end=0.01)
    exploration: Literal["epsilon_greedy", "boltzmann"] = "epsilon_greedy"
    epsilon: Schedule = Schedule(start=0.2, end=0.02)
    temperature: Schedule = Schedule(start=0.1, end=0.01)
    initial_value: float = 0.0

    @model_validator(mode="after")
    def _schedules_in_range(self) -> "LearningSettings":
        for name, schedule in (("step_size", self.step_size), ("epsilon", self.epsilon)):
            if max(schedule.start, schedule.end) > 1:
                raise ValueError(f"{name} should be at most 1")
        if min(self.temperature.start, self.temperature.end) == 0:
            raise ValueError("temperature should be above 0")
        return self
