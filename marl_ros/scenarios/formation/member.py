"""One robot's side of the formation task: what it senses, what it can do, what it tells others.

Vectors are along the formation's axes. By itself, a follower can only take its place to be at a
fixed offset from its parent, and to be moving as the parent just has. A command's context says how
far the parent is from its own place, how that place moves, and how it is about to. Only the leader
knows these at first hand; passed down the graph, they keep errors and lags from adding up.

An action corrects the place's own speed and turn, in proportion to how far the robot is from the
place and from its course, so a few actions serve both for crossing the floor and for the last
millimetre. Whether to correct, which way and how hard is learned: with blank tables a robot never
nears its place.
"""

from typing import NamedTuple

from marl_ros.arrays import Floats, Record, Records, record
from marl_ros.compiling import kernel, kernels
from marl_ros.robots.plane import clamp, length, point, seen_along, square, unit
from marl_ros.scenarios.formation.directions import detour, quarter_turns
from marl_ros.scenarios.formation.shapes import MOST_CHILDREN

PAIR = (float, (2,))
SIGHT = record(
    position=PAIR,  # its own, in the map; only for bids
    heading=PAIR,
    momentum=PAIR,  # its own velocity, as a share of the top speed
    offset=PAIR,  # from the parent's place to its own
    error=PAIR,  # from the robot to where its parent's position puts its place
    velocity=PAIR,  # of that point
    intent=PAIR,  # the velocity that the leader's place is working up to; only the leader has it
    intended_turn=float,
    is_exact=float,  # 1 while the plan gives the place itself: before setting off, and in file
    turn=float,  # the rate at which the formation is turning
    is_measured=float,  # 1 while it should be in its place, and not still on its way there
    sets_pace=float,  # 1 for the leader then
    discs=(float, (4, 3)),  # the nearest robots and obstacles
    way=PAIR,  # where to go while a wall hides the place; else 0
    child_errors=(float, (MOST_CHILDREN, 2)),
    child_offsets=(float, (MOST_CHILDREN, 2)),
    child_headings=(float, (MOST_CHILDREN, 2)),
)
SLOWING = 2  # in a control, after speed and turn: the share by which the leader slows the plan
CONTEXT_SIZE = 8  # the sender's `Target`
FEATURES = (
    "bearing",  # of the place, or of the way there around whatever is in it
    "distance",  # on a scale that is finest near zero
    "course",  # the angle from the robot's heading to the way that would close on its moving place
    "pace",  # the place's speed
    "child_bearing",  # for commands: the same of the child, as its parent sees it
    "child_distance",
    "child_course",
)
BEARING, DISTANCE, COURSE, PACE, CHILD_BEARING, CHILD_DISTANCE, CHILD_COURSE = range(len(FEATURES))

CLOSING = 4.0  # 1/s: the course is that of closing on the place at this rate
STANDING = 0.008  # m/s; below this a place points the way of the formation
SLOW = 0.05  # m/s; below this a robot turns the way that its place is about to go
OVERSHOOT = 0.02  # m past a slow place, for which it does not turn round


class Target(NamedTuple):
    """What a robot tracks: its place relative to itself, and how that place moves."""

    error: complex
    velocity: complex
    turn: float
    intent: complex
    intended_turn: float


@kernels
class Member(NamedTuple):
    moves: Floats  # for each action: m/s for each metre from the place, rad/s per right angle
    max_speed: float
    max_turn_rate: float
    lowest_speed: float  # 0 for a base that cannot reverse

    def describe(self, sight: Record, commands: Records, features: Floats) -> None:
        target = known_target(sight, commands)
        _write_state(clear_way(sight, target), point(sight.heading), features, BEARING)
        features[PACE] = length(target.velocity) / (0.7 * self.max_speed)

    def act(self, sight: Record, commands: Records, action: int, control: Floats) -> None:
        target, heading = clear_way(sight, known_target(sight, commands)), point(sight.heading)
        off_course = abs(quarter_turns(seen_along(course(target), heading)))
        correction = self.moves[action, 0] * length(target.error)
        speed = seen_along(target.velocity, heading).real + correction
        control[0] = min(max(speed, self.lowest_speed), self.max_speed)
        control[1] = clamp(target.turn + self.moves[action, 1] * off_course, self.max_turn_rate)

    def brief(
        self,
        sight: Record,
        commands: Records,
        action: int,
        port: int,
        context: Floats,
        features: Floats,
    ) -> None:
        target = known_target(sight, commands)
        context[0], context[1] = target.error.real, target.error.imag
        context[2], context[3], context[4] = target.velocity.real, target.velocity.imag, target.turn
        context[5], context[6] = target.intent.real, target.intent.imag
        context[7] = target.intended_turn
        child = _child_target(
            target, point(sight.child_errors[port]), point(sight.child_offsets[port])
        )
        _write_state(child, point(sight.child_headings[port]), features, CHILD_BEARING)


@kernel
def sensed_target(sight: Record) -> Target:
    error, velocity, intent = point(sight.error), point(sight.velocity), point(sight.intent)
    return Target(error, velocity, sight.turn, intent, sight.intended_turn)


@kernel
def known_target(sight: Record, commands: Records) -> Target:
    if sight.is_exact or not commands[0].heard:
        return sensed_target(sight)
    told = commands[0].context
    parent = Target(point(told), point(told[2:]), told[4], point(told[5:]), told[7])
    return _child_target(parent, point(sight.error), point(sight.offset))


@kernel
def clear_way(sight: Record, target: Target) -> Target:
    """The target, turned about the robot so that the way there passes the nearby discs."""
    way = point(sight.way)
    way = detour(target.error if way == 0 else way, sight.discs, point(sight.momentum))
    return Target(way, target.velocity, target.turn, target.intent, target.intended_turn)


@kernel
def course(target: Target) -> complex:
    """The velocity that would close on a place. By a slow one, it points where that will go."""
    closing, pace = CLOSING * target.error, length(target.velocity)
    if pace >= SLOW:
        return target.velocity + closing
    lean = target.velocity + (1 - pace / SLOW) * (target.intent - target.velocity)
    if square(lean) < STANDING**2:
        lean += STANDING - length(lean)
    against = seen_along(closing, unit(lean)).real
    if against < 0 and square(target.error) < OVERSHOOT**2:
        closing -= against * unit(lean)
    return lean + closing


@kernel
def _child_target(parent: Target, error: complex, offset: complex) -> Target:
    """The place at `offset` from the parent's, for a robot with this `error` from the parent."""
    velocity = parent.velocity + 1j * parent.turn * offset
    intent = parent.intent + 1j * parent.intended_turn * offset
    return Target(parent.error + error, velocity, parent.turn, intent, parent.intended_turn)


@kernel
def _write_state(target: Target, heading: complex, features: Floats, first: int) -> None:
    distance, turns = length(target.error), quarter_turns(seen_along(course(target), heading))
    features[first + BEARING] = 0.5 + quarter_turns(seen_along(target.error, heading)) / 4
    features[first + DISTANCE] = (
        _share(distance, 0.0005) + _share(distance, 0.008) + 1.2 * _share(distance, 0.12)
    ) / 3
    features[first + COURSE] = 0.5 + 0.55 * turns / (abs(turns) + 0.2)


@kernel
def _share(value: float, half: float) -> float:
    return value / (value + half)
