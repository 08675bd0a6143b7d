"""Influence-value Q-learning (after Barrios-Aranibar and Gonçalves).

An agent adds its neighbours' opinions of its last action to its own TD error:

    I_i = Σ_j β_i(j)·Op_j(i),    Op_j(i) = δ_j·OI if δ_j < 0, else δ_j·(1 − OI),

where δ_j is the neighbour's TD error, and OI the share of its visits to that state in which i chose
that action. So a habit is blamed for a neighbour's loss, and a novelty praised for its gain. Only δ
travels, both ways along each edge: an agent counts its own habits.
"""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from numpy.typing import NDArray

from marl_ros.arrays import Floats, Ints, Records, record
from marl_ros.compiling import kernel, kernels
from marl_ros.coordination.agent import AgentSpec, Learner, Mailboxes
from marl_ros.coordination.learners.senses import (
    Senses,
    act_alone,
    blank_learner_states,
    experience,
    last_value,
    senses,
)
from marl_ros.coordination.settings import TeamSettings
from marl_ros.learning import td
from marl_ros.learning.tiles import add_value, blank_tables, coding, read_value


@kernels
class InfluenceTeam(NamedTuple):
    senses: Senses
    rule: td.Rule
    learner_states: Records
    tables: Floats  # [agent, row, action]
    habits: Floats  # likewise: how often each action was taken
    betas: Floats  # [agent, neighbour]

    def sweep(self, mailboxes: Mailboxes, row: int, sweep: int) -> None:
        if sweep == 0:
            _decide(self, mailboxes, row)
        else:
            _learn(self, mailboxes, row)


@kernel
def _decide(team: InfluenceTeam, mailboxes: Mailboxes, row: int) -> None:
    rule, state, table = team.rule, team.learner_states[row], team.tables[row]
    percept, decision = mailboxes.percepts[row], mailboxes.decisions[row]
    state.target = act_alone(team.senses, rule, state, table, percept, decision)
    decision.td_error = state.target - last_value(state, table) if state.visits else 0.0
    for outbox in (mailboxes.commands_out[row], mailboxes.evaluations_out[row]):
        for port in range(len(outbox)):
            outbox[port].td_error = decision.td_error


@kernel
def _learn(team: InfluenceTeam, mailboxes: Mailboxes, row: int) -> None:
    rule, state, percept = team.rule, team.learner_states[row], mailboxes.percepts[row]
    if rule.learns and state.visits > 0:
        tiles, last = state.visited_tiles[state.latest], state.visited_actions[state.latest]
        add_value(team.habits[row], tiles, last, 1.0)
        habit, betas = _share(team.habits[row], tiles, last), team.betas[row]
        influence = _opinions(mailboxes.commands_in[row], percept.parents, betas, habit)
        influence += _opinions(mailboxes.evaluations_in[row], percept.children, betas, habit)
        td.learn(rule, state, team.tables[row], state.target + influence)
    td.add_trace(rule, state, int(mailboxes.decisions[row].action))


@kernel
def _share(counts: Floats, tiles: Ints, action: int) -> float:
    total = 0.0
    for other in range(counts.shape[1]):
        total += read_value(counts, tiles, other)
    return read_value(counts, tiles, action) / total


@kernel
def _opinions(inbox: Records, senders: Floats, betas: Floats, habit: float) -> float:
    total = 0.0
    for port in range(len(inbox)):
        if inbox[port].heard:
            error = inbox[port].td_error
            total += betas[int(senders[port])] * error * (habit if error < 0 else 1 - habit)
    return total


class Influence(Learner):
    sweeps = 2
    decides_in = 0
    command = evaluation = record(heard=float, td_error=float)

    def __init__(self, spec: AgentSpec, names: Sequence[str], settings: TeamSettings) -> None:
        super().__init__(spec, names, settings)
        self.coding = coding(spec.features, settings.grids)
        self.betas = settings.influence.betas(names, "influence")

    def team(self, agents: Sequence[int], seed: int, learns: bool, explores: bool) -> InfluenceTeam:
        spec, learning, (tilings, rows) = self.spec, self.settings.learning, self.coding
        shape = (len(agents), rows, spec.actions)
        return InfluenceTeam(
            senses=senses(spec, tilings),
            rule=td.rule(learning, learns, explores),
            learner_states=blank_learner_states(
                spec, agents, seed, len(tilings), spec.actions, target=float
            ),
            tables=blank_tables(shape, learning.initial_value / len(tilings)),
            habits=blank_tables(shape),
            betas=self.betas[list(agents)],
        )

    def state_dict(self, team: InfluenceTeam, row: int) -> Mapping[str, NDArray[Any]]:
        own = {"values": team.tables[row], "habits": team.habits[row]}
        return {**own, **experience(team.learner_states, row)}
