"""Kabysh's command protocol, on top of each agent's own Q(λ).

A sender proposes an action to each child, with its own intention as context. The receiver accepts
when the proposal is nearly as good as its own choice: within β of the way from its best action to
its worst. So at β = 1 it always obeys, and at β = 0 it hears nothing and acts alone.

One step later the receiver answers with the evaluation Op = r + γ·max Q(s′, ·), and the sender
learns Q(s, command) += α(Op − Q(s, command)). A refusal is marked as such and carries the regret
that the receiver expected from obeying, which the sender takes off Op.

With `commands.influence`, evaluations also enter the sender's own choice, as in Kabysh's equation
(1). It learns I(s, a) ≈ Σ β·(Op − Q(s, command)), which is how much better than expected its
children fare after its action a, and acts on Q + I. I is a plain table, on the first layer of the
agent's first grid.
"""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from marl_ros.arrays import Floats, Records, record
from marl_ros.compiling import kernel, kernels
from marl_ros.coordination.agent import FIRST, NOBODY, TERMINAL, AgentSpec, Body, Learner, Mailboxes
from marl_ros.coordination.settings import TeamSettings
from marl_ros.learning import td
from marl_ros.learning.randomness import streams
from marl_ros.learning.simd import add_row, highest, lowest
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
    learner_states: Records
    tables: Floats  # [agent, row, action]
    command_tables: Floats  # [agent, child port, row, action]
    influence_tables: Floats  # [agent, row, action]
    proposes: bool
    evaluates: bool
    betas: Floats  # [agent, sender]
    child_betas: Floats  # [agent, receiver]
    answers: Records  # [agent, parent port]: how the latest command was taken
    issued: Records  # [agent, child port, 2]: this step's command and the last's, by parity

    def sweep(self, mailboxes: Mailboxes, row: int, sweep: int) -> None:
        if sweep == 0:
            decide(self, mailboxes, row)
            issue(self, mailboxes, row)
        else:
            learn_from_evaluations(self, mailboxes, row)


@kernel
def decide(team: CommandTeam, mailboxes: Mailboxes, row: int) -> None:
    """Choose an action in the light of the commands, and learn from the last one."""
    rule, state, table = team.rule, team.learner_states[row], team.tables[row]
    percept, decision = mailboxes.percepts[row], mailboxes.decisions[row]
    commands = mailboxes.commands_in[row]
    if percept.phase == FIRST:
        td.clear_traces(state)
    for port in range(len(percept.parents)):
        sender = int(percept.parents[port])
        if sender == NOBODY or team.betas[row, sender] == 0:
            commands[port].heard = 0

    team.body.describe(percept.sight, commands, state.features)
    encode(team.tilings, state.features, state.tiles)
    read_values(table, state.tiles, state.values)
    best = highest(state.values)
    discount = 0.0 if percept.phase == TERMINAL else rule.discount
    evaluate(team, mailboxes, row, percept.reward + discount * best)

    add_row(state.values, team.influence_tables[row, state.tiles[0]])
    action = td.choose(rule, state)
    followed = NOBODY
    if team.proposes and state.values[action] == highest(state.values):  # unless it is exploring
        followed = most_acceptable(state.values, commands, percept.parents, team.betas[row])
    if followed != NOBODY:
        state.swayed += state.values[int(commands[followed].action)] < state.values[action]
        action = int(commands[followed].action)
    for port in range(len(percept.parents)):
        answer, command = team.answers[row, port], commands[port]
        answer.sender = percept.parents[port] if command.heard else NOBODY
        if command.heard:
            answer.accepted = followed != NOBODY and command.action == action
            answer.regret = state.values[action] - state.values[int(command.action)]

    next_value = read_value(table, state.tiles, action) if rule.on_policy else best
    decision.td_error = td.learn(rule, state, table, percept.reward + discount * next_value)
    td.add_trace(rule, state, action)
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
def evaluate(team: CommandTeam, mailboxes: Mailboxes, row: int, opinion: float) -> None:
    """Tell each parent what came of its last command, if it was a parent then too."""
    percept = mailboxes.percepts[row]
    for port in range(len(percept.parents)):
        answer, evaluation = team.answers[row, port], mailboxes.evaluations_out[row, port]
        was_heard = team.learner_states[row].visits > 0 and answer.sender == percept.parents[port]
        evaluation.valid = team.evaluates and was_heard
        evaluation.accepted = answer.accepted
        evaluation.regret = answer.regret
        evaluation.opinion = opinion


@kernel
def issue(team: CommandTeam, mailboxes: Mailboxes, row: int) -> None:
    """Propose an action to each child."""
    state, percept = team.learner_states[row], mailboxes.percepts[row]
    action = int(mailboxes.decisions[row].action)
    state.parity = 1 - state.parity
    state.acted[state.parity, 0], state.acted[state.parity, 1] = state.tiles[0], action
    for port in range(len(percept.children)):
        issued, command = team.issued[row, port, state.parity], mailboxes.commands_out[row, port]
        issued.receiver = percept.children[port]
        if issued.receiver != NOBODY:
            heard = mailboxes.commands_in[row]
            team.body.brief(percept.sight, heard, action, port, command.context, state.features)
        if issued.receiver != NOBODY and team.proposes:
            encode(team.command_tilings, state.features, issued.tiles)
            read_values(team.command_tables[row, port], issued.tiles, state.values)
            issued.action = td.choose(team.rule, state)
            command.action = issued.action


@kernel
def learn_from_evaluations(team: CommandTeam, mailboxes: Mailboxes, row: int) -> None:
    if not team.rule.learns:
        return
    state, children = team.learner_states[row], mailboxes.percepts[row].children
    step_size, influence, evaluated = td.decayed(team.rule.step_size, state.steps), 0.0, False
    for port in range(len(children)):
        issued = team.issued[row, port, 1 - state.parity]
        evaluation = mailboxes.evaluations_in[row, port]
        same_child = issued.receiver != NOBODY and issued.receiver == children[port]
        if same_child and evaluation.heard and evaluation.valid:
            table = team.command_tables[row, port]
            error = evaluation.opinion - evaluation.regret
            error -= read_value(table, issued.tiles, issued.action)
            add_value(table, issued.tiles, issued.action, step_size * error)
            influence, evaluated = influence + team.child_betas[row, issued.receiver] * error, True
    if evaluated:
        tile, action = state.acted[1 - state.parity, 0], state.acted[1 - state.parity, 1]
        influences = team.influence_tables[row, tile]
        influences[action] += step_size * (influence - influences[action])


class Commands(Learner):
    sweeps = 2
    decides_in = 0
    evaluation = EVALUATION
    optional = ("influence_values",)
    proposes = True

    def __init__(self, spec: AgentSpec, names: Sequence[str], settings: TeamSettings) -> None:
        super().__init__(spec, names, settings)
        self.command = record(heard=float, action=float, context=(float, (spec.context_size,)))
        self.coding = coding(spec.features, settings.grids)
        self.command_coding = coding(spec.features, settings.commands.grids or settings.grids)
        self.betas = settings.commands.betas(names, "commands")

    def team(self, agents: Sequence[int], seed: int, learns: bool, explores: bool) -> CommandTeam:
        spec, count = self.spec, len(agents)
        tilings, command_tilings = self.coding.tilings, self.command_coding.tilings
        features = (np.float32, (len(spec.features),))
        state_type = td.learner_state_type(
            len(tilings),
            spec.actions,
            features=features,
            parity=int,
            acted=(int, (2, 2)),  # by parity: the row of the influence table, and the action
            swayed=int,  # how often a command has drawn it from the action that it preferred
        )
        learner_states = np.zeros(count, state_type)
        first_rows = tilings["first"][1] if len(tilings) > 1 else self.coding.rows
        learner_states["stream"] = streams(seed, len(self.names))[list(agents)]
        answer = record(sender=int, accepted=bool, regret=float)
        issued = record(receiver=int, action=int, tiles=(np.int32, (len(command_tilings),)))
        initial_share = self.settings.learning.initial_value / len(tilings)
        return CommandTeam(
            body=spec.body,
            rule=td.rule(self.settings.learning, learns, explores),
            tilings=tilings,
            command_tilings=command_tilings,
            learner_states=learner_states,
            tables=blank_tables((count, self.coding.rows, spec.actions), initial_share),
            command_tables=blank_tables(
                (count, spec.child_ports, self.command_coding.rows, spec.actions)
            ),
            influence_tables=blank_tables((count, int(first_rows), spec.actions)),
            proposes=self.proposes,
            evaluates=self.proposes and self.settings.commands.evaluations,
            betas=self.betas[list(agents)],
            child_betas=self.betas.T[list(agents)].copy() * self.settings.commands.influence,
            answers=np.zeros((count, spec.parent_ports), answer),
            issued=np.zeros((count, spec.child_ports, 2), issued),
        )

    def state_dict(self, team: CommandTeam, row: int) -> Mapping[str, NDArray[Any]]:
        return {
            "values": team.tables[row],
            "command_values": team.command_tables[row],
            "influence_values": team.influence_tables[row],
            "steps": team.learner_states["steps"][row : row + 1],
            "stream": team.learner_states["stream"][row],
        }


class Context(Commands):
    """The control for commands: the same context, with no proposal and no evaluation."""

    sweeps = 1
    proposes = False


class Independent(Commands):
    """Each agent learns by itself: the same agents, on a graph without edges."""

    uses_graph = False
