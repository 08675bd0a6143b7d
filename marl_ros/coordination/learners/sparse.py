"""Sparse cooperative Q-learning (Kok and Vlassis), with max-plus along the graph's edges.

The team's value is a sum of edge values Q_ij(s, a_i, a_j). With a* the best joint action at s′:

    edge update:   Q_ij += α[R_i/deg i + R_j/deg j + γ·Q_ij(s′, a*) − Q_ij(s, a)]
    agent update:  Q_ij += α[δ_i/deg i + δ_j/deg j],  δ_i the TD error of Q_i = ½·Σ_j Q_ij

Each end of an edge keeps a half of Q_ij, over its own state, so edges may come and go. The ends
swap their shares of the update, and each makes half of the sum: halves that followed their own
shares would drift apart without limit. An agent without edges uses a table of its own, and a step
that changes an agent's neighbours takes the agent update.

Each pair of sweeps before the last three is an iteration of max-plus. Then agents choose on the way
down, given their parents' choices, which is exact on a tree, find their shares on the way up, and
learn on the way down again.
"""

from typing import NamedTuple

from marl_ros.arrays import Floats, Record, Records
from marl_ros.compiling import kernel, kernels
from marl_ros.coordination.agent import FIRST, NOBODY, Mailboxes
from marl_ros.coordination.learners.senses import (
    Senses,
    discount,
    locate,
    perform,
)
from marl_ros.coordination.solvers.max_plus import max_plus_message
from marl_ros.learning import td
from marl_ros.learning.simd import greedy
from marl_ros.learning.tiles import read_value, read_values


@kernels
class SparseTeam(NamedTuple):
    senses: Senses
    rule: td.Rule
    edge_rule: td.Rule  # cuts no traces by itself, as an edge's best pair need not be in a*
    by_edge: bool
    choosing_sweep: int
    learner_states: Records
    ends: (
        Records  # [agent, parent ports then child ports]: a learner state for each half of an edge
    )
    halves: Floats  # [agent, port, row, own action × neighbour's action]
    lone_tables: Floats  # [agent, row, action]

    def sweep(self, mailboxes: Mailboxes, row: int, sweep: int) -> None:
        ends, percept = self.ends[row], mailboxes.percepts[row]
        above, below = ends[: len(percept.parents)], ends[len(percept.parents) :]
        if sweep == 0:
            _open(self, percept, row)
        if sweep % 2 == 0:
            hearing, inbox = above, mailboxes.commands_in[row]
            telling, outbox = below, mailboxes.commands_out[row]
        else:
            hearing, inbox = below, mailboxes.evaluations_in[row]
            telling, outbox = above, mailboxes.evaluations_out[row]
        for port in range(len(hearing)):
            _hear(hearing[port], inbox[port], sweep < 2, sweep > self.choosing_sweep)
        if sweep == self.choosing_sweep:
            _decide(self, percept, row, mailboxes.decisions[row])
        elif sweep == self.choosing_sweep + 1:
            mailboxes.decisions[row].td_error = _assess(self, percept, row)
        elif sweep > self.choosing_sweep:
            _learn(self, row)
        for port in range(len(telling)):
            if telling[port].linked:
                _tell(
                    self.learner_states[row],
                    ends,
                    telling[port],
                    outbox[port],
                    sweep,
                    self.choosing_sweep,
                )


@kernel
def _open(team: SparseTeam, percept: Record, row: int) -> None:
    """Look up this agent's half of each edge."""
    state, parents = team.learner_states[row], len(percept.parents)
    locate(team.senses, percept, state.features, state.tiles)
    state.rewired = False
    if percept.phase == FIRST:
        td.clear_traces(state)
    for port in range(team.ends.shape[1]):
        end, half = team.ends[row, port], team.halves[row, port]
        neighbour = percept.parents[port] if port < parents else percept.children[port - parents]
        if percept.phase == FIRST:
            td.clear_traces(end)
        if end.visits > 0:
            tiles, pair = end.visited_tiles[end.latest], end.visited_actions[end.latest]
            end.own_past = read_value(half, tiles, pair)
        end.lasting = end.visits > 0 and end.neighbour == neighbour
        state.rewired |= end.neighbour != neighbour
        end.neighbour, end.linked = neighbour, neighbour != NOBODY
        end.message[:], end.has_their_share = 0, False
        if end.linked:
            for t in range(len(state.tiles)):
                end.tiles[t] = state.tiles[t]
            read_values(half, end.tiles, end.values)


@kernel
def _hear(end: Record, message: Record, opening: bool, closing: bool) -> None:
    if opening:
        end.linked &= message.heard != 0  # on hardware, a message may miss its deadline
    if not (end.linked and message.heard):
        return
    actions = len(end.message)
    for own in range(actions):
        end.message[own] = message.message[own]
    end.their_best, end.their_action = int(message.best), int(message.action)
    if opening:
        for own in range(actions):
            for theirs in range(actions):
                end.their_half[own, theirs] = message.half[theirs, own]
                end.payoffs[own, theirs] = end.values[own * actions + theirs]
                end.payoffs[own, theirs] += message.half[theirs, own]
        if end.lasting and message.remembers:
            end.their_past = message.past
    if closing and end.lasting and message.remembers:
        end.their_share, end.has_their_share = message.share, True


@kernel
def _tell(
    state: Record, ends: Records, end: Record, message: Record, sweep: int, choosing: int
) -> None:
    actions = len(end.message)
    if sweep < 2:
        for own in range(actions):
            for theirs in range(actions):
                message.half[own, theirs] = end.values[own * actions + theirs]
    if 0 < sweep < choosing:
        for own in range(actions):
            state.support[own] = -end.message[own]
            for other in range(len(ends)):
                state.support[own] += ends[other].message[own]
        max_plus_message(end.payoffs, state.support, message.message)
    else:  # the child's half is yet to come, or the choice is made
        message.message[:] = 0
    message.remembers, message.past, message.share = end.lasting, end.own_past, end.share
    message.best, message.action = state.best, state.action


@kernel
def _decide(team: SparseTeam, percept: Record, row: int, decision: Record) -> None:
    """Find this agent's part of a*, and then what it does, given what its parents do."""
    state, ends, parents = team.learner_states[row], team.ends[row], len(percept.parents)
    state.degree = 0
    for port in range(len(ends)):
        state.degree += ends[port].linked
    for acting in range(2):
        state.values[:] = 0
        if state.degree == 0:
            read_values(team.lone_tables[row], state.tiles, state.values)
        for port in range(len(ends)):
            end = ends[port]
            if end.linked:
                theirs = end.their_action if acting else end.their_best
                for own in range(len(state.values)):
                    known = port < parents
                    state.values[own] += end.payoffs[own, theirs] if known else end.message[own]
        if not acting:
            state.best = greedy(state.values)
    state.action = td.choose(team.rule, state)
    perform(team.senses, percept, state.action, decision)


@kernel
def _assess(team: SparseTeam, percept: Record, row: int) -> float:
    """Find this agent's share of the update of each of the last step's edges, and return δ_i."""
    rule, state, ends = team.rule, team.learner_states[row], team.ends[row]
    gamma = discount(rule, percept)
    worth = 0.0 if state.degree else td.next_value(rule, state, state.action)
    past, past_degree, state.explored = 0.0, 0, False
    for port in range(len(ends)):
        end = ends[port]
        if end.linked:
            worth += _next_payoff(rule, state, end) / 2
            state.explored |= state.action != state.best or end.their_action != end.their_best
        if end.visits > 0:
            past += (end.own_past + end.their_past) / 2
            past_degree += 1
    target = percept.reward + gamma * worth
    error = target - past if past_degree else td.learn(rule, state, team.lone_tables[row], target)

    for port in range(len(ends)):
        end = ends[port]
        if end.visits > 0:
            end.share, end.steps = error / past_degree, state.steps
            if team.by_edge and end.linked and not state.rewired:
                rise = gamma * _next_payoff(rule, state, end) - end.own_past - end.their_past
                end.share = percept.reward / past_degree + rise / 2
    state.steps += rule.learns and past_degree > 0
    return error


@kernel
def _learn(team: SparseTeam, row: int) -> None:
    """Update this agent's halves of the last step's edges, and remember this step's."""
    rule, state, ends = team.rule, team.learner_states[row], team.ends[row]
    for port in range(len(ends)):
        end = ends[port]
        change = (end.share + end.their_share) / 2 if end.has_their_share else end.share
        td.learn(rule, end, team.halves[row, port], end.own_past + change)
        if not end.linked or (state.explored and not rule.on_policy):
            td.clear_traces(end)
        if end.linked:
            td.add_trace(team.edge_rule, end, state.action * len(state.values) + end.their_action)
            end.their_past = end.their_half[state.action, end.their_action]
    if state.degree:
        td.clear_traces(state)
    else:
        td.add_trace(rule, state, state.action)


@kernel
def _next_payoff(rule: td.Rule, state: Record, end: Record) -> float:
    """Q_ij at a*, or for SARSA at the actions taken."""
    if rule.on_policy:
        return end.payoffs[state.action, end.their_action]
    return end.payoffs[state.best, end.their_best]
