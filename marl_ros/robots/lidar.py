"""What a team's lidars show that its map does not: returns to stop for, and strangers to avoid.

A scan is a row of `RAYS` ranges, anticlockwise from the base's x axis, with infinity for no return.
A stranger is a return that neither the map nor a team-mate explains. The team remembers strangers
until a ray passes through them, and one that stays for `STAYING` seconds counts as an obstacle.
"""

import math
from typing import NamedTuple

import numpy as np

from marl_ros.arrays import Floats, Ints, Records, record
from marl_ros.compiling import apart, kernel
from marl_ros.robots.plane import angle, length, seen_along, square
from marl_ros.robots.planner import Planner, space_at
from marl_ros.robots.scans import DIRECTIONS, RAYS

STRANGER = record(at=complex, first_seen=float, last_seen=float, state=int)
UNUSED, PASSING, STAYED = range(3)

MOST_STRANGERS = 512
FARTHEST = 2.5  # m; beyond this, an error in the heading misplaces a return too much
NEAR = 0.7  # m: returns within this are kept for the collision filter
EXPLAINED = 0.12  # m from a mapped wall, or from a team-mate's disc
SAME = 0.07  # m between returns that are one stranger
STAYING, FADING = 3.0, 0.7  # s of being seen that make an obstacle, and of not that end a passer-by
OUTLINE = 0.04  # m by which an obstacle may reach beyond its returns
INFLUENCE = 0.9  # m about an obstacle, within which it is drawn into a field


class Lidars(NamedTuple):
    ranges: Floats  # [robot, ray]; the first is NaN unless a new scan has been written
    directions: Records  # of the rays, as complex numbers
    returns: Records  # [robot, k]: the near ones that are no team-mates, in the map
    counts: Ints  # of those, by robot
    strangers: Records


def make_lidars(robots: int) -> Lidars:
    return Lidars(
        ranges=np.full((robots, RAYS), np.inf, np.float32),
        directions=DIRECTIONS,
        returns=np.zeros((robots, RAYS), complex),
        counts=np.zeros(robots, int),
        strangers=np.zeros(MOST_STRANGERS, STRANGER),
    )


@kernel
def forget_strangers(lidars: Lidars) -> None:
    for k in range(len(lidars.strangers)):
        lidars.strangers[k].state = UNUSED


@kernel
def forget_all(lidars: Lidars) -> None:
    forget_strangers(lidars)
    for robot in range(len(lidars.counts)):
        lidars.counts[robot], lidars.ranges[robot, :] = 0, math.inf


@kernel
def take_scan(
    lidars: Lidars, mapped: Planner, team: Records, robot: int, heading: complex, now: float
) -> bool:
    """Use a robot's new scan, if it has one. Returns whether the obstacles have changed.

    `team` has each robot's `at` and `radius`, and `mapped` the clearance that the map alone gives.
    """
    ranges, here = lidars.ranges[robot], team[robot].at
    if math.isnan(ranges[0]):
        return False
    changed, lidars.counts[robot] = _drop_strangers(lidars, ranges, here, heading, now), 0
    for ray in range(RAYS):
        if ranges[ray] < FARTHEST:
            where = here + heading * lidars.directions[ray] * ranges[ray]
            if not _is_team_mate(team, robot, where):
                if ranges[ray] < NEAR:
                    lidars.returns[robot, lidars.counts[robot]] = where
                    lidars.counts[robot] += 1
                if space_at(mapped, where) > EXPLAINED:
                    changed |= _note_stranger(lidars.strangers, where, now)
    ranges[0] = math.nan
    return changed


@kernel
def free_run(lidars: Lidars, robot: int, here: complex, direction: complex, radius: float) -> float:
    """How far a disc can go in a direction before it touches one of the robot's returns."""
    run = math.inf
    for k in range(lidars.counts[robot]):
        seen = seen_along(lidars.returns[robot, k] - here, direction)
        if seen.real > 0 and abs(seen.imag) < radius:
            run = min(run, max(seen.real - math.sqrt(radius * radius - seen.imag * seen.imag), 0.0))
    return run


@kernel
def has_passer_by(lidars: Lidars, where: complex, within: float) -> bool:
    for k in range(len(lidars.strangers)):
        stranger = lidars.strangers[k]
        if stranger.state == PASSING and square(stranger.at - where) < within * within:
            return True
    return False


@apart
def draw_obstacles(lidars: Lidars, mapped: Planner, planner: Planner) -> None:
    """Make the planner's field that of the map and of the strangers that have stayed."""
    field = planner.field
    (rows, columns), reach = field.distances.shape, int(INFLUENCE / field.step)
    for row in range(rows):
        for column in range(columns):
            field.distances[row, column] = mapped.field.distances[row, column]
    for k in range(len(lidars.strangers)):
        if lidars.strangers[k].state == STAYED:
            at = seen_along(lidars.strangers[k].at - field.origin, field.axis) * (1 / field.step)
            for row in range(max(int(at.imag) - reach, 0), min(int(at.imag) + reach, rows)):
                for column in range(
                    max(int(at.real) - reach, 0), min(int(at.real) + reach, columns)
                ):
                    space = max(length(complex(column, row) - at) * field.step - OUTLINE, 0.0)
                    field.distances[row, column] = min(field.distances[row, column], space)


@kernel
def _is_team_mate(team: Records, robot: int, where: complex) -> bool:
    for other in range(len(team)):
        reach = team[other].radius + EXPLAINED / 2
        if other != robot and square(team[other].at - where) < reach * reach:
            return True
    return False


@kernel
def _note_stranger(strangers: Records, where: complex, now: float) -> bool:
    """Returns whether this has made it an obstacle. A full list loses the longest unseen."""
    oldest, unseen_since = 0, math.inf
    for k in range(len(strangers)):
        stranger = strangers[k]
        if stranger.state != UNUSED and square(stranger.at - where) < SAME * SAME:
            stranger.last_seen = now
            if stranger.state == PASSING and now - stranger.first_seen >= STAYING:
                stranger.state = STAYED
                return True
            return False
        last_seen = -math.inf if stranger.state == UNUSED else stranger.last_seen
        if last_seen < unseen_since:
            oldest, unseen_since = k, last_seen
    new = strangers[oldest]
    new.at, new.first_seen, new.last_seen, new.state = where, now, now, PASSING
    return False


@kernel
def _drop_strangers(
    lidars: Lidars, ranges: Floats, here: complex, heading: complex, now: float
) -> bool:
    """Those that have passed, or that this scan sees through. Returns whether any had stayed."""
    changed = False
    for k in range(len(lidars.strangers)):
        stranger = lidars.strangers[k]
        if stranger.state == PASSING and now - stranger.last_seen > FADING:
            stranger.state = UNUSED
        elif stranger.state == STAYED and now - stranger.last_seen > FADING:
            seen = seen_along(stranger.at - here, heading)
            ray, distance = round(angle(seen) / math.tau * RAYS), length(seen)
            spread = int(SAME / (distance + SAME) / math.tau * RAYS) + 1
            nearest = math.inf
            for beside in range(ray - spread, ray + spread + 1):
                nearest = min(nearest, ranges[beside % RAYS])
            if distance < FARTHEST and nearest > distance + EXPLAINED:
                stranger.state, changed = UNUSED, True
    return changed
