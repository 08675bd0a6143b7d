"""Layer 1: five skills, each a table of Q(λ) over wheel speeds and the kicker.

A skill is given a target, and sees the scene mirrored so that the target is to its left.
"""

import math
from typing import NamedTuple

import numpy as np

from marl_ros.arrays import Floats, Record, Records
from marl_ros.compiling import kernel
from marl_ros.coordination.agent import TERMINAL
from marl_ros.learning import td
from marl_ros.learning.simd import greedy
from marl_ros.learning.tiles import encode, read_values
from marl_ros.robots.plane import length, point, rough_angle, seen_along, unit
from marl_ros.scenarios.soccer.pitch import BASE, PASS_SPEED, SHOT_SPEED, Pitch, inside
from marl_ros.scenarios.soccer.sight import catching_point, cuts_off, from_player, own_place
from marl_ros.scenarios.soccer.steering import detour, set_control

FEATURES = (
    "bearing",  # of the target
    "distance",
    "speed",
    "turn",
    "ball_bearing",  # this and the next three when intercepting
    "ball_distance",
    "closing",  # the ball's speed towards the player,
    "crossing",  # and across its line of sight
    "slant",  # a keeper's heading against the goal line
)
BEARING, DISTANCE, SPEED, TURN, BALL_BEARING, BALL_DISTANCE, CLOSING, CROSSING, SLANT = range(9)


def _moves(turns_by_speed: dict[float, tuple[float, ...]], kick: float = 0.0) -> Floats:
    """Rows of speed, turn rate and kick, from shares of the top speed and turn rate."""
    rows = [(speed, turn, 0.0) for speed, turns in turns_by_speed.items() for turn in turns]
    return np.array(rows + [(0, 0, kick)] * bool(kick)) * (BASE.max_speed, BASE.max_turn_rate, 1)


_RUNNING = {0: (0, 0.4, 1, -0.4), 0.4: (0, 0.4, 1, -0.4), 1: (0, 0.2, 0.5, 1, -0.3), -0.6: (0,)}
_AIMING = {0: (0, 0.04, 0.08, 0.15, 0.25, 0.4, 0.65, 1, -0.1, -0.4), 0.6: (0, 0.15, 0.6)}
_GUARDING = {0: (0, 0.7, 0.2, -0.2, -0.7), 0.2: (0,), 0.5: (0, 0.4, -0.4), 1: (0, 0.4, -0.4)}
_GUARDING |= {-0.3: (0,), -1: (0,)}
MOVES = np.array(  # [skill, action]; the first is always to stand still
    [
        _moves(_RUNNING),
        _moves(_RUNNING),
        _moves(_AIMING, SHOT_SPEED),
        _moves(_AIMING, PASS_SPEED),
        _moves(_GUARDING),
    ]
)
ACTIONS = MOVES.shape[1]
Fold = tuple[float, float]  # -1 where the scene is seen back to front, and where in a mirror


class Skills(NamedTuple):
    rule: td.Rule
    tilings: Records
    learner_states: Records  # [agent, skill]
    tables: Floats  # [agent, skill, row, action]


@kernel
def describe_target(sight: Record, target: complex, features: Floats) -> Fold:
    """Write the features of the target and of the player's own motion, and clear the others."""
    local = from_player(sight, target)
    mirror = math.copysign(1.0, local.imag)
    features[BEARING] = math.sqrt(rough_angle(local.real, abs(local.imag)) / math.pi)
    features[DISTANCE] = math.sqrt(length(local) / 3)
    return describe_motion(sight, (1.0, mirror), features)


@kernel
def describe_motion(sight: Record, fold: Fold, features: Floats) -> Fold:
    features[SPEED] = 0.5 + 0.5 * fold[0] * sight.speed / BASE.max_speed
    features[TURN] = 0.5 + 0.5 * fold[1] * sight.turn / BASE.max_turn_rate
    for feature in range(BALL_BEARING, len(FEATURES)):
        features[feature] = 0
    return fold


@kernel
def describe_chase(sight: Record, pitch: Pitch, approach: complex, features: Floats) -> Fold:
    """A rival's ball is approached by way of the point at `approach` from it."""
    ball, rolling, roundabout = point(sight.ball), point(sight.rolling), cuts_off(sight)
    meeting = inside(pitch, catching_point(sight) + (approach if roundabout else 0j), 0.03)
    target = detour(sight, meeting)
    if target != meeting or roundabout:  # run there first, as if the ball lay there
        ball, rolling = target, 0j
    fold, ball = describe_target(sight, target, features), from_player(sight, ball)
    rolling = seen_along(seen_along(rolling, point(sight.facing)), unit(ball))
    features[BALL_BEARING] = signed_root(rough_angle(ball.real, fold[1] * ball.imag) / math.pi)
    features[BALL_DISTANCE] = math.sqrt(max(length(ball) - 0.12, 0.0) / 1.5)
    features[CLOSING] = (1 - rolling.real) / 3.5
    features[CROSSING] = 0.5 + 0.6 * fold[1] * rolling.imag
    return fold


@kernel
def describe_guard(sight: Record, place: complex, features: Floats) -> Fold:
    """A keeper runs along its line either way round, so it is seen as if it faced up the line.

    For it, the bearing is how far along the line its place is, and the distance how far off.
    """
    error, facing = place - own_place(sight), point(sight.facing)
    up = math.copysign(1.0, error.imag)
    forwards = math.copysign(1.0, facing.imag * up)
    features[BEARING] = math.sqrt(abs(error.imag) / 0.6)
    features[DISTANCE] = signed_root(error.real / 0.4)
    fold = describe_motion(sight, (forwards, up), features)
    features[SLANT] = 0.5 + 0.5 * forwards * facing.real
    features[BALL_BEARING], features[BALL_DISTANCE] = features[SLANT], features[DISTANCE]
    return fold


@kernel
def signed_root(share: float) -> float:
    """From [-1, 1] to [0, 1], finest about the middle."""
    return 0.5 + 0.5 * math.copysign(math.sqrt(abs(share)), share)


@kernel
def perform(
    skills: Skills,
    row: int,
    percept: Record,
    skill: int,
    fold: Fold,
    practises: bool,
    decision: Record,
) -> None:
    """Take a step of a skill. It explores and learns only in its own drill."""
    rule, state, table = skills.rule, skills.learner_states[row, skill], skills.tables[row, skill]
    encode(skills.tilings, state.features, state.tiles)
    read_values(table, state.tiles, state.values)
    action = td.choose(rule, state) if practises or not rule.learns else greedy(state.values)
    if practises:
        discount = 0.0 if percept.phase == TERMINAL else rule.discount
        expected = percept.reward + discount * td.next_value(rule, state, action)
        decision.td_error = td.learn(rule, state, table, expected)
        td.add_trace(rule, state, action)
    decision.action = action
    move = MOVES[skill, action]
    set_control(decision.control, fold[0] * move[0], fold[1] * move[1], move[2])
