"""The classical controller: priority inheritance with backtracking (PIBT; Okumura et al., 2022).

The robot that has had its goal longest moves first. If it wants a held node, the holder must move
next, and if that cannot, the first chooses again. Among moves that are equally short, a robot takes
the one that hinders the fewest neighbours, and then the one that turns least. It sees all robots,
and its chains of requests have no limit.
"""

from marl_ros.arrays import Records
from marl_ros.compiling import kernel
from marl_ros.coordination.agent import NOBODY
from marl_ros.learning.randomness import below
from marl_ros.robots.maps.roadmap import MOVES, NO_NODE
from marl_ros.scenarios.fleet.planner import hindered, quarter_turns
from marl_ros.scenarios.fleet.state import (
    PARKED,
    STOPPED,
    Traffic,
    destination,
    sort_by_rank,
)

NEVER = 2**62  # the cost of a move that cannot be made


@kernel
def pibt(traffic: Traffic, decisions: Records) -> None:
    robots, count = traffic.robots, len(traffic.robots)
    for robot in range(count):
        own = robots[robot]
        own.rank, own.is_asked = robot - count * (0 if own.mode == PARKED else 1 + own.age), False
        decisions[robot].followed = NOBODY
    sort_by_rank(traffic)
    for first in traffic.ranking:
        if not robots[first].is_asked and robots[first].mode != STOPPED:
            robot = _ask(traffic, first, NOBODY)
            while robot != NOBODY:
                robot = _try_next_move(traffic, robot, decisions)
    for robot in range(count):
        if robots[robot].mode != STOPPED:
            traffic.claims[traffic.nodes[robots[robot].node].next[int(decisions[robot].action)]] = (
                NOBODY
            )


@kernel
def _ask(traffic: Traffic, robot: int, asker: int) -> int:
    """Give each of a robot's moves its cost."""
    own = traffic.robots[robot]
    own.asker, own.is_asked = asker, True
    own.rank = 0 if asker == NOBODY else traffic.robots[asker].rank + 1
    for move in range(len(MOVES)):
        node, own.costs[move] = destination(traffic, own, move), NEVER
        if node != NO_NODE:
            cost = 4 * traffic.distances[robot, node] + hindered(traffic, own.node, node)
            cost = 3 * cost + quarter_turns(traffic, own, move)
            own.costs[move] = 1000 * cost + below(traffic.stream, 1000)
    return robot


@kernel
def _try_next_move(traffic: Traffic, robot: int, decisions: Records) -> int:
    """Claim the best node that is left. Returns whose turn it is, or NOBODY if all is settled."""
    own, decision, claims = traffic.robots[robot], decisions[robot], traffic.claims
    while True:
        move = 0
        for other in range(1, len(MOVES)):
            move = other if own.costs[other] < own.costs[move] else move
        if own.costs[move] == NEVER:
            decision.action = decision.control[0] = 0
            claims[own.node] = robot
            return int(own.asker)
        node, own.costs[move] = traffic.nodes[own.node].next[move], NEVER
        holder = traffic.holders[node]
        if claims[node] == NOBODY and (holder == NOBODY or holder != own.asker):
            decision.action = decision.control[0] = move
            decision.followed, claims[node] = own.asker, robot
            if holder != NOBODY and not traffic.robots[holder].is_asked:
                return _ask(traffic, holder, robot)
            return NOBODY
