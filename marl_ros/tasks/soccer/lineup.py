"""Layer 3: soccer's situations, costs and outcomes for the UPC roles."""

from typing import NamedTuple

from marl_ros.arrays import Floats, Ints, Record, Records, record
from marl_ros.compiling import kernel
from marl_ros.coordination import roles
from marl_ros.coordination.agent import NOBODY, TERMINAL
from marl_ros.learning.randomness import below
from marl_ros.tasks.plane import clamp
from marl_ros.tasks.soccer.pitch import BASE, MOST_PLAYERS
from marl_ros.tasks.soccer.reading import possession_feature
from marl_ros.tasks.soccer.sight import (
    CHASER,
    KEEPAWAY,
    KEEPER,
    ROLES,
    SUPPORTER,
    mates,
    number,
    place_in_team,
)

# A situation is a player's place (nearest the ball, or its rank by depth among the rest), which
# team holds the ball or held it last, and which half the ball is in.
SITUATIONS = MOST_PLAYERS * 4 * 2
LEARNING, LEARNED, FIXED, RANDOM = range(4)  # how a player comes by its role
PLAY_STEPS = 30
MIND = record(
    stream=("u8", (1,)),
    method=int,
    situation=int,
    age=int,  # of the play,
    gain=float,  # and what it has brought so far
    memory=roles.memory_type(SITUATIONS),
)


class Lineup(NamedTuple):
    upc: roles.Upc
    learns: bool
    fixed: Ints  # roles by the players' numbers
    minds: Records
    estimates: Floats  # [agent, situation, role, estimate]


@kernel
def choose_role(lineup: Lineup, row: int, sight: Record) -> int:
    place = place_in_team(sight)
    if sight.game == KEEPAWAY:
        return CHASER if place == 0 else SUPPORTER
    if sight.holds:
        return CHASER
    mind, estimates = lineup.minds[row], lineup.estimates[row]
    situation = (place * 4 + min(int(4 * possession_feature(sight)), 3)) * 2 + (sight.ball[0] > 0)
    mind.situation = situation
    if mind.method == FIXED:
        return int(lineup.fixed[number(sight)])
    if mind.method == RANDOM:
        if mind.memory.role[situation] == NOBODY:
            mind.memory.role[situation] = below(mind.stream, len(ROLES))
        return int(mind.memory.role[situation])
    if mind.method == LEARNED:
        return roles.best_role(lineup.upc, estimates, situation)
    role = roles.take_role(lineup.upc, estimates, mind.memory, situation, mind.stream)
    roles.note(mind.memory, situation, abs(sight.speed) / BASE.max_speed, clashes(sight, role))
    return role


@kernel
def clashes(sight: Record, role: int) -> bool:
    """There is one ball and one goal, so a second chaser or keeper is in the first one's way."""
    taken = False
    for mate in mates(sight):
        taken |= mate != number(sight) and sight.roles[mate] == role
    return taken and role in (CHASER, KEEPER)


@kernel
def would_support(lineup: Lineup, row: int, role: int, beta: float) -> bool:
    """Whether a player that has just chosen `role` would leave it at the holder's command."""
    mind = lineup.minds[row]
    if role == SUPPORTER or mind.method == FIXED or mind.method == RANDOM:
        return role != KEEPER
    return roles.regret(lineup.upc, lineup.estimates[row], mind.situation, SUPPORTER) <= beta


@kernel
def begin_play(lineup: Lineup, row: int) -> None:
    mind = lineup.minds[row]
    mind.age, mind.gain = 0, 0.0
    roles.open_play(mind.memory)


@kernel
def judge_play(lineup: Lineup, row: int, percept: Record, error: float) -> None:
    """A play's utility is what the team gains in it by the critic, which is its TD errors' sum.

    It is a success if no goal is conceded.
    """
    mind = lineup.minds[row]
    mind.age, mind.gain = mind.age + 1, mind.gain + error
    if mind.method == LEARNING and (mind.age > PLAY_STEPS or percept.phase >= TERMINAL):
        if lineup.learns:
            utility, success = 0.5 + 0.5 * clamp(mind.gain, 1.0), percept.reward >= 0
            roles.close_play(lineup.upc, lineup.estimates[row], mind.memory, utility, success)
        begin_play(lineup, row)
