"""Layer 3, the role policy: soccer's situations, costs and outcomes for the UPC roles."""

from typing import NamedTuple

from marl_ros.arrays import Floats, Ints, Record, Records, record
from marl_ros.compiling import kernel
from marl_ros.coordination import roles
from marl_ros.coordination.agent import NOBODY, TERMINAL
from marl_ros.learning.randomness import below
from marl_ros.robots.plane import clamp
from marl_ros.scenarios.soccer.features import possession_feature
from marl_ros.scenarios.soccer.pitch import BASE, MOST_PLAYERS
from marl_ros.scenarios.soccer.sight import (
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
LEARNER_STATE = record(
    stream=("u8", (1,)),
    method=int,
    situation=int,
    age=int,  # of the play,
    gain=float,  # and what it has brought so far
    memory=roles.memory_type(SITUATIONS),
)


class RolePolicy(NamedTuple):
    upc: roles.Upc
    learns: bool
    fixed: Ints  # roles by the players' numbers
    learner_states: Records
    estimates: Floats  # [agent, situation, role, estimate]


@kernel
def choose_role(role_policy: RolePolicy, row: int, sight: Record) -> int:
    place = place_in_team(sight)
    if sight.game == KEEPAWAY:
        return CHASER if place == 0 else SUPPORTER
    if sight.holds:
        return CHASER
    state, estimates = role_policy.learner_states[row], role_policy.estimates[row]
    situation = (place * 4 + min(int(4 * possession_feature(sight)), 3)) * 2 + (sight.ball[0] > 0)
    state.situation = situation
    if state.method == FIXED:
        return int(role_policy.fixed[number(sight)])
    if state.method == RANDOM:
        if state.memory.role[situation] == NOBODY:
            state.memory.role[situation] = below(state.stream, len(ROLES))
        return int(state.memory.role[situation])
    if state.method == LEARNED:
        return roles.best_role(role_policy.upc, estimates, situation)
    role = roles.take_role(role_policy.upc, estimates, state.memory, situation, state.stream)
    roles.note(state.memory, situation, abs(sight.speed) / BASE.max_speed, clashes(sight, role))
    return role


@kernel
def clashes(sight: Record, role: int) -> bool:
    """There is one ball and one goal, so a second chaser or keeper is in the first one's way."""
    taken = False
    for mate in mates(sight):
        taken |= mate != number(sight) and sight.roles[mate] == role
    return taken and role in (CHASER, KEEPER)


@kernel
def would_support(role_policy: RolePolicy, row: int, role: int, beta: float) -> bool:
    """Whether a player that has just chosen `role` would leave it at the holder's command."""
    state = role_policy.learner_states[row]
    if role == SUPPORTER or state.method == FIXED or state.method == RANDOM:
        return role != KEEPER
    return (
        roles.regret(role_policy.upc, role_policy.estimates[row], state.situation, SUPPORTER)
        <= beta
    )


@kernel
def begin_play(role_policy: RolePolicy, row: int) -> None:
    state = role_policy.learner_states[row]
    state.age, state.gain = 0, 0.0
    roles.open_play(state.memory)


@kernel
def judge_play(role_policy: RolePolicy, row: int, percept: Record, error: float) -> None:
    """A play's utility is what the team gains in it by the critic, which is its TD errors' sum.

    It is a success if no goal is conceded.
    """
    state = role_policy.learner_states[row]
    state.age, state.gain = state.age + 1, state.gain + error
    if state.method == LEARNING and (state.age > PLAY_STEPS or percept.phase >= TERMINAL):
        if role_policy.learns:
            utility, success = 0.5 + 0.5 * clamp(state.gain, 1.0), percept.reward >= 0
            roles.close_play(
                role_policy.upc, role_policy.estimates[row], state.memory, utility, success
            )
        begin_play(role_policy, row)
