"""Giving robots their goals, and following their progress from tick to tick."""

from marl_ros.compiling import kernel
from marl_ros.coordination.agent import NOBODY
from marl_ros.learning.randomness import below, uniform
from marl_ros.robots.bases import put
from marl_ros.robots.plane import angle, length, square
from marl_ros.scenarios.fleet.driving import room_to_park, solo_time
from marl_ros.scenarios.fleet.holding import close_nodes, release, take_nearest
from marl_ros.scenarios.fleet.planner import plan
from marl_ros.scenarios.fleet.state import PARKED, ROAMING, SENT, STOPPED, UNREACHABLE, Traffic

SHORTEST_DETOUR, LONGEST_DETOUR = 4, 10  # ticks
SHORTEST_REST, LONGEST_REST = 10, 60  # ticks
TURN_COST = 0.1  # of a quarter turn, in lanes
PARKED_WEIGHT = 0.15
IMPATIENCE, LONG_WAIT = 0.5, 16  # lanes, ticks


@kernel
def settle(traffic: Traffic) -> None:
    """Park every robot where it stands."""
    traffic.holders[:], traffic.episode[0].is_settled = NOBODY, True
    for robot in range(len(traffic.robots)):
        own = traffic.robots[robot]
        own.owed_time, own.followed, own.aim, own.turns = -1.0, NOBODY, own.at, 0
        own.mode = PARKED
        if not take_nearest(traffic, robot):
            release(traffic, robot)
    close_nodes(traffic)
    for robot in range(len(traffic.robots)):
        if traffic.robots[robot].mode != STOPPED:
            park(traffic, robot)
            own = traffic.robots[robot]
            put(traffic.ghosts[robot], traffic.nodes[own.node].at, angle(own.heading))


@kernel
def park(traffic: Traffic, robot: int) -> None:
    """Drop a robot's goal, and keep it where it is."""
    own = traffic.robots[robot]
    own.spot, own.facing, own.on_spot, own.is_placed = own.at, 0j, True, True
    _set_goal(traffic, robot, PARKED, own.node)


@kernel
def send(traffic: Traffic, robot: int, goal: int, spot: complex, facing: complex) -> None:
    """Send a robot to a spot by the node `goal`. Whoever is parked there parks nearby instead."""
    own = traffic.robots[robot]
    if own.mode == STOPPED:
        if not take_nearest(traffic, robot):
            return
        own.mode, own.goal = PARKED, own.node
        replan(traffic)
    own.spot, own.facing, own.on_spot, own.is_placed = spot, facing, False, False
    _set_goal(traffic, robot, SENT, goal)
    own.solo_time = solo_time(traffic, robot)
    for other in range(len(traffic.robots)):
        parked = traffic.robots[other]
        is_too_near = square(parked.spot - spot) < room_to_park(traffic.rules) ** 2
        if parked.mode == PARKED and (parked.goal == goal or is_too_near):
            _park_elsewhere(traffic, other, spot)
    traffic.episode[0].is_urgent = True


@kernel
def cancel(traffic: Traffic, robot: int) -> None:
    """Park a robot where it is. All choose again, since some were waiting for it to move on."""
    if traffic.robots[robot].mode != STOPPED:
        park(traffic, robot)
    for own in traffic.robots:
        own.next = own.node
    traffic.episode[0].is_urgent = True


@kernel
def _park_elsewhere(traffic: Traffic, robot: int, taken: complex) -> None:
    """On the nearest node that is nobody's goal, and if there is one, not in a passage."""
    own, distances, best, least = traffic.robots[robot], traffic.distances[robot], -1, UNREACHABLE
    region = traffic.nodes[own.node].region
    plan(traffic, robot, own.goal)
    for node in range(traffic.regions[region], traffic.regions[region + 1]):
        cost = distances[node] + len(traffic.nodes) * (traffic.nodes[node].degree == 2)
        is_apart = square(traffic.nodes[node].at - taken) > room_to_park(traffic.rules) ** 2
        if cost < least and is_apart and not (traffic.closed[node] or _is_a_goal(traffic, node)):
            best, least = node, cost
    if best >= 0:
        own.spot, own.facing, own.on_spot, own.is_placed = traffic.nodes[best].at, 0j, False, False
        _set_goal(traffic, robot, PARKED, best)


@kernel
def _is_a_goal(traffic: Traffic, node: int) -> bool:
    is_one = False
    for own in traffic.robots:
        is_one |= own.goal == node and own.mode != STOPPED
    return is_one


@kernel
def roam(traffic: Traffic, robot: int) -> None:
    """Give a robot a random goal."""
    _set_goal(traffic, robot, ROAMING, _random_node(traffic, robot))
    traffic.robots[robot].solo_time = (
        0.0 if traffic.episode[0].training else solo_time(traffic, robot)
    )


@kernel
def _random_node(traffic: Traffic, robot: int) -> int:
    """Any in the robot's region but its own."""
    node = traffic.robots[robot].node
    region = traffic.nodes[node].region
    first, count = traffic.regions[region], traffic.regions[region + 1] - traffic.regions[region]
    return int(first + (node - first + 1 + below(traffic.stream, count - 1)) % count)


@kernel
def _set_goal(traffic: Traffic, robot: int, mode: int, goal: int) -> None:
    own = traffic.robots[robot]
    own.mode, own.goal, own.solo_time = mode, goal, 0.0
    own.age = own.waited = own.rest = own.detour = own.detours = 0
    own.progress_at = traffic.episode[0].clock
    plan(traffic, robot, goal)
    own.first_distance = own.least_distance = own.last_distance


@kernel
def replan(traffic: Traffic) -> None:
    """After a robot has stopped, or come back."""
    close_nodes(traffic)
    for robot in range(len(traffic.robots)):
        own = traffic.robots[robot]
        if own.mode != STOPPED:
            plan(traffic, robot, own.goal)
            own.detour, own.least_distance = 0, own.last_distance


@kernel
def count_arrival(traffic: Traffic, robot: int) -> None:
    """In every step: a goal counts once the robot is there, and not as soon as it holds it."""
    own, outcome = traffic.robots[robot], traffic.outcome[0]
    if own.mode == SENT and own.is_placed:
        own.mode, own.owed_time, own.solo_time = PARKED, own.solo_time, 0.0
    elif not own.has_reached:
        return
    if own.owed_time >= 0:
        outcome.goals += 1
        outcome.solo_time += own.owed_time
        own.owed_time = -1.0


@kernel
def review(traffic: Traffic, robot: int) -> float:
    """At a tick: see to a robot's goal, and return its reward since the last tick.

    That is the lanes by which it has come nearer to its goal, less TURN_COST for each quarter turn,
    and less IMPATIENCE · min(ticks without progress / LONG_WAIT, 1). A parked robot instead loses 1
    while it is off its node, and gets only PARKED_WEIGHT of the sum.
    """
    own, episode = traffic.robots[robot], traffic.episode[0]
    distance = traffic.distances[robot, own.node]
    reward = own.last_distance - distance - TURN_COST * own.turns
    own.last_distance, own.turns, own.age = distance, 0, own.age + 1
    if own.mode != PARKED:
        waiting = episode.clock - own.progress_at
        traffic.outcome[0].longest_wait = max(traffic.outcome[0].longest_wait, waiting)
    if own.detour == 0 and distance < own.least_distance:
        own.least_distance, own.waited, own.progress_at = distance, 0, episode.clock
    elif own.mode == PARKED and distance == 0:
        own.waited, own.progress_at = 0, episode.clock
    else:
        own.waited += distance > 0
    if own.mode == PARKED:
        reward = PARKED_WEIGHT * (reward - (distance > 0))
    else:
        reward -= IMPATIENCE * min(own.waited, LONG_WAIT) / LONG_WAIT
    _change_course(traffic, robot)
    return float(reward)


@kernel
def _change_course(traffic: Traffic, robot: int) -> None:
    own, episode, stream = traffic.robots[robot], traffic.episode[0], traffic.stream
    if own.detour > 0:
        own.detour = 0 if own.last_distance == 0 else own.detour - 1
        if own.detour == 0:
            plan(traffic, robot, own.goal)
    elif own.mode == ROAMING and own.last_distance == 0:
        own.owed_time = own.solo_time
        if uniform(stream) < episode.resting:
            own.spot, own.facing = traffic.nodes[own.node].at, 0j
            _set_goal(traffic, robot, PARKED, own.node)
            own.rest = SHORTEST_REST + below(stream, LONGEST_REST - SHORTEST_REST)
        else:
            roam(traffic, robot)
    elif own.rest == 1 or (own.mode == ROAMING and own.last_distance == UNREACHABLE):
        roam(traffic, robot)
    elif own.rest > 1:
        own.rest -= 1
    elif own.mode != PARKED and own.waited >= traffic.rules.detour_after:
        own.detour = min(SHORTEST_DETOUR + own.detours, LONGEST_DETOUR)  # the scripted way out
        own.waited, own.detours = 0, own.detours + 1
        traffic.outcome[0].detours += 1
        plan(traffic, robot, _random_node(traffic, robot))


@kernel
def count_unfinished(traffic: Traffic) -> None:
    """At the end of an episode, credit each robot with the part of its way that it has done."""
    for own in traffic.robots:
        left = own.least_distance + length(traffic.nodes[own.node].at - own.at) / traffic.rules.cell
        done = 1 - left / max(own.first_distance, 1)
        traffic.outcome[0].solo_time += max(own.owed_time, 0.0) + max(done, 0.0) * own.solo_time
