"""The fast model: a ball that rolls and bounces, and players that hold it and jostle.

The roller and the kicker are actuators, which the PyBullet world drives by the same laws.
"""

from typing import NamedTuple

import numpy as np

from marl_ros.arrays import Floats, Ints, Record, Records
from marl_ros.compiling import kernel
from marl_ros.coordination.agent import NOBODY
from marl_ros.learning.randomness import Stream, between
from marl_ros.robots.bases import (
    COMMAND_SIZE,
    QW,
    QZ,
    SPEED,
    STATE_SIZE,
    TURN,
    heading,
    position,
    within_limits,
)
from marl_ros.robots.plane import length, point, scaled, seen_along, square, unit, write
from marl_ros.scenarios.soccer import contacts
from marl_ros.scenarios.soccer.contacts import CONTACT, DISC, SUBSTEP, SUBSTEPS
from marl_ros.scenarios.soccer.pitch import (
    BALL_RADIUS,
    BASE,
    MOUTH_DEPTH,
    PERIOD,
    TOUCH,
    Pitch,
    in_mouth,
)

DRAG = 0.5  # a ball slows by DRAG·v·(1 + v), less the 2/7 that its spin makes up
ROLLER_PULL, ROLLER_GAIN = 25.0, 30.0  # m/s² at most, and 1/s towards the middle of the mouth
# Fitted to PyBullet. The ball is really lighter, but the solver here takes fewer rounds.
BALL_LIGHTNESS, WALL_BOUNCE, PLAYER_BOUNCE = 24.0, 0.35, 0.1
# No real wheel holds its speed exactly, and skills learned on one that did would depend on it.
SLIP, TREMOR = 0.02, 0.01  # at most: a share of a wheel's speed, and m/s
ROCKING = 0.3  # the share by which a wheel's grip varies, as a player rocks on its casters
# m between players that could meet in a step, given that the safety filter slows them first.
PLAYER_REACH = 2 * BASE.radius + 1.5 * BASE.max_speed * PERIOD
BALL = -2  # among the discs, after the players and before the walls


class Bodies(NamedTuple):
    """Everything that moves. The first five are views of a world's `sensed` and `command`."""

    robots: Floats  # [player, state], as in `tasks.bases`
    ball: Floats  # x and y
    drives: Floats  # [player, speed and turn rate]
    kicks: Floats  # [player]: the speed to give the ball, or 0
    placement: Floats  # 1, x and y to have the ball put down somewhere; or 0
    rolling: Floats  # the ball's true velocity, which no sensor reports
    present: Ints  # the players on the pitch, padded with NOBODY
    discs: Records  # of the players present, in that order; then of the ball and the walls
    pairs: Ints  # [pair, 2]: the discs that could meet within this step
    contacts: Records
    noise: Stream


def blank_bodies(count: int) -> tuple[Floats, Floats, Bodies]:
    """A world's `sensed` and `command` for so many players, and the bodies that view them."""
    sensed, command = np.zeros(count * STATE_SIZE + 2), np.zeros(count * (COMMAND_SIZE + 1) + 3)
    discs, pairs = np.zeros(count + 2, DISC), count * (count + 1) // 2
    discs["radius"][:count], discs["lightness"][:count] = BASE.radius, 1
    ball = discs[BALL]
    ball["radius"], ball["lightness"] = BALL_RADIUS, BALL_LIGHTNESS
    ball["bounce"], ball["wall_bounce"] = PLAYER_BOUNCE, WALL_BOUNCE
    bodies = Bodies(
        robots=sensed[:-2].reshape(count, STATE_SIZE),
        ball=sensed[-2:],
        drives=command[: count * COMMAND_SIZE].reshape(count, COMMAND_SIZE),
        kicks=command[count * COMMAND_SIZE : -3],
        placement=command[-3:],
        rolling=np.zeros(2),
        present=np.arange(count),
        discs=discs,
        pairs=np.zeros((pairs, 2), int),
        contacts=np.zeros(pairs + 3 * (count + 1), CONTACT),
        noise=np.zeros(1, np.uint64),
    )
    return sensed, command, bodies


@kernel
def roller_push(
    offset: complex, facing: complex, speed: float, turn: float, rolling: complex
) -> complex:
    """How a roller changes, in a substep, the velocity of a ball at `offset` from its player."""
    if not in_mouth(seen_along(offset, facing)):
        return 0j
    mouth = facing * complex(speed, turn * TOUCH)
    change = mouth + scaled(scaled(facing, TOUCH) - offset, ROLLER_GAIN) - rolling
    return scaled(change, min(ROLLER_PULL * SUBSTEP / (length(change) + 1e-9), 1.0))


@kernel
def kicked(bodies: Bodies) -> complex:
    """The velocity that the kickers give the ball as a step begins, or 0."""
    velocity = 0j
    for player in range(len(bodies.kicks)):
        if bodies.kicks[player] > 0:
            facing = heading(bodies.robots[player])
            if in_mouth(seen_along(point(bodies.ball) - position(bodies.robots[player]), facing)):
                velocity += scaled(facing, bodies.kicks[player])
    return velocity


@kernel
def may_reach(robot: Floats, ball: complex, ball_speed: float) -> bool:
    """Whether a player and the ball could meet within a step."""
    reach = TOUCH + MOUTH_DEPTH + PERIOD * (max(ball_speed, BASE.max_speed) + BASE.max_speed)
    return square(ball - position(robot)) < reach * reach


@kernel
def advance(pitch: Pitch, bodies: Bodies) -> None:
    ball, kick = bodies.discs[BALL], kicked(bodies)
    ball.place, ball.velocity = point(bodies.ball), kick if kick != 0 else point(bodies.rolling)
    players = 0
    for player in bodies.present:
        if player != NOBODY:
            set_off(bodies, player, bodies.discs[players])
            players += 1
    pairs = pair_up(bodies, players)
    for _ in range(SUBSTEPS):
        substep(pitch, bodies, players, pairs)
    for k in range(players):
        report(bodies.discs[k], bodies.robots[bodies.present[k]])
    write(bodies.ball, point(bodies.placement[1:]) if bodies.placement[0] else ball.place)
    write(bodies.rolling, 0j if bodies.placement[0] else ball.velocity)


@kernel
def set_off(bodies: Bodies, player: int, disc: Record) -> None:
    robot = bodies.robots[player]
    disc.place, disc.facing, disc.turn = position(robot), heading(robot), robot[TURN]
    disc.velocity = scaled(disc.facing, robot[SPEED])
    speed, turn = within_limits(BASE, bodies.drives[player, 0], bodies.drives[player, 1])
    for wheel in range(2):
        error = between(bodies.noise, -1.0, 1.0)
        exact = speed + (wheel - 0.5) * turn * BASE.track
        disc.wanted[wheel] = exact * (1 + SLIP * error) + TREMOR * error
        disc.hold[wheel] = 1 + between(bodies.noise, -ROCKING, ROCKING)


@kernel
def pair_up(bodies: Bodies, players: int) -> int:
    """List the pairs that could meet, a player first. Returns how many there are."""
    discs, ball, count = bodies.discs, bodies.discs[BALL], 0
    for one in range(players):
        for other in range(one + 1, players):
            bodies.pairs[count, 0], bodies.pairs[count, 1] = one, other
            count += square(discs[one].place - discs[other].place) < PLAYER_REACH * PLAYER_REACH
        if may_reach(bodies.robots[bodies.present[one]], ball.place, length(ball.velocity)):
            bodies.pairs[count, 0], bodies.pairs[count, 1] = one, len(discs) + BALL
            count += 1
    return count


@kernel
def substep(pitch: Pitch, bodies: Bodies, players: int, pairs: int) -> None:
    discs, touching, ball = bodies.discs, bodies.contacts, bodies.discs[BALL]
    count, push = 0, 0j
    for pair in range(pairs):
        one, disc = bodies.pairs[pair, 0], discs[bodies.pairs[pair, 0]]
        if bodies.pairs[pair, 1] >= players and bodies.kicks[bodies.present[one]] == 0:
            speed, offset = seen_along(disc.velocity, disc.facing).real, ball.place - disc.place
            push += roller_push(offset, disc.facing, speed, disc.turn, ball.velocity)
    ball.velocity += push
    ball.velocity = scaled(ball.velocity, 1 - 5 / 7 * DRAG * (1 + length(ball.velocity)) * SUBSTEP)
    for pair in range(pairs):
        count += contacts.meet(touching[count], discs, bodies.pairs[pair, 0], bodies.pairs[pair, 1])
    for k in range(players + 1):
        one = k if k < players else len(discs) + BALL
        count = contacts.meet_walls(pitch, touching, count, discs, one)
    for k in range(players):
        discs[k].pushed[0] = discs[k].pushed[1] = discs[k].pushed[2] = 0.0
        contacts.grip(discs[k])
    contacts.settle(touching, count, discs, players)
    for k in range(players):
        disc, swing = discs[k], discs[k].turn * SUBSTEP
        disc.place += scaled(disc.velocity, SUBSTEP)
        disc.facing *= complex(1 - swing * swing / 2, swing * (1 - swing * swing / 6))
    ball.place += scaled(ball.velocity, SUBSTEP)


@kernel
def report(disc: Record, robot: Floats) -> None:
    """Write a disc as its robot's state. The quaternion turns half as far as the robot has."""
    facing = unit(disc.facing)
    half = unit(complex(robot[QW], robot[QZ]) * (1 + seen_along(facing, heading(robot))))
    write(robot, disc.place)
    robot[QZ], robot[QW] = half.imag, half.real
    robot[SPEED], robot[TURN] = seen_along(disc.velocity, facing).real, disc.turn
