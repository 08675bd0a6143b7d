"""Drawing episodes: scattered robots, a route with turns and stops, and disturbances.

A training episode also draws its shape, its leader and a change of shape, so that every robot
learns every part.
"""

import cmath
import math

from marl_ros.compiling import kernel
from marl_ros.coordination.agent import NOBODY
from marl_ros.learning.randomness import Stream, below, between, uniform
from marl_ros.robots.bases import position, put
from marl_ros.robots.plane import angle, length
from marl_ros.scenarios.formation.settings import FASTEST, NOISE_MARGIN
from marl_ros.scenarios.formation.slot_assignment import CLOSED, MEMBER, stand_by
from marl_ros.scenarios.formation.state import RESHAPE, Disturbance, FormationState
from marl_ros.scenarios.formation.surroundings import is_clear
from marl_ros.scenarios.formation.virtual_leader import set_route

LEGS = 3
SHORTEST_LEG, LONGEST_LEG = 0.8, 1.6  # m
WIDEST_SWING = 3.0  # m: a turn is a right angle at most, and moves no place farther than this
TRIES_ABOUT_A_PLACE, MOST_TRIES = 100, 100_000  # to find where a robot starts
SLOWEST = 0.16  # of the top speed, for a slow robot in training
UNDISTURBED = 0.5  # the share of training episodes without delay, and that without noise


@kernel
def draw_episode(world: FormationState, training: bool) -> None:
    script, stream, team = world.script, world.stream, world.assignment.team[0]
    muster(world)
    most, world.episode[0].is_training = script.training_disturbance, training
    if training:
        team.shape = below(stream, len(world.assignment.layouts))
        drawn = below(stream, len(world.robots))
        team.leader = drawn if script.roles[drawn] == MEMBER else team.leader
        disturb(world, Disturbance(_some(stream, most.delay), _some(stream, most.noise), 0.0))
    slip = most.slip if training else script.disturbance.slip
    for robot in range(len(world.robots)):
        for wheel in range(2):
            world.robots[robot].grip[wheel] = 1 - between(stream, 0.0, slip)
        world.robots[robot].top_speed = script.top_speeds[robot]
    if training and script.slow_share > 0 and uniform(stream) < script.slow_share:
        slow = world.robots[below(stream, len(world.robots))]
        slow.top_speed = world.base.max_speed * between(stream, SLOWEST, FASTEST)
    start, facing = world.navigator.draw_start(world)
    extent = _scatter(world, start, facing)
    if training or len(script.route) == 0:
        if not world.navigator.draw_goal(world, start):
            _draw_route(world, angle(facing), min(math.pi / 2, WIDEST_SWING / extent))
    else:
        for k in range(len(script.route)):
            world.virtual_leader.route[k] = script.route[k]
        set_route(world.virtual_leader.frame[0], len(script.route))
    world.navigator.draw_boxes(world)
    if training:
        change = world.events[0]
        change.after, change.kind = between(stream, 0.0, 20.0), RESHAPE
        change.subject = below(stream, len(world.assignment.layouts))
    else:
        for k in range(len(script.events)):
            world.events[k] = script.events[k]
    world.episode[0].events = 1 if training else len(script.events)


@kernel
def muster(world: FormationState) -> None:
    """The scenario's team, before it has looked at where it stands."""
    team, episode = world.assignment.team[0], world.episode[0]
    team.shape, team.members, team.leader, team.auction = world.script.shape, 0, NOBODY, CLOSED
    for robot in range(len(world.robots)):
        role = world.script.roles[robot]
        stand_by(world.assignment.slots[robot], role, 0j)
        if role == MEMBER:
            team.members += 1
            team.leader = robot if team.leader == NOBODY else team.leader
    episode.anchored = False
    restart_outcome(world)


def take_over(world: FormationState, waypoints: int) -> None:
    """Begin a user's episode from where the robots are: on a new route, unless this is negative."""
    if waypoints >= 0:
        set_route(world.virtual_leader.frame[0], waypoints)
    restart_outcome(world)


def stop(world: FormationState, may_be_moved: bool) -> None:
    """Drop the route. Robots that may be moved by hand will form again about their leader."""
    frame = world.virtual_leader.frame[0]
    set_route(frame, 0)
    frame.speed = frame.turn = 0.0
    if may_be_moved:
        world.episode[0].anchored, world.assignment.team[0].auction = False, CLOSED


@kernel
def restart_outcome(world: FormationState) -> None:
    """Begin an episode from where the robots are, with no events to come."""
    outcome, episode = world.outcome[0], world.episode[0]
    outcome.steps, outcome.error_sum, outcome.measured_steps, outcome.worst_error = -1, 0, 0, 0
    outcome.forming_time = outcome.repair_time = outcome.late = outcome.arrived = 0
    outcome.overlaps = outcome.contacts = outcome.travel_time = outcome.path_time = 0
    episode.events = episode.events_done = 0
    episode.settled = episode.slowing = 0.0
    disturb(world, world.script.disturbance)
    world.pending[:] = 0.0


@kernel
def disturb(world: FormationState, disturbance: Disturbance) -> None:
    episode = world.episode[0]
    episode.delay, episode.noise = disturbance.delay, disturbance.noise
    episode.margin = world.script.margin + NOISE_MARGIN * disturbance.noise


@kernel
def _some(stream: Stream, most: float) -> float:
    return 0.0 if uniform(stream) < UNDISTURBED else between(stream, 0.0, most)


@kernel
def _scatter(world: FormationState, start: complex, facing: complex) -> float:
    """Put the leader at `start`, and the others about any places. Returns the shape's extent."""
    stream, near, count = world.stream, world.near, len(world.robots)
    team, extent = world.assignment.team[0], 0.0
    places = world.assignment.layouts[team.shape, count]
    clearance = world.base.radius + 3 * world.episode[0].margin
    for robot in range(count):
        near.things[robot].at = complex(math.inf, 0)
    for k in range(count):
        robot = (team.leader + k) % count
        extent = max(extent, length(places[k].offset))
        centre = start + facing * places[below(stream, count)].offset if k else start
        spread, beside = world.script.scatter if k else 0.0, start
        for tries in range(MOST_TRIES):
            spot = centre + cmath.rect(spread * math.sqrt(uniform(stream)), _any_angle(stream))
            is_free = is_clear(near, spot, clearance, 0, len(near.things))
            if is_free and (k == 0 or world.navigator.may_start_at(beside, spot, clearance)):
                break
            spread += 0.02
            if k and tries >= TRIES_ABOUT_A_PLACE:  # walls are in the way: beside any robot, then
                centre = beside = near.things[(team.leader + below(stream, k)) % count].at
                spread = 4 * clearance
        near.things[robot].at = spot
        put(world.sensed[robot], spot, _any_angle(stream) if k else angle(facing))
    return extent


@kernel
def _draw_route(world: FormationState, direction: float, widest_turn: float) -> None:
    stream, near, script = world.stream, world.near, world.script
    at = position(world.sensed[world.assignment.team[0].leader])
    for k in range(LEGS):
        direction += between(stream, -widest_turn, widest_turn)
        at += cmath.rect(between(stream, SHORTEST_LEG, LONGEST_LEG), direction)
        while not is_clear(near, at, 3 * world.base.radius, len(world.robots), len(near.things)):
            at += cmath.rect(SHORTEST_LEG, direction)
        waypoint = world.virtual_leader.route[k]
        waypoint.at, waypoint.facing = at, 0j
        waypoint.speed = script.speed * min(between(stream, 0.5, 1.25), 1.0)
        waypoint.wait = between(stream, 1.0, 3.0) if uniform(stream) < 0.5 else 0.0
    set_route(world.virtual_leader.frame[0], LEGS)


@kernel
def _any_angle(stream: Stream) -> float:
    return between(stream, -math.pi, math.pi)
