"""The classical leader-follower controller: a tracking law for unicycles, on a robot's own sight.

It feeds the parent's measured velocity forward, closes the error along its heading in proportion,
and steers for the velocity that would close the rest.
"""

from typing import NamedTuple

from marl_ros.arrays import Floats, Record
from marl_ros.compiling import kernel
from marl_ros.robots.plane import angle, length, point, seen_along, unit
from marl_ros.scenarios.formation.member import Member, clear_way, sensed_place

FAR = 0.1  # m; from here on it faces its place before it drives


class Gains(NamedTuple):
    along: float  # 1/s
    across: float  # 1/s
    turn: float  # 1/s
    hold: float  # m/s; below this it leans towards the formation's own direction


@kernel
def follow(gains: Gains, member: Member, sight: Record, control: Floats) -> None:
    place, heading = clear_way(sight, sensed_place(sight)), point(sight.heading)
    way = place.error
    hold = max(gains.hold - length(place.velocity), 0.0) * unit(place.intent + 1e-4)
    wanted = seen_along(place.velocity + gains.across * way + hold, heading)
    speed = seen_along(place.velocity + gains.along * way, heading).real
    speed = min(max(speed, member.lowest_speed), member.max_speed)
    if length(way) > FAR:
        speed *= max(unit(wanted).real, 0.0) ** 2
    control[0], control[1] = speed, place.turn + gains.turn * angle(wanted)
