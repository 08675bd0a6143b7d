"""A team's payoff as a sum of small tables, and the answer that both maximisers give."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate
from math import prod
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from marl_ros.arrays import Floats, Ints
from marl_ros.errors import InputError

Scope = tuple[int, ...]

REMEMBERED_STRUCTURES = 256


class JointAction(NamedTuple):
    """One action per agent, and the team's payoff for them."""

    actions: Ints
    value: float


@dataclass(frozen=True, eq=False)
class Structure:
    """A graph without its payoffs. Graphs built alike share one, and with it the solvers' plans."""

    n_actions: tuple[int, ...]
    scopes: tuple[Scope, ...]
    shapes: list[tuple[int, ...]]
    starts: list[int]
    """Where each factor begins in the flat payoffs, then where the last one ends."""

    def strides(self, scope: Scope) -> dict[int, int]:
        """How far one action of each agent moves in a row-major table over `scope`."""
        strides, stride = {}, 1
        for agent in reversed(scope):
            strides[agent] = stride
            stride *= self.n_actions[agent]
        return strides

    def size(self, agents: Iterable[int]) -> int:
        """The number of joint actions of `agents`."""
        return prod(self.n_actions[agent] for agent in agents)

    def offsets(self, scope: Scope, walked: Scope) -> Ints:
        """For each joint action of `walked`, its place in a table over `scope`."""
        strides = self.strides(scope)
        return _offsets(tuple((self.n_actions[a], strides.get(a, 0)) for a in walked))


class CoordinationGraph:
    """Q(a) = Σ factors[scope][a[scope]], over agents numbered from 0.

    A factor's table has one axis per agent of its scope, in the scope's order. The tables are
    copied: for new payoffs build a new graph, which reuses the plans made for its structure.
    """

    def __init__(self, n_actions: Sequence[int] | Ints, factors: Mapping[Any, ArrayLike]) -> None:
        try:
            self.structure = _structure(tuple(n_actions), tuple(factors.keys()))
        except (TypeError, AttributeError) as error:
            raise InputError(
                "a coordination graph needs n_actions, one whole number per agent, "
                "and factors, a mapping from tuples of agents to tables"
            ) from error
        self.payoffs = _flatten(self.structure, list(factors.values()))
        self.payoffs.flags.writeable = False

    @property
    def n_actions(self) -> tuple[int, ...]:
        return self.structure.n_actions

    @property
    def factors(self) -> dict[Scope, Floats]:
        """Read-only views of the tables."""
        structure = self.structure
        tables = np.split(self.payoffs, structure.starts[1:])
        return {
            scope: table.reshape(shape)
            for scope, shape, table in zip(structure.scopes, structure.shapes, tables, strict=False)
        }

    def value(self, actions: Sequence[int] | Ints) -> float:
        """The team's payoff for one action per agent."""
        if len(actions) != len(self.n_actions):
            raise InputError(f"{len(actions)} actions for {len(self.n_actions)} agents")
        for agent, (action, count) in enumerate(zip(actions, self.n_actions, strict=True)):
            if not (isinstance(action, int | np.integer) and 0 <= action < count):
                raise InputError(f"agent {agent} has actions 0 to {count - 1}, not {action}")
        chosen = (table[tuple(actions[a] for a in scope)] for scope, table in self.factors.items())
        return float(sum(chosen))

    def __repr__(self) -> str:
        agents, factors = len(self.n_actions), len(self.structure.scopes)
        return f"<CoordinationGraph of {agents} agents and {factors} factors>"


@lru_cache(REMEMBERED_STRUCTURES)
def _structure(n_actions: tuple[int, ...], scopes: tuple[Scope, ...]) -> Structure:
    if not n_actions:
        raise InputError("n_actions is empty: a coordination graph needs an agent")
    for agent, count in enumerate(n_actions):
        if not isinstance(count, int | np.integer) or count < 1:
            raise InputError(f"n_actions[{agent}] must be a whole number above 0, not {count!r}")
    for scope in scopes:
        _check_scope(scope, len(n_actions))
    n_actions = tuple(map(int, n_actions))
    scopes = tuple(tuple(map(int, scope)) for scope in scopes)
    shapes = [tuple(n_actions[agent] for agent in scope) for scope in scopes]
    return Structure(n_actions, scopes, shapes, list(accumulate(map(prod, shapes), initial=0)))


def _check_scope(scope: object, n_agents: int) -> None:
    if not isinstance(scope, tuple):
        raise InputError(f"factor {scope!r}: a scope is a tuple of agents, such as (0,) or (0, 1)")
    for agent in scope:
        if not (isinstance(agent, int | np.integer) and 0 <= agent < n_agents):
            raise InputError(
                f"factor {scope}: unknown agent {agent!r}; the agents are 0 to {n_agents - 1}"
            )
        if scope.count(agent) > 1:
            raise InputError(f"factor {scope}: agent {agent} is repeated")


def _flatten(structure: Structure, tables: list[Any]) -> Floats:
    """All tables end to end. Sound arrays are checked together; anything else, one by one."""
    with suppress(AttributeError, TypeError):
        if [table.shape for table in tables] == structure.shapes:
            payoffs = _join(tables)
            if np.isfinite(payoffs).all():
                return payoffs
    checked = map(_checked_table, structure.scopes, structure.shapes, tables)
    return np.concatenate([np.empty(0), *checked], axis=None)


def _join(tables: list[Floats]) -> Floats:
    if [table.dtype for table in tables] == [np.dtype(np.float64)] * len(tables):
        # Several times faster than NumPy on many small tables, but only for row-major ones.
        with suppress(TypeError):
            return np.frombuffer(b"".join(tables))  # type: ignore[arg-type]
    return np.concatenate(tables, axis=None, dtype=np.float64)


def _checked_table(scope: Scope, shape: tuple[int, ...], table: ArrayLike) -> Floats:
    try:
        payoffs = np.asarray(table).astype(np.float64, casting="same_kind")
    except (TypeError, ValueError) as error:
        raise InputError(f"factor {scope}: its table is not an array of real numbers") from error
    if payoffs.shape != shape:
        raise InputError(
            f"factor {scope}: its table has shape {payoffs.shape}, but its agents' action counts "
            f"are {shape}"
        )
    if not np.isfinite(payoffs).all():
        raise InputError(
            f"factor {scope}: its table holds NaN or infinity; "
            "give a forbidden joint action a large finite penalty"
        )
    return payoffs


@lru_cache(REMEMBERED_STRUCTURES)
def _offsets(axes: tuple[tuple[int, int], ...]) -> Ints:
    offsets = np.zeros(1, np.int64)
    for count, stride in axes:
        offsets = np.add.outer(offsets, stride * np.arange(count)).ravel()
    return offsets
