"""The leader's plan: it moves the formation's frame along the route and around obstacles.

The frame's origin is the leader's place. It moves like a slow vehicle, so gently that the place
farthest from the leader stays within a robot's means.
"""

import math
from typing import NamedTuple

from marl_ros.arrays import Floats, Record, Records, record
from marl_ros.compiling import kernel
from marl_ros.robots.plane import angle, clamp, length, seen_along, unit
from marl_ros.scenarios.formation.directions import detour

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
    obstacles: Floats  # rows of x, y and radius
    discs: Floats  # the same, as the frame must pass them
    clearance: float  # between an obstacle and the outermost place
    period: float


@kernel
def in_map(frame: Record, offset: complex) -> complex:
    return frame.origin + frame.axis * offset


@kernel
def set_route(frame: Record, waypoints: int) -> None:
    frame.waypoints, frame.passed = waypoints, -1
    _next_waypoint(frame)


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
    lever = max(frame.extent, SHORTEST_LEVER)
    if frame.passed < frame.waypoints and budget > 0:
        if frame.arrived:
            bearing = _finish(frame, leader.route[frame.passed], leader.period)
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
    distance, speed = length(way), min(waypoint.speed, 0.85 * budget)
    if frame.time_left == math.inf:
        frame.time_left = (2 * distance + 2 * math.pi * lever + 1) / min(SLOWEST, speed / 2)
    frame.time_left -= leader.period
    if waypoint.wait > 0 or waypoint.facing != 0 or frame.passed == frame.waypoints - 1:
        if distance < CLOSING and way.real < ARRIVED and abs(way.imag) < CLOSING / 2:
            frame.arrived = True
            return 0.0, 0.0
        speed = min(speed, EAGERNESS * distance, math.sqrt(ACCELERATION * distance))
        if distance < CLOSING / 2:
            return speed, 0.0
    elif distance < PASSING:
        _next_waypoint(frame)
        return frame.speed, 0.0
    for k in range(len(leader.obstacles)):
        x, y, radius = leader.obstacles[k, 0], leader.obstacles[k, 1], leader.obstacles[k, 2]
        centre = seen_along(complex(x, y) - frame.origin, frame.axis)
        leader.discs[k, 0], leader.discs[k, 1] = centre.real, centre.imag
        leader.discs[k, 2] = radius + frame.half_width + leader.clearance
    way = unit(detour(way, leader.discs, 0.5 + 0j))
    # Slowly enough to turn on an arc that is well inside the one through the waypoint.
    arc = 0.3 * min(distance, 1.5) / (abs(way.imag) + 1e-9) if way.real > 0 else 0.0
    return min(speed, budget * arc / (arc + lever)), angle(way)


@kernel
def _finish(frame: Record, waypoint: Record, period: float) -> float:
    """Turn and wait at a waypoint. Returns the angle still to turn."""
    bearing = angle(seen_along(waypoint.facing, frame.axis)) if waypoint.facing != 0 else 0.0
    if abs(bearing) > ALIGNED:
        return bearing
    frame.waited += period
    if frame.waited >= waypoint.wait:
        _next_waypoint(frame)
    return 0.0


@kernel
def _next_waypoint(frame: Record) -> None:
    frame.passed += 1
    frame.arrived, frame.waited, frame.time_left = False, 0.0, math.inf
