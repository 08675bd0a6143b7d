"""What a robot sees of each of its moves: the lanes ahead, and where the robots there are heading.

Each feature is a small whole number, below its entry in `LEVELS`.
"""

from marl_ros.arrays import Floats, Record, record
from marl_ros.compiling import kernel
from marl_ros.coordination.agent import NOBODY
from marl_ros.robots.maps.roadmap import MOVES, NO_NODE
from marl_ros.scenarios.fleet.graph import PORTS
from marl_ros.scenarios.fleet.planner import heads, hindered, quarter_turns
from marl_ros.scenarios.fleet.state import PARKED, Traffic, destination

LEVELS = {
    "progress": 3,  # away from the goal, neither, or towards it
    "turn": 3,  # quarter turns
    "occupant": 6,  # of the node that the move leads to; see `_occupant`
    "hindered": 3,  # neighbours whose way the robot would then be in
    "rivals": 3,  # others who are heading for that node
    "exits": 4,  # its lanes, less one
    "passage": 6,  # the length of the one-lane passage that the move leads along
    "dead_end": 2,  # whether that is one
    "goal_ahead": 2,  # whether the goal is in it
    "oncoming": 4,  # robots in it that come the other way
    "way_back": 5,  # how far behind the nearest junction is; 4 if there is none
    "traffic": 5,  # robots that come the other way, on the next HORIZON nodes to the goal
    "crowd": 5,  # all robots there
    "first_oncoming": 5,  # how far away the first of those that come the other way is
    "pocket": 3,  # out of a part of the map that has one way in, neither, or into it
    "pocket_size": 4,
    # The same for all of a robot's moves.
    "own_exits": 4,
    "pressure": 3,  # neighbours who are heading for its own node
    "distance": 6,
    "waited": 6,
    "parked": 2,
}
PROGRESS, TURN, OCCUPANT, HINDERED, RIVALS, EXITS = range(6)
PASSAGE, DEAD_END, GOAL_AHEAD, ONCOMING, WAY_BACK = range(6, 11)
TRAFFIC, CROWD, FIRST_ONCOMING, POCKET, POCKET_SIZE = range(11, 16)
OWN_EXITS, PRESSURE, DISTANCE, WAITED, IS_PARKED = range(16, len(LEVELS))
SIGHT = record(
    allowed=(float, (len(MOVES),)),
    moves=(float, (len(MOVES), len(LEVELS))),
    conflicts=(float, (2 * PORTS,)),  # by port, as `graph.connect` writes them
)
LONGEST_PASSAGE, HORIZON = 12, 10  # nodes


@kernel
def look(traffic: Traffic, robot: int, sight: Record) -> None:
    own, nodes = traffic.robots[robot], traffic.nodes
    here, pressure = own.node, _heading_for(traffic, own.node, NO_NODE)
    for move in range(len(MOVES)):
        target, seen = destination(traffic, own, move), sight.moves[move]
        sight.allowed[move], seen[:] = target != NO_NODE, 0
        if target == NO_NODE:
            continue
        seen[PROGRESS] = (
            1 + heads(traffic, robot, here, target) - heads(traffic, robot, target, here)
        )
        seen[TURN] = quarter_turns(traffic, own, move)
        seen[HINDERED] = min(hindered(traffic, here, target), 2)
        seen[RIVALS] = min(_heading_for(traffic, target, here), 2)
        seen[EXITS], seen[OWN_EXITS] = nodes[target].degree - 1, nodes[here].degree - 1
        seen[PRESSURE], seen[IS_PARKED] = min(pressure, 2), own.mode == PARKED
        seen[DISTANCE] = min(_doublings(own.last_distance - 1), 5)
        seen[WAITED] = min(_doublings(own.waited), 5)
        _look_at_pockets(nodes[here].pocket, nodes[target].pocket, seen)
        _look_along_way(traffic, robot, target, seen)
        if move > 0:
            seen[OCCUPANT] = _occupant(traffic, here, target)
            seen[WAY_BACK] = _way_back(traffic, here, target)
            _look_along_passage(traffic, robot, here, target, seen)
    if _is_alone(traffic, robot):
        _keep_to_way(sight, own.last_distance == 0)


@kernel
def _is_alone(traffic: Traffic, robot: int) -> bool:
    """Whether all who are within two lanes of it are at their goals."""
    alone = True
    for beside in traffic.nodes[traffic.robots[robot].node].next[1:]:
        for move in range(0 if beside == NO_NODE else len(MOVES)):
            node = traffic.nodes[beside].next[move]
            other = NOBODY if node == NO_NODE else traffic.holders[node]
            alone &= other in (NOBODY, robot) or traffic.robots[other].last_distance == 0
    return alone


@kernel
def _keep_to_way(sight: Record, is_at_goal: bool) -> None:
    """With nobody to give way to, a robot may only stay at its goal, or take a clear way there."""
    has_clear_way = False
    for seen in sight.moves:
        has_clear_way |= (
            seen[PROGRESS] == 2 and seen[OCCUPANT] + seen[ONCOMING] + seen[TRAFFIC] == 0
        )
    for move in range(len(MOVES)):
        if is_at_goal:
            sight.allowed[move] = move == 0
        elif has_clear_way:
            sight.allowed[move] = sight.moves[move, PROGRESS] == 2


@kernel
def _doublings(count: int) -> int:
    """0 up to 0, 1 for 1, 2 for 2 and 3, 3 for 4 to 7, and so on."""
    bits = 0
    while count > 0:
        bits, count = bits + 1, count >> 1
    return bits


@kernel
def _heading_for(traffic: Traffic, node: int, but_from: int) -> int:
    count = 0
    for beside in traffic.nodes[node].next[1:]:
        if beside not in (NO_NODE, but_from):
            count += heads(traffic, traffic.holders[beside], beside, node)
    return count


@kernel
def _occupant(traffic: Traffic, here: int, target: int) -> int:
    """0 nobody; 1 it must come this way; 2 it may; 3 it can go on; 4 it is held up; 5 parked."""
    other = traffic.holders[target]
    if other == NOBODY:
        return 0
    if traffic.robots[other].mode == PARKED:
        return 5
    has_way = has_free_way = False
    for beyond in traffic.nodes[target].next[1:]:
        if beyond not in (NO_NODE, here) and heads(traffic, other, target, beyond):
            has_way = True
            has_free_way |= traffic.holders[beyond] == NOBODY
    return 1 + has_way if heads(traffic, other, target, here) else 4 - has_free_way


@kernel
def _onwards(traffic: Traffic, last: int, node: int) -> int:
    """The other end of a passage's next lane."""
    for beyond in traffic.nodes[node].next[1:]:
        if beyond not in (NO_NODE, last):
            return int(beyond)
    return NO_NODE


@kernel
def _look_along_passage(traffic: Traffic, robot: int, last: int, node: int, seen: Floats) -> None:
    length = oncoming = 0
    while node != NO_NODE and traffic.nodes[node].degree <= 2 and length < LONGEST_PASSAGE:
        length += 1
        oncoming += heads(traffic, traffic.holders[node], node, last)
        seen[GOAL_AHEAD] += traffic.distances[robot, node] == 0 and not seen[GOAL_AHEAD]
        last, node = node, _onwards(traffic, last, node)
    if node != NO_NODE and length > 0:
        oncoming += heads(traffic, traffic.holders[node], node, last)
    seen[PASSAGE] = length if length < 4 else 4 + (length > 6)
    seen[DEAD_END], seen[ONCOMING] = node == NO_NODE, min(oncoming, 3)


@kernel
def _way_back(traffic: Traffic, node: int, last: int) -> int:
    length = 0
    while node != NO_NODE and traffic.nodes[node].degree <= 2 and length < LONGEST_PASSAGE:
        length, last, node = length + 1, node, _onwards(traffic, last, node)
    return 4 if node == NO_NODE else min(_doublings(length), 3)


@kernel
def _look_along_way(traffic: Traffic, robot: int, node: int, seen: Floats) -> None:
    """Where two ways are as short, it looks along the one that is less in use."""
    oncoming, others, first = 0, 0, HORIZON
    for step in range(HORIZON):
        ahead, least = NO_NODE, 3
        for beyond in traffic.nodes[node].next[1:]:
            if beyond != NO_NODE and heads(traffic, robot, node, beyond):
                other = traffic.holders[beyond]
                use = 0 if other in (NOBODY, robot) else 1 + heads(traffic, other, beyond, node)
                if use < least:
                    ahead, least = beyond, use
        if ahead == NO_NODE:
            break
        node, oncoming, others = ahead, oncoming + (least == 2), others + (least > 0)
        first = min(first, step) if least == 2 else first
    seen[FIRST_ONCOMING] = min(_doublings(first), 4)
    seen[TRAFFIC], seen[CROWD] = min(oncoming, 4), min(others, 4)


@kernel
def _look_at_pockets(here: int, there: int, seen: Floats) -> None:
    """A pocket within a pocket is the smaller."""
    deeper = here != there and (here == 0 or 0 < there < here)
    seen[POCKET] = 1 if here == there else 2 * deeper
    size = max(here, there)
    seen[POCKET_SIZE] = size if size < 2 else 2 + (size > 4)
