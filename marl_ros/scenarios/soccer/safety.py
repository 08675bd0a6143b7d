"""The safety filter. Soccer allows contact, so it slows players to a nudge before they meet."""

import math

from marl_ros.arrays import Floats
from marl_ros.compiling import kernel
from marl_ros.coordination.agent import NOBODY
from marl_ros.robots.bases import heading, position, within_limits
from marl_ros.robots.plane import clamp, length, seen_along, square
from marl_ros.scenarios.soccer.game import Game
from marl_ros.scenarios.soccer.pitch import BALL_RADIUS, BASE, SHOT_SPEED

NUDGE = 0.2  # m/s, into another player
BRAKING = 3.5  # m/s of closing speed allowed for each metre of gap
HEED = 2 * BASE.radius + BASE.max_speed / BRAKING  # m, beyond which others set no limit


@kernel
def filter_control(game: Game, player: int, wanted: Floats) -> None:
    """Write a player's command from the speed, turn rate and kick that it wants."""
    pitch, bodies, holds = game.pitch, game.bodies, game.state[0].holds[player]
    speed, turn, kick = wanted[0], wanted[1], wanted[2]
    if not math.isfinite(speed + turn + kick):
        speed = turn = kick = 0.0
    speed, turn = within_limits(BASE, clamp(speed, game.carrying_speed) if holds else speed, turn)
    at, facing = position(bodies.robots[player]), heading(bodies.robots[player])
    way = facing if speed > 0 else -facing
    nose = 2 * BALL_RADIUS if holds and speed > 0 else 0.0
    limit = min(
        wall_limit(at.real, way.real, pitch.half_length, nose),  # goal mouths count as walls
        wall_limit(at.imag, way.imag, pitch.half_width, nose),
    )
    for other in bodies.present:
        if other != NOBODY and other != player:
            offset = position(bodies.robots[other]) - at
            if square(offset) < HEED * HEED:
                ahead, distance = seen_along(offset, way).real, length(offset)
                if ahead > 0:
                    closing = NUDGE + BRAKING * max(distance - 2 * BASE.radius, 0.0)
                    limit = min(limit, closing * distance / ahead)
    bodies.drives[player, 0], bodies.drives[player, 1] = clamp(speed, limit), turn
    bodies.kicks[player] = min(max(kick, 0.0), SHOT_SPEED) if holds else 0.0


@kernel
def wall_limit(place: float, cosine: float, wall: float, nose: float) -> float:
    """The speed allowed by the wall ahead on one axis, which is at ±`wall`."""
    gap = wall - (place if cosine > 0 else -place) - BASE.radius - nose * abs(cosine)
    return BRAKING * max(gap, 0.005) / (abs(cosine) + 1e-9)
