"""A step of the plan among walls: when to plan, to narrow to single file, and to form again."""

import math
from typing import NamedTuple

from marl_ros.arrays import Ints, Records, record
from marl_ros.compiling import kernel
from marl_ros.robots.crowd import Crowd
from marl_ros.robots.lidar import Lidars, draw_obstacles, forget_strangers, has_passer_by, take_scan
from marl_ros.robots.plane import angle, length, seen_along, unit
from marl_ros.robots.planner import Planner, find_path, is_open, space_at
from marl_ros.scenarios.formation import single_file
from marl_ros.scenarios.formation.fitting import best_facing, direction_at, fits, fits_along
from marl_ros.scenarios.formation.progress import CRUISING, regroup
from marl_ros.scenarios.formation.slot_assignment import CLOSED, MEMBER, present_places
from marl_ros.scenarios.formation.state import FormationState
from marl_ros.scenarios.formation.swaps import swap_blocked
from marl_ros.scenarios.formation.virtual_leader import (
    PASSING,
    finish,
    lever_of,
    next_waypoint,
    pace_for,
    steer,
    stops_at,
    time_allowed,
)

PLAN = record(
    points=int,  # of the path to the next waypoint; 0 if there is none
    aim=int,  # the point that the shape steers for
    is_stale=bool,
    age=float,  # s since the path was planned, or the file was formed
    held=float,  # s for which there has been no path, or somebody in the way
    now=float,
)
LOOK_AHEAD = 0.6  # m, of the shape's aim
NARROW_AHEAD, WIDEN_AHEAD = 0.4, 1.8  # m of path along which the shape must fit: to keep, to form
KEEP_SPARE, REST_SPARE, WIDEN_SPARE = -0.02, 0.0, 0.06  # m of clearance, beyond a path's
CHECK_EVERY = 5  # steps
LONGEST_TURN = 8.0  # s; on a map, a shape that would turn for longer goes in single file
RETRY_AFTER = 2.0  # s
LONGEST_HOLD = 60.0  # s, after which the route is given up
ASTRAY = 0.45  # m from its place, at which a robot has the file formed afresh
WARY = 0.3  # m from a robot's disc, within which a passer-by halts the formation


class Guidance(NamedTuple):
    """The fields of `Navigator`."""

    mapped: Planner  # on the map and the listed obstacles
    planner: Planner  # on those, and on the strangers that have stayed
    plan: Records
    path: Records  # to the next waypoint
    file: single_file.SingleFile
    ways: Records  # by robot: the point to make for while a wall hides its place, or 0
    approaches: Records  # by robot
    scratch: Records  # a path
    lidars: Lidars
    crowd: Crowd
    has_lidar: bool
    nodes: Ints  # of the map's largest region; none without a map
    start: Records  # the leader's position and heading, if the scenario gives them
    random_boxes: bool


@kernel
def guide(guidance: Guidance, world: FormationState, budget: float) -> None:
    """Choose how the places move in the coming step, in the shape or in single file."""
    leader, plan, episode = world.virtual_leader, guidance.plan[0], world.episode[0]
    frame, team = leader.frame[0], world.assignment.team[0]
    plan.age, plan.now = plan.age + leader.period, plan.now + leader.period
    if frame.single_file:
        single_file.move_places(guidance.file, world)
    is_disturbed = guidance.has_lidar and _watch(guidance, world)
    is_travelling = frame.passed < frame.waypoints and episode.clock >= 0 and not frame.arrived
    if team.auction != CLOSED:  # the places are about to change
        plan.is_stale = True
        for robot in range(len(world.robots)):
            world.assignment.slots[robot].velocity = 0j
        if not frame.single_file and plan.points:
            steer(leader, budget * (frame.time_left < math.inf))
        return
    is_lost = plan.points == 0 or (frame.single_file and episode.lag > ASTRAY)
    is_due = plan.is_stale or frame.time_left == math.inf or (is_lost and plan.age > RETRY_AFTER)
    is_new = is_travelling and is_due
    is_first_plan = is_travelling and frame.time_left == math.inf
    cruising = leader.route[frame.passed * is_travelling].speed
    if is_new:
        _plan(guidance, world)
    is_held = is_travelling and (is_disturbed or plan.points == 0)
    plan.held = plan.held + leader.period if is_held else 0.0
    if plan.held > LONGEST_HOLD:
        frame.time_left = 0.0
    path = guidance.path[: plan.points * is_travelling]
    if is_new if frame.single_file else not _may_keep_shape(guidance, world, path):
        single_file.line_up(guidance.file, world, guidance.planner, path[max(plan.aim - 8, 0) :])
        plan.age = 0.0
    if frame.single_file:
        _lead_file(guidance, world, 0.0 if is_held or not is_travelling else budget)
    else:
        steer(leader, 0.0 if is_held else budget)
        if not episode.formed:
            swap_blocked(world, guidance.approaches, guidance.ways)
    if is_first_plan:  # from the first in the file, if the formation has turned about
        head = guidance.file.travels[team.leader]
        distance = head.left if frame.single_file else guidance.path[0].left
        world.outcome[0].path_time += distance / cruising


@kernel
def _plan(guidance: Guidance, world: FormationState) -> None:
    """Find the path to the next waypoint."""
    leader, plan, planner = world.virtual_leader, guidance.plan[0], guidance.planner
    frame, head = leader.frame[0], world.near.things[world.assignment.team[0].leader]
    start, waypoint = head.at if frame.single_file else frame.origin, leader.route[frame.passed]
    wide = frame.half_width + planner.least + 2 * WIDEN_SPARE
    plan.points = find_path(planner, start, waypoint.at, wide, guidance.path)
    plan.aim, plan.age, plan.is_stale = 0, 0.0, False
    if frame.time_left == math.inf:
        if plan.points == 0:  # what blocked an earlier route may have gone: go and look
            forget_strangers(guidance.lidars)
            draw_obstacles(guidance.lidars, guidance.mapped, planner)
        distance = guidance.path[0].left if plan.points else length(waypoint.at - start)
        frame.time_left = time_allowed(frame, distance, waypoint.speed)


@kernel
def _watch(guidance: Guidance, world: FormationState) -> bool:
    """Take in the new scans. Returns whether somebody is passing close to a member."""
    lidars, count, plan = guidance.lidars, len(world.robots), guidance.plan[0]
    team, changed, is_disturbed = world.near.things[:count], False, False
    for robot in range(count):
        changed |= take_scan(
            lidars, guidance.mapped, team, robot, world.robots[robot].heading, plan.now
        )
    if changed:
        draw_obstacles(lidars, guidance.mapped, guidance.planner)
        for k in range(plan.aim, plan.points):
            at = guidance.path[k].at
            enough = min(space_at(guidance.mapped, at), guidance.planner.least + 2 * WIDEN_SPARE)
            plan.is_stale |= space_at(guidance.planner, at) < enough - 0.01
    for robot in range(count):
        if world.assignment.slots[robot].role == MEMBER:
            is_disturbed |= has_passer_by(lidars, team[robot].at, world.base.radius + WARY)
    return is_disturbed


@kernel
def _may_keep_shape(guidance: Guidance, world: FormationState, path: Records) -> bool:
    """Move the shape's aim along `path`, and tell whether it has room for what comes next."""
    frame, plan, planner = world.virtual_leader.frame[0], guidance.plan[0], guidance.planner
    places, half_turn = present_places(world.assignment), unit(complex(1, frame.next_turn / 2))
    soon = frame.origin + frame.axis * frame.speed  # in a second
    if not fits(planner, places, soon, frame.axis * half_turn * half_turn, KEEP_SPARE):
        return False
    if len(path) == 0:
        return True
    while plan.aim < len(path) - 1 and length(path[plan.aim].at - frame.origin) < LOOK_AHEAD:
        plan.aim += 1
    frame.aim = path[plan.aim].at - path[len(path) - 1].at
    way = seen_along(path[plan.aim].at - frame.origin, frame.axis)
    turning = abs(angle(way)) * lever_of(frame) / (CRUISING * world.base.max_speed)
    if len(guidance.nodes) and length(way) > PASSING and turning > LONGEST_TURN:
        return False
    is_short = path[0].left < PASSING  # too short to have a direction
    return is_short or fits_along(planner, places, path, plan.aim, NARROW_AHEAD, KEEP_SPARE)


@kernel
def _lead_file(guidance: Guidance, world: FormationState, budget: float) -> None:
    """Steer the file, see to its waypoint, and take the shape again where there is room."""
    leader, file, plan = world.virtual_leader, guidance.file, guidance.plan[0]
    frame, head = leader.frame[0], file.travels[file.ranks[0]]
    has_route = frame.passed < frame.waypoints and world.episode[0].clock >= 0
    waypoint = leader.route[min(frame.passed, len(leader.route) - 1)]
    single_file.steer_places(file, world, pace_for(waypoint, budget), budget)
    if has_route and not frame.arrived:
        frame.time_left -= leader.period
        if plan.points and head.left < PASSING and not stops_at(leader):
            next_waypoint(frame)
            return
        frame.arrived = plan.points > 0 and head.left < single_file.ARRIVED
    places, axis = present_places(world.assignment), 0j
    if frame.arrived or not has_route:
        wanted = waypoint.facing if has_route and waypoint.facing != 0 else frame.axis
        axis = best_facing(guidance.planner, places, frame.origin, wanted, REST_SPARE)
        if has_route:
            waypoint.facing = axis if waypoint.facing != 0 else 0j
            if axis == 0:
                finish(frame, waypoint, leader.period)
    elif int(world.outcome[0].steps) % CHECK_EVERY == 0 and plan.age > RETRY_AFTER and budget > 0:
        path = file.paths[file.ranks[0], : head.points]
        if _has_room_ahead(guidance, world, path, head.aim):
            axis, frame.speed = direction_at(path, head.aim), head.speed
    if axis != 0:
        frame.axis = axis
        world.episode[0].changed |= world.episode[0].clock >= 0
        regroup(world)


@kernel
def _has_room_ahead(guidance: Guidance, world: FormationState, path: Records, aim: int) -> bool:
    """Whether the whole file is in the open, before a long and fairly straight stretch."""
    frame, planner = world.virtual_leader.frame[0], guidance.planner
    places, axis, beyond = present_places(world.assignment), direction_at(path, aim), aim
    while beyond < len(path) - 1 and path[aim].left - path[beyond].left < WIDEN_AHEAD:
        beyond += 1
    bend = abs(angle(seen_along(direction_at(path, beyond), axis)))
    bend += abs(angle(seen_along(frame.axis, axis)))
    if bend * lever_of(frame) / (CRUISING * world.base.max_speed) > LONGEST_TURN / 2:
        return False
    for robot in range(len(world.robots)):
        slot = world.assignment.slots[robot]
        if slot.placed and not is_open(planner, slot.spot, frame.origin, world.base.radius):
            return False
    return fits(planner, places, frame.origin, axis, WIDEN_SPARE) and fits_along(
        planner, places, path, aim, WIDEN_AHEAD, WIDEN_SPARE
    )
