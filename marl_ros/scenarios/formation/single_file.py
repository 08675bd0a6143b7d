"""Single file: where the shape does not fit, each place travels along the path by itself.

Every place begins where its robot stands, and joins the path ahead. The one with the least way to
go leads, and each other keeps a gap behind the one before it. All of this is planned, not learned:
the robots learn only to keep to their places.
"""

import math
from typing import NamedTuple

from marl_ros.arrays import Ints, Record, Records, record
from marl_ros.compiling import kernel
from marl_ros.coordination.agent import NOBODY
from marl_ros.robots.plane import angle, clamp, length, seen_along, unit
from marl_ros.robots.planner import Planner, find_path, is_open, measure_path, space_at
from marl_ros.scenarios.formation.slot_assignment import MEMBER, list_agents, stand_by
from marl_ros.scenarios.formation.state import FormationState

# How a place travels: its path has `points`, it steers for the one at `aim`, and has `left` to go.
TRAVEL = record(points=int, aim=int, left=float, facing=complex, speed=float)

GAP = 0.2  # m between places, beyond what the collision filter keeps
MERGING = 1.4  # what a metre off the path counts for; √2 joins it at 45°
JOINING_REACH = 6.0  # m
LOOK_AHEAD = 0.2  # m
STEERING, FASTEST_TURN = 1.6, 0.9  # 1/s, rad/s
WIDEST_BEARING = 0.9  # rad; beyond this a place turns on the spot
ACCELERATION, BRAKING = 0.2, 0.5  # m/s²
CLOSING = 1.0  # 1/s: how fast a gap, or the last of the way, is closed
ARRIVED = 0.004  # m
LEANING = 0.05  # m/s: the intent that keeps a waiting robot facing its way


class SingleFile(NamedTuple):
    travels: Records  # by robot
    paths: Records  # [robot, point]
    ranks: Ints  # the members, the first in the file first


@kernel
def line_up(file: SingleFile, world: FormationState, planner: Planner, path: Records) -> None:
    """Put the members in single file along `path`. If that is empty, they stand where they are."""
    slots, team, count = world.assignment.slots, world.assignment.team[0], 0
    for robot in range(len(slots)):
        if slots[robot].role == MEMBER:
            travel, here = file.travels[robot], world.near.things[robot].at
            travel.points = _join(planner, here, path, file.paths[robot])
            travel.aim, travel.left = 0, file.paths[robot, 0].left + 0.01 * (robot != team.leader)
            travel.facing = world.robots[robot].heading
            travel.speed = max(world.robots[robot].speed, 0.0)
            stand_by(slots[robot], MEMBER, here)
            rank, count = count, count + 1
            while rank > 0 and file.travels[file.ranks[rank - 1]].left > travel.left:
                file.ranks[rank], rank = file.ranks[rank - 1], rank - 1
            file.ranks[rank] = robot
    for rank in range(count):
        slot = slots[file.ranks[rank]]
        slot.placed = True
        slot.parent = file.ranks[rank - 1] if rank else NOBODY
        slot.children[0] = file.ranks[rank + 1] if rank + 1 < count else NOBODY
    frame = world.virtual_leader.frame[0]
    team.leader, frame.single_file = file.ranks[0], True
    frame.speed = frame.turn = frame.next_speed = frame.next_turn = 0.0
    list_agents(world.assignment, world.order)


@kernel
def move_places(file: SingleFile, world: FormationState) -> None:
    """Carry out the last step's speeds and turns."""
    slots, period = world.assignment.slots, world.virtual_leader.period
    for robot in range(len(slots)):
        if slots[robot].placed:
            travel, half_turn = (
                file.travels[robot],
                unit(complex(1, slots[robot].turn * period / 2)),
            )
            slots[robot].spot += slots[robot].velocity * half_turn * period
            travel.facing = unit(travel.facing * half_turn * half_turn)


@kernel
def steer_places(file: SingleFile, world: FormationState, pace: float, budget: float) -> None:
    """Choose speeds and turns: at most `pace` for the first place, and `budget` for the others."""
    slots, leader = world.assignment.slots, world.virtual_leader
    frame, gap = leader.frame[0], 2 * (world.base.radius + world.episode[0].margin) + GAP
    frame.origin, frame.axis = slots[file.ranks[0]].spot, file.travels[file.ranks[0]].facing
    for rank in range(world.assignment.team[0].members):
        robot = file.ranks[rank]
        slot, travel = slots[robot], file.travels[robot]
        bearing = _aim(travel, file.paths[robot], slot.spot)
        speed = min(pace, CLOSING * travel.left)
        if rank:
            ahead = file.travels[file.ranks[rank - 1]]
            speed = min(ahead.speed + CLOSING * (travel.left - ahead.left - gap), budget)
        if travel.left < ARRIVED or budget == 0:
            speed = bearing = 0.0
        speed = max(speed, 0.0) * max(1 - (bearing / WIDEST_BEARING) ** 2, 0.0)
        change = min(
            max(speed - travel.speed, -BRAKING * leader.period), ACCELERATION * leader.period
        )
        travel.speed += change
        slot.velocity, slot.intent = travel.facing * travel.speed, travel.facing * LEANING
        slot.turn = clamp(STEERING * bearing, FASTEST_TURN)
        slot.offset = seen_along(slot.spot - frame.origin, frame.axis)


@kernel
def _aim(travel: Record, path: Records, spot: complex) -> float:
    """Pure pursuit: move the aim on, measure the way left, and return the aim's bearing."""
    while travel.aim < travel.points - 1 and length(path[travel.aim].at - spot) < LOOK_AHEAD:
        travel.aim += 1
    way = seen_along(path[travel.aim].at - spot, travel.facing)
    travel.left = length(way) + path[travel.aim].left
    if travel.left < 5 * ARRIVED:  # too near to steer for
        travel.left = max(way.real, 0.0)
        return 0.0
    return angle(way)


@kernel
def _join(planner: Planner, here: complex, path: Records, own: Records) -> int:
    """Write the way from `here` onto `path` and along it. Returns its number of points."""
    own[0].at, own[0].left = here, 0.0
    if len(path) == 0:
        return 1
    entry, nearest, count, cheapest = 0, 0, 0, math.inf
    radius = min(planner.least + 0.03, space_at(planner, here) - 0.01)
    for k in range(len(path)):
        distance = length(path[k].at - here)
        cost = MERGING * distance + path[k].left
        if (
            distance < length(path[nearest].at - here)
            and path[0].left - path[k].left < JOINING_REACH
        ):
            nearest = k
        if (
            distance < JOINING_REACH
            and cost < cheapest
            and is_open(planner, here, path[k].at, radius)
        ):
            entry, count, cheapest = k, 1, cost
    if count == 0:  # walls hide all of it
        entry = nearest
        count = max(find_path(planner, here, path[entry].at, 0.0, own[: len(own) // 2]), 1)
    for k in range(entry, len(path)):
        own[count], count = path[k], count + 1
    measure_path(own[:count], 0.0)
    return count
