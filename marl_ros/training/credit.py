"""Credit assignment, for any task: what each agent is paid for a step of the team.

- `team`: the mean of the rewards that the task gives.
- `local`: the agent's own reward. If the task has only a team reward, it is what the team would
  have earned had this agent alone acted.
- `difference` (Wolpert and Tumer): the team's reward, less what it would have been had this agent
  idled.

An agent idles with controls of zero. What would have been is played out on a copy of the world,
with the same random numbers, so it needs nothing of the task and also works beside real robots.
"""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from marl_ros.arrays import Floats, Ints, Records
from marl_ros.compiling import kernel, kernels
from marl_ros.coordination.agent import FIRST, NOBODY, Mailboxes
from marl_ros.tasks.task import Task, World, actuate, advance, perceive

Bytes = NDArray[np.uint8]


class Credit(Protocol):
    """A named tuple with `@kernels` methods."""

    def foresee(self, decisions: Records, order: Ints) -> None:
        """Look at a step's decisions before the world follows them."""

    def apportion(self, percepts: Records, order: Ints) -> None:
        """Rewrite the rewards that the world has given for that step."""


@kernels
class Observed(NamedTuple):
    pooled: bool

    def foresee(self, decisions: Records, order: Ints) -> None:
        pass

    def apportion(self, percepts: Records, order: Ints) -> None:
        if self.pooled:
            reward = mean_reward(percepts, order)
            for agent in range(len(percepts)):
                percepts[agent].reward = reward


@kernels
class Counterfactual(NamedTuple):
    alone: bool  # whether each agent is imagined acting alone, rather than idling
    shadow: World
    originals: tuple[Bytes, ...]  # the memory of the real world
    copies: tuple[Bytes, ...]  # and of its shadow
    percepts: Records
    decisions: Records
    rewards: Floats  # of the team, by the agent whose part is imagined; last, as decided

    def foresee(self, decisions: Records, order: Ints) -> None:
        for subject in range(len(decisions) + (not self.alone)):
            for agent in range(len(decisions)):
                self.decisions[agent] = decisions[agent]
                if (agent == subject) != self.alone:
                    self.decisions[agent].control[:] = 0
            self.rewards[subject] = _imagine(self)

    def apportion(self, percepts: Records, order: Ints) -> None:
        for agent in range(len(percepts)):
            reward = self.rewards[agent] if self.alone else self.rewards[-1] - self.rewards[agent]
            percepts[agent].reward = 0.0 if percepts[agent].phase == FIRST else reward


@kernel
def mean_reward(percepts: Records, order: Ints) -> float:
    """Over the agents that take part."""
    present, total = 0, 0.0
    for agent in order:
        if agent != NOBODY:
            present += 1
            total += percepts[agent].reward
    return total / max(present, 1)


@kernel
def _imagine(credit: Counterfactual) -> float:
    for k in range(len(credit.originals)):
        original, copy = credit.originals[k], credit.copies[k]
        for byte in range(len(original)):
            copy[byte] = original[byte]
    actuate(credit.shadow, credit.decisions)
    advance(credit.shadow)
    perceive(credit.shadow, credit.percepts)
    return mean_reward(credit.percepts, credit.shadow.order)


def credit_for(
    task: Task[Any], world: World, mailboxes: Mailboxes, new_world: Callable[[], World]
) -> Credit:
    kind = task.settings.credit
    alone = kind == "local" and task.team_reward
    if not alone and kind != "difference":
        return Observed(pooled=kind == "team")
    shadow = new_world()
    pairs = zip(_arrays(world), _arrays(shadow), strict=True)
    originals, copies = zip(
        *((_memory(real), _memory(copy)) for real, copy in pairs if real is not copy), strict=True
    )
    return Counterfactual(
        alone=alone,
        shadow=shadow,
        originals=originals,
        copies=copies,
        percepts=mailboxes.percepts.copy(),
        decisions=mailboxes.decisions.copy(),
        rewards=np.zeros(len(task.agents) + 1),
    )


def _arrays(value: object) -> Iterator[NDArray[Any]]:
    """The arrays of a world that can change. One with gaps is a view of another."""
    if isinstance(value, tuple):
        for member in value:
            yield from _arrays(member)
    elif isinstance(value, np.ndarray) and value.flags.writeable and value.flags.forc:
        yield value


def _memory(array: NDArray[Any]) -> Bytes:
    return array.ravel(order="K").view(np.uint8)
