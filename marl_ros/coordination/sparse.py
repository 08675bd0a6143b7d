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
from marl_ros.coordination.agent import FIRST, NOBODY, Desks
from marl_ros.coordination.message_passing import max_plus_message
from marl_ros.coordination.senses import (
    Senses,
    discount,
    locate,
    perform,
)
from marl_ros.learning import td
from marl_ros.learning.rows import greedy
from marl_ros.learning.tiles import read_value, read_values


@kernels
class SparseTeam(NamedTuple):
    senses: Senses
    rule: td.Rule
    edge_rule: td.Rule  # cuts no traces by itself, as an edge's best pair need not be in a*
    by_edge: bool
    choosing_sweep: int
    minds: Records
    ends: Records  # [agent, parent ports then child ports]: a mind for each half of an edge
    halves: Floats  # [agent, port, row, own action × neighbour's action]
    lone_tables: Floats  # [agent, row, action]

    def sweep(self, desks: Desks, row: int, sweep: int) -> None:
        ends, percept = self.ends[row], desks.percepts[row]
        above, below = ends[: len(percept.parents)], ends[len(percept.parents) :]
        if sweep == 0:
            _open(self, percept, row)
        if sweep % 2 == 0:
            hearing, inbox = above, desks.commands_in[row]
            telling, outbox = below, desks.commands_out[row]
        else:
            hearing, inbox = below, desks.evaluations_in[row]
            telling, outbox = above, desks.evaluations_out[row]
        for port in range(len(hearing)):
            _hear(hearing[port], inbox[port], sweep < 2, sweep > self.choosing_sweep)
        if sweep == self.choosing_sweep:
            _decide(self, percept, row, desks.decisions[row])
        elif sweep == self.choosing_sweep + 1:
            desks.decisions[row].td_error = _assess(self, percept, row)
        elif sweep > self.choosing_sweep:
            _learn(self, row)
        for port in range(len(telling)):
            if telling[port].linked:
                _tell(
                    self.minds[row], ends, telling[port], outbox[port], sweep, self.choosing_sweep
                )


@kernel
def _open(team: SparseTeam, percept: Record, row: int) -> None:
    """Look up this agent's half of each edge."""
    mind, parents = team.minds[row], len(percept.parents)
    locate(team.senses, percept, mind.features, mind.tiles)
    mind.rewired = False
    if percept.phase == FIRST:
        td.forget(mind)
    for port in range(team.ends.shape[1]):
        end, half = team.ends[row, port], team.halves[row, port]
        neighbour = percept.parents[port] if port < parents else percept.children[port - parents]
        if percept.phase == FIRST:
            td.forget(end)
        if end.visits > 0:
            tiles, pair = end.visited_tiles[end.latest], end.visited_actions[end.latest]
            end.own_past = read_value(half, tiles, pair)
        end.lasting = end.visits > 0 and end.neighbour == neighbour
        mind.rewired |= end.neighbour != neighbour
        end.neighbour, end.linked = neighbour, neighbour != NOBODY
        end.message[:], end.has_their_share = 0, False
        if end.linked:
            for t in range(len(mind.tiles)):
                end.tiles[t] = mind.tiles[t]
            read_values(half, end.tiles, end.values)


@kernel
def _hear(end: Record, letter: Record, opening: bool, closing: bool) -> None:
    if opening:
        end.linked &= letter.heard != 0  # on hardware, a letter may miss its deadline
    if not (end.linked and letter.heard):
        return
    actions = len(end.message)
    for own in range(actions):
        end.message[own] = letter.message[own]
    end.their_best, end.their_action = int(letter.best), int(letter.action)
    if opening:
        for own in range(actions):
            for theirs in range(actions):
                end.their_half[own, theirs] = letter.half[theirs, own]
                end.payoffs[own, theirs] = end.values[own * actions + theirs]
                end.payoffs[own, theirs] += letter.half[theirs, own]
        if end.lasting and letter.remembers:
            end.their_past = letter.past
    if closing and end.lasting and letter.remembers:
        end.their_share, end.has_their_share = letter.share, True


@kernel
def _tell(
    mind: Record, ends: Records, end: Record, letter: Record, sweep: int, choosing: int
) -> None:
    actions = len(end.message)
    if sweep < 2:
        for own in range(actions):
            for theirs in range(actions):
                letter.half[own, theirs] = end.values[own * actions + theirs]
    if 0 < sweep < choosing:
        for own in range(actions):
            mind.support[own] = -end.message[own]
            for other in range(len(ends)):
                mind.support[own] += ends[other].message[own]
        max_plus_message(end.payoffs, mind.support, letter.message)
    else:  # the child's half is yet to come, or the choice is made
        letter.message[:] = 0
    letter.remembers, letter.past, letter.share = end.lasting, end.own_past, end.share
    letter.best, letter.action = mind.best, mind.action


@kernel
def _decide(team: SparseTeam, percept: Record, row: int, decision: Record) -> None:
    """Find this agent's part of a*, and then what it does, given what its parents do."""
    mind, ends, parents = team.minds[row], team.ends[row], len(percept.parents)
    mind.degree = 0
    for port in range(len(ends)):
        mind.degree += ends[port].linked
    for acting in range(2):
        mind.values[:] = 0
        if mind.degree == 0:
            read_values(team.lone_tables[row], mind.tiles, mind.values)
        for port in range(len(ends)):
            end = ends[port]
            if end.linked:
                theirs = end.their_action if acting else end.their_best
                for own in range(len(mind.values)):
                    known = port < parents
                    mind.values[own] += end.payoffs[own, theirs] if known else end.message[own]
        if not acting:
            mind.best = greedy(mind.values)
    mind.action = td.choose(team.rule, mind)
    perform(team.senses, percept, mind.action, decision)


@kernel
def _assess(team: SparseTeam, percept: Record, row: int) -> float:
    """Find this agent's share of the update of each of the last step's edges, and return δ_i."""
    rule, mind, ends = team.rule, team.minds[row], team.ends[row]
    gamma = discount(rule, percept)
    worth = 0.0 if mind.degree else td.next_value(rule, mind, mind.action)
    past, past_degree, mind.explored = 0.0, 0, False
    for port in range(len(ends)):
        end = ends[port]
        if end.linked:
            worth += _next_payoff(rule, mind, end) / 2
            mind.explored |= mind.action != mind.best or end.their_action != end.their_best
        if end.visits > 0:
            past += (end.own_past + end.their_past) / 2
            past_degree += 1
    target = percept.reward + gamma * worth
    error = target - past if past_degree else td.learn(rule, mind, team.lone_tables[row], target)

    for port in range(len(ends)):
        end = ends[port]
        if end.visits > 0:
            end.share, end.steps = error / past_degree, mind.steps
            if team.by_edge and end.linked and not mind.rewired:
                rise = gamma * _next_payoff(rule, mind, end) - end.own_past - end.their_past
                end.share = percept.reward / past_degree + rise / 2
    mind.steps += rule.learns and past_degree > 0
    return error


@kernel
def _learn(team: SparseTeam, row: int) -> None:
    """Update this agent's halves of the last step's edges, and remember this step's."""
    rule, mind, ends = team.rule, team.minds[row], team.ends[row]
    for port in range(len(ends)):
        end = ends[port]
        change = (end.share + end.their_share) / 2 if end.has_their_share else end.share
        td.learn(rule, end, team.halves[row, port], end.own_past + change)
        if not end.linked or (mind.explored and not rule.on_policy):
            td.forget(end)
        if end.linked:
            td.remember(team.edge_rule, end, mind.action * len(mind.values) + end.their_action)
            end.their_past = end.their_half[mind.action, end.their_action]
    if mind.degree:
        td.forget(mind)
    else:
        td.remember(rule, mind, mind.action)


@kernel
def _next_payoff(rule: td.Rule, mind: Record, end: Record) -> float:
    """Q_ij at a*, or for SARSA at the actions taken."""
    if rule.on_policy:
        return end.payoffs[mind.action, end.their_action]
    return end.payoffs[mind.best, end.their_best]
