"""Watkins's Q(λ), Q-learning and SARSA(λ) (Sutton and Barto, chapter 12).

One step of any of them, with the state's rows in `mind.tiles`:

    read_values(table, mind.tiles, mind.values)
    action = choose(rule, mind)
    learn(rule, mind, table, reward + rule.discount * next_value(rule, mind, action))
    remember(rule, mind, action)

Traces accumulate. They are a short list of the latest visits, each weighted by (γλ)^age, and a
visit is dropped once that falls below `FAINTEST_TRACE` or it is `LONGEST_TRACE` steps old.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from marl_ros.arrays import Floats, Record, record
from marl_ros.compiling import kernel
from marl_ros.learning.exploration import boltzmann, epsilon_greedy
from marl_ros.learning.rows import greedy, highest
from marl_ros.learning.settings import LearningSettings, Schedule
from marl_ros.learning.tiles import add_value, read_value

FAINTEST_TRACE = 0.04
LONGEST_TRACE = 64


class Decay(NamedTuple):
    start: float
    end: float
    half_life: float


class Rule(NamedTuple):
    """`LearningSettings` as compiled code takes them."""

    learns: bool
    explores: bool
    on_policy: bool
    softmax: bool
    discount: float
    fade: float  # γλ
    trace_length: int
    step_size: Decay
    exploration: Decay  # ε, or the temperature


def rule(settings: LearningSettings, learns: bool = True, explores: bool = True) -> Rule:
    fade = 0.0 if settings.algorithm == "q_learning" else settings.discount * settings.trace_decay
    softmax = settings.exploration == "boltzmann"
    return Rule(
        learns=learns,
        explores=explores,
        on_policy=settings.algorithm == "sarsa_lambda",
        softmax=softmax,
        discount=settings.discount,
        fade=fade,
        trace_length=sum(math.pow(fade, age) >= FAINTEST_TRACE for age in range(LONGEST_TRACE)),
        step_size=_decay(settings.step_size),
        exploration=_decay(settings.temperature if softmax else settings.epsilon),
    )


def _decay(schedule: Schedule) -> Decay:
    return Decay(schedule.start, schedule.end, schedule.half_life)


def mind_type(tilings: int, actions: int, **more: Any) -> np.dtype[Any]:
    """What a learner holds besides its table. Seed `stream` before use."""
    return record(
        stream=(np.uint64, (1,)),
        steps=np.int64,  # updates so far, which set the schedules
        tiles=(np.int32, (tilings,)),  # the present state
        values=(np.float32, (actions,)),  # and its action values
        visits=np.int64,  # how many of the latest visits have a trace
        latest=np.int64,  # where in the two rings below the latest is
        visited_tiles=(np.int32, (LONGEST_TRACE, tilings)),
        visited_actions=(np.int32, (LONGEST_TRACE,)),
        **more,
    )


@kernel
def decayed(decay: Decay, steps: int) -> float:
    return decay.end + (decay.start - decay.end) * decay.half_life / (decay.half_life + steps)


@kernel
def choose(rule: Rule, mind: Record) -> int:
    """An action for `mind.values`, by the behaviour policy."""
    if not rule.explores:
        return greedy(mind.values)
    amount = decayed(rule.exploration, mind.steps)
    if rule.softmax:
        return boltzmann(mind.values, amount, mind.stream)
    return epsilon_greedy(mind.values, amount, mind.stream)


@kernel
def next_value(rule: Rule, mind: Record, action: int) -> float:
    """What the present state is worth: its best action's value, or for SARSA the chosen one's."""
    return mind.values[action] if rule.on_policy else highest(mind.values)


@kernel
def learn(rule: Rule, mind: Record, table: Floats, target: float) -> float:
    """Move the latest visit towards `target`, and earlier ones by their traces. Returns δ."""
    if mind.visits == 0:
        return 0.0
    slot = mind.latest
    error = target - read_value(table, mind.visited_tiles[slot], mind.visited_actions[slot])
    if rule.learns:
        change = decayed(rule.step_size, mind.steps) * error
        for _ in range(mind.visits):
            add_value(table, mind.visited_tiles[slot], mind.visited_actions[slot], change)
            change *= rule.fade
            slot = (slot - 1) % LONGEST_TRACE
        mind.steps += 1
    return error


@kernel
def remember(rule: Rule, mind: Record, action: int) -> None:
    """Give the present visit a trace. Watkins cuts the earlier ones if the action is not greedy."""
    if not rule.on_policy and mind.values[action] < highest(mind.values):
        mind.visits = 0
    mind.visits = min(mind.visits + 1, rule.trace_length)
    mind.latest = (mind.latest + 1) % LONGEST_TRACE
    mind.visited_actions[mind.latest] = action
    for t in range(len(mind.tiles)):
        mind.visited_tiles[mind.latest, t] = mind.tiles[t]


@kernel
def forget(mind: Record) -> None:
    """Clear the traces, between episodes."""
    mind.visits = 0
