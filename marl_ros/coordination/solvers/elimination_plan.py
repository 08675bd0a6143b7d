"""Variable elimination as a straight-line program over one array of numbers.

The array holds the graph's payoffs, a zero, and then every table made on the way. Each step is

    result[row, column] = max over action of left[action, row, column] + right[action, row, column]

where `action` is the eliminated agent's; a step with a single action merely adds two tables. Rows
and columns are joint actions of the result's first and last agents. The plan lists where each row
and column lies in each operand, so that solving involves no scopes at all.
"""

from bisect import insort
from collections import Counter
from functools import lru_cache
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from marl_ros.arrays import Ints
from marl_ros.coordination.solvers.elimination_order import elimination_order, too_wide
from marl_ros.coordination.solvers.graph import REMEMBERED_STRUCTURES, Scope, Structure

NOBODY = -1
PAIRING_CHOICES = 6
"""The next two tables to add are sought among this many of the smallest."""
VECTOR_COLUMNS = 100
"""Rows of this length repay vector instructions."""

# `rows` and `columns` are where the operand's offsets begin in `Plan.offsets`.
OPERAND = np.dtype([(name, np.int64) for name in ("start", "stride", "rows", "columns")])
STEP = np.dtype(
    [
        *((name, np.int64) for name in ("agent", "n_actions", "result", "n_rows", "n_columns")),
        *((name, np.int64) for name in ("first_axis", "end_axis", "contiguous")),
        ("left", OPERAND),
        ("right", OPERAND),
    ]
)
AXIS = np.dtype([("agent", np.int64), ("n_actions", np.int64)])


class Plan(NamedTuple):
    steps: NDArray[Any]
    axes: NDArray[Any]
    """The agents of every step's result, end to end."""
    offsets: Ints
    """Unsigned, which spares compiled code the check for negative indices."""
    constants: Ints
    """Where the tables without agents lie. Their sum is the maximum."""
    n_entries: int
    n_agents: int


class _Table(NamedTuple):
    scope: Scope
    start: int


@lru_cache(REMEMBERED_STRUCTURES)
def plan_elimination(structure: Structure, max_entries: int) -> Plan:
    """The program for every graph of this structure."""
    order = elimination_order(structure, max_entries)
    # Dropping an axis of length 1 moves no entry.
    scopes = [tuple(a for a in scope if structure.n_actions[a] > 1) for scope in structure.scopes]
    turn = {agent: index for index, agent in enumerate(order)}
    writer = _Writer(structure, max_entries, _traffic(structure, scopes, order, turn))
    buckets: list[list[_Table]] = [[] for _ in range(len(order) + 1)]

    def shelve(table: _Table) -> None:
        buckets[min((turn[agent] for agent in table.scope), default=-1)].append(table)

    for scope, start in zip(scopes, structure.starts, strict=False):
        shelve(_Table(scope, start))
    for agent, bucket in zip(order, buckets, strict=False):
        if bucket:
            shelve(writer.eliminate(agent, bucket))
    return writer.finish(constants=buckets[-1])


def _traffic(
    structure: Structure, scopes: list[Scope], order: list[int], turn: dict[int, int]
) -> Counter[int]:
    """Per agent, the entries of all the best-response tables that have an axis for it."""
    around: dict[int, set[int]] = {agent: set() for agent in order}
    for scope in filter(None, scopes):
        around[min(scope, key=turn.__getitem__)].update(scope)
    traffic: Counter[int] = Counter()
    for agent in order:
        if others := around[agent] - {agent}:
            around[min(others, key=turn.__getitem__)] |= others
            traffic.update(dict.fromkeys(others, structure.size(others)))
    return traffic


class _Writer:
    """Collects steps. The busiest agents get the last axes, so large tables share their columns."""

    def __init__(self, structure: Structure, max_entries: int, traffic: Counter[int]) -> None:
        self.structure = structure
        self.max_entries = max_entries
        self.traffic = traffic
        self.zero = _Table((), structure.starts[-1])
        self.n_entries = self.zero.start + 1
        self.steps: list[tuple[Any, ...]] = []
        self.axes: list[tuple[int, int]] = []
        self.offsets: list[Ints] = []
        self.offset_starts: dict[bytes, int] = {}
        self.n_offsets = 0

    def eliminate(self, agent: int, tables: list[_Table]) -> _Table:
        """Add tables in pairs until two are left, then maximise their sum over `agent`."""
        tables = sorted(tables, key=self._size, reverse=True)
        while len(tables) > 2:
            pair = min(combinations(tables[-PAIRING_CHOICES:], 2), key=self._size_of_sum)
            tables[-PAIRING_CHOICES:] = [t for t in tables[-PAIRING_CHOICES:] if t not in pair]
            total = self._step(*pair, self._union(*pair), NOBODY)
            insort(tables, total, key=lambda table: -self._size(table))
        left, right = (*tables, self.zero)[:2]
        scope = tuple(other for other in self._union(left, right) if other != agent)
        return self._step(left, right, scope, agent)

    def finish(self, constants: list[_Table]) -> Plan:
        return Plan(
            steps=np.array(self.steps, STEP),
            axes=np.array(self.axes, AXIS),
            offsets=np.concatenate([np.empty(0, np.int64), *self.offsets]).astype(np.uint64),
            constants=np.array([table.start for table in constants], np.int64),
            n_entries=self.n_entries,
            n_agents=len(self.structure.n_actions),
        )

    def _step(self, left: _Table, right: _Table, scope: Scope, agent: int) -> _Table:
        rows, columns = self._split(scope)
        if rows:
            sums = self._size_of_sum((left, right))
            left, right = (self._aligned(table, columns, sums) for table in (left, right))
        return self._write(left, right, scope, agent)

    def _write(self, left: _Table, right: _Table, scope: Scope, agent: int) -> _Table:
        structure = self.structure
        n_actions = 1 if agent == NOBODY else structure.n_actions[agent]
        rows, columns = self._split(scope)
        result = self._reserve(scope)
        first_axis = len(self.axes)
        self.axes += [(other, structure.n_actions[other]) for other in scope]
        contiguous = bool(rows) and _ends_with(left, columns) and _ends_with(right, columns)
        shape = (n_actions, result.start, structure.size(rows), structure.size(columns))
        operands = (self._operand(table, agent, rows, columns) for table in (left, right))
        self.steps.append((agent, *shape, first_axis, len(self.axes), contiguous, *operands))
        return result

    def _split(self, scope: Scope) -> tuple[Scope, Scope]:
        cut = len(scope)
        while cut and self.structure.size(scope[cut:]) < VECTOR_COLUMNS:
            cut -= 1
        return scope[:cut], scope[cut:]

    def _aligned(self, table: _Table, columns: Scope, sums: int) -> _Table:
        """`table` copied so that it ends with `columns`, if that is cheap beside `sums`."""
        scope = (*(agent for agent in table.scope if agent not in columns), *columns)
        if scope == table.scope or 2 * self.structure.size(scope) > sums:
            return table
        return self._write(table, self.zero, scope, NOBODY)

    def _reserve(self, scope: Scope) -> _Table:
        table = _Table(scope, self.n_entries)
        self.n_entries += self._size(table)
        if (made := self.n_entries - self.zero.start - 1) > self.max_entries:
            raise too_wide(made, self.max_entries)
        return table

    def _operand(self, table: _Table, agent: int, rows: Scope, columns: Scope) -> tuple[int, ...]:
        stride = self.structure.strides(table.scope).get(agent, 0)
        return table.start, stride, self._listed(table, rows), self._listed(table, columns)

    def _listed(self, table: _Table, walked: Scope) -> int:
        """Where these offsets begin in the plan, which keeps each distinct list once."""
        offsets = self.structure.offsets(table.scope, walked)
        key = offsets.tobytes()
        if key not in self.offset_starts:
            self.offset_starts[key] = self.n_offsets
            self.offsets.append(offsets)
            self.n_offsets += len(offsets)
        return self.offset_starts[key]

    def _union(self, left: _Table, right: _Table) -> Scope:
        agents = {*left.scope, *right.scope}
        return tuple(sorted(agents, key=lambda agent: (self.traffic[agent], agent)))

    def _size(self, table: _Table) -> int:
        return self.structure.size(table.scope)

    def _size_of_sum(self, pair: tuple[_Table, _Table]) -> int:
        return self.structure.size({*pair[0].scope, *pair[1].scope})


def _ends_with(table: _Table, columns: Scope) -> bool:
    return table.scope[-len(columns) :] == columns
