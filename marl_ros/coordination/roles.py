"""Learning which role to take: the UPC framework of Nagendra Prasad, Lesser and Lander.

For each situation and role, an agent keeps four running means over the plays in which it took that
role there: the final Utility, the Probability of success, the Cost, and the Potential, which is how
often the role left the agent clear of any conflict with the others. A role is worth

    f = U·P + potential_weight·Potential − cost_weight·Cost, or 0 if that is negative.

A learning agent draws a role with probability in proportion to a power of f, and keeps that role
for that situation until the play ends, so that the outcome says something about it. Afterwards it
takes the best. Situations and roles are just numbers here; a task says what they mean. In a play:

    open_play(memory)
    role = take_role(upc, estimates, memory, situation, stream)    # at every step
    note(memory, situation, cost, conflict)                        # likewise
    close_play(upc, estimates, memory, utility, success)
"""

from typing import Any, NamedTuple

import numpy as np
from pydantic import Field

from marl_ros.arrays import Floats, Record, record
from marl_ros.compiling import kernel
from marl_ros.config import Settings
from marl_ros.coordination.agent import NOBODY
from marl_ros.learning.randomness import Stream, uniform

UTILITY, PROBABILITY, COST, POTENTIAL, PLAYS = range(5)  # the last axis of the estimates


class Upc(NamedTuple):
    """`RoleSettings` as compiled code takes them."""

    step_size: float
    potential_weight: float
    cost_weight: float
    sharpness: float
    sharpen_over: float
    least_share: float


class RoleSettings(Settings):
    step_size: float = Field(default=0.0003, gt=0, le=1)  # α, once 1 / plays has fallen to it
    potential_weight: float = Field(default=0.01, ge=0)
    cost_weight: float = Field(default=0.005, ge=0)
    sharpness: float = Field(default=30, ge=1, le=1000)  # the power of f rises from 1 to this,
    sharpen_over: float = Field(default=1000, gt=0)  # over so many plays in a situation
    least_share: float = Field(default=0.05, ge=0, le=1)  # of the best role's chance, for any role

    def upc(self) -> Upc:
        return Upc(*(float(getattr(self, name)) for name in Upc._fields))


def blank_estimates(*shape: int) -> Floats:
    """Estimates by [..., situation, role], under which every role is as good as any other."""
    estimates = np.zeros((*shape, PLAYS + 1))
    estimates[..., (UTILITY, PROBABILITY)] = 0.5
    return estimates


def memory_type(situations: int) -> np.dtype[Any]:
    """What an agent remembers of one play, by situation."""
    each = (float, (situations,))
    return record(role=(int, (situations,)), steps=each, cost=each, conflicts=each)


@kernel
def worth(upc: Upc, estimate: Floats) -> float:
    """f, for one role in one situation."""
    gain = estimate[UTILITY] * estimate[PROBABILITY] + upc.potential_weight * estimate[POTENTIAL]
    return max(gain - upc.cost_weight * estimate[COST], 0.0)


@kernel
def best_role(upc: Upc, estimates: Floats, situation: int) -> int:
    """The first role of the highest worth."""
    best, highest = 0, -1.0
    for role in range(estimates.shape[1]):
        value = worth(upc, estimates[situation, role])
        if value > highest:
            best, highest = role, value
    return best


@kernel
def regret(upc: Upc, estimates: Floats, situation: int, role: int) -> float:
    """Where a role lies between the best one, at 0, and the worst, at 1."""
    highest, lowest = 0.0, np.inf
    for other in range(estimates.shape[1]):
        value = worth(upc, estimates[situation, other])
        highest, lowest = max(highest, value), min(lowest, value)
    return (highest - worth(upc, estimates[situation, role])) / (highest - lowest + 1e-12)


@kernel
def draw_role(upc: Upc, estimates: Floats, situation: int, stream: Stream) -> int:
    plays, highest = 0.0, 1e-12
    for role in range(estimates.shape[1]):
        plays += estimates[situation, role, PLAYS]
        highest = max(highest, worth(upc, estimates[situation, role]))
    power = 1 + (upc.sharpness - 1) * min(plays / upc.sharpen_over, 1.0)
    chosen, total = 0, 0.0
    for role in range(estimates.shape[1]):
        weight = max((worth(upc, estimates[situation, role]) / highest) ** power, upc.least_share)
        total += weight
        if uniform(stream) * total < weight:
            chosen = role
    return chosen


@kernel
def open_play(memory: Record) -> None:
    for situation in range(len(memory.role)):
        memory.role[situation] = NOBODY
        memory.steps[situation] = memory.cost[situation] = memory.conflicts[situation] = 0.0


@kernel
def take_role(upc: Upc, estimates: Floats, memory: Record, situation: int, stream: Stream) -> int:
    """The role of an agent that is learning: drawn when a situation first arises in a play."""
    if memory.role[situation] == NOBODY:
        memory.role[situation] = draw_role(upc, estimates, situation, stream)
    return int(memory.role[situation])


@kernel
def note(memory: Record, situation: int, cost: float, conflict: bool) -> None:
    """Record a step in the role taken: what it cost, and whether it clashed with another's."""
    memory.steps[situation] += 1
    memory.cost[situation] += cost
    memory.conflicts[situation] += conflict


@kernel
def close_play(upc: Upc, estimates: Floats, memory: Record, utility: float, success: bool) -> None:
    """Move the estimates of every role taken in a play towards its outcome, a utility in [0, 1]."""
    for situation in range(len(memory.role)):
        steps = memory.steps[situation]
        if memory.role[situation] != NOBODY and steps > 0:
            estimate = estimates[situation, memory.role[situation]]
            estimate[PLAYS] += 1
            rate = max(1 / (estimate[PLAYS] + 1), upc.step_size)  # the blank estimate counts as one
            resolved = memory.conflicts[situation] < steps / 2
            estimate[UTILITY] += rate * (utility - estimate[UTILITY])
            estimate[PROBABILITY] += rate * (success - estimate[PROBABILITY])
            estimate[COST] += rate * (memory.cost[situation] / steps - estimate[COST])
            estimate[POTENTIAL] += rate * (resolved - estimate[POTENTIAL])
