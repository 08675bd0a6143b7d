"""Watkins's Q(λ), Q-learning and SARSA(λ) (Sutton and Barto, chapter 12).

One step of any of them, with the state's rows in `state.tiles`:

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
from marl_ros.learning.settings import LearningSettings, Schedule
from marl_ros.learning.simd import greedy, highest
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
    gamma_lambda: float  # γλ
    trace_length: int
    step_size: Decay
    exploration: Decay  # ε, or the temperature


def rule(settings: LearningSettings, learns: bool = True, explores: bool = True) -> Rule:
    gamma_lambda = (
        0.0 if settings.algorithm == "q_learning" else settings.discount * settings.trace_decay
    )
    softmax = settings.exploration == "boltzmann"
    return Rule(
        learns=learns,
        explores=explores,
        on_policy=settings.algorithm == "sarsa_lambda",
        softmax=softmax,
        discount=settings.discount,
        gamma_lambda=gamma_lambda,
        trace_length=sum(
            math.pow(gamma_lambda, age) >= FAINTEST_TRACE for age in range(LONGEST_TRACE)
        ),
        step_size=_decay(settings.step_size),
        exploration=_decay(settings.temperature if softmax else settings.epsilon),
    )


def _decay(schedule: Schedule) -> Decay:
    return Decay(schedule.start, schedule.end, schedule.half_life)


def learner_state_type(tilings: int, actions: int, **more: Any) -> np.dtype[Any]:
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
def choose(rule: Rule, state: Record) -> int:
    """An action for `state.values`, by the behaviour policy."""
    if not rule.explores:
        return greedy(state.values)
    amount = decayed(rule.exploration, state.steps)
    if rule.softmax:
        return boltzmann(state.values, amount, state.stream)
    return epsilon_greedy(state.values, amount, state.stream)


@kernel
def next_value(rule: Rule, state: Record, action: int) -> float:
    """What the present state is worth: its best action's value, or for SARSA the chosen one's."""
    return state.values[action] if rule.on_policy else highest(state.values)


@kernel
def learn(rule: Rule, state: Record, table: Floats, target: float) -> float:
    """Move the latest visit towards `target`, and earlier ones by their traces. Returns δ."""
    if state.visits == 0:
        return 0.0
    slot = state.latest
    error = target - read_value(table, state.visited_tiles[slot], state.visited_actions[slot])
    if rule.learns:
        change = decayed(rule.step_size, state.steps) * error
        for _ in range(state.visits):
            add_value(table, state.visited_tiles[slot], state.visited_actions[slot], change)
            change *= rule.gamma_lambda
            slot = (slot - 1) % LONGEST_TRACE
        state.steps += 1
    return error


@kernel
def add_trace(rule: Rule, state: Record, action: int) -> None:
    """Give the present visit a trace. Watkins cuts the earlier ones if the action is not greedy."""
    if not rule.on_policy and state.values[action] < highest(state.values):
        state.visits = 0
    state.visits = min(state.visits + 1, rule.trace_length)
    state.latest = (state.latest + 1) % LONGEST_TRACE
    state.visited_actions[state.latest] = action
    for t in range(len(state.tiles)):
        state.visited_tiles[state.latest, t] = state.tiles[t]


@kernel
def clear_traces(state: Record) -> None:
    """Clear the traces, between episodes."""
    state.visits = 0
