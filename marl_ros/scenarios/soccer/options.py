"""What a player may do next: with the ball, or in its role without it."""

import cmath
import math

import numpy as np

from marl_ros.arrays import Ints, Record, Records, record
from marl_ros.compiling import kernel
from marl_ros.coordination.agent import NOBODY
from marl_ros.robots.plane import length, point, scaled, seen_along, unit
from marl_ros.scenarios.soccer.pitch import MOST_PLAYERS, Pitch, inside
from marl_ros.scenarios.soccer.scripts import post_of
from marl_ros.scenarios.soccer.sight import (
    CHASER,
    DEFENDER,
    GOAL_SIDE,
    KEEPAWAY,
    KEEPER,
    ROLES,
    SUPPORTER,
    corner,
    facing_of,
    goal_side,
    mates,
    nearest_to,
    own_place,
    rivals,
)

# Without the ball, an option's kind is the player's role, or a chaser may wait for the ball. With
# it, a player may carry it, turn to a team-mate and wait, pass, shoot, or kick straight ahead:
# softly to run on to it, or hard.
WAIT, CARRY, FACE, PASS_ON, SHOT, KNOCK, BOOT, KINDS = range(len(ROLES), len(ROLES) + 8)
HOLDING = CARRY  # in place of a role
_STEPS = {CHASER: 3, SUPPORTER: 6, DEFENDER: 5, KEEPER: 3, WAIT: 2}
_STEPS |= {CARRY: 3, FACE: 3, PASS_ON: 5, SHOT: 4, KNOCK: 2, BOOT: 2}
STEPS = np.array([_STEPS[kind] for kind in range(KINDS)])  # for which an option is followed

KNOCK_SPEED, KNOCK_RANGE = 1.3, 1.2  # m/s, and about how many m it goes before anyone is there
DRIBBLES = np.array([cmath.rect(0.8, turn) for turn in (0, 0.8, -0.8, 1.8, -1.8, math.pi)])
STRIDES = np.array([0, *(cmath.rect(0.6, k * math.pi / 3) for k in range(6))])
SHORTEST_PASS = 0.6  # m
LEAD = 1.4  # m ahead of the holder, where a supporter may offer itself
POACHING = complex(-0.9, 0.3)  # from the left corner of the goal, where a supporter may lurk
COMING = 0.7  # m/s towards a player, above which it may wait for the ball
MOST_OPTIONS = len(DRIBBLES) + 4 + 2 * (MOST_PLAYERS - 1)

OPTION = record(
    kind=int,
    target=complex,  # a chaser's is from the ball
    receiver=int,
    usual=bool,  # whether it is where the scripted teams would go, and moves with that point
)


@kernel
def offer(menu: Record, options: Records, kind: int, target: complex, receiver: int) -> None:
    option = options[menu.options]
    option.kind, option.target, option.receiver, option.usual = kind, target, receiver, False
    menu.kinds[menu.options] = kind
    menu.options += 1


@kernel
def list_plays(pitch: Pitch, sight: Record, willing: Ints, menu: Record, options: Records) -> None:
    """The holder's options. Keepaway is about passing, so there it dribbles only if it must."""
    at, facing = own_place(sight), point(sight.facing)
    for mate in mates(sight):
        too_near = length(point(sight.mates[mate]) - at) < SHORTEST_PASS and sight.game != KEEPAWAY
        if willing[mate] and not too_near:
            offer(menu, options, PASS_ON, point(sight.mates[mate]), mate)
            offer(menu, options, FACE, point(sight.mates[mate]), mate)
    if sight.game == KEEPAWAY and menu.options:
        return
    to_goal = unit(pitch.half_length - at)
    for dribble in DRIBBLES:
        offer(menu, options, CARRY, inside(pitch, at + to_goal * dribble, 0.2), NOBODY)
    offer(menu, options, KNOCK, inside(pitch, at + scaled(facing, KNOCK_RANGE), 0.0), NOBODY)
    offer(menu, options, BOOT, at + scaled(facing, way_to_wall(pitch, at, facing)), NOBODY)
    for side in (-1.0, 1.0):
        offer(menu, options, SHOT, corner(pitch, side), NOBODY)


@kernel
def way_to_wall(pitch: Pitch, at: complex, way: complex) -> float:
    along = (math.copysign(pitch.half_length, way.real) - at.real) * way.real
    across = (math.copysign(pitch.half_width, way.imag) - at.imag) * way.imag
    return min((along + 1e-9) / (way.real**2 + 1e-12), (across + 1e-9) / (way.imag**2 + 1e-12))


@kernel
def list_places(
    pitch: Pitch, sight: Record, player: int, role: int, menu: Record, options: Records
) -> None:
    """Where a player without the ball may go, beginning with its role's usual place."""
    at, ball = point(sight.mates[player]), point(sight.ball)
    usual = goal_side(pitch, ball) if role == CHASER else post_of(pitch, sight, player, role)
    offer(menu, options, role, usual, NOBODY)
    options[0].usual = True
    if role == KEEPER:
        for side in (-1.0, 0.0, 1.0):
            across = 0.8 * side * corner(pitch, 1.0).imag
            offer(menu, options, role, complex(options[0].target.real, across), NOBODY)
    elif role != CHASER:
        to_ball = unit(ball - at)
        for stride in STRIDES:
            offer(menu, options, role, inside(pitch, at + to_ball * stride, 0.2), NOBODY)
        if role == SUPPORTER and sight.game != KEEPAWAY:
            list_openings(pitch, sight, menu, options)
    elif sight.possession == 0 and seen_along(point(sight.rolling), unit(at - ball)).real > COMING:
        offer(menu, options, WAIT, at, NOBODY)
    elif sight.possession < 0:
        in_front = facing_of(sight.rivals[nearest_to(sight.rivals, rivals(sight), ball)])
        for approach in (0j, scaled(in_front, GOAL_SIDE), scaled(options[0].target, 2.2)):
            offer(menu, options, role, approach, NOBODY)


@kernel
def list_openings(pitch: Pitch, sight: Record, menu: Record, options: Records) -> None:
    """A supporter's longer runs: to either side of the goal, or into the holder's path."""
    ball, lurking = point(sight.ball), corner(pitch, 1.0) + POACHING
    offer(menu, options, SUPPORTER, lurking.conjugate(), NOBODY)
    offer(menu, options, SUPPORTER, lurking, NOBODY)
    holder = sight.mates[nearest_to(sight.mates, mates(sight), ball)]
    ahead = inside(pitch, ball + scaled(facing_of(holder), LEAD), 0.2)
    offer(menu, options, SUPPORTER, ahead, NOBODY)
