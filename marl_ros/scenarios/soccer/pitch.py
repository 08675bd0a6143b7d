"""The sizes of the pitch, the players and the ball, and where things are on it.

The constants describe the shipped URDFs.
"""

from typing import NamedTuple

from marl_ros.compiling import kernel
from marl_ros.robots.bases import Base
from marl_ros.robots.plane import clamp, square

PERIOD = 0.1  # s in a step
MOST_PLAYERS = 5  # a side
BASE = Base(radius=0.09, track=0.14, max_speed=1.0, max_turn_rate=6.0, acceleration=4.0)
BALL_RADIUS = 0.035
TOUCH = BASE.radius + BALL_RADIUS  # between the centres of a player and a ball that it touches
GOAL_DEPTH = 0.25
MOUTH_DEPTH, MOUTH_HALF_WIDTH = 0.025, 0.075  # where the roller reaches the ball
SHOT_SPEED, PASS_SPEED = 3.2, 2.8  # m/s


class Pitch(NamedTuple):
    """Its centre is the origin, and the goals are at either end of x."""

    half_length: float
    half_width: float
    post: float  # the y of a goalpost


@kernel
def inside(pitch: Pitch, where: complex, margin: float) -> complex:
    """The nearest point at least `margin` from the walls and the goal lines."""
    return complex(
        clamp(where.real, pitch.half_length - margin), clamp(where.imag, pitch.half_width - margin)
    )


@kernel
def in_mouth(ball: complex) -> bool:
    """Whether a player's roller reaches a ball that is at `ball` in the player's own frame."""
    near = square(ball) < (TOUCH + MOUTH_DEPTH) * (TOUCH + MOUTH_DEPTH)
    return near and ball.real > 0 and abs(ball.imag) < MOUTH_HALF_WIDTH
