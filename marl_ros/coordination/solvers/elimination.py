"""The exact best joint action, by variable elimination (Guestrin, Koller and Parr).

Time and memory grow exponentially with the graph's width, and linearly with its size.
"""

from typing import Any

import numpy as np

from marl_ros.arrays import Floats, Ints
from marl_ros.compiling import compiled, kernel
from marl_ros.coordination.solvers.elimination_plan import NOBODY, Plan, plan_elimination
from marl_ros.coordination.solvers.graph import CoordinationGraph, JointAction
from marl_ros.errors import InputError

MAX_ENTRIES = 100_000_000


def variable_elimination(graph: CoordinationGraph, max_entries: int = MAX_ENTRIES) -> JointAction:
    """A joint action with the highest payoff; among ties, always the same one.

    A graph whose working tables would exceed `max_entries`, of 8 bytes each, is refused before
    any is made.
    """
    if not max_entries >= 1 or max_entries == np.inf:
        raise InputError(f"max_entries must be a finite number from 1 up, not {max_entries}")
    plan = plan_elimination(graph.structure, int(max_entries))
    entries = np.empty(plan.n_entries)
    actions = np.zeros(plan.n_agents, np.int64)
    return JointAction(actions, compiled(_solve)(plan, graph.payoffs, entries, actions))


def _solve(plan: Plan, payoffs: Floats, entries: Floats, actions: Ints) -> float:
    for index in range(len(payoffs)):
        entries[index] = payoffs[index]
    entries[len(payoffs)] = 0.0
    return _run(plan, entries, actions)


@kernel
def _run(plan: Plan, entries: Floats, actions: Ints) -> float:
    for step in plan.steps:
        for row in range(step.n_rows):
            _fill_row(step, row, plan.offsets, entries)
    for index in range(len(plan.steps) - 1, -1, -1):
        step = plan.steps[index]
        if step.agent != NOBODY:
            actions[step.agent] = _best_response(step, plan, entries, actions)
    value = 0.0
    for constant in plan.constants:
        value += entries[constant]
    return value


@kernel
def _row_start(operand: Any, action: int, row: int, offsets: Ints) -> int:
    return operand.start + action * operand.stride + int(np.int64(offsets[operand.rows + row]))


@kernel
def _fill_row(step: Any, row: int, offsets: Ints, entries: Floats) -> None:
    result = entries[step.result + row * step.n_columns :]
    left_columns, right_columns = offsets[step.left.columns :], offsets[step.right.columns :]
    for action in range(step.n_actions):
        left = entries[_row_start(step.left, action, row, offsets) :]
        right = entries[_row_start(step.right, action, row, offsets) :]
        if step.contiguous:  # the same sums, in a form that is vectorised
            for column in range(step.n_columns):
                _offer(result, column, action, left[column] + right[column])
        else:
            for column in range(step.n_columns):
                total = left[left_columns[column]] + right[right_columns[column]]
                _offer(result, column, action, total)


@kernel
def _offer(result: Floats, column: int, action: int, total: float) -> None:
    """Keep the highest total, starting afresh at action 0."""
    best = result[column] if action else total
    result[column] = best if best > total else total


@kernel
def _best_response(step: Any, plan: Plan, entries: Floats, actions: Ints) -> int:
    """The action that gave the step's result, now that the agents in that result have chosen."""
    place = 0
    for axis in plan.axes[step.first_axis : step.end_axis]:
        place = place * axis.n_actions + actions[axis.agent]
    row, column = divmod(place, step.n_columns)
    in_left = plan.offsets[step.left.columns + column]
    in_right = plan.offsets[step.right.columns + column]
    best_action, best = 0, -np.inf
    for action in range(step.n_actions):
        left = entries[_row_start(step.left, action, row, plan.offsets) :]
        right = entries[_row_start(step.right, action, row, plan.offsets) :]
        if left[in_left] + right[in_right] > best:
            best_action, best = action, left[in_left] + right[in_right]
    return best_action
