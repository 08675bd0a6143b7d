"""Features in [0, 1] that actor and critic share: times to reach a point, and clear lanes."""

import math

from marl_ros.arrays import Floats, Record
from marl_ros.compiling import kernel
from marl_ros.robots.plane import length, point, scaled, seen_along
from marl_ros.scenarios.soccer.pitch import BASE, TOUCH, Pitch
from marl_ros.scenarios.soccer.sight import PACE, corner, facing_of, lane_past

TURN_TIME = 0.55  # s, to face the other way


@kernel
def turn_share(player: Floats, where: complex) -> float:
    """The sine of half the turn that a player needs to face a point: from 0 to 1."""
    local = seen_along(where - point(player), facing_of(player))
    return math.sqrt(max(0.5 - 0.5 * (local.real + 1e-9) / (length(local) + 1e-9), 0.0))


@kernel
def arrival(player: Floats, where: complex) -> float:
    """About how many seconds a player needs to touch a ball at `where`."""
    local = seen_along(where - point(player), facing_of(player))
    distance = length(local) + 1e-9
    cosine = local.real / distance
    slowness = 1 - cosine * player[PACE] / BASE.max_speed
    return max(distance - TOUCH, 0.0) / BASE.max_speed + 0.2 * (1 - cosine) + 0.12 * slowness


@kernel
def soonest(team: Floats, members: range, where: complex) -> float:
    least = 9.0
    for k in members:
        least = min(least, arrival(team[k], where))
    return least


@kernel
def opening(pitch: Pitch, team: Floats, members: range, where: complex, end: float) -> float:
    """How clear of a team the better corner is, of the goal whose x has the sign `end`."""
    clearest = -1.0
    for side in (-1.0, 1.0):
        target = scaled(corner(pitch, side), end)
        clearest = max(clearest, lane_past(team, members, where, target, 0.0))
    return lane_feature(clearest)


@kernel
def lane_feature(clear: float) -> float:
    """Finest about 0, where a kick just passes a rival."""
    return math.sqrt(max(clear + 0.1, 0.0) * (1 / 1.1))


@kernel
def time_feature(seconds: float) -> float:
    return math.sqrt(max(seconds, 0.0) * (1 / 3))


@kernel
def possession_feature(sight: Record) -> float:
    """In quarters: they hold the ball, they held it last, we held it last, we hold it."""
    return float(0.375 + 0.25 * (sight.attacking + sight.possession))
