"""When a player chooses, for itself and for those whom it commands, and what it learns from that.

The holder commands each team-mate on the graph to take a position or a pass, and plays no pass
before it is accepted. When the ball reaches the receiver, that one answers with Op, its own value
of the new state, and the passer's choices are judged by that in place of its own. A pass is worth
little until team-mates have learned to stand for one, so at first Op counts for more than it is.
"""

from typing import NamedTuple

from marl_ros.arrays import Record, Records, record
from marl_ros.compiling import kernel
from marl_ros.coordination.agent import NOBODY, TERMINAL, Mailboxes
from marl_ros.learning import td
from marl_ros.robots.plane import point, write
from marl_ros.scenarios.soccer import actor_critic
from marl_ros.scenarios.soccer.actor import KEEPING, SCORING, Actors, layer_of, rate
from marl_ros.scenarios.soccer.critic import Critics, assess
from marl_ros.scenarios.soccer.options import (
    FACE,
    HOLDING,
    OPTION,
    PASS_ON,
    STEPS,
    list_places,
    list_plays,
)
from marl_ros.scenarios.soccer.pitch import MOST_PLAYERS, Pitch
from marl_ros.scenarios.soccer.scripts import Passing, scripted_receiver
from marl_ros.scenarios.soccer.sight import KEEPAWAY, KEEPER, SUPPORTER, mates, number

FREE, TAKE_POSITION, TAKE_PASS = range(3)  # a command's action
COMMAND = record(heard=float, action=float, spot=(float, (2,)))
EVALUATION = record(heard=float, accepted=float, valid=float, opinion=float)

FLIGHT_STEPS = 20  # after which a pass that nobody has taken up is a loose ball
IDLE = -1  # in place of a role: there is nothing to choose

_EACH = (MOST_PLAYERS,)
PLAN = record(option=OPTION, duty=int, age=int)  # the duty is the role that it was chosen in
TACTICIAN = record(
    learns=bool,
    passes_by_script=bool,  # in keepaway
    stands_by_script=bool,
    plans=(PLAN, _EACH),  # its own, and those that it commands
    receiver=int,  # of the pass that it is playing or has played, or NOBODY
    flight=int,  # steps since it had the ball
    agreed=int,  # the team-mate that has accepted a pass, or NOBODY
    refused=(int, _EACH),
    willing=(int, _EACH),
)


class Tactics(NamedTuple):
    pitch: Pitch
    passing: Passing
    influence: td.Decay  # the share of a receiver's Op that its passer gets on top
    tacticians: Records
    actors: Actors
    critics: Critics


@kernel
def forget_plans(team: Tactics, row: int) -> None:
    """As an episode begins or play is stopped."""
    me = team.tacticians[row]
    me.receiver = me.agreed = NOBODY
    for mate in range(MOST_PLAYERS):
        me.refused[mate], me.plans[mate].duty = False, IDLE
    team.actors.memories[row].pending = 0
    for layer in (KEEPING, SCORING):
        td.clear_traces(team.critics.learner_states[row, layer])


@kernel
def reflect(team: Tactics, mailboxes: Mailboxes, row: int) -> float:
    """Learn from the last step. Returns what the state is worth."""
    percept, actors, learns = mailboxes.percepts[row], team.actors, team.tacticians[row].learns
    layer, memory = layer_of(percept.sight), actors.memories[row]
    error = assess(team.critics, row, layer, team.pitch, percept, learns)
    mailboxes.decisions[row].td_error = error
    actor_critic.credit(
        memory, error, 0.0 if percept.phase >= TERMINAL else actors.rule.gamma_lambda
    )
    critic = team.critics.learner_states[row, layer]
    actor_critic.learn(actors.rule, memory, actors.tables[row, layer], critic.steps, MOST_PLAYERS)
    return float(critic.values[0])


@kernel
def make_plans(team: Tactics, mailboxes: Mailboxes, row: int, duty: int) -> None:
    """Renew the plans that have run out: its own, and a holder's for those whom it commands."""
    percept, me = mailboxes.percepts[row], team.tacticians[row]
    sight = percept.sight
    directs = sight.holds and sight.possession > 0 and not me.stands_by_script
    for mate in mates(sight):
        edge = percept.children[mate] != NOBODY
        # A new holder still has a parent, and gets its own edges in the next step.
        soon = mailboxes.commands_in[row, 0].heard and sight.roles[mate] != KEEPER
        me.refused[mate] &= edge
        me.willing[mate] = mate != number(sight) and (edge or soon) and not me.refused[mate]
    for k in mates(sight):  # itself first, since its commands depend on its own plan
        player = (number(sight) + k) % len(mates(sight))
        plan = me.plans[player]
        if k:
            commanded = directs and me.willing[player] and player != me.receiver
            duty = SUPPORTER if commanded and percept.children[player] != NOBODY else IDLE
        plan.age += 1
        refused = plan.option.receiver != NOBODY and me.refused[plan.option.receiver]
        if duty != IDLE and (duty != plan.duty or plan.age >= STEPS[plan.option.kind] or refused):
            choose(team, row, sight, player, duty)
        plan.duty = duty
        if k == 0:
            follow_pass(me, sight, plan.option)


@kernel
def choose(team: Tactics, row: int, sight: Record, player: int, duty: int) -> None:
    """Give `player` a new plan. A scripted place is the menu's first, the usual one."""
    me, actors, layer = team.tacticians[row], team.actors, layer_of(sight)
    memory, options, plan = actors.memories[row], actors.options[row], me.plans[player]
    menu, plan.age = actor_critic.blank_menu(memory), 0
    if duty == HOLDING:
        list_plays(team.pitch, sight, me.willing, menu, options)
    else:
        list_places(team.pitch, sight, player, duty, menu, options)
    chosen = 0
    if duty == HOLDING and layer == KEEPING and me.passes_by_script:
        receiver, pressed = scripted_receiver(team.passing, sight)
        kind = PASS_ON if pressed else FACE
        for k in range(menu.options):
            if options[k].receiver == receiver and options[k].kind == kind:
                chosen = k
    elif menu.options > 1 and (duty == HOLDING or not me.stands_by_script):
        rate(actors, row, team.pitch, sight, player, me.plans[number(sight)].option, menu)
        chosen = actor_critic.choose(actors.rule, memory, menu, me.learns)
    option, taken = plan.option, options[chosen]
    option.kind, option.target = taken.kind, taken.target
    option.receiver, option.usual = taken.receiver, taken.usual


@kernel
def follow_pass(me: Record, sight: Record, option: Record) -> None:
    """A receiver stays one until somebody has the ball, or it has run loose."""
    me.flight += 1
    if sight.holds:
        me.receiver, me.flight = option.receiver if option.kind == PASS_ON else NOBODY, 0
    elif sight.possession != 0 or me.flight > FLIGHT_STEPS:
        me.receiver = NOBODY


@kernel
def give_commands(team: Tactics, mailboxes: Mailboxes, row: int) -> None:
    sight, me = mailboxes.percepts[row].sight, team.tacticians[row]
    for mate in mates(sight):
        command, plan = mailboxes.commands_out[row, mate], me.plans[mate]
        command.action = FREE
        if mate == me.receiver:
            command.action = TAKE_PASS
            write(command.spot, point(sight.mates[mate]))
        elif mate != number(sight) and plan.duty != IDLE:
            command.action = TAKE_POSITION
            write(command.spot, plan.option.target)


@kernel
def hear_evaluations(team: Tactics, mailboxes: Mailboxes, row: int) -> None:
    sight, me = mailboxes.percepts[row].sight, team.tacticians[row]
    critic = team.critics.learner_states[row, layer_of(sight)]
    passed_to, me.agreed = me.agreed, NOBODY
    for mate in mates(sight):
        evaluation = mailboxes.evaluations_in[row, mate]
        if evaluation.heard:
            me.refused[mate] = not evaluation.accepted
            if evaluation.accepted and mate == me.receiver:
                me.agreed = mate
            if evaluation.valid and not sight.holds:
                worth = evaluation.opinion
                if mate == passed_to and sight.game != KEEPAWAY:
                    worth += td.decayed(team.influence, critic.steps) * max(worth, 0.0)
                actor_critic.credit(team.actors.memories[row], worth - critic.values[0], 1.0)
