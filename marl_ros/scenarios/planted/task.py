"""Random tables on a random few of the edges, for a learned graph to find."""

from itertools import combinations

import numpy as np
from pydantic import Field, NonNegativeInt, model_validator

from marl_ros.arrays import Floats
from marl_ros.files import shipped
from marl_ros.scenarios.matrix.repeated_game import MOST_AGENTS, RepeatedGame
from marl_ros.tasks.task import TaskSettings


class PlantedSettings(TaskSettings):
    dependencies: NonNegativeInt
    layout: NonNegativeInt  # the seed that plants them and draws their tables
    rounds: int = Field(ge=1, le=100_000)

    @model_validator(mode="after")
    def _enough_pairs(self) -> "PlantedSettings":
        if self.dependencies > (pairs := MOST_AGENTS * (MOST_AGENTS - 1) // 2):
            raise ValueError(f"dependencies: {MOST_AGENTS} agents have only {pairs} pairs")
        return self


class Planted(RepeatedGame[PlantedSettings]):
    name = "planted"
    defaults = shipped("config", "planted.yaml")
    Settings = PlantedSettings
    ACTIONS = 4

    def __init__(self, settings: PlantedSettings) -> None:
        random, square = np.random.default_rng(settings.layout), (self.ACTIONS, self.ACTIONS)
        candidates = list(combinations(range(MOST_AGENTS), 2))
        chosen = random.permutation(len(candidates))[: settings.dependencies]
        self.planted = {candidates[k] for k in chosen}  # (sender, receiver)
        pairs = np.zeros((MOST_AGENTS, MOST_AGENTS, *square))
        for sender, receiver in sorted(self.planted):
            pairs[receiver, sender] = _interaction(random.normal(size=square))
        own = np.array([np.eye(self.ACTIONS)[random.permutation(self.ACTIONS)] for _ in pairs])
        super().__init__(settings, 2 * own, pairs, settings.rounds)


def _interaction(table: Floats) -> Floats:
    """The part of a table that neither agent can earn without regard to the other, at unit size."""
    table = table - table.mean(axis=0) - table.mean(axis=1, keepdims=True) + table.mean()
    return np.asarray(table / table.std())
