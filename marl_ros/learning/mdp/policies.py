"""Policy iteration (Howard): value a policy exactly, improve it, and stop when nothing improves."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from scipy.sparse.linalg import bicgstab, spsolve

from marl_ros.arrays import Floats, Ints
from marl_ros.learning.mdp.process import Mdp, Solution, checked
from marl_ros.learning.mdp.undiscounted import coming_to_rest, transient_states

NEGLIGIBLE = 1e-12  # of the largest value: a smaller gain is rounding, and ties must not cycle
FACTORISE_UP_TO = 500  # states; past it a well-mixed chain's factors are nearly dense


def policy_iteration(transitions: Any, rewards: ArrayLike, discount: float = 0.95) -> Solution:
    """Optimal values, to rounding, and their policy. Arguments are as for `value_iteration`."""
    mdp = checked(transitions, rewards, discount)
    return improve(mdp, mdp.rewards.argmax(axis=0))


def improve(mdp: Mdp, policy: Ints, iterations: int = 0) -> Solution:
    """Policy iteration from a policy that took `iterations` to find."""
    if mdp.discount == 1:
        policy = coming_to_rest(mdp, policy)
    states = np.arange(len(policy))
    while True:
        values, iterations = _evaluate(mdp, policy), iterations + 1
        worth = mdp.action_values(values)
        better = worth.max(axis=0) > worth[policy, states] + NEGLIGIBLE * np.abs(values).max()
        if not better.any():
            return Solution(values, policy, iterations)
        policy = np.where(better, worth.argmax(axis=0), policy)


def _evaluate(mdp: Mdp, policy: Ints) -> Floats:
    chain, rewards = mdp.following(policy)
    if mdp.discount < 1:
        return _fixed_point(mdp.discount * chain, rewards)
    values = np.zeros(len(policy))
    if (transient := transient_states(chain, rewards)).any():
        values[transient] = _fixed_point(chain[transient][:, transient], rewards[transient])
    return values


def _fixed_point(chain: Any, rewards: Floats) -> Floats:
    """Solve v = rewards + chain·v.

    A chain that mixes fast suits a Krylov method, and one that mixes slowly, such as a grid, has
    sparse factors. A short run of the first tells which this is.
    """
    if not sparse.issparse(chain):
        return np.linalg.solve(np.eye(len(rewards)) - chain, rewards)
    system = sparse.csr_matrix(sparse.identity(len(rewards)) - chain)
    if len(rewards) > FACTORISE_UP_TO:
        values, residual = np.zeros(len(rewards)), rewards
        for _ in range(4):  # each run gains five digits
            scale = np.abs(residual).max()
            if scale <= NEGLIGIBLE / 100 * np.abs(values).max():
                return values
            with np.errstate(all="ignore"):
                correction, failed = bicgstab(system, residual / scale, atol=0, maxiter=40)
            if failed:
                break
            values += scale * correction
            residual = rewards - system @ values
    return spsolve(system, rewards)
