"""The cheapest way to give each task a contractor of its own, for compiled code.

This is the Hungarian method with shortest augmenting paths, in O(tasks² · contractors).
"""

import math
from typing import NamedTuple

import numpy as np

from marl_ros.arrays import Floats, Ints, Records, record
from marl_ros.compiling import kernel
from marl_ros.coordination.agent import NOBODY

FORBIDDEN = math.inf


class Workspace(NamedTuple):
    task_prices: Floats
    contractors: Records


def workspace(size: int) -> Workspace:
    """For up to `size` tasks and contractors."""
    contractor = record(price=float, distance=float, task=int, reached_from=int, is_settled=bool)
    return Workspace(np.zeros(size), np.zeros(size, contractor))


@kernel
def assign(costs: Floats, winners: Ints, work: Workspace) -> None:
    """Write each task's contractor, given `costs[task, contractor]`.

    A task that cannot have one, because of `FORBIDDEN` costs and the tasks before it, gets NOBODY.
    """
    tasks, count = costs.shape
    contractors = work.contractors
    for c in range(count):
        contractors[c].price, contractors[c].task = 0.0, NOBODY
    for task in range(tasks):
        winners[task], work.task_prices[task] = NOBODY, 0.0
        free = _nearest_free(costs, task, work)
        if free == NOBODY:
            continue
        shortest = contractors[free].distance
        work.task_prices[task] = shortest
        for c in range(count):
            if contractors[c].is_settled and c != free:
                contractors[c].price -= shortest - contractors[c].distance
                work.task_prices[contractors[c].task] += shortest - contractors[c].distance
        while free != NOBODY:  # each task on the path moves on to the contractor it reached
            moving = contractors[free].reached_from
            contractors[free].task = moving
            winners[moving], free = free, winners[moving]


@kernel
def _nearest_free(costs: Floats, task: int, work: Workspace) -> int:
    """Dijkstra's search, over costs less prices, from a task to a contractor that has none."""
    contractors, so_far = work.contractors, 0.0
    for c in range(costs.shape[1]):
        contractors[c].distance, contractors[c].is_settled = math.inf, False
    while True:
        nearest, shortest = NOBODY, math.inf
        for c in range(costs.shape[1]):
            contractor = contractors[c]
            if not contractor.is_settled:
                distance = so_far + costs[task, c] - work.task_prices[task] - contractor.price
                if distance < contractor.distance:
                    contractor.distance, contractor.reached_from = distance, task
                if contractor.distance < shortest:
                    nearest, shortest = c, contractor.distance
        if nearest == NOBODY:
            return NOBODY
        contractors[nearest].is_settled = True
        if contractors[nearest].task == NOBODY:
            return nearest
        task, so_far = contractors[nearest].task, shortest
