"""Who tells whom, and in what order, in max-plus on a graph of one structure.

A factor whose agents all share a larger one, or the same one in another order, is added into it:
left apart, the two would form a cycle and cost a tree its exactness.
"""

from functools import lru_cache
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from marl_ros.arrays import Ints
from marl_ros.coordination.solvers.graph import REMEMBERED_STRUCTURES, Scope, Structure


class Factor(NamedTuple):
    start: int
    end: int
    first_link: int
    end_link: int


class Link(NamedTuple):
    """One agent's part in one factor. `message` and `belief` are where those vectors begin."""

    factor: int
    agent: int
    n_actions: int
    stride: int
    message: int
    belief: int


class Agent(NamedTuple):
    number: int
    n_actions: int
    belief: int
    first_informed: int
    end_informed: int


class Schedule(NamedTuple):
    factors: NDArray[Any]
    links: NDArray[Any]
    agents: NDArray[Any]
    """In breadth-first order."""
    updates: Ints
    """The links in the order that their messages are sent."""
    informed: Ints
    """Agent by agent, its links to factors in which an earlier agent has chosen."""
    n_message_entries: int
    n_belief_entries: int
    most_actions: int


@lru_cache(REMEMBERED_STRUCTURES)
def plan_messages(structure: Structure) -> tuple[Schedule, Ints, Ints]:
    """The schedule, then the payoffs to be added to others and the places to add them to."""
    hosts, sources, targets = _absorb(structure)
    scopes = [structure.scopes[host] for host in hosts]
    beliefs = list(accumulate(structure.n_actions, initial=0))
    factors: list[Factor] = []
    links: list[Link] = []
    links_of: list[list[int]] = [[] for _ in structure.n_actions]
    message = 0
    for factor, (host, scope) in enumerate(zip(hosts, scopes, strict=True)):
        start, end = structure.starts[host : host + 2]
        factors.append(Factor(start, end, len(links), len(links) + len(scope)))
        strides = structure.strides(scope)
        for agent in scope:
            count = structure.n_actions[agent]
            links_of[agent].append(len(links))
            links.append(Link(factor, agent, count, strides[agent], message, beliefs[agent]))
            message += count

    turn = _breadth_first([[scopes[links[i].factor] for i in own] for own in links_of])
    turns = [sorted(turn[agent] for agent in scope) for scope in scopes]
    agents: list[Agent] = []
    up: list[int] = []
    down: list[int] = []
    for agent, now in turn.items():
        first = len(down)
        for index in links_of[agent]:
            (up if turns[links[index].factor][0] == now else down).append(index)
        agents.append(Agent(agent, structure.n_actions[agent], beliefs[agent], first, len(down)))

    schedule = Schedule(
        factors=_records(Factor, factors),
        links=_records(Link, links),
        agents=_records(Agent, agents),
        updates=np.array(up[::-1] + down, np.int64),
        informed=np.array(down, np.int64),
        n_message_entries=message,
        n_belief_entries=beliefs[-1],
        most_actions=max(structure.n_actions),
    )
    return schedule, sources, targets


def _absorb(structure: Structure) -> tuple[list[int], Ints, Ints]:
    """The factors that remain, and from where to where the payoffs of the others go."""
    scopes, starts = structure.scopes, structure.starts
    hosts: list[int] = []
    hosts_of: list[set[int]] = [set() for _ in structure.n_actions]
    sources: list[Ints] = [np.empty(0, np.int64)]
    targets: list[Ints] = [np.empty(0, np.int64)]
    for factor in sorted(range(len(scopes)), key=lambda factor: -len(scopes[factor])):
        scope = scopes[factor]
        if scope and (shared := set.intersection(*sorted((hosts_of[a] for a in scope), key=len))):
            host = min(shared)
            sources.append(starts[factor] + structure.offsets(scope, scopes[host]))
            targets.append(np.arange(starts[host], starts[host + 1]))
        else:
            hosts.append(factor)
            for agent in scope:
                hosts_of[agent].add(factor)
    return hosts, np.concatenate(sources), np.concatenate(targets)


def _breadth_first(scopes_of: list[list[Scope]]) -> dict[int, int]:
    """Each agent's turn, in order, one connected part after another."""
    turn: dict[int, int] = {}
    for root in range(len(scopes_of)):
        queue = [root]
        for agent in queue:
            if agent not in turn:
                turn[agent] = len(turn)
                queue += (other for scope in scopes_of[agent] for other in scope)
    return turn


def _records(kind: Any, rows: list[Any]) -> NDArray[Any]:
    """Named tuples of integers as one array, whose fields compiled code reads by name."""
    return np.array(rows, [(name, np.int64) for name in kind._fields])
