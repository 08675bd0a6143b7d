"""A finite Markov decision process, checked and laid out for its solvers.

There are no terminal flags. A state ends the process by leading, with reward 0, only to itself.
"""

from typing import Any, NamedTuple

import numpy as np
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


def checked(transitions: Any, rewards: Any, discount: float) -> Mdp:
    """The process that the solvers' arguments describe. They are left as they were."""
    if not 0 <= discount <= 1:
        raise InputError(f"discount: should be from 0 to 1 (got {discount})")
    stacked = _normalised(_stacked(transitions))
    return Mdp(stacked, _expected_rewards(rewards, stacked), float(discount))


def _stacked(transitions: Any) -> Any:
    shape, numbers = _read(transitions, "transitions")
    _check_shape(shape)
    return numbers.reshape(-1, shape[2])


def _read(given: Any, key: str) -> tuple[tuple[int, ...], Any]:
    """The shape, and the numbers: a dense array, or a CSR copy with the last axis for columns."""
    if isinstance(given, np.ndarray) and given.dtype == object:
        given = list(given)
    if sparse.issparse(given):
        flat = given.reshape(-1, given.shape[-1])
        return given.shape, sparse.csr_array(flat, dtype=float, copy=True)
    if isinstance(given, list | tuple) and any(map(sparse.issparse, given)):
        matrices = [sparse.csr_array(matrix) for matrix in given]
        if len(shapes := {matrix.shape for matrix in matrices}) > 1:
            raise InputError(f"{key}: the actions' matrices differ in shape: {sorted(shapes)}")
        return (len(matrices), *matrices[0].shape), _stacked_sparse(matrices)
    try:
        dense = np.asarray(given, dtype=float)
    except (TypeError, ValueError) as error:
        raise InputError(f"{key}: expected an array of numbers, with rows of one length") from error
    return dense.shape, dense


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
    rows, columns = matrices[0].shape
    return sparse.csr_array(parts, shape=(len(matrices) * rows, columns))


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


def _expected_rewards(rewards: Any, stacked: Any) -> Floats:
    states = stacked.shape[1]
    actions = stacked.shape[0] // states
    shape, given = _read(rewards, "rewards")
    if shape not in ((states, actions), (states,), (actions, states, states)):
        raise InputError(
            f"rewards: expected [state, action] = {(states, actions)}, [state] or "
            f"[action, state, next state] (got shape {shape})"
        )
    if not np.isfinite(given.data if sparse.issparse(given) else given).all():
        entries = sparse.coo_array(given.reshape(1, -1))
        place = np.unravel_index(entries.col[~np.isfinite(entries.data)][0], shape)
        raise InputError(f"rewards: entry {list(map(int, place))} is not finite")
    if len(shape) == 3:
        return (stacked * given.reshape(-1, states)).sum(axis=1).reshape(actions, states)
    dense = (given.toarray() if sparse.issparse(given) else given).reshape(shape)
    return np.broadcast_to(dense.T, (actions, states)).copy()
