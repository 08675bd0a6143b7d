"""Layer 2, the actor: a player's preferences for its options, with the ball and without.

An option's features are those of its target, so one table rates a pass to any team-mate in a team
of any size. There are two tables. The first is learned in keepaway. The second is learned in play,
and has the first one's liking for a pass as a feature.
"""

import math
from typing import NamedTuple

from marl_ros.arrays import Floats, Record, Records
from marl_ros.compiling import kernel
from marl_ros.coordination.agent import NOBODY
from marl_ros.learning.tiles import encode
from marl_ros.robots.plane import length, point, seen_along, square, unit
from marl_ros.scenarios.soccer import actor_critic
from marl_ros.scenarios.soccer.features import (
    TURN_TIME,
    lane_feature,
    opening,
    possession_feature,
    soonest,
    time_feature,
    turn_share,
)
from marl_ros.scenarios.soccer.options import CARRY, PASS_ON
from marl_ros.scenarios.soccer.pitch import Pitch
from marl_ros.scenarios.soccer.sight import (
    CHASER,
    KEEPAWAY,
    facing_of,
    lane_past,
    mates,
    nearest_to,
    number,
    rivals,
)

FEATURES = (
    "turn",  # how far the player must turn to face the target
    "range",  # from the ball to the target
    "lane",  # how clear that way will be
    "room",  # how soon a rival could be at the target
    "goal_range",  # from the target
    "opening",  # how clear a shot from there is
    "wall",  # how far it is from the nearest one
    "possession",
    "ball_x",
    "hurry",  # how soon after the holder has turned a rival could be at the ball
    "escape",  # whether the target is away from the nearest rival
    "readiness",  # how far a receiver must turn to face the ball
    "safety",  # of a pass, as learned in keepaway
    "usual",  # this and the rest are of places: whether it is the role's usual one
    "stride",  # how far it is from the player
    "spacing",  # and from the nearest team-mate
    "cover",  # and from the ball's way to the player's own goal
    "aim",  # and from the way that the ball is rolling, or that its holder faces or means to go
    "intent",  # the holder's, in quarters: unknown, to carry, to pass to this player, or another
)
TURN, RANGE, LANE, ROOM, GOAL_RANGE, OPENING, WALL, POSSESSION, BALL_X = range(9)
HURRY, ESCAPE, READINESS, SAFETY = range(9, 13)
USUAL, STRIDE, SPACING, COVER, AIM, INTENT = range(13, len(FEATURES))
KEEPING, SCORING = range(2)  # the tables


class Actors(NamedTuple):
    rule: actor_critic.Actor
    play_tilings: Records
    place_tilings: Records
    memories: Records
    options: Records  # [agent, option]: those of the latest menu
    features: Floats  # [agent, feature]
    tables: Floats  # [agent, table, kind, row, preference and experience]


@kernel
def layer_of(sight: Record) -> int:
    return KEEPING if sight.game == KEEPAWAY else SCORING


@kernel
def rate(
    actors: Actors, row: int, pitch: Pitch, sight: Record, player: int, own: Record, menu: Record
) -> None:
    """Write the tiles and the preference of each option that `player` has.

    If that is another player, this one holds the ball, and alone knows its `own` option.
    """
    features, ball, layer = actors.features[row], point(sight.ball), layer_of(sight)
    tilings = actors.play_tilings if menu.kinds[0] >= CARRY else actors.place_tilings
    rival = sight.rivals[nearest_to(sight.rivals, rivals(sight), ball)]
    tackle = soonest(sight.rivals, rivals(sight), ball)
    course, features[INTENT] = unit(point(sight.rolling)), 0
    if player != number(sight):
        course = unit(own.target - ball)
        intent = 1 if own.kind == CARRY else 2 if own.receiver == player else 3
        features[INTENT] = (intent + 0.5) / 4
    elif sight.possession:
        holder = sight.mates[nearest_to(sight.mates, mates(sight), ball)]
        course = facing_of(holder if sight.possession > 0 else rival)
    features[POSSESSION] = possession_feature(sight)
    features[BALL_X] = 0.5 + 0.5 * ball.real / pitch.half_length
    menu.tilings = len(tilings)
    for k in range(menu.options):
        option = actors.options[row, k]
        target = option.target + ball if option.kind == CHASER else option.target
        turn = turn_share(sight.mates[player], target)
        delay = TURN_TIME * turn if option.kind >= CARRY else 0.0
        describe_target(pitch, sight, target, delay, features)
        features[TURN], features[HURRY] = math.sqrt(turn), time_feature(tackle - delay + 0.2)
        if option.kind >= CARRY:
            describe_play(sight, rival, option, features)
        else:
            describe_place(pitch, sight, course, player, target, features)
            features[USUAL] = option.usual
        features[SAFETY] = 0  # a pass is rated by keepaway's table first, which gives it this
        for table in range(KEEPING if option.kind == PASS_ON else layer, layer + 1):
            encode(tilings, features, menu.tiles[k, : len(tilings)])
            menu.preferences[k] = actor_critic.preference(actors.tables[row, table], menu, k)
            features[SAFETY] = 0.5 + menu.preferences[k] / 12


@kernel
def describe_target(
    pitch: Pitch, sight: Record, target: complex, delay: float, features: Floats
) -> None:
    ball = point(sight.ball)
    features[RANGE] = math.sqrt(length(target - ball) / 4)
    features[LANE] = lane_feature(lane_past(sight.rivals, rivals(sight), ball, target, delay + 0.2))
    features[ROOM] = time_feature(soonest(sight.rivals, rivals(sight), target))
    features[GOAL_RANGE] = math.sqrt(length(pitch.half_length - target) / (2 * pitch.half_length))
    features[OPENING] = opening(pitch, sight.rivals, rivals(sight), target, 1.0)
    features[WALL] = min(pitch.half_length - abs(target.real), pitch.half_width - abs(target.imag))
    features[WALL] /= pitch.half_width


@kernel
def describe_play(sight: Record, rival: Floats, option: Record, features: Floats) -> None:
    ball, features[READINESS] = point(sight.ball), 0
    towards_rival = seen_along(unit(point(rival) - ball), unit(option.target - ball)).real
    features[ESCAPE] = 0.5 - 0.5 * towards_rival
    if option.receiver != NOBODY:
        features[READINESS] = turn_share(sight.mates[option.receiver], ball)


@kernel
def describe_place(
    pitch: Pitch, sight: Record, course: complex, player: int, place: complex, features: Floats
) -> None:
    ball, nearest = point(sight.ball), 9.0
    for mate in mates(sight):
        if mate != player:
            nearest = min(nearest, square(point(sight.mates[mate]) - place))
    features[STRIDE] = math.sqrt(length(place - point(sight.mates[player])) / 2)
    features[SPACING] = math.sqrt(nearest) / 3
    features[COVER] = off_course(place - ball, unit(-pitch.half_length - ball))
    features[AIM] = off_course(place - ball, course)


@kernel
def off_course(offset: complex, way: complex) -> float:
    """How far a point is from a ray, as a feature."""
    local = seen_along(offset, way)
    return math.sqrt((abs(local.imag) if local.real > 0 else length(local)) / 2)
