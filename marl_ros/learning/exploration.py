"""Choosing an action from its values."""

import math

from marl_ros.arrays import Floats
from marl_ros.compiling import kernel
from marl_ros.learning.randomness import Stream, below, uniform
from marl_ros.learning.simd import count_best, greedy, highest


@kernel
def epsilon_greedy(values: Floats, epsilon: float, stream: Stream) -> int:
    """Any action with probability ε, otherwise one of the best, ties broken at random."""
    if uniform(stream) < epsilon:
        return below(stream, len(values))
    action, ties = greedy(values), count_best(values)
    if ties > 1:
        best = values[action]
        for _ in range(below(stream, ties)):
            action += 1
            while values[action] != best:
                action += 1
    return action


@kernel
def boltzmann(values: Floats, temperature: float, stream: Stream) -> int:
    """An action with probability in proportion to exp(value / temperature)."""
    best = highest(values)
    chosen, total = 0, 0.0
    for action in range(len(values)):
        weight = math.exp((values[action] - best) / temperature)
        total += weight
        if uniform(stream) * total < weight:
            chosen = action
    return chosen
