"""The state of a game, which the referee, the drills and the world share."""

import cmath
import math
from typing import NamedTuple

from marl_ros.arrays import Records, record
from marl_ros.compiling import kernel
from marl_ros.coordination.agent import NOBODY
from marl_ros.learning.randomness import Stream, between
from marl_ros.robots.bases import heading, position, put
from marl_ros.robots.plane import scaled, square, write
from marl_ros.scenarios.soccer.model import Bodies
from marl_ros.scenarios.soccer.pitch import BASE, MOST_PLAYERS, TOUCH, Pitch, inside

HOME, AWAY = range(2)  # players are numbered through the home team, and then the other
PLAYING, RETURNING, PLACING = range(3)  # the stages of a match

OUTCOME = record(
    game=float,
    steps=float,  # of play, without the restarts
    success=float,
    scored=float,
    conceded=float,
    passes=float,  # that the home team completed
    restarts=float,  # of a stuck ball
    contacts=float,
)
_EVERYONE = (2 * MOST_PLAYERS,)
STATE = record(
    game=int,
    training=bool,
    clock=int,  # steps since the episode began
    lasts=int,  # steps, in a scrimmage
    attack=float,  # the sign of the x at which the home team scores
    stage=int,
    waited=int,  # steps in this stage, or since the ball left its anchor
    anchor=complex,  # where the ball has been lately, or is to be placed
    last_ball=complex,
    rolling=complex,  # the ball's velocity, from its last two poses
    holds=(int, _EVERYONE),
    roles=(float, _EVERYONE),
    spots=(complex, _EVERYONE),  # for the kick-off
    holders=(int, (2,)),  # by side, or NOBODY
    attackers=int,  # the side that last held the ball alone, or NOBODY
    commanders=(int, (2,)),
    kicker=int,  # who kicked the ball, if nobody has held it since
    kicked_at=int,
    passed=bool,  # whether that kick was one of the home team's passes
    pupil=int,  # in a drill, with its partner, its target and how near it is to that
    partner=int,
    target=complex,
    progress=float,
)


class Game(NamedTuple):
    pitch: Pitch
    players: int  # a side
    match_steps: int
    carrying_speed: float
    bodies: Bodies
    state: Records
    outcome: Records
    stream: Stream


@kernel
def side_of(game: Game, player: int) -> int:
    return HOME if player < game.players else AWAY


@kernel
def clear_pitch(game: Game) -> None:
    """Park every player beyond a side wall, out of the game."""
    bodies = game.bodies
    for player in range(len(bodies.present)):
        bodies.present[player] = NOBODY
        bench = complex(0.3 * (player - game.players), game.pitch.half_width + 1.3)
        put(bodies.robots[player], bench, 0.0)
    write(bodies.rolling, 0j)


@kernel
def bring_on(game: Game, player: int, where: complex, angle: float) -> None:
    present = game.bodies.present
    place = 0
    while present[place] != NOBODY:
        place += 1
    present[place] = player
    put(game.bodies.robots[player], where, angle)


@kernel
def is_free(game: Game, where: complex, room: float) -> bool:
    """Whether every player is at least `room` away."""
    free = True
    for player in game.bodies.present:
        if player != NOBODY:
            free &= square(position(game.bodies.robots[player]) - where) >= room * room
    return free


@kernel
def anywhere(game: Game, margin: float) -> complex:
    """A random place, at least `margin` from the walls and clear of the players."""
    along, across = game.pitch.half_length - margin, game.pitch.half_width - margin
    while True:
        where = complex(between(game.stream, -along, along), between(game.stream, -across, across))
        if is_free(game, where, 3 * BASE.radius):
            return where


@kernel
def any_angle(game: Game) -> float:
    return between(game.stream, -math.pi, math.pi)


@kernel
def around(game: Game, centre: complex, nearest: float, farthest: float) -> complex:
    """A random place on the pitch at such a distance."""
    while True:
        where = centre + cmath.rect(between(game.stream, nearest, farthest), any_angle(game))
        if where == inside(game.pitch, where, 0.25):
            return where


@kernel
def give_ball(game: Game, player: int) -> None:
    robot = game.bodies.robots[player]
    write(game.bodies.ball, position(robot) + scaled(heading(robot), TOUCH))
