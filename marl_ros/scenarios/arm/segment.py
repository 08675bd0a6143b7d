"""One segment's side of the arm task: what it sees, what it can do, what it tells the next.

A segment sees the tip and the goal in its own frame, where its joint acts along z, in units of the
arm's reach. Its move carries all later segments, so the context of its command is how far the
moves decided so far shift the goal, as the next segment sees it. Each segment thus works on what
those before it leave undone.

A *guided* segment (see `guide`) sees the tool's error from a via-pose instead. Its one feature is
the least-squares move that leaves to the later segments what they can correct, and its context is
what the moves decided so far do to the tool.
"""

import math
from typing import NamedTuple

from marl_ros.arrays import Floats, Record, Records, record
from marl_ros.compiling import kernel, kernels
from marl_ros.robots.arm.inverse import inner
from marl_ros.robots.plane import rough_angle
from marl_ros.robots.vectors import Vector, dot, minus, norm, out_of, plus, store, times, vector

SIGHT = record(
    tip=(float, (3,)),
    goal=(float, (3,)),
    parent_motion=(float, (3,)),  # the direction in which the joint before moves the tip
    child_motion=(float, (3,)),  # and the joint after
    axes_in_child=(float, (3, 3)),
    place=float,  # in the joint's range, from 0 to 1
    child_place=float,
    blocked=float,  # the sign of a move that the safety filter has just stopped
    slides=float,
    step=float,  # the largest move, in radians or reaches
    room=float,  # around the whole arm, from 0 to 1
    guided=float,  # 1 if the rest is what counts; its parts are those of `inverse.Solver`
    error=(float, (6,)),
    motion=(float, (6,)),
    gain=(float, (6,)),
    child_gain=(float, (6,)),
    share=float,  # the move that suits the others' best ones, for a segment that hears none
)
CONTEXT_SIZE = 6  # unguided segments use the first three
FINEST = 0.25  # the scale of a guided segment's feature, as a share of the pace
FEATURES = (
    "turn",  # the move that brings the tip nearest the goal, on a scale that is finest near zero
    "turn_beyond_parent",  # the one that removes the error which the joint before cannot
    "turn_beyond_child",  # and that which the joint after cannot
    "angle",  # `turn` on a linear scale
    "distance",  # from tip to goal
    "bearing",  # of the goal about the axis
    "goal_radius",
    "goal_height",
    "place",
    "child_place",
    "blocked",
    "room",
    "child_turn",  # for commands: how much the next joint can help, after this one's move
    "guided",  # if 1, `turn`, `angle` and `bearing` all hold the one feature, and the rest 0
)
(
    TURN,
    TURN_BEYOND_PARENT,
    TURN_BEYOND_CHILD,
    ANGLE,
    DISTANCE,
    BEARING,
    GOAL_RADIUS,
    GOAL_HEIGHT,
    PLACE,
    CHILD_PLACE,
    BLOCKED,
    ROOM,
    CHILD_TURN,
    GUIDED,
) = range(len(FEATURES))


@kernels
class Segment(NamedTuple):
    moves: Floats  # for each action, as a share of the largest step

    def describe(self, sight: Record, commands: Records, features: Floats) -> None:
        if sight.guided:
            _describe_guided(sight, commands, features)
            return
        features[GUIDED] = 0.0
        tip, goal = vector(sight.tip), goal_left(sight, commands)
        error = minus(goal, tip)
        if sight.slides:
            motion, turn = (0.0, 0.0, 1.0), error[2]
        else:
            motion = (-tip[1], tip[0], 0.0)
            turn = rough_angle(tip[0] * goal[0] + tip[1] * goal[1], dot(motion, goal))
        distance = norm(error)
        features[TURN] = _squash(turn, sight.step)
        features[TURN_BEYOND_PARENT] = _turn_beyond(sight.parent_motion, motion, error, sight.step)
        features[TURN_BEYOND_CHILD] = _turn_beyond(sight.child_motion, motion, error, sight.step)
        features[ANGLE] = 0.5 + turn * (0.5 / math.pi)
        features[DISTANCE] = 1.1 * distance / (distance + 0.12)
        features[BEARING] = 0.5 + rough_angle(goal[0], goal[1]) * (0.5 / math.pi)
        features[GOAL_RADIUS] = norm((goal[0], goal[1], 0.0))
        features[GOAL_HEIGHT] = 0.5 + 0.5 * goal[2]
        features[PLACE], features[CHILD_PLACE] = sight.place, sight.child_place
        features[BLOCKED], features[ROOM] = 0.5 + 0.5 * sight.blocked, sight.room

    def act(self, sight: Record, commands: Records, action: int, control: Floats) -> None:
        control[0] = self.moves[action]

    def brief(
        self,
        sight: Record,
        commands: Records,
        action: int,
        port: int,
        context: Floats,
        features: Floats,
    ) -> None:
        if sight.guided:
            _brief_guided(sight, commands, self.moves[action], context, features)
            return
        x, y, z = goal_left(sight, commands)
        move = self.moves[action] * sight.step
        at_limit = (sight.place >= 1) & (move > 0) | (sight.place <= 0) & (move < 0)
        if at_limit | (sight.blocked * move > 0):
            move = 0.0
        if sight.slides:
            goal = x, y, z - move
        else:
            cos, sin = 1 - move**2 / 2, move - move**3 / 6
            goal = x * cos + y * sin, y * cos - x * sin, z
        store(context, out_of(sight.axes_in_child, minus(goal, vector(sight.goal))))
        reachable = dot(minus(goal, vector(sight.tip)), vector(sight.child_motion))
        features[CHILD_TURN] = _squash(reachable, 0.04)


@kernel
def _describe_guided(sight: Record, commands: Records, features: Floats) -> None:
    move = sight.share
    for port in range(len(commands)):
        if commands[port].heard:
            move = inner(sight.gain, sight.error) - inner(sight.gain, commands[port].context)
    for feature in range(GUIDED):
        features[feature] = 0.0
    features[TURN] = features[ANGLE] = features[BEARING] = _squash(move, FINEST)
    features[GUIDED] = 1.0


@kernel
def _brief_guided(
    sight: Record, commands: Records, move: float, context: Floats, features: Floats
) -> None:
    for axis in range(CONTEXT_SIZE):
        earlier = 0.0
        for port in range(len(commands)):
            if commands[port].heard:
                earlier = commands[port].context[axis]
        context[axis] = earlier + move * sight.motion[axis]
    left = inner(sight.child_gain, sight.error) - inner(sight.child_gain, context)
    features[CHILD_TURN] = _squash(left, FINEST)


@kernel
def goal_left(sight: Record, commands: Records) -> Vector:
    """Where the goal will seem to be once the segments before have moved."""
    goal = vector(sight.goal)
    for port in range(len(commands)):
        if commands[port].heard:
            goal = plus(goal, vector(commands[port].context))
    return goal


@kernel
def _turn_beyond(neighbour: Floats, motion: Vector, error: Vector, step: float) -> float:
    """The move that best removes the part of the error that a neighbour cannot, squashed."""
    own = minus(motion, times(vector(neighbour), dot(motion, vector(neighbour))))
    return _squash(dot(own, error), step * (dot(own, own) + 1e-5))


@kernel
def _squash(value: float, scale: float) -> float:
    """From any number to [0, 1], finest within `scale` of zero."""
    return 0.5 + 0.5 * value / (abs(value) + 1.5 * scale)
