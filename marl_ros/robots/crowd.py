"""What a simulated floor has and its map lacks: boxes, and people who cross the robots' way.

A person steps out, walks across the way of one robot at `WALKING` m/s, and is gone. People step
round a robot that they would walk into, but take no care of where it is going.
"""

import cmath
import math
from typing import NamedTuple

import numpy as np

from marl_ros.arrays import Floats, Records, record
from marl_ros.compiling import kernel
from marl_ros.learning.randomness import Stream, below, between
from marl_ros.robots.bases import heading, position
from marl_ros.robots.plane import length, unit
from marl_ros.robots.planner import Planner, space_at
from marl_ros.robots.scans import LONGEST_RANGE

PERSON = record(at=complex, to=complex, is_out=bool, time_left=float)  # of its walk, or its pause
BOX = record(at=complex, half_size=complex)  # along the map's axes

NOWHERE = 1e4  # m: where a box is that has no place
PERSON_RADIUS, WALKING = 0.2, 1.0  # m, m/s
PERSONAL_SPACE = 0.08  # m that a person keeps from a robot's disc
LONGEST_WALK = 3.0  # m on either side of the robot's way
SHORTEST_PAUSE, LONGEST_PAUSE = 2.0, 15.0  # s


class Crowd(NamedTuple):
    people: Records
    boxes: Records
    stream: Stream


def make_crowd(people: int, boxes: Records) -> Crowd:
    return Crowd(np.zeros(people, PERSON), boxes, np.zeros(1, np.uint64))


@kernel
def send_away(crowd: Crowd, person: int) -> None:
    crowd.people[person].is_out = False
    crowd.people[person].time_left = between(crowd.stream, SHORTEST_PAUSE, LONGEST_PAUSE)


@kernel
def walk(crowd: Crowd, mapped: Planner, states: Floats, radius: float, period: float) -> None:
    """Move the people for one period, among robots of this radius with these `states`."""
    berth = PERSON_RADIUS + radius + PERSONAL_SPACE
    for k in range(len(crowd.people)):
        person = crowd.people[k]
        person.time_left -= period
        if person.is_out and (person.time_left < 0 or length(person.to - person.at) < berth):
            send_away(crowd, k)
        elif person.is_out:
            stride = unit(person.to - person.at) * (WALKING * period)
            for swerve in (0.0, 0.5, -0.5, 1.0, -1.0, 1.5, -1.5):
                there = person.at + stride * cmath.rect(1.0, swerve)
                if _is_walkable(crowd, mapped, there) and _nearest_robot(states, there) >= berth:
                    person.at = there
                    break
        elif person.time_left < 0:
            state = states[below(crowd.stream, len(states))]
            crossing = position(state) + heading(state) * between(crowd.stream, berth, 1.0)
            across = heading(state) * cmath.rect(0.1, between(crowd.stream, 0.8, 2.3))
            across *= 1 - 2 * below(crowd.stream, 2)
            person.at = person.to = crossing
            for _ in range(int(LONGEST_WALK / 0.1)):
                person.at -= across * _is_walkable(crowd, mapped, person.at - across)
                person.to += across * _is_walkable(crowd, mapped, person.to + across)
            if length(person.to - person.at) > 1 and _nearest_robot(states, person.at) > 2 * berth:
                person.is_out, person.time_left = True, 3 * LONGEST_WALK / WALKING


@kernel
def crowd_clearance(crowd: Crowd, where: complex) -> float:
    """Metres to the nearest box or person."""
    nearest = _box_clearance(crowd, where)
    for k in range(len(crowd.people)):
        if crowd.people[k].is_out:
            nearest = min(nearest, length(crowd.people[k].at - where) - PERSON_RADIUS)
    return nearest


@kernel
def cast_rays(
    crowd: Crowd, mapped: Planner, states: Floats, robot: int, rays: Records, ranges: Floats
) -> None:
    """The fast model's scan, by sphere tracing. It shows walls, boxes and people, but no robots."""
    here, facing = position(states[robot]), heading(states[robot])
    for ray in range(len(rays)):
        direction, done = facing * rays[ray], 0.0
        ranges[ray] = math.inf
        while done < LONGEST_RANGE:
            where = here + direction * done
            space = min(space_at(mapped, where), crowd_clearance(crowd, where))
            if space < 0.01:
                ranges[ray] = done + space
                break
            done += max(space, 0.02)


@kernel
def _box_clearance(crowd: Crowd, where: complex) -> float:
    nearest = math.inf
    for k in range(len(crowd.boxes)):
        away, half = where - crowd.boxes[k].at, crowd.boxes[k].half_size
        x, y = max(abs(away.real) - half.real, 0.0), max(abs(away.imag) - half.imag, 0.0)
        nearest = min(nearest, length(complex(x, y)))
    return nearest


@kernel
def _is_walkable(crowd: Crowd, mapped: Planner, where: complex) -> bool:
    return min(space_at(mapped, where), _box_clearance(crowd, where)) > PERSON_RADIUS


@kernel
def _nearest_robot(states: Floats, where: complex) -> float:
    nearest = math.inf
    for robot in range(len(states)):
        nearest = min(nearest, length(position(states[robot]) - where))
    return nearest
