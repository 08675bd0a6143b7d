"""Value iteration, stopped by a bound on its error.

If a sweep changes every value by between `least` and `most`, the optimal values lie between
γ/(1 − γ) times these above the new ones (MacQueen). The answer is the middle of that interval.

The bound holds whatever values the sweep began with. So between full sweeps a sparse problem gets
a few that back up only the best action so far, at a fraction of the cost (Puterman and Shin).
"""

import math
from collections.abc import Iterator
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from marl_ros.arrays import Floats, Ints
from marl_ros.compiling import compiled, kernel
from marl_ros.errors import InputError
from marl_ros.learning.mdp.policies import improve
from marl_ros.learning.mdp.process import Mdp, Solution, checked

MAX_SWEEPS = 5_000


class Sweep(NamedTuple):
    values: Floats
    policy: Ints  # the actions that gave the values
    least: float  # change of any value
    most: float


def value_iteration(
    transitions: Any,
    rewards: ArrayLike,
    discount: float = 0.95,
    tolerance: float = 1e-8,
    policy_sweeps: int = 5,
) -> Solution:
    """Values within `tolerance` of the optimal ones, and a policy worth them to within twice that.

    `transitions[a][s, s′]` is an array, or a list of one SciPy sparse matrix per action. `rewards`
    is [s, a], [s] or [a, s, s′]. With `policy_sweeps=0` every sweep is the textbook's. Where sweeps
    prove no bound, without discounting or after `MAX_SWEEPS`, policy iteration finishes the job.
    """
    if not tolerance > 0:
        raise InputError(f"tolerance: should be above 0 (got {tolerance})")
    mdp = checked(transitions, rewards, discount)
    if discount == 1:
        return _undiscounted(mdp, tolerance)
    horizon = discount / (1 - discount)
    for done, sweep in enumerate(islice(sweeps(mdp, policy_sweeps), MAX_SWEEPS), start=1):
        if horizon * (sweep.most - sweep.least) / 2 <= tolerance:
            middle = sweep.values + horizon * (sweep.most + sweep.least) / 2
            return Solution(middle, sweep.policy, done)
    return improve(mdp, sweep.policy, done)


def _undiscounted(mdp: Mdp, tolerance: float) -> Solution:
    """The values may never settle, so sweep only about as long as it takes to cross a grid."""
    limit = 100 + 4 * math.isqrt(mdp.rewards.shape[1])
    for done, sweep in enumerate(sweeps(mdp), start=1):
        if max(sweep.most, -sweep.least) <= tolerance or done == limit:
            break
    return improve(mdp, sweep.policy, done)


def sweeps(mdp: Mdp, policy_sweeps: int = 0) -> Iterator[Sweep]:
    """V ← max_a [R + γ P V], again and again, from V = 0."""
    if sparse.issparse(mdp.transitions):
        return _sparse_sweeps(mdp, policy_sweeps)
    return _dense_sweeps(mdp)


def _dense_sweeps(mdp: Mdp) -> Iterator[Sweep]:
    values, worth = np.zeros(mdp.rewards.shape[1]), mdp.rewards
    while True:
        best = worth.max(axis=0)
        change, values = best - values, best
        yield Sweep(values, worth.argmax(axis=0), change.min(), change.max())
        worth = mdp.action_values(values)


class _Rows(NamedTuple):
    """A CSR matrix and a reward for each row. Unsigned indices spare the test for negative ones."""

    starts: Ints
    columns: Ints
    probabilities: Floats
    rewards: Floats
    discount: float


def _sparse_sweeps(mdp: Mdp, policy_sweeps: int) -> Iterator[Sweep]:
    matrix = mdp.transitions
    starts, columns = (x.view(f"u{x.itemsize}") for x in (matrix.indptr, matrix.indices))
    rows = _Rows(starts, columns, matrix.data, mdp.rewards.ravel(), mdp.discount)
    values = np.zeros(matrix.shape[1])
    while True:
        sweep = Sweep(np.empty(len(values)), np.empty(len(values), np.int64), 0, 0)
        least, most = compiled(_sweep)(rows, values, sweep.values, sweep.policy)
        yield sweep._replace(least=least, most=most)
        values = sweep.values
        if policy_sweeps > 0:
            values = compiled(_follow)(rows, sweep.policy, values, policy_sweeps)


@kernel
def _backup(rows: _Rows, row: int, values: Floats) -> float:
    expected = 0.0
    for entry in range(rows.starts[np.uint64(row)], rows.starts[np.uint64(row + 1)]):
        expected += rows.probabilities[entry] * values[rows.columns[entry]]
    return rows.rewards[np.uint64(row)] + rows.discount * expected


def _sweep(rows: _Rows, values: Floats, updated: Floats, policy: Ints) -> tuple[float, float]:
    states = len(values)
    actions = len(rows.rewards) // states
    least, most = np.inf, -np.inf
    for state in range(states):
        best, chosen = -np.inf, 0
        for action in range(actions):
            worth = _backup(rows, action * states + state, values)
            if worth > best:
                best, chosen = worth, action
        updated[state], policy[state] = best, chosen
        least, most = min(least, best - values[state]), max(most, best - values[state])
    return least, most


def _follow(rows: _Rows, policy: Ints, values: Floats, times: int) -> Floats:
    """Sweep with a fixed policy, whose rows are first packed together to stay in the cache."""
    states = len(values)
    starts, rewards = np.zeros(states + 1, rows.starts.dtype), np.empty(states)
    for state in range(states):
        row = policy[state] * states + state
        starts[state + 1] = starts[state] + rows.starts[row + 1] - rows.starts[row]
        rewards[state] = rows.rewards[row]
    columns, probabilities = np.empty(starts[-1], rows.columns.dtype), np.empty(starts[-1])
    for state in range(states):
        source = np.uint64(rows.starts[policy[state] * states + state])
        for entry in range(starts[state], starts[state + 1]):
            columns[entry], probabilities[entry] = rows.columns[source], rows.probabilities[source]
            source += np.uint64(1)
    packed = _Rows(starts, columns, probabilities, rewards, rows.discount)

    values, updated = values.copy(), np.empty(states)
    for _ in range(times):
        for state in range(states):
            updated[state] = _backup(packed, state, values)
        values, updated = updated, values
    return values
