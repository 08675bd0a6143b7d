"""The classical leader-follower controller: a tracking law for unicycles.

It feeds its target's velocity forward, closes the error along its heading in proportion, and steers
for the velocity that would close the rest. The target is the one that a command's context gives.
"""

from typing import NamedTuple

from marl_ros.arrays import Floats
from marl_ros.compiling import kernel
from marl_ros.robots.plane import angle, length, seen_along, unit
from marl_ros.scenarios.formation.member import Member, Target

LEAST_LAG, MOST_LAG = 0.008, 0.03  # m, at which the plan begins to slow, and would stop
FAR = 0.1  # m; from here on it faces its place before it drives


class Gains(NamedTuple):
    along: float  # 1/s
    across: float  # 1/s
    turn: float  # 1/s
    hold: float  # m/s; below this it leans towards the way that its place is about to go


@kernel
def follow(gains: Gains, member: Member, target: Target, heading: complex, control: Floats) -> None:
    way = target.error
    hold = max(gains.hold - length(target.velocity), 0.0) * unit(target.intent + 1e-4)
    wanted = seen_along(target.velocity + gains.across * way + hold, heading)
    speed = seen_along(target.velocity + gains.along * way, heading).real
    speed = min(max(speed, member.lowest_speed), member.max_speed)
    if length(way) > FAR:
        speed *= max(unit(wanted).real, 0.0) ** 2
    control[0], control[1] = speed, target.turn + gains.turn * angle(wanted)


@kernel
def slowing(lag: float) -> float:
    """The share of its speed that the plan gives up, in proportion to the team's worst lag."""
    return (lag - LEAST_LAG) / (MOST_LAG - LEAST_LAG)
