"""From the node that a robot holds to its speed and turn rate, and the collision filter."""

import math

from marl_ros.arrays import Floats, Record
from marl_ros.compiling import kernel
from marl_ros.robots.bases import Base, drive, heading, position, within_limits
from marl_ros.robots.maps.clearance import clearance, clearance_and_slope
from marl_ros.robots.maps.roadmap import MOVES, NO_NODE
from marl_ros.robots.plane import clamp, length, seen_along, square, unit
from marl_ros.scenarios.fleet.planner import heads
from marl_ros.scenarios.fleet.state import PARKED, SENT, STOPPED, Rules, Traffic

LOOK_AHEAD = 0.2  # m along the lane
CLOSING = 3.0  # 1/s, of the distance that is left
TURNING = 3.5  # 1/s, of the error in the heading
WIDEST_ANGLE = 0.6  # rad off course, beyond which a robot turns on the spot
REACHED = 0.05  # m from a node
ALIGNED = 0.05  # rad
ELBOW_ROOM = 0.05  # m beyond the filter's gap, which a parked robot leaves to those who pass
RELIST_EVERY = 10  # steps
LONGEST_LANE = 300  # steps


@kernel
def has_reached(start: complex, end: complex, at: complex) -> bool:
    """Near the end of a lane, or a little past it."""
    left = square(end - at)
    is_past = seen_along(at - end, end - start).real > 0
    return left < REACHED**2 or (is_past and left < (2 * REACHED) ** 2)


@kernel
def follow(
    base: Base, start: complex, end: complex, at: complex, facing: complex
) -> tuple[float, float]:
    """The command that keeps to the lane from `start` to `end`, by pure pursuit."""
    along = unit(end - start)
    left = seen_along(end - at, along).real
    error = _bearing(end - along * max(left - LOOK_AHEAD, 0.0) - at, facing)
    speed = min(base.max_speed, CLOSING * length(end - at))
    return within_limits(base, speed * max(1 - (error / WIDEST_ANGLE) ** 2, 0.0), TURNING * error)


@kernel
def steer(traffic: Traffic, robot: int) -> tuple[float, float]:
    """What a robot would do if nothing were in its way."""
    own, base = traffic.robots[robot], traffic.rules.base
    if own.mode == STOPPED:
        own.aim = own.at
        return 0.0, 0.0
    at_goal = own.mode in (SENT, PARKED) and own.goal == own.node == own.next
    if at_goal and _spot_is_free(traffic, robot):
        own.aim = own.spot
        return _park(traffic.rules, own)
    own.aim, own.on_spot, own.is_placed = traffic.nodes[own.node].at, False, False
    if not own.has_reached:
        return follow(base, traffic.nodes[own.origin].at, own.aim, own.at, own.heading)
    if own.next == own.node:
        return 0.0, 0.0
    return 0.0, _turn(base, _bearing(traffic.nodes[own.next].at - own.aim, own.heading))


@kernel
def _park(rules: Rules, own: Record) -> tuple[float, float]:
    own.on_spot |= square(own.spot - own.at) < (rules.tolerance / 2) ** 2
    if not own.on_spot:
        return follow(rules.base, own.at, own.spot, own.at, own.heading)
    error = 0.0 if own.is_placed or own.facing == 0 else _bearing(own.facing, own.heading)
    own.is_placed = abs(error) < ALIGNED
    return 0.0, _turn(rules.base, error)


@kernel
def _spot_is_free(traffic: Traffic, robot: int) -> bool:
    """Whether no other robot is on the spot, or about to pass it."""
    own, least = traffic.robots[robot], math.inf
    for k in range(own.listed):
        other = traffic.robots[traffic.nearby[robot, k]]
        if other.mode == STOPPED or (other.is_placed and other.next == other.node):
            least = min(least, length(other.at - own.spot) + (math.inf if own.on_spot else 0.0))
            continue
        least = min(least, _distance_to_lane(own.spot, other.at, other.aim))
        if other.next != other.node:
            lane = traffic.nodes[other.node].at, traffic.nodes[other.next].at
            least = min(least, _distance_to_lane(own.spot, *lane))
    return least > room_to_park(traffic.rules)


@kernel
def room_to_park(rules: Rules) -> float:
    """How far a spot must be from any other robot's centre."""
    return rules.gap + ELBOW_ROOM


@kernel
def _distance_to_lane(where: complex, start: complex, end: complex) -> float:
    share = seen_along(where - start, end - start).real / (square(end - start) + 1e-12)
    return length(start + (end - start) * min(max(share, 0.0), 1.0) - where)


@kernel
def _bearing(towards: complex, facing: complex) -> float:
    seen = seen_along(towards, facing)
    return math.atan2(seen.imag, seen.real)


@kernel
def _turn(base: Base, error: float) -> float:
    return 0.0 if abs(error) < ALIGNED else clamp(TURNING * error, base.max_turn_rate)


@kernel
def safe_speed(traffic: Traffic, robot: int, speed: float) -> float:
    """The most of a forward speed that leaves time to stop short of every wall and robot."""
    own, rules = traffic.robots[robot], traffic.rules
    room, slope = clearance_and_slope(traffic.field, own.at)
    closing = -seen_along(slope, own.heading).real * rules.stopping_time
    if closing > 0:
        speed = min(speed, max(room - rules.wall_gap, 0.0) / closing)
    for k in range(own.listed):
        offset = traffic.robots[traffic.nearby[robot, k]].at - own.at
        ahead = seen_along(offset, own.heading).real
        if ahead > 0:  # each of the two may use half of the room between them
            distance = length(offset)
            spare = max(distance - rules.gap, 0.0) / 2
            speed = min(speed, spare * distance / (ahead * rules.stopping_time))
    return speed if room > 0 else 0.0


@kernel
def list_nearby(traffic: Traffic) -> None:
    """The robots that each could meet before this is done again."""
    robots, rules = traffic.robots, traffic.rules
    closing = 2 * rules.base.max_speed * (rules.stopping_time + RELIST_EVERY * rules.period)
    reach = rules.gap + max(closing, 1.5 * rules.cell)
    for robot in range(len(robots)):
        own = robots[robot]
        own.listed = 0
        for other in range(robot):
            if square(robots[other].at - own.at) < reach**2:
                traffic.nearby[robot, own.listed] = other
                traffic.nearby[other, robots[other].listed] = robot
                own.listed += 1
                robots[other].listed += 1


@kernel
def any_overlap(traffic: Traffic, states: Floats) -> bool:
    """By the robots' true states."""
    radius, overlap = traffic.rules.base.radius, False
    for robot in range(len(states)):
        at = position(states[robot])
        overlap |= clearance(traffic.field, at) < radius
        for k in range(traffic.robots[robot].listed):
            overlap |= square(position(states[traffic.nearby[robot, k]]) - at) < 4 * radius**2
    return overlap


@kernel
def solo_time(traffic: Traffic, robot: int) -> float:
    """Drive a robot's twin to the goal, straight on where that is as short, and return the time."""
    ghost, node, rules = traffic.ghosts[robot], traffic.robots[robot].node, traffic.rules
    steps = 0
    for _ in range(min(traffic.distances[robot, node], len(traffic.nodes))):
        start, ahead, straightest = traffic.nodes[node].at, node, -math.inf
        for move in range(1, len(MOVES)):
            other = traffic.nodes[node].next[move]
            if other != NO_NODE and heads(traffic, robot, node, other):
                straightness = seen_along(traffic.nodes[other].at - start, heading(ghost)).real
                if straightness > straightest:
                    ahead, straightest = other, straightness
        node, end = ahead, traffic.nodes[ahead].at
        for _ in range(LONGEST_LANE):
            if has_reached(start, end, position(ghost)):
                break
            speed, turn = follow(rules.base, start, end, position(ghost), heading(ghost))
            drive(rules.base, ghost, speed, turn, rules.period, (1.0, 1.0))
            steps += 1
    return steps * rules.period
