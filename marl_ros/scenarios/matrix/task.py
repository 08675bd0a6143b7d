"""Two agents with one shared table, such as the climbing game."""

import numpy as np
from pydantic import Field, field_validator

from marl_ros.files import shipped
from marl_ros.scenarios.matrix.repeated_game import MOST_ACTIONS, RepeatedGame
from marl_ros.tasks.task import TaskSettings


class MatrixSettings(TaskSettings):
    payoffs: list[list[float]] = Field(min_length=2, max_length=MOST_ACTIONS)

    @field_validator("payoffs")
    @classmethod
    def _square(cls, rows: list[list[float]]) -> list[list[float]]:
        if any(len(row) != len(rows) for row in rows):
            raise ValueError(f"each of the {len(rows)} rows should have {len(rows)} payoffs")
        return rows


class Matrix(RepeatedGame[MatrixSettings]):
    name = "matrix"
    defaults = shipped("config", "matrix.yaml")
    Settings = MatrixSettings

    def __init__(self, settings: MatrixSettings) -> None:
        payoffs = np.array(settings.payoffs)
        pairs = np.zeros((2, 2, *payoffs.shape))
        pairs[0, 1], pairs[1, 0] = payoffs.T, payoffs
        super().__init__(settings, np.zeros((2, 1, len(payoffs))), pairs, rounds=1)
