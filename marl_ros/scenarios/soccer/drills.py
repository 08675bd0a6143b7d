"""The games that teach: a drill for each skill, and keepaway.

In each the home team attacks towards +x. A drill has one pupil, and rewards that lead it to its
end. In training, a shot or a pass is judged by its aim as soon as it is struck; in a test it is
played out.
"""

import cmath

from marl_ros.compiling import kernel
from marl_ros.coordination.agent import MIDDLE, NOBODY, TERMINAL, TRUNCATED
from marl_ros.learning.randomness import below, between, uniform
from marl_ros.robots.bases import SPEED, TURN, heading, position
from marl_ros.robots.plane import angle, length, point, scaled, seen_along, unit, write
from marl_ros.scenarios.soccer.game import (
    Game,
    any_angle,
    anywhere,
    around,
    bring_on,
    give_ball,
    is_free,
)
from marl_ros.scenarios.soccer.pitch import BASE, PASS_SPEED, TOUCH
from marl_ros.scenarios.soccer.referee import count_goal
from marl_ros.scenarios.soccer.scrimmages import SCRIMMAGE_STEPS, set_up_scrimmage
from marl_ros.scenarios.soccer.sight import (
    DRIBBLE,
    GOAL_LINE_GAP,
    INTERCEPT,
    KEEP_GOAL,
    KEEPAWAY,
    PASS,
    SCRIMMAGE,
    SHOOT,
    corner,
)
from marl_ros.scenarios.soccer.steering import keepaway_corner

DRILL_STEPS, KEEPAWAY_STEPS = 50, 600
INTERCEPT_STEPS = 40
RECEIVE_STEPS, SAVE_STEPS = 25, 12  # after the kick
ARRIVAL = 0.2  # m from a dribble's target
STEP_COST = 0.05
AIM_TOLERANCE = 0.09  # m beside the target, at which a kick earns half
SLANT_COST = 0.1  # a step, for a keeper that cannot run along its line
KEEPING_REWARD = 0.02  # a step, so that values lie in [0, 1] under a discount of 0.98


@kernel
def set_up_drill(game: Game) -> None:
    state, pitch, stream, bodies = game.state[0], game.pitch, game.stream, game.bodies
    at = anywhere(game, 0.25)
    if state.game == SHOOT:
        if not state.training:
            at = complex(abs(at.real), at.imag)
        state.target = corner(pitch, between(stream, -1.0, 1.0) if state.training else 0.0)
    elif state.game == KEEP_GOAL:
        line = GOAL_LINE_GAP - pitch.half_length
        at = complex(line + between(stream, -0.03, 0.3), between(stream, -pitch.post, pitch.post))
        state.target = complex(-pitch.half_length, 0)
    elif state.game == PASS and state.training:
        state.target = around(game, at, 0.3, 3.0)
    else:
        state.target = around(game, at, 0.8, 2.5 if state.game == PASS else 1.5)
    bring_on(game, state.pupil, at, any_angle(game))
    give_ball(game, state.pupil)
    if state.game == INTERCEPT:
        roll_ball(game, at)
    elif state.game == KEEP_GOAL:
        state.partner = game.players
        bring_on(game, state.partner, around(game, state.target, 1.3, 2.6), any_angle(game))
        give_ball(game, state.partner)
    elif state.game == PASS and not state.training:
        state.partner = (state.pupil + 1) % game.players
        bring_on(game, state.partner, state.target, angle(at - state.target))
    if state.training and state.game != KEEP_GOAL:
        bodies.robots[state.pupil, SPEED] = between(stream, 0.0, 0.6)
        bodies.robots[state.pupil, TURN] = between(stream, -2.0, 2.0)


@kernel
def roll_ball(game: Game, player: complex) -> None:
    """Set the ball rolling in any direction. Training adds balls at rest, near ones and passes."""
    stream, chance = game.stream, uniform(game.stream) if game.state[0].training else 1.0
    ball = around(game, player, 0.2 if chance < 0.3 else 0.5, 0.6 if chance < 0.2 else 2.0)
    rolling = cmath.rect(between(stream, 0.3, 1.5), any_angle(game))
    if chance < 0.3:
        rolling = scaled(rolling, 0.3 * uniform(stream))
    elif chance < 0.6:
        beside = cmath.rect(between(stream, 0.0, 0.2), any_angle(game))
        rolling = scaled(unit(player + beside - ball), between(stream, 1.0, PASS_SPEED))
    write(game.bodies.ball, ball)
    write(game.bodies.rolling, rolling)


@kernel
def judge_drill(game: Game, off_guard: float) -> tuple[int, float]:
    """The phase after a step, and the pupil's reward. A keeper is `off_guard` from its place."""
    state, outcome, ball = game.state[0], game.outcome[0], point(game.bodies.ball)
    robot, holds = game.bodies.robots[state.pupil], state.holds[state.pupil]
    goal_or_ball = ball if state.game == INTERCEPT else state.target
    local = seen_along(goal_or_ball - position(robot), heading(robot))
    progress = -0.15 * abs(angle(local)) - (length(local) if state.game <= DRIBBLE else 0.0)
    reward, state.progress = progress - state.progress - STEP_COST, progress
    since_kick = state.clock - state.kicked_at if state.kicker != NOBODY else 0
    scored, steps = count_goal(game), DRILL_STEPS
    over = scored != 0
    if state.game == INTERCEPT:
        outcome.success, steps = holds, INTERCEPT_STEPS
        over = holds or (over and not state.training)
        reward += 0.5 * holds
    elif state.game == DRIBBLE:
        outcome.success = holds and length(local) < ARRIVAL
        over = outcome.success or not holds
        reward -= 2.0 * (not holds)
    elif state.game == KEEP_GOAL:
        outcome.success = scored == 0
        if over or holds or since_kick > SAVE_STEPS:
            over, steps = False, 0  # truncated, or conceding would be a way to end its costs
        reward = min(scored, 0.0) - off_guard - SLANT_COST * abs(heading(robot).real)
    elif state.training:
        miss = abs(local.imag) / AIM_TOLERANCE if local.real > 0 else 100.0
        over, outcome.success = not holds, since_kick > 0 and miss < 1
        if over:
            reward = (2 / (1 + miss**4) - 1.5) if since_kick else -1.5
    elif state.game == PASS:
        outcome.success = state.holds[state.partner] and outcome.passes > 0
        over |= state.holds[state.partner] or since_kick > RECEIVE_STEPS
    return TERMINAL if over else TRUNCATED if outcome.steps >= steps else MIDDLE, reward


@kernel
def set_up_keepaway(game: Game) -> None:
    """The keepers start in three corners, and the takers, one fewer, in the fourth."""
    pitch, stream = game.pitch, game.stream
    first, free = below(stream, game.players), below(stream, 4)
    for player in range(2 * game.players - 1):
        keeper = (player + first) % game.players
        k = (free + (1 + keeper if player < game.players else 0)) % 4
        spot = keepaway_corner(pitch, k)
        if player < game.players and keeper > 2:
            spot = complex(0, keepaway_corner(pitch, keeper).imag)
        where = around(game, spot, 0.0, 0.3)
        while not is_free(game, where, 3 * BASE.radius):
            where = around(game, spot, 0.0, 0.6)
        bring_on(game, player, where, angle(-where))
        if player < game.players and keeper == 1:
            give_ball(game, player)


@kernel
def judge_keepaway(game: Game) -> tuple[int, float]:
    """The keepers have lost the ball once a taker touches it, or it is in a goal."""
    ball, lost = point(game.bodies.ball), count_goal(game) != 0
    for taker in range(game.players, 2 * game.players - 1):
        lost |= length(position(game.bodies.robots[taker]) - ball) < TOUCH + 0.03
    game.outcome[0].success = not lost
    if lost:
        return TERMINAL, 0.0
    steps = SCRIMMAGE_STEPS if game.state[0].training else KEEPAWAY_STEPS
    return TRUNCATED if game.outcome[0].steps >= steps else MIDDLE, KEEPING_REWARD


@kernel
def set_up(game: Game) -> None:
    if game.state[0].game == SCRIMMAGE:
        set_up_scrimmage(game)
    elif game.state[0].game == KEEPAWAY:
        set_up_keepaway(game)
    else:
        set_up_drill(game)


@kernel
def judge(game: Game, off_guard: float) -> tuple[int, float]:
    """The phase after a step, and the home team's reward."""
    game.outcome[0].steps = game.state[0].clock
    if game.state[0].game == KEEPAWAY:
        return judge_keepaway(game)
    if game.state[0].game != SCRIMMAGE:
        return judge_drill(game, off_guard)
    scored = count_goal(game)
    if scored:
        return TERMINAL, scored
    return TRUNCATED if game.state[0].clock >= game.state[0].lasts else MIDDLE, 0.0
