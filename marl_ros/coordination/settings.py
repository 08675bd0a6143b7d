"""The part of a scenario that says how its agents learn and coordinate."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
from pydantic import Field

from marl_ros.arrays import Floats
from marl_ros.config import Settings
from marl_ros.errors import InputError, suggest
from marl_ros.learning.settings import Fraction, Grid, LearningSettings


class EdgeSettings(Settings):
    sender: str
    receiver: str
    beta: Fraction


class InfluenceSettings(Settings):
    """How much an agent makes of what each neighbour sends it."""

    beta: Fraction = 0.05
    edges: list[EdgeSettings] = Field(default=[])  # those whose β differs

    def betas(self, names: Sequence[str], section: str) -> Floats:
        """By receiver, then sender."""
        betas = np.full((len(names), len(names)), self.beta)
        for edge in self.edges:
            for name in (edge.sender, edge.receiver):
                if name not in names:
                    raise InputError(f"{section}.edges: no agent '{name}'; {suggest(name, names)}")
            betas[names.index(edge.receiver), names.index(edge.sender)] = edge.beta
        return betas


class CommandSettings(InfluenceSettings):
    evaluations: bool = True  # whether senders learn from their receivers' evaluations
    influence: bool = False  # whether those also enter a sender's choice of its own action
    grids: list[Grid] = Field(default=[], max_length=64)  # for proposals; if none, the agent's own
    rounds: int = Field(default=3, ge=1, le=20)  # of requests and answers in a step


class SparseSettings(Settings):
    update: Literal["agent", "edge"] = "agent"
    # Of max-plus. By default 1, which is exact, if no agent can have two parents, and otherwise 4.
    iterations: int | None = Field(default=None, ge=1, le=50)


class JointSettings(Settings):
    grids: list[Grid] = Field(default=[], max_length=64)  # if none, the scenario's own
    # Whether a joint value is a sum over the agents' states, or has a row for each combination.
    states: Literal["sum", "product"] = "sum"
    max_megabytes: float = Field(default=1000, gt=0)  # of all the agents' tables together


class SharingSettings(Settings):
    every: int = Field(default=50, ge=1)  # steps in which a whole table is averaged once


class LearnedGraphSettings(Settings):
    enabled: bool = False
    trial_steps: int = Field(default=10, ge=1)
    trials: int = Field(default=1000, ge=20)  # between two reviews of an agent's edges
    probing: float = Field(default=0.15, gt=0, le=0.5)  # the share of trials that flip an edge


class TeamSettings(Settings):
    learner: str = "commands"
    credit: Literal["team", "local", "difference"] | None = None  # by default, the task's rewards
    learning: LearningSettings = LearningSettings()
    grids: list[Grid] = Field(min_length=1, max_length=64)
    commands: CommandSettings = CommandSettings()
    influence: InfluenceSettings = InfluenceSettings()
    sparse: SparseSettings = SparseSettings()
    joint: JointSettings = JointSettings()
    sharing: SharingSettings = SharingSettings()
    full_graph: bool = False  # whether every agent has an edge to every later one
    learned_graph: LearnedGraphSettings = LearnedGraphSettings()
