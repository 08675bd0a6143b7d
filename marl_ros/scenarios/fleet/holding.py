"""Who holds which node. Whatever the agents choose, no two robots ever hold the same one."""

import math

from marl_ros.arrays import Record, Records
from marl_ros.compiling import kernel
from marl_ros.coordination.agent import NOBODY
from marl_ros.robots.maps.roadmap import MOVES, NO_NODE
from marl_ros.robots.plane import square
from marl_ros.scenarios.fleet.planner import nearest_node, quarter_turns
from marl_ros.scenarios.fleet.state import STOPPED, Traffic, destination, is_stuck

UNDECIDED = -1  # the control of an agent whose last decision has been used
MOVED = 0.08  # m, which noise does not explain
TURNED = 0.3  # rad
LEAST_SPEED, LEAST_TURN = 0.06, 0.4  # m/s and rad/s: a command that must show as motion
DEAD_AFTER = 3.0  # s of such commands with none


@kernel
def take_nearest(traffic: Traffic, robot: int) -> bool:
    """Give a robot that holds no node the nearest free one. False if there is none."""
    own = traffic.robots[robot]
    node = nearest_node(traffic, own.at, True)
    own.seen_at, own.seen_heading = own.at, own.heading
    own.blocked_for = own.ignored_for = 0.0
    if node != NO_NODE:
        own.origin = own.node = own.next = node
        traffic.holders[node], own.has_reached = robot, False
    return node != NO_NODE


@kernel
def all_decided(traffic: Traffic, decisions: Records) -> bool:
    all_in = True
    for robot in traffic.sequence:
        all_in &= robot == NOBODY or decisions[robot].control[0] != UNDECIDED
    return all_in


@kernel
def grant(traffic: Traffic, decisions: Records) -> None:
    """Make each robot's choice its `next`, unless it conflicts. Parents win; silence is staying."""
    robots, claims, order = traffic.robots, traffic.claims, traffic.sequence
    present = 0
    while present < len(order) and order[present] != NOBODY:
        own, control = robots[order[present]], decisions[order[present]].control
        move = int(control[0]) if 0 <= control[0] < len(MOVES) else 0
        node = destination(traffic, own, move)
        own.next, own.turns = (
            own.node if node == NO_NODE else node,
            quarter_turns(traffic, own, move),
        )
        own.followed, control[0] = int(decisions[order[present]].followed), UNDECIDED
        present += 1
    for robot in order[:present]:
        own, other = robots[robot], traffic.holders[robots[robot].next]
        if other not in (NOBODY, robot) and robots[other].next == own.node:
            own.next, robots[other].next = own.node, robots[other].node
    for robot in order[:present]:
        if robots[robot].next == robots[robot].node:
            claims[robots[robot].node] = robot
    for robot in order[:present]:
        own = robots[robot]
        if claims[own.next] == NOBODY:
            claims[own.next] = robot
        elif claims[own.next] != robot:
            staying = robot
            while staying != NOBODY:  # and so does whoever has claimed the node that it keeps
                kept = robots[staying].next = robots[staying].node
                claims[kept], staying = staying, claims[kept]
    for robot in order[:present]:
        claims[robots[robot].next] = NOBODY
        robots[robot].turns *= robots[robot].next != robots[robot].node


@kernel
def move_up(traffic: Traffic) -> bool:
    """Let robots that are ready take their next nodes, a queue or a ring at once.

    Returns whether all have them.
    """
    robots, holders, all_have = traffic.robots, traffic.holders, True
    for robot in range(len(robots)):
        if _is_ready(robots[robot]):
            ahead = holders[robots[robot].next]
            while ahead not in (NOBODY, robot) and _is_ready(robots[ahead]):
                ahead = holders[robots[ahead].next]
            if ahead in (NOBODY, robot):
                holders[robots[robot].node], mover = NOBODY, robot
                while mover != NOBODY:
                    own = robots[mover]
                    own.origin, own.node, own.has_reached = own.node, own.next, False
                    holders[own.node], mover, own.blocked_for = mover, holders[own.node], 0.0
    for robot in range(len(robots)):
        all_have &= robots[robot].next == robots[robot].node
    return all_have


@kernel
def _is_ready(robot: Record) -> bool:
    turns_back = is_stuck(robot) and robot.next == robot.origin
    return bool(robot.next != robot.node and (robot.has_reached or turns_back))


@kernel
def is_dead(robot: Record, wants: bool, speed: float, turn: float, period: float) -> bool:
    """Note a step in which a robot `wants` to move or not, and is given this command."""
    has_turned = square(robot.heading - robot.seen_heading) > TURNED**2
    if has_turned or square(robot.at - robot.seen_at) > MOVED**2 or not wants:
        robot.seen_at, robot.seen_heading = robot.at, robot.heading
        robot.blocked_for = robot.ignored_for = 0.0
    else:
        robot.blocked_for += period
        robot.ignored_for += period * (speed > LEAST_SPEED or abs(turn) > LEAST_TURN)
    return bool(robot.ignored_for > DEAD_AFTER)


@kernel
def release(traffic: Traffic, robot: int) -> None:
    """Take a robot out of the traffic."""
    own = traffic.robots[robot]
    if traffic.holders[own.node] == robot:
        traffic.holders[own.node] = NOBODY
    own.mode, own.next = STOPPED, own.node


@kernel
def close_nodes(traffic: Traffic) -> None:
    """Close an end of every lane that passes a stopped robot, and take back all moves."""
    reach = math.hypot(traffic.rules.gap, traffic.rules.cell / 2)
    traffic.closed[:] = False
    for own in traffic.robots:
        own.next = own.node
        if own.mode == STOPPED:
            for node in range(len(traffic.nodes)):
                traffic.closed[node] |= square(traffic.nodes[node].at - own.at) < reach**2
