"""The order in which to eliminate agents: greedy min-fill, the best of several tries."""

import heapq
from itertools import combinations
from math import inf
from random import Random

from marl_ros.coordination.solvers.graph import Structure
from marl_ros.errors import InputError

MOST_TRIES = 32
SUMS_WORTH_A_TRY = 2_000
"""Per agent: a graph that costs less to solve is not worth planning again."""


def elimination_order(structure: Structure, max_entries: int) -> list[int]:
    """An order with few sums, in which no agent's best-response table exceeds `max_entries`."""
    random = Random(0)
    sums, order = _min_fill(structure, max_entries, random, doubt=0.0)
    tries = 1
    while tries < min(MOST_TRIES, sums / (SUMS_WORTH_A_TRY * len(order))):
        tries += 1
        try:
            sums, order = min((sums, order), _min_fill(structure, max_entries, random, doubt=3.0))
        except InputError:
            continue
    return order


def too_wide(entries: int, max_entries: int) -> InputError:
    """The refusal of a graph whose tables would not fit."""
    size = f"{entries:,}" if entries < 10**15 else f"2^{entries.bit_length() - 1}"
    return InputError(
        f"the graph is too wide for variable elimination: its tables need at least {size} entries, "
        f"and max_entries is {max_entries:,}; use max_plus, which approximates at any width"
    )


def _min_fill(
    structure: Structure, max_entries: int, random: Random, doubt: float
) -> tuple[int, list[int]]:
    """Always take the agent that joins the fewest strangers, give or take `doubt` pairs."""
    neighbours = _neighbours(structure)

    def rank(agent: int) -> tuple[float, float, int]:
        around = neighbours[agent]
        if len(around) > max_entries.bit_length():
            return inf, len(around), agent
        entries = structure.size(around)
        if entries > max_entries:
            return inf, len(around), agent
        fill = sum(len(around - neighbours[other]) - 1 for other in around) / 2
        return fill + doubt * random.random(), entries, agent

    ranks = {agent: rank(agent) for agent in range(len(neighbours))}
    queue = sorted(ranks.values())
    sums, order = 0, []
    while ranks:
        fill, _, agent = entry = heapq.heappop(queue)
        if ranks.get(agent) != entry:
            continue
        entries = structure.size(neighbours[agent])
        if fill == inf:
            raise too_wide(entries, max_entries)
        del ranks[agent]
        order.append(agent)
        sums += entries * structure.n_actions[agent]
        for other in _eliminate(agent, neighbours):
            ranks[other] = rank(other)
            heapq.heappush(queue, ranks[other])
    return sums, order


def _neighbours(structure: Structure) -> list[set[int]]:
    """Who shares a factor with whom. An agent with one action constrains nobody."""
    neighbours: list[set[int]] = [set() for _ in structure.n_actions]
    for scope in structure.scopes:
        for one, other in combinations((a for a in scope if structure.n_actions[a] > 1), 2):
            neighbours[one].add(other)
            neighbours[other].add(one)
    return neighbours


def _eliminate(agent: int, neighbours: list[set[int]]) -> set[int]:
    """Join the neighbours of `agent` and remove it. Returns the agents whose fill changed."""
    around = neighbours[agent]
    changed = set(around)
    for other in around:
        neighbours[other].remove(agent)
    for one, other in combinations(around, 2):
        if other not in neighbours[one]:
            changed |= neighbours[one] & neighbours[other]
            neighbours[one].add(other)
            neighbours[other].add(one)
    return changed
