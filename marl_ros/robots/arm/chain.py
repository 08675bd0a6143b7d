"""An arm's kinematics and clearance.

Body 0 is the base, and body j + 1 is everything that joint j carries up to the next joint. Each
body's frame is turned so that its joint acts along z. The table is the plane z = 0 of the base.
"""

import math
from typing import NamedTuple

import numpy as np

from marl_ros.arrays import Floats, Records, record
from marl_ros.compiling import apart, kernel
from marl_ros.robots.arm.obstacles import ABSENT, obstacle_distance
from marl_ros.robots.vectors import (
    Vector,
    cross,
    dot,
    minus,
    norm,
    out_of,
    plus,
    store,
    times,
    vector,
)

UNTOUCHED = 0.3  # the share of the margin that is kept between the points checked on a path

JOINT = record(
    axes=(float, (3, 3)),  # of the body that it carries, at zero, in the body before
    origin=(float, (3,)),
    slides=bool,
    endless=bool,  # a continuous joint, whose range of ±π only says where poses are drawn
    lower=float,
    upper=float,
    step=float,  # the most that it moves in a step
)
FRAME = record(axes=(float, (3, 3)), origin=(float, (3,)), position=float)
CAPSULE = record(
    body=np.uint64,
    start=(float, (3,)),
    end=(float, (3,)),
    radius=float,
    meets_table=bool,
    sweep=float,  # the height that a step at full speed may cost it, on the way
    speed=float,  # the farthest that any of it goes in such a step
    padding=float,  # kept from the table besides the margin
    slack=float,  # how far within the table's margin it may be, since it began there
    start_in_base=(float, (3,)),
    end_in_base=(float, (3,)),
)
# Likewise for the gap between two capsules.
PAIR = record(first=np.uint64, second=np.uint64, sweep=float, padding=float, slack=float)


class Chain(NamedTuple):
    joints: Records
    frames: Records  # of each body in the base, as `pose` left them
    capsules: Records
    pairs: Records  # of capsules that can meet, and must not
    obstacles: Records  # those that are present come first
    obstacle_slack: Floats  # [obstacle, capsule]
    tip: Vector  # in the last body
    tool_x: Vector  # the tip link's axes, likewise
    tool_z: Vector
    margin: float  # the distance to keep from the table, from obstacles and between bodies
    obstacle_padding: float = 0.0


def blank_frames(joints: int) -> Records:
    frames = np.zeros(joints + 1, FRAME)
    frames["axes"], frames["position"] = np.eye(3), np.nan
    return frames


def bounds(joints: Records) -> tuple[Floats, Floats]:
    """The lowest and the highest position that each joint may be sent to."""
    endless = joints["endless"]
    return np.where(endless, -np.inf, joints["lower"]), np.where(endless, np.inf, joints["upper"])


@kernel
def pose(chain: Chain, positions: Floats) -> None:
    """Forward kinematics, from the first joint that is not already in place."""
    moved = False
    for j in range(len(chain.joints)):
        joint, parent, frame = chain.joints[j], chain.frames[j], chain.frames[j + 1]
        moved = moved or frame.position != positions[j]
        if not moved:
            continue
        frame.position = positions[j]
        x = out_of(parent.axes, vector(joint.axes[0]))
        y = out_of(parent.axes, vector(joint.axes[1]))
        z = out_of(parent.axes, vector(joint.axes[2]))
        origin = plus(vector(parent.origin), out_of(parent.axes, vector(joint.origin)))
        if joint.slides:
            origin = plus(origin, times(z, positions[j]))
        else:
            cos, sin = math.cos(positions[j]), math.sin(positions[j])
            x, y = plus(times(x, cos), times(y, sin)), minus(times(y, cos), times(x, sin))
        store(frame.axes[0], x)
        store(frame.axes[1], y)
        store(frame.axes[2], z)
        store(frame.origin, origin)


@kernel
def in_base(chain: Chain, body: int, point: Vector) -> Vector:
    frame = chain.frames[body]
    return plus(vector(frame.origin), out_of(frame.axes, point))


@kernel
def tip_in_base(chain: Chain) -> Vector:
    return in_base(chain, len(chain.joints), chain.tip)


@kernel
def tip_motion(chain: Chain, j: int, tip: Vector) -> Vector:
    """The tip's velocity when joint j moves at unit speed: a column of the Jacobian."""
    frame = chain.frames[j + 1]
    axis = vector(frame.axes[2])
    return axis if chain.joints[j].slides else cross(axis, minus(tip, vector(frame.origin)))


@kernel
def place_capsules(chain: Chain) -> None:
    for c in range(len(chain.capsules)):
        capsule = chain.capsules[c]
        store(capsule.start_in_base, in_base(chain, capsule.body, vector(capsule.start)))
        store(capsule.end_in_base, in_base(chain, capsule.body, vector(capsule.end)))


@kernel
def height(chain: Chain, c: int) -> float:
    """Of a placed capsule's lowest point above the table."""
    capsule = chain.capsules[c]
    return min(capsule.start_in_base[2], capsule.end_in_base[2]) - capsule.radius - capsule.padding


@kernel
def gap(chain: Chain, p: int, enough: float) -> float:
    """Between a placed pair's surfaces; or infinity, if it is plainly more than `enough`."""
    one, other = chain.capsules[chain.pairs[p].first], chain.capsules[chain.pairs[p].second]
    a, b = vector(one.start_in_base), vector(one.end_in_base)
    c, d = vector(other.start_in_base), vector(other.end_in_base)
    thickness = one.radius + other.radius + chain.pairs[p].padding
    between_middles = times(minus(plus(a, b), plus(c, d)), 0.5)
    apart = norm(between_middles)
    along = abs(dot(minus(b, a), between_middles)) + abs(dot(minus(d, c), between_middles))
    if apart * (apart - enough - thickness) > along / 2:  # a separating plane
        return math.inf
    return segment_distance(a, b, c, d) - thickness


@kernel
def obstacle_gap(chain: Chain, o: int, c: int, enough: float) -> float:
    """Likewise between an obstacle and a placed capsule. The base cannot avoid any."""
    capsule = chain.capsules[c]
    if capsule.body == 0:
        return math.inf
    a, b = vector(capsule.start_in_base), vector(capsule.end_in_base)
    thickness = capsule.radius + chain.obstacle_padding
    return obstacle_distance(chain.obstacles[o], a, b, enough + thickness) - thickness


@kernel
def room(chain: Chain, positions: Floats, enough: float, comfort: float = 0.0) -> float:
    """How much of a step at full speed is sure to touch nothing, counted up to `enough`.

    In a pose that is within the margin of something, widened by `comfort`, it is instead minus
    the shortfall.
    """
    return _room(chain, positions, enough, chain.margin + comfort)


@apart
def _room(chain: Chain, positions: Floats, enough: float, margin: float) -> float:
    pose(chain, positions)
    place_capsules(chain)
    steps, nearest, kept = enough, math.inf, UNTOUCHED * chain.margin
    for c in range(len(chain.capsules)):
        if chain.capsules[c].meets_table:
            distance = height(chain, c) + chain.capsules[c].slack
            steps = min(steps, max(distance - kept, 0.0) / chain.capsules[c].sweep)
            nearest = min(nearest, distance)
    for p in range(len(chain.pairs)):
        sweep = chain.pairs[p].sweep
        distance = gap(chain, p, margin + steps * sweep) + chain.pairs[p].slack
        if distance < margin + steps * sweep:
            steps, nearest = min(steps, max(distance - kept, 0.0) / sweep), min(nearest, distance)
    for o in range(len(chain.obstacles)):
        if chain.obstacles[o].shape == ABSENT:
            break
        for c in range(len(chain.capsules)):
            speed = chain.capsules[c].speed
            distance = (
                obstacle_gap(chain, o, c, margin + steps * speed) + chain.obstacle_slack[o, c]
            )
            steps, nearest = min(steps, max(distance - kept, 0.0) / speed), min(nearest, distance)
    return steps if nearest >= margin else nearest - margin


@kernel
def segment_distance(a: Vector, b: Vector, c: Vector, d: Vector) -> float:
    """Between the segments ab and cd, either of which may be a point."""
    u, v, w = minus(b, a), minus(d, c), minus(a, c)
    uu, uv, vv, uw, vw = dot(u, u), dot(u, v), dot(v, v), dot(u, w), dot(v, w)
    s = _fraction(uv * vw - vv * uw, uu * vv - uv * uv)
    t = _fraction(uv * s + vw, vv)
    s = _fraction(uv * t - uw, uu)
    return norm(minus(plus(w, times(u, s)), times(v, t)))


@kernel
def _fraction(part: float, whole: float) -> float:
    return min(max(part / max(whole, 1e-30), 0.0), 1.0)
