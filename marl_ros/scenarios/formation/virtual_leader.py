"""The virtual leader, which moves the formation's frame along the route.

The frame's origin is the leader's place. It moves like a slow vehicle, so gently that the place
farthest from the leader stays within a robot's means.
"""

import math
from typing import NamedTuple

from marl_ros.arrays import Record, Records, record
from marl_ros.compiling import kernel
from marl_ros.robots.plane import angle, clamp, length, seen_along, unit

WAYPOINT = record(at=complex, speed=float, wait=float, facing=complex)  # facing 0 is any way
FRAME = record(
    origin=complex,
    axis=complex,
    speed=float,  # in the coming step
    turn=float,
    next_speed=float,  # what those two are working up to
    next_turn=float,
    notice=float,  # for how long it has meant to set off
    last_turn=float,  # in the step just taken
    extent=float,  # of the shape: how far its farthest place is from the leader's
    half_width=float,
    single_file=bool,  # whether the places have left the shape, and move by themselves
    aim=complex,  # from the next waypoint to the point that it steers for
    waypoints=int,
    passed=int,
    arrived=bool,  # at the next waypoint, where it has yet to turn or wait
    waited=float,
    time_left=float,  # to reach it
)

ACCELERATION = 0.1  # m/s², of the origin, and of any place about it
NOTICE = 1.0  # s that it waits before it sets off, while robots turn the way that they will go
PASSING, CLOSING, ARRIVED = 0.2, 0.05, 0.004  # m from a waypoint
ALIGNED = 0.004  # rad
EAGERNESS = 0.8  # 1/s: how fast the last of a distance or an angle is closed
SLOWEST = 0.02  # m/s; a route that goes slower than this is given up
SHORTEST_LEVER = 0.4  # m, so that small shapes do not spin


class VirtualLeader(NamedTuple):
    frame: Records
    route: Records
    period: float


@kernel
def in_map(frame: Record, offset: complex) -> complex:
    return frame.origin + frame.axis * offset


@kernel
def set_route(frame: Record, waypoints: int) -> None:
    frame.waypoints, frame.passed = waypoints, -1
    next_waypoint(frame)


@kernel
def lever_of(frame: Record) -> float:
    """Metres that the farthest place moves for each radian that the frame turns."""
    return max(frame.extent, SHORTEST_LEVER)


@kernel
def pace_for(waypoint: Record, budget: float) -> float:
    """The speed towards a waypoint, which leaves some of the budget for turning."""
    return min(waypoint.speed, 0.85 * budget)


@kernel
def time_allowed(frame: Record, distance: float, speed: float) -> float:
    """Seconds after which a waypoint that is this far is given up."""
    return (2 * distance + 2 * math.pi * lever_of(frame) + 1) / min(SLOWEST, speed / 2)


@kernel
def stops_at(leader: VirtualLeader) -> bool:
    """Whether the next waypoint is one to stop at, and not only to pass."""
    frame = leader.frame[0]
    waypoint = leader.route[frame.passed]
    return waypoint.wait > 0 or waypoint.facing != 0 or frame.passed == frame.waypoints - 1


@kernel
def move_frame(frame: Record, period: float) -> None:
    half_turn = unit(complex(1, frame.turn * period / 2))
    frame.origin += frame.axis * half_turn * (frame.speed * period)
    frame.axis = unit(frame.axis * half_turn * half_turn)
    frame.last_turn = frame.turn


@kernel
def steer(leader: VirtualLeader, budget: float) -> None:
    """Choose the frame's speed and turn for the coming step. No place goes over `budget` m/s."""
    frame, speed, bearing = leader.frame[0], 0.0, 0.0
    lever = lever_of(frame)
    if frame.passed < frame.waypoints and budget > 0:
        if frame.arrived:
            bearing = finish(frame, leader.route[frame.passed], leader.period)
        else:
            speed, bearing = _approach(leader, budget, lever)
    turn = clamp(EAGERNESS * bearing, max(budget - max(speed, frame.speed), 0.0) / lever)
    frame.next_speed, frame.next_turn = speed, turn
    if frame.speed == 0 and frame.turn == 0:
        frame.notice = frame.notice + leader.period if speed or turn else 0.0
        if frame.notice < NOTICE:
            return
    frame.notice, gain = 0.0, ACCELERATION * leader.period
    frame.speed += clamp(speed - frame.speed, gain)
    frame.turn += clamp(turn - frame.turn, gain / lever)


@kernel
def _approach(leader: VirtualLeader, budget: float, lever: float) -> tuple[float, float]:
    """The speed towards the next waypoint, and the angle still to turn."""
    frame = leader.frame[0]
    waypoint = leader.route[frame.passed]
    way = seen_along(waypoint.at - frame.origin, frame.axis)
    distance, speed = length(way), pace_for(waypoint, budget)
    if frame.time_left == math.inf:
        frame.time_left = time_allowed(frame, distance, speed)
    frame.time_left -= leader.period
    if stops_at(leader):
        if distance < CLOSING and way.real < ARRIVED and abs(way.imag) < CLOSING / 2:
            frame.arrived = True
            return 0.0, 0.0
        speed = min(speed, EAGERNESS * distance, math.sqrt(ACCELERATION * distance))
        if distance < CLOSING / 2:
            return speed, 0.0
    elif distance < PASSING:
        next_waypoint(frame)
        return frame.speed, 0.0
    way = unit(way + seen_along(frame.aim, frame.axis))
    # Slowly enough to turn on an arc that is well inside the one through the waypoint.
    arc = 0.3 * min(distance, 1.5) / (abs(way.imag) + 1e-9) if way.real > 0 else 0.0
    return min(speed, budget * arc / (arc + lever)), angle(way)


@kernel
def finish(frame: Record, waypoint: Record, period: float) -> float:
    """Turn and wait at a waypoint. Returns the angle still to turn."""
    bearing = angle(seen_along(waypoint.facing, frame.axis)) if waypoint.facing != 0 else 0.0
    if abs(bearing) > ALIGNED:
        return bearing
    frame.waited += period
    if frame.waited >= waypoint.wait:
        next_waypoint(frame)
    return 0.0


@kernel
def next_waypoint(frame: Record) -> None:
    frame.passed += 1
    frame.arrived, frame.waited, frame.time_left = False, 0.0, math.inf
    frame.aim = 0j
