"""Kabysh's command protocol, on top of each agent's own Q(λ).

A sender proposes an action to each child, with its own intention as context. The receiver accepts
when the proposal is nearly as good as its own choice: within β of the way from its best action to
its worst. So at β = 1 it always obeys, and at β = 0 it hears nothing and acts alone.

One step later the receiver answers with the evaluation Op = r + γ·max Q(s′, ·), and the sender
learns Q(s, command) += α(Op − Q(s, command)). A refusal is marked as such and carries the regret
that the receiver expected from obeying, which the sender takes off Op.
"""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from marl_ros.arrays import Floats, Records, record
from marl_ros.compiling import kernel, kernels
from marl_ros.coordination.agent import FIRST, NOBODY, TERMINAL, AgentSpec, Body, Desks, Learner
from marl_ros.coordination.settings import TeamSettings
from marl_ros.learning import td
from marl_ros.learning.randomness import streams
from marl_ros.learning.rows import highest, lowest
from marl_ros.learning.tiles import (
    add_value,
    blank_tables,
    coding,
    encode,
    read_value,
    read_values,
)

EVALUATION = record(heard=float, valid=float, accepted=float, opinion=float, regret=float)


@kernels
class CommandTeam(NamedTuple):
    body: Body
    rule: td.Rule
    tilings: Records
    command_tilings: Records
    minds: Records
    tables: Floats  # [agent, row, action]
    command_tables: Floats  # [agent, child port, row, action]
    betas: Floats  # [agent, sender]
    answers: Records  # [agent, parent port]: how the latest command was taken
    issued: Records  # [agent, child port, 2]: this step's command and the last's, by parity

    def sweep(self, desks: Desks, row: int, sweep: int) -> None:
        if sweep == 0:
            decide(self, desks, row)
            issue(self, desks, row)
        else:
            learn_from_evaluations(self, desks, row)


@kernel
def decide(team: CommandTeam, desks: Desks, row: int) -> None:
    """Choose an action in the light of the commands, and learn from the last one."""
    rule, mind, table = team.rule, team.minds[row], team.tables[row]
    percept, commands, decision = desks.percepts[row], desks.commands_in[row], desks.decisions[row]
    if percept.phase == FIRST:
        td.forget(mind)
    for port in range(len(percept.parents)):
        sender = int(percept.parents[port])
        if sender == NOBODY or team.betas[row, sender] == 0:
            commands[port].heard = 0

    team.body.describe(percept.sight, commands, mind.features)
    encode(team.tilings, mind.features, mind.tiles)
    read_values(table, mind.tiles, mind.values)
    best = highest(mind.values)
    discount = 0.0 if percept.phase == TERMINAL else rule.discount
    evaluate(team, desks, row, percept.reward + discount * best)

    action = td.choose(rule, mind)
    followed = NOBODY
    if mind.values[action] == best:  # an agent that is exploring goes on with that
        followed = most_acceptable(mind.values, commands, percept.parents, team.betas[row])
    if followed != NOBODY:
        action = int(commands[followed].action)
    for port in range(len(percept.parents)):
        answer, command = team.answers[row, port], commands[port]
        answer.sender = percept.parents[port] if command.heard else NOBODY
        if command.heard:
            answer.accepted = followed != NOBODY and command.action == action
            answer.regret = mind.values[action] - mind.values[int(command.action)]

    target = percept.reward + discount * td.next_value(rule, mind, action)
    decision.td_error = td.learn(rule, mind, table, target)
    td.remember(rule, mind, action)
    decision.action = action
    decision.followed = NOBODY if followed == NOBODY else percept.parents[followed]
    team.body.act(percept.sight, commands, action, decision.control)


@kernel
def most_acceptable(values: Floats, commands: Records, senders: Floats, betas: Floats) -> int:
    """The port of the best command within its edge's β, or NOBODY."""
    best, worst = highest(values), lowest(values)
    chosen, least_regret = NOBODY, np.inf
    for port in range(len(senders)):
        if commands[port].heard:
            regret = best - values[int(commands[port].action)]
            if regret <= betas[int(senders[port])] * (best - worst) and regret < least_regret:
                chosen, least_regret = port, regret
    return chosen


@kernel
def evaluate(team: CommandTeam, desks: Desks, row: int, opinion: float) -> None:
    """Tell each parent what came of its last command, if it was a parent then too."""
    percept = desks.percepts[row]
    for port in range(len(percept.parents)):
        answer, evaluation = team.answers[row, port], desks.evaluations_out[row, port]
        evaluation.valid = team.minds[row].visits > 0 and answer.sender == percept.parents[port]
        evaluation.accepted = answer.accepted
        evaluation.regret = answer.regret
        evaluation.opinion = opinion


@kernel
def issue(team: CommandTeam, desks: Desks, row: int) -> None:
    """Propose an action to each child."""
    mind, percept = team.minds[row], desks.percepts[row]
    action = int(desks.decisions[row].action)
    mind.parity = 1 - mind.parity
    for port in range(len(percept.children)):
        issued, command = team.issued[row, port, mind.parity], desks.commands_out[row, port]
        issued.receiver = percept.children[port]
        if issued.receiver != NOBODY:
            heard = desks.commands_in[row]
            team.body.brief(percept.sight, heard, action, port, command.context, mind.features)
            encode(team.command_tilings, mind.features, issued.tiles)
            read_values(team.command_tables[row, port], issued.tiles, mind.values)
            issued.action = td.choose(team.rule, mind)
            command.action = issued.action


@kernel
def learn_from_evaluations(team: CommandTeam, desks: Desks, row: int) -> None:
    if not team.rule.learns:
        return
    mind, children = team.minds[row], desks.percepts[row].children
    for port in range(len(children)):
        issued, evaluation = (
            team.issued[row, port, 1 - mind.parity],
            desks.evaluations_in[row, port],
        )
        same_child = issued.receiver != NOBODY and issued.receiver == children[port]
        if same_child and evaluation.heard and evaluation.valid:
            table = team.command_tables[row, port]
            error = evaluation.opinion - evaluation.regret
            error -= read_value(table, issued.tiles, issued.action)
            step_size = td.decayed(team.rule.step_size, mind.steps)
            add_value(table, issued.tiles, issued.action, step_size * error)


class Commands(Learner):
    sweeps = 2
    decides_in = 0
    evaluation = EVALUATION

    def __init__(self, spec: AgentSpec, names: Sequence[str], settings: TeamSettings) -> None:
        super().__init__(spec, names, settings)
        self.command = record(heard=float, action=float, context=(float, (spec.context_size,)))
        self.coding = coding(spec.features, settings.grids)
        self.command_coding = coding(spec.features, settings.commands.grids)
        self.betas = settings.commands.betas(names, "commands")

    def team(self, agents: Sequence[int], seed: int, learns: bool, explores: bool) -> CommandTeam:
        spec, count = self.spec, len(agents)
        tilings, command_tilings = self.coding.tilings, self.command_coding.tilings
        features = (np.float32, (len(spec.features),))
        minds = np.zeros(
            count, td.mind_type(len(tilings), spec.actions, features=features, parity=int)
        )
        minds["stream"] = streams(seed, len(self.names))[list(agents)]
        answer = record(sender=int, accepted=bool, regret=float)
        issued = record(receiver=int, action=int, tiles=(np.int32, (len(command_tilings),)))
        initial_share = self.settings.learning.initial_value / len(tilings)
        return CommandTeam(
            body=spec.body,
            rule=td.rule(self.settings.learning, learns, explores),
            tilings=tilings,
            command_tilings=command_tilings,
            minds=minds,
            tables=blank_tables((count, self.coding.rows, spec.actions), initial_share),
            command_tables=blank_tables(
                (count, spec.child_ports, self.command_coding.rows, spec.actions)
            ),
            betas=self.betas[list(agents)],
            answers=np.zeros((count, spec.parent_ports), answer),
            issued=np.zeros((count, spec.child_ports, 2), issued),
        )

    def knowledge(self, team: CommandTeam, row: int) -> Mapping[str, NDArray[Any]]:
        return {
            "values": team.tables[row],
            "command_values": team.command_tables[row],
            "steps": team.minds["steps"][row : row + 1],
            "stream": team.minds["stream"][row],
        }


class Independent(Commands):
    """Each agent learns by itself: the same agents, on a graph without edges."""

    uses_graph = False
