"""The critic: what the state of play is worth to a player's team, learned by TD(λ)."""

import math
from typing import NamedTuple

from marl_ros.arrays import Floats, Record, Records
from marl_ros.compiling import kernel
from marl_ros.coordination.agent import TERMINAL
from marl_ros.learning import td
from marl_ros.learning.tiles import encode, read_values
from marl_ros.robots.plane import length, point, scaled
from marl_ros.scenarios.soccer.features import (
    lane_feature,
    opening,
    possession_feature,
    soonest,
    time_feature,
    turn_share,
)
from marl_ros.scenarios.soccer.pitch import SHOT_SPEED, Pitch, inside
from marl_ros.scenarios.soccer.sight import lane_past, mates, nearest_to, rivals, same_scene

FEATURES = (
    "possession",
    "ball_x",  # where the ball will shortly be
    "ball_y",
    "pace",  # its speed,
    "drift",  # and that towards the rivals' goal
    "ours",  # how soon the team could be there,
    "theirs",  # and the rivals
    "our_turn",  # how far the nearest of the team must turn to face the rivals' goal,
    "their_turn",  # and the other way round
    "opening",  # how clear a shot is,
    "danger",  # and one at the team's own goal
    "spread",  # between the two team-mates below, who are not the nearest to the ball
    # Of the foremost and the rearmost: how far from its own goal and from the ball it is, how clear
    # a pass to it is, and how soon a rival could be there.
    *(f"{mate}_{of}" for mate in ("front", "rear") for of in ("depth", "range", "lane", "room")),
)
POSSESSION, BALL_X, BALL_Y, PACE, DRIFT, OURS, THEIRS, OUR_TURN, THEIR_TURN = range(9)
OPENING, DANGER, SPREAD, FRONT, REAR = 9, 10, 11, 12, 16
SHORTLY = 0.3  # s


class Critics(NamedTuple):
    rule: td.Rule
    tilings: Records
    learner_states: Records  # [agent, table]
    tables: Floats  # [agent, table, row, 1]
    described: Records  # the latest sight, its features and its tiles, which team-mates share


@kernel
def assess(
    critics: Critics, row: int, layer: int, pitch: Pitch, percept: Record, learns: bool
) -> float:
    """Leave the state's value in `values`, and learn from the step to it. Returns δ."""
    rule, state, table = (
        critics.rule,
        critics.learner_states[row, layer],
        critics.tables[row, layer],
    )
    latest = critics.described[0]
    if not same_scene(percept.sight, latest.sight):
        latest.sight = percept.sight
        describe(pitch, latest.sight, latest.features)
        encode(critics.tilings, latest.features, latest.tiles)
    for t in range(len(state.tiles)):
        state.tiles[t] = latest.tiles[t]
    read_values(table, state.tiles, state.values)
    if not learns:
        return 0.0
    discount = 0.0 if percept.phase == TERMINAL else rule.discount
    error = td.learn(rule, state, table, percept.reward + discount * state.values[0])
    td.add_trace(rule, state, 0)
    return error


@kernel
def describe(pitch: Pitch, sight: Record, features: Floats) -> None:
    ball, rolling, goal = point(sight.ball), point(sight.rolling), complex(pitch.half_length, 0)
    soon = inside(pitch, ball + scaled(rolling, SHORTLY), 0.0)
    first = nearest_to(sight.mates, mates(sight), soon)
    rival = sight.rivals[nearest_to(sight.rivals, rivals(sight), soon)]
    features[POSSESSION] = possession_feature(sight)
    features[BALL_X] = 0.5 + 0.5 * soon.real / pitch.half_length
    features[BALL_Y] = math.sqrt(abs(soon.imag) / pitch.half_width)
    features[PACE] = length(rolling) / SHOT_SPEED
    features[DRIFT] = 0.5 + 0.5 * rolling.real / SHOT_SPEED
    features[OURS] = time_feature(soonest(sight.mates, mates(sight), soon))
    features[THEIRS] = time_feature(soonest(sight.rivals, rivals(sight), soon))
    features[OUR_TURN] = turn_share(sight.mates[first], goal)
    features[THEIR_TURN] = turn_share(rival, -goal)
    features[OPENING] = opening(pitch, sight.rivals, rivals(sight), ball, 1.0)
    features[DANGER] = opening(pitch, sight.mates, mates(sight), ball, -1.0)
    front, rear = -2 * goal, 2 * goal
    for mate in mates(sight):
        at = point(sight.mates[mate])
        if mate != first or sight.mate_count == 1:
            front, rear = at if at.real > front.real else front, at if at.real < rear.real else rear
    features[SPREAD] = length(front - rear) / 4
    for at, own in ((front, features[FRONT:]), (rear, features[REAR:])):
        own[0], own[1] = length(at + goal) / (2 * pitch.half_length), length(at - soon) / 3.5
        own[2] = lane_feature(lane_past(sight.rivals, rivals(sight), soon, at, 0.2))
        own[3] = time_feature(soonest(sight.rivals, rivals(sight), at))
