"""Repeated games on a graph: tasks that are nothing but coordination.

In each step every agent sees a private cue and acts. It is paid by its own table over its cue and
action, and by a table over both actions for each agent that it depends on. Every agent is offered
an edge from every agent before it.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple, TypeVar

import numpy as np

from marl_ros.arrays import Floats, Ints, Record, Records, record
from marl_ros.compiling import kernels
from marl_ros.coordination.agent import FIRST, MIDDLE, NOBODY, TERMINAL, AgentSpec
from marl_ros.learning.randomness import Stream, below, restart
from marl_ros.tasks.announcer import Announcer
from marl_ros.tasks.task import Task, TaskSettings

MOST_AGENTS, MOST_ACTIONS = 8, 16
CUE, ACTION = range(2)  # the columns of `sensed`; the action is that of the step before
OUTCOME = record(steps=float, payoff=float)


@kernels
class Player(Announcer):
    def describe(self, sight: Record, commands: Records, features: Floats) -> None:
        features[0] = (sight.cue + 0.5) / self.actions
        for port in range(len(commands)):
            told = 1 + commands[port].context[0] if commands[port].heard else 0.0
            features[1 + port] = (told + 0.5) / (self.actions + 1)


@kernels
class Table(NamedTuple):
    own: Floats  # [agent, cue, action]
    pairs: Floats  # [agent, other, other's action, agent's action]
    rounds: int
    sensed: Floats
    command: Floats
    order: Ints
    outcome: Records
    stream: Stream
    cues: Ints  # that the last actions answered

    def begin(self, seed: int, episode: int, training: bool) -> None:
        restart(self.stream, seed, 2 * episode + training)
        self.outcome[0].steps, self.outcome[0].payoff = -1, 0
        self.command[:] = 0
        self.advance()

    def perceive(self, percepts: Records) -> int:
        outcome, agents = self.outcome[0], len(percepts)
        outcome.steps += 1
        phase = TERMINAL if outcome.steps >= self.rounds else MIDDLE if outcome.steps else FIRST
        for agent in range(agents):
            percept, action = percepts[agent], int(self.sensed[agent, ACTION])
            reward = self.own[agent, self.cues[agent], action]
            for other in range(agents):
                reward += self.pairs[agent, other, int(self.sensed[other, ACTION]), action]
            percept.phase, percept.reward = phase, reward if outcome.steps else 0.0
            outcome.payoff += percept.reward / (agents * self.rounds)
            percept.sight.cue = self.cues[agent] = int(self.sensed[agent, CUE])
            for port in range(len(percept.parents)):
                percept.parents[port] = port if port < agent else NOBODY
                percept.children[port] = port + 1 if agent <= port < agents - 1 else NOBODY
        return phase

    def baseline(self, decisions: Records) -> None:
        """Knowing the tables, each answers those before it, and hopes for the best of the rest."""
        for agent in range(len(decisions)):
            best = -np.inf
            for action in range(self.own.shape[2]):
                payoff = self.own[agent, self.cues[agent], action]
                for other in range(len(decisions)):
                    column = self.pairs[agent, other, :, action]
                    payoff += (
                        column[int(decisions[other].control[0])] if other < agent else max(column)
                    )
                if payoff > best:
                    best, decisions[agent].control[0] = payoff, action

    def actuate(self, decisions: Records) -> None:
        for agent in range(len(decisions)):
            self.command[agent] = min(max(0.0, decisions[agent].control[0]), self.own.shape[2] - 1)

    def advance(self) -> None:
        for agent in range(len(self.sensed)):
            self.sensed[agent, ACTION] = self.command[agent]
            self.sensed[agent, CUE] = below(self.stream, self.own.shape[1])


OwnSettings = TypeVar("OwnSettings", bound=TaskSettings)


class RepeatedGame(Task[OwnSettings]):
    headline = "payoff"
    period = 0.1

    def __init__(self, settings: OwnSettings, own: Floats, pairs: Floats, rounds: int) -> None:
        super().__init__(settings)
        self.own, self.pairs, self.rounds = own, pairs, rounds
        agents, _, actions = own.shape
        self.agents = [f"player_{k}" for k in range(agents)]
        self.spec = AgentSpec(
            body=Player(actions),
            sight=record(cue=float),
            features=["cue", *(f"told_{k}" for k in range(agents - 1))],
            actions=actions,
            control_size=1,
            context_size=1,
            parent_ports=agents - 1,
            child_ports=agents - 1,
        )

    def world(self) -> Table:
        agents = len(self.agents)
        return Table(
            own=self.own,
            pairs=self.pairs,
            rounds=self.rounds,
            sensed=np.zeros((agents, 2)),
            command=np.zeros(agents),
            order=np.arange(agents),
            outcome=np.zeros(1, OUTCOME),
            stream=np.zeros(1, np.uint64),
            cues=np.zeros(agents, np.int64),
        )

    def summarise(self, outcomes: Records) -> dict[str, float | None]:
        return {"payoff": float(outcomes["payoff"].mean())}

    def signature(self) -> Mapping[str, Any]:
        return {"actions": self.spec.actions}
