"""One player's turn: its role, its answer to a command, and the skill that follows from them.

A player accepts the holder's command if supporting is within β of the way from its best role to
its worst.
"""

from typing import NamedTuple

from marl_ros.arrays import Floats, Ints, Record
from marl_ros.compiling import kernel, kernels
from marl_ros.coordination.agent import FIRST, NOBODY, TERMINAL, Mailboxes
from marl_ros.learning import td
from marl_ros.robots.plane import length, point
from marl_ros.scenarios.soccer import tactics
from marl_ros.scenarios.soccer.options import BOOT, HOLDING, KNOCK, KNOCK_SPEED, SHOT, WAIT
from marl_ros.scenarios.soccer.pitch import BASE, SHOT_SPEED, Pitch
from marl_ros.scenarios.soccer.role_policy import (
    RolePolicy,
    begin_play,
    choose_role,
    judge_play,
    would_support,
)
from marl_ros.scenarios.soccer.scripts import (
    KEEPER_AREA,
    Style,
    play_randomly,
    play_scripted,
    post_of,
)
from marl_ros.scenarios.soccer.sight import (
    CHASER,
    DRIBBLE,
    INTERCEPT,
    KEEP_GOAL,
    KEEPAWAY,
    KEEPER,
    KICK,
    PASS,
    ROLE,
    SHOOT,
    STOPPED,
    SUPPORTER,
    guard_point,
    is_shot,
    number,
    own_place,
)
from marl_ros.scenarios.soccer.skills import (
    Skills,
    describe_chase,
    describe_guard,
    describe_target,
    perform,
)
from marl_ros.scenarios.soccer.steering import set_control, stride_to, take_up
from marl_ros.scenarios.soccer.tactics import FREE, IDLE, TAKE_PASS, Tactics

LEARNS, SCRIPTED, RANDOM, RIVAL = range(4)  # who plays; a rival follows tables that do not change
# In place of a skill: go and stand somewhere, the same without turning its back, or just kick.
WALK, STRIDE, KNOCK_ON, BOOT_IT = range(-4, 0)
PASS_UNDER_WAY = 1.0  # m/s, below which a passer goes after its own ball


@kernels
class Players(NamedTuple):
    pitch: Pitch
    style: Style  # of the scripted players
    kinds: Ints
    betas: Floats  # [agent, sender]
    skills: Skills
    tactics: Tactics
    role_policy: RolePolicy

    def sweep(self, mailboxes: Mailboxes, row: int, sweep: int) -> None:
        kind, control = self.kinds[row], mailboxes.decisions[row].control
        if kind in (LEARNS, RIVAL):
            if sweep == 0:
                decide(self, mailboxes, row)
            else:
                tactics.hear_evaluations(self.tactics, mailboxes, row)
        elif sweep == 0:
            mailboxes.decisions[row].followed = NOBODY
            if kind == RANDOM:
                play_randomly(self.role_policy.learner_states[row].stream, control)
            else:
                sight = mailboxes.percepts[row].sight
                play_scripted(self.pitch, self.style, self.tactics.passing, sight, NOBODY, control)


@kernel
def decide(team: Players, mailboxes: Mailboxes, row: int) -> None:
    percept, decision = mailboxes.percepts[row], mailboxes.decisions[row]
    sight, control = percept.sight, decision.control
    decision.action, decision.followed, decision.td_error = 0, NOBODY, 0.0
    if percept.phase == FIRST or sight.game == STOPPED:
        clear_plans(team, mailboxes, row)
    may_kick, practises = True, False
    if sight.game == STOPPED:
        set_control(control, 0.0, 0.0, 0.0)
        return
    if sight.game < KEEPAWAY:
        skill, target = drilled_skill(percept), point(sight.target)
        practises = skill == sight.game and number(sight) == 0 and team.kinds[row] == LEARNS
        if skill == KEEP_GOAL:
            target = guard_point(team.pitch, sight)
        control[ROLE] = KEEPER if skill == KEEP_GOAL else CHASER
    else:
        skill, target, may_kick = play(team, mailboxes, row)
    if skill in (KNOCK_ON, BOOT_IT):
        set_control(control, BASE.max_speed, 0.0, KNOCK_SPEED if skill == KNOCK_ON else SHOT_SPEED)
        return
    if skill == WALK:
        take_up(sight, target, point(sight.ball), control)
        return
    if skill == STRIDE:
        stride_to(sight, target, point(sight.ball), control)
        return
    features = team.skills.learner_states[row, skill].features
    if skill == INTERCEPT:
        fold = describe_chase(sight, team.pitch, target, features)
    elif skill == KEEP_GOAL:
        fold = describe_guard(sight, target, features)
    else:
        fold = describe_target(sight, target, features)
    perform(team.skills, row, percept, skill, fold, practises, decision)
    if control[KICK] and not may_kick:
        control[KICK] = 0.0


@kernel
def clear_plans(team: Players, mailboxes: Mailboxes, row: int) -> None:
    tactics.forget_plans(team.tactics, row)
    for skill in range(team.skills.learner_states.shape[1]):
        td.clear_traces(team.skills.learner_states[row, skill])
    for port in range(mailboxes.commands_out.shape[1]):
        mailboxes.commands_out[row, port].action = FREE
    begin_play(team.role_policy, row)


@kernel
def drilled_skill(percept: Record) -> int:
    """The drill's own skill, or fetching the ball first; a receiver only ever fetches it."""
    sight = percept.sight
    ready = sight.holds or sight.game == KEEP_GOAL or percept.phase >= TERMINAL
    return max(int(sight.game), 0) if ready and number(sight) == 0 else INTERCEPT


@kernel
def play(team: Players, mailboxes: Mailboxes, row: int) -> tuple[int, complex, bool]:
    """In keepaway or a match: the skill to use, its target, and whether it may kick."""
    percept, command = mailboxes.percepts[row], mailboxes.commands_in[row, 0]
    sight, decision, answer = (
        percept.sight,
        mailboxes.decisions[row],
        mailboxes.evaluations_out[row, 0],
    )
    me, keepaway = team.tactics.tacticians[row], sight.game == KEEPAWAY
    answer.valid, answer.opinion = sight.holds, tactics.reflect(team.tactics, mailboxes, row)
    if not keepaway:
        judge_play(team.role_policy, row, percept, decision.td_error)
    role = choose_role(team.role_policy, row, sight)

    beta = team.betas[row, int(percept.parents[0])] if command.heard else 0.0
    answer.accepted = beta > 0 and (keepaway or would_support(team.role_policy, row, role, beta))
    if answer.accepted:
        decision.followed = percept.parents[0]
    obeys = answer.accepted and command.action != FREE and not sight.holds
    decision.control[ROLE] = SUPPORTER if obeys else role
    if role == CHASER and me.receiver != NOBODY and length(point(sight.rolling)) > PASS_UNDER_WAY:
        role = SUPPORTER  # the receiver will see to the ball
    if obeys:  # but it is for the receiver to say how it meets a pass that is on its way
        role = CHASER if command.action == TAKE_PASS and sight.possession == 0 else IDLE
    tactics.make_plans(team.tactics, mailboxes, row, HOLDING if sight.holds else role)
    tactics.give_commands(team.tactics, mailboxes, row)

    option = me.plans[number(sight)].option
    if role == IDLE:
        return STRIDE, point(command.spot), True
    if not sight.holds:
        return take_place(team.pitch, sight, option)
    decision.control[ROLE] = CHASER
    if option.receiver != NOBODY:
        agreed = me.agreed == option.receiver == me.receiver
        return PASS, point(sight.mates[option.receiver]), agreed
    if option.kind in (KNOCK, BOOT):
        return KNOCK_ON if option.kind == KNOCK else BOOT_IT, 0j, True
    return SHOOT if option.kind == SHOT else DRIBBLE, option.target, True


@kernel
def take_place(pitch: Pitch, sight: Record, option: Record) -> tuple[int, complex, bool]:
    if option.kind == CHASER:
        return INTERCEPT, option.target, True
    if option.kind == WAIT:
        return WALK, own_place(sight), True
    keeps, place = option.kind == KEEPER, option.target
    if option.usual or (keeps and is_shot(sight)):
        place = post_of(pitch, sight, number(sight), option.kind)
    in_goal = keeps and length(place - own_place(sight)) < KEEPER_AREA
    return KEEP_GOAL if in_goal else WALK if option.usual else STRIDE, place, True
