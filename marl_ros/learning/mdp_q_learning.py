"""Q-learning on an MDP that the learner only samples, to set beside the exact solvers."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from marl_ros.arrays import Flags, Floats, Ints, Records
from marl_ros.compiling import compiled, kernel
from marl_ros.learning import td
from marl_ros.learning.mdp.process import Solution, checked
from marl_ros.learning.randomness import Stream, below, streams, uniform
from marl_ros.learning.settings import LearningSettings, Schedule
from marl_ros.learning.tiles import read_values

EPISODE_STEPS = 100


class _World(NamedTuple):
    starts: Ints  # these three are the transitions, as CSR
    next_states: Ints
    probabilities: Floats
    rewards: Floats  # [a, s]
    terminal: Flags
    stream: Stream


def q_learning(
    transitions: Any,
    rewards: ArrayLike,
    discount: float = 0.95,
    steps: int = 1_000_000,
    seed: int = 0,
) -> Solution:
    """What ε-greedy Q-learning believes after `steps`. Arguments are as for `value_iteration`.

    Episodes start in a random state, and end in a terminal one or after `EPISODE_STEPS`.
    """
    mdp = checked(transitions, rewards, discount)
    actions, states = mdp.rewards.shape
    moves = sparse.csr_array(mdp.transitions)
    stays = np.array([moves.diagonal(-action * states) for action in range(actions)]) == 1
    terminal = (stays & (mdp.rewards == 0)).all(axis=0)
    settings = LearningSettings(
        algorithm="q_learning",
        discount=discount,
        step_size=Schedule(start=0.5, end=0, half_life=2 * actions * states / (1.1 - discount)),
        epsilon=Schedule(start=0.5, end=0.5),
    )
    learner_states = np.zeros(1, td.learner_state_type(tilings=1, actions=actions))
    learner_states["stream"], stream = streams(seed, 2)
    world = _World(moves.indptr, moves.indices, moves.data, mdp.rewards, terminal, stream)
    table = np.zeros((states, actions), np.float32)
    compiled(_learn)(td.rule(settings), learner_states, table, world, steps)
    return Solution(table.max(axis=1).astype(float), table.argmax(axis=1), steps)


def _learn(
    rule: td.Rule, learner_states: Records, table: Floats, world: _World, steps: int
) -> None:
    learner_state, state, reward, age = learner_states[0], 0, 0.0, EPISODE_STEPS
    for _ in range(steps):
        learner_state.tiles[0] = state
        read_values(table, learner_state.tiles, learner_state.values)
        action = td.choose(rule, learner_state)
        td.learn(
            rule,
            learner_state,
            table,
            reward + rule.discount * td.next_value(rule, learner_state, action),
        )
        if world.terminal[state] or age == EPISODE_STEPS:
            td.clear_traces(learner_state)
            state, age = below(world.stream, len(table)), 0
        else:
            td.add_trace(rule, learner_state, action)
            reward = world.rewards[action, state]
            state, age = _next_state(world, action * len(table) + state), age + 1


@kernel
def _next_state(world: _World, row: int) -> int:
    entry, luck = world.starts[row], uniform(world.stream)
    while entry + 1 < world.starts[row + 1] and luck >= world.probabilities[entry]:
        luck -= world.probabilities[entry]
        entry += 1
    return world.next_states[entry]
