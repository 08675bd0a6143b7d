"""A finite Markov decision process, checked and laid out for its solvers.

There are no terminal flags. A state ends the process by leading, with reward 0, only to itself.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from marl_ros.arrays import Floats, Ints
from marl_ros.errors import InputError

ROUNDING = 1e-6  # how far from 1 probabilities may sum; single precision passes


class Solution(NamedTuple):
    values: Floats  # [s]
    policy: Ints  # [s]
    iterations: int


class Mdp(NamedTuple):
    transitions: Any  # [a·S + s, s′], a dense or CSR array
    rewards: Floats  # [a, s]
    discount: float

    def action_values(self, values: Floats) -> Floats:
        """Q[a, s] = R(s, a) + γ Σ P(s′|s, a) V(s′)."""
        return self.rewards + self.discount * self.expected(values)

    def expected(self, values: Floats) -> Floats:
        """[a, s]: the mean of `values` over the next state."""
        return (self.transitions @ values).reshape(self.rewards.shape)

    def following(self, policy: Ints) -> tuple[Any, Floats]:
        """The Markov chain [s, s′] and the rewards [s] that a policy leaves."""
        rows = policy * len(policy) + np.arange(len(policy))
        return self.transitions[rows], self.rewards.ravel()[rows]


def checked(transitions: Any, rewards: ArrayLike, discount: float) -> Mdp:
    """The process that the solvers' arguments describe. They are left as they were."""
    if not 0 <= discount <= 1:
        raise InputError(f"discount: should be from 0 to 1 (got {discount})")
    stacked = _normalised(_stacked(transitions))
    return Mdp(stacked, _expected_rewards(rewards, stacked), float(discount))


def _stacked(transitions: Any) -> Any:
    if isinstance(transitions, np.ndarray) and transitions.dtype == object:
        transitions = list(transitions)
    if sparse.issparse(transitions):
        _check_shape(transitions.shape)
        return sparse.csr_array(
            transitions.reshape(-1, transitions.shape[2]), dtype=float, copy=True
        )
    if isinstance(transitions, list | tuple) and any(map(sparse.issparse, transitions)):
        matrices = [sparse.csr_array(matrix) for matrix in transitions]
        if len(shapes := {matrix.shape for matrix in matrices}) > 1:
            raise InputError(
                f"transitions: the actions' matrices differ in shape: {sorted(shapes)}"
            )
        _check_shape((len(matrices), *matrices[0].shape))
        return _stacked_sparse(matrices)
    dense = _numbers(transitions, "transitions")
    _check_shape(dense.shape)
    return dense.reshape(-1, dense.shape[2])


def _stacked_sparse(matrices: list[Any]) -> Any:
    """As `sparse.vstack`, but with 32-bit indices where they fit, and with no interim copy."""
    offsets = np.cumsum([0, *(matrix.nnz for matrix in matrices)]).tolist()
    index = np.int32 if offsets[-1] < 2**31 else np.int64
    ends = [
        m.indptr[1:].astype(index) + offset for m, offset in zip(matrices, offsets, strict=False)
    ]
    parts = (
        np.concatenate([matrix.data for matrix in matrices], dtype=float),
        np.concatenate([matrix.indices for matrix in matrices], dtype=index),
        np.concatenate([[0], *ends], dtype=index),
    )
    states = matrices[0].shape[1]
    return sparse.csr_array(parts, shape=(len(matrices) * states, states))


def _check_shape(shape: tuple[int, ...]) -> None:
    if len(shape) != 3 or shape[1] != shape[2] or 0 in shape:
        raise InputError(
            "transitions: expected [action, state, next state], as an array or a list of sparse "
            f"matrices (got shape {shape})"
        )


def _normalised(stacked: Any) -> Any:
    """Rows that sum to 1 within rounding, rescaled if need be: the error bounds rely on it."""
    states = stacked.shape[1]
    totals = stacked @ np.ones(states)
    if (stacked.data if sparse.issparse(stacked) else stacked).min(initial=0) < 0:
        action, state = divmod(int((stacked < 0).nonzero()[0][0]), states)
        raise InputError(
            f"transitions: action {action} in state {state} has a negative probability"
        )
    worst = max(totals.argmin(), totals.argmax(), key=lambda row: abs(totals[row] - 1))  # or a NaN
    error = abs(totals[worst] - 1)
    if not error <= ROUNDING:
        action, state = divmod(int(worst), states)
        hint = "; let a terminal state lead to itself" if totals[worst] == 0 else ""
        raise InputError(
            f"transitions: the probabilities of action {action} in state {state} "
            f"sum to {totals[worst]:.7g}, not 1{hint}"
        )
    if error < 1e-14:
        return stacked
    if not sparse.issparse(stacked):
        return stacked / totals[:, None]
    for first in range(0, len(totals), states):  # an action at a time, to spare memory
        starts = stacked.indptr[first : first + states + 1]
        stacked.data[starts[0] : starts[-1]] /= totals[first : first + states].repeat(
            np.diff(starts)
        )
    return stacked


def _expected_rewards(rewards: ArrayLike, stacked: Any) -> Floats:
    states = stacked.shape[1]
    actions = stacked.shape[0] // states
    given = _numbers(rewards, "rewards")
    if not np.isfinite(given).all():
        place = np.argwhere(~np.isfinite(given))[0].tolist()
        raise InputError(f"rewards: entry {place} is not finite")
    if given.shape == (states, actions):
        return np.ascontiguousarray(given.T)
    if given.shape == (states,):
        return np.tile(given, (actions, 1))
    if given.shape == (actions, states, states):
        return (stacked * given.reshape(-1, states)).sum(axis=1).reshape(actions, states)
    raise InputError(
        f"rewards: expected [state, action] = {(states, actions)}, [state] or "
        f"[action, state, next state] (got shape {given.shape})"
    )


def _numbers(values: Any, key: str) -> Floats:
    try:
        return np.asarray(values, dtype=float)
    except (TypeError, ValueError) as error:
        raise InputError(f"{key}: expected an array of numbers, with rows of one length") from error
