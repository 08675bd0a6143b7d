"""The coordination graph at a tick: an edge between any two robots whose moves could conflict."""

from marl_ros.arrays import Record, Records
from marl_ros.compiling import kernel
from marl_ros.coordination.agent import NOBODY
from marl_ros.robots.maps.roadmap import MOVES, NO_NODE
from marl_ros.scenarios.fleet.state import STOPPED, Traffic, sort_by_rank

PORTS = 12  # the nodes within two lanes of one


@kernel
def put_in_order(traffic: Traffic) -> None:
    """Outwards through each crowd from the robot that has waited longest.

    That is the way that its request must travel, so one sweep carries it to the crowd's edge.
    """
    robots, count, order = traffic.robots, len(traffic.robots), traffic.sequence
    order[:] = NOBODY
    for robot in range(count):
        robots[robot].rank = robot - count * (1 + robots[robot].waited)  # below 0: not yet placed
    sort_by_rank(traffic)
    done = placed = 0
    for first in traffic.ranking:
        if robots[first].rank < 0 and robots[first].mode != STOPPED:
            order[placed], robots[first].rank, placed = first, placed, placed + 1
        while done < placed:
            beside, done = traffic.nodes[robots[order[done]].node].next, done + 1
            for move in range(1, len(MOVES)):
                other = NOBODY if beside[move] == NO_NODE else traffic.holders[beside[move]]
                if other != NOBODY and robots[other].rank < 0:
                    order[placed], robots[other].rank, placed = other, placed, placed + 1


@kernel
def connect(traffic: Traffic, robot: int, percepts: Records) -> None:
    """Write a robot's parents and children, and which of their moves conflict with its own."""
    percept, own, nodes = percepts[robot], traffic.robots[robot], traffic.nodes
    percept.parents[:], percept.children[:], percept.sight.conflicts[:] = NOBODY, NOBODY, 0
    for beside in nodes[own.node].next[1:]:
        for move in range(0 if beside == NO_NODE else len(MOVES)):
            node = nodes[beside].next[move]
            other = NOBODY if node == NO_NODE else traffic.holders[node]
            if other in (NOBODY, robot):
                continue
            is_child = traffic.robots[other].rank > own.rank
            ports, port = percept.children if is_child else percept.parents, 0
            while ports[port] != NOBODY and ports[port] != other:
                port += 1
            ports[port] = other
            percept.sight.conflicts[port + PORTS * is_child] = _clashes(
                nodes[own.node], nodes[node]
            )


@kernel
def _clashes(own: Record, other: Record) -> int:
    """A bit for each pair of moves that lead to one node, or through each other."""
    bits = 0
    for ours in range(len(MOVES)):
        for theirs in range(len(MOVES)):
            end, their_end = own.next[ours], other.next[theirs]
            swaps = end == other.next[0] and their_end == own.next[0]
            bits |= (
                int(end != NO_NODE and (end == their_end or swaps)) << ours * len(MOVES) + theirs
            )
    return bits
