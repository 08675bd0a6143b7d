"""Each robot's way to its goal: the distance from every node, as if the robot were alone."""

from marl_ros.arrays import Record
from marl_ros.compiling import kernel
from marl_ros.coordination.agent import NOBODY
from marl_ros.robots.maps.clearance import clearance, is_clear
from marl_ros.robots.maps.roadmap import MOVES, NO_NODE
from marl_ros.robots.plane import square
from marl_ros.scenarios.fleet.state import UNREACHABLE, Traffic

FARTHEST_SPOT = 1.5  # cells from a node


@kernel
def plan(traffic: Traffic, robot: int, target: int) -> None:
    """Search breadth first from `target`. A closed node can be left, but not passed through."""
    distances, frontier, nodes = traffic.distances[robot], traffic.frontier, traffic.nodes
    own = traffic.robots[robot]
    region = nodes[own.node].region
    distances[traffic.regions[region] : traffic.regions[region + 1]] = UNREACHABLE
    distances[target], frontier[0] = 0, target
    done, found = 0, 1
    while done < found:
        node, done = frontier[done], done + 1
        for move in range(1, 0 if traffic.closed[node] else len(MOVES)):
            other = nodes[node].next[move]
            if other != NO_NODE and distances[other] == UNREACHABLE:
                distances[other], frontier[found], found = distances[node] + 1, other, found + 1
    own.last_distance = distances[own.node]


@kernel
def nearest_node(traffic: Traffic, where: complex, only_free: bool) -> int:
    """The nearest node that a robot can drive to straight from a point, or NO_NODE."""
    radius = min(traffic.rules.wall_gap, 0.9 * clearance(traffic.field, where))
    best, least = NO_NODE, (FARTHEST_SPOT * traffic.rules.cell) ** 2
    for node in range(len(traffic.nodes) if radius > 0 else 0):
        at = traffic.nodes[node].at
        will_do = square(at - where) < least and not (only_free and traffic.holders[node] != NOBODY)
        if will_do and is_clear(traffic.field, where, at, radius):
            best, least = node, square(at - where)
    return best


@kernel
def quarter_turns(traffic: Traffic, robot: Record, move: int) -> int:
    """How far a move turns a robot from the lane that it came by."""
    came = traffic.nodes[robot.origin].next
    if move == 0 or robot.origin == robot.node or came[move] == robot.node:
        return 0
    return 2 if traffic.nodes[robot.node].next[move] == robot.origin else 1


@kernel
def heads(traffic: Traffic, robot: int, start: int, end: int) -> bool:
    """Whether going from one node to another brings a robot, if there is one, nearer its goal."""
    return bool(robot != NOBODY and traffic.distances[robot, end] < traffic.distances[robot, start])


@kernel
def hindered(traffic: Traffic, node: int, target: int) -> int:
    """How many robots beside `node` would find a robot in their way, once it is on `target`."""
    count = 0
    for move in range(1, len(MOVES)):
        beside = traffic.nodes[node].next[move]
        if beside not in (NO_NODE, target):
            count += heads(traffic, traffic.holders[beside], node, target)
    return count
