"""A match's rules: kick-offs, goals, and the restart of a stuck ball.

Nothing here moves a robot by magic, so the same rules run on hardware. After a goal the players are
driven back to their places, and the referee asks for the ball to be put on the centre spot. The
clock stands until it is there.
"""

import math

from marl_ros.arrays import Floats, Record
from marl_ros.compiling import kernel
from marl_ros.coordination.agent import MIDDLE, TRUNCATED
from marl_ros.learning.randomness import between
from marl_ros.robots.bases import position
from marl_ros.robots.plane import length, point, square, write
from marl_ros.scenarios.soccer.game import (
    AWAY,
    HOME,
    PLACING,
    PLAYING,
    RETURNING,
    Game,
    bring_on,
    is_free,
    side_of,
)
from marl_ros.scenarios.soccer.pitch import BALL_RADIUS, TOUCH
from marl_ros.scenarios.soccer.steering import set_control, take_up

STUCK_RADIUS, STUCK_STEPS = 0.25, 40  # a ball that stays so near one place for so long is stuck
RETURN_STEPS = 50  # at most, for a player that is blocked
IN_PLACE = 0.15  # m
JITTER = 0.1  # m, so that no two kick-offs are alike


@kernel
def line_up(game: Game, kicking: int) -> None:
    """Stand both teams for a kick-off."""
    state = game.state[0]
    choose_spots(game, kicking)
    for player in range(2 * game.players):
        spot = state.spots[player]
        bring_on(game, player, spot, math.atan2(-spot.imag, -spot.real))
    write(game.bodies.ball, 0j)


@kernel
def choose_spots(game: Game, kicking: int) -> None:
    state, pitch = game.state[0], game.pitch
    for player in range(2 * game.players):
        side, number = side_of(game, player), player % game.players
        if number == 0:
            spot = complex(-0.35 if side == kicking else -0.7, 0)
        elif number == 1:
            spot = complex(0.25 - pitch.half_length, 0)
        else:
            wing = 0.0 if number == 4 else 0.5 if number == 2 else -0.5
            spot = complex(
                -(0.6 if number == 4 else 0.4) * pitch.half_length, wing * pitch.half_width
            )
        spot += complex(0, between(game.stream, -JITTER, JITTER))
        state.spots[player] = spot * (state.attack if side == HOME else -state.attack)
    state.stage, state.waited, state.anchor = RETURNING, 0, 0j


@kernel
def goal(game: Game) -> float:
    """1 if the whole ball is over the line at which the home team scores, -1 at its own, or 0."""
    along = game.bodies.ball[0] * game.state[0].attack
    if (
        abs(along) <= game.pitch.half_length + BALL_RADIUS
        or abs(game.bodies.ball[1]) > game.pitch.post
    ):
        return 0.0
    return math.copysign(1.0, along)


@kernel
def count_goal(game: Game) -> float:
    scored, outcome = goal(game), game.outcome[0]
    outcome.scored += scored > 0
    outcome.conceded += scored < 0
    outcome.success = outcome.scored > outcome.conceded
    return scored


@kernel
def referee_match(game: Game) -> tuple[int, float]:
    """The phase after a step, and the home team's reward."""
    state, outcome, ball = game.state[0], game.outcome[0], point(game.bodies.ball)
    state.waited += 1
    if state.stage != PLAYING:
        restart(game)
        return MIDDLE, 0.0
    outcome.steps += 1
    scored = count_goal(game)
    if scored:
        choose_spots(game, AWAY if scored > 0 else HOME)
    elif length(ball - state.anchor) > STUCK_RADIUS:
        state.anchor, state.waited = ball, 0
    elif state.waited >= STUCK_STEPS:
        outcome.restarts += 1
        state.stage, state.waited, state.anchor = PLACING, 0, neutral_spot(game)
    return TRUNCATED if outcome.steps >= game.match_steps else MIDDLE, scored


@kernel
def restart(game: Game) -> None:
    """Go on to the next stage once the players, and then the ball, are where they should be."""
    state, bodies = game.state[0], game.bodies
    if state.stage == RETURNING:
        ready = True
        for player in range(2 * game.players):
            ready &= length(position(bodies.robots[player]) - state.spots[player]) < IN_PLACE
        if ready or state.waited >= RETURN_STEPS:
            state.stage = PLACING
    if state.stage == PLACING:
        if length(point(bodies.ball) - state.anchor) < IN_PLACE and length(state.rolling) < 0.1:
            state.stage, state.waited = PLAYING, 0
        elif not is_free(game, state.anchor, TOUCH):
            state.anchor = neutral_spot(game)


@kernel
def neutral_spot(game: Game) -> complex:
    """Of nine spots, the nearest that is away from the stuck ball and from every player."""
    pitch, stuck = game.pitch, game.state[0].anchor
    best, least = 0j, math.inf
    for k in range(9):
        spot = complex((k // 3 - 1) * pitch.half_length, (k % 3 - 1) * pitch.half_width) * 0.45
        cost = square(spot - stuck) + 100 * (square(spot - stuck) < STUCK_RADIUS)
        cost += 200 * (not is_free(game, spot, 0.4)) + 400 * (not is_free(game, spot, TOUCH))
        if cost < least:
            best, least = spot, cost
    return best


@kernel
def marshal(game: Game, player: int, sight: Record, control: Floats) -> None:
    """A player's control while play is stopped."""
    state = game.state[0]
    set_control(control, 0.0, 0.0, 0.0)
    if state.stage == RETURNING and state.holds[player]:
        set_control(control, 0.0, 0.0, 1.0)  # lets go of the ball
    elif state.stage == RETURNING:
        turned = state.attack if side_of(game, player) == HOME else -state.attack
        take_up(sight, state.spots[player] * turned, 0j, control)
