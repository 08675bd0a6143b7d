"""A good joint action in bounded time, by anytime max-plus (Kok and Vlassis).

An iteration is a sweep up the breadth-first order of the agents, then one down it. On the way down
each agent chooses given the choices before it, which settles ties consistently, so the first
iteration is exact on a tree. With cycles there is no guarantee: the best joint action seen is kept.
"""

from math import inf
from numbers import Integral
from time import monotonic
from typing import Any, NamedTuple

import numpy as np

from marl_ros.arrays import Floats, Ints
from marl_ros.compiling import compiled, kernel
from marl_ros.coordination.solvers.graph import CoordinationGraph, JointAction
from marl_ros.coordination.solvers.max_plus_plan import Schedule, plan_messages
from marl_ros.errors import InputError

UNDECIDED = -1
SETTLED = 1e-9
"""Messages have converged when none moves by more than this share of the largest."""


@kernel
def max_plus_message(payoffs: Floats, support: Floats, message: Floats) -> None:
    """Write μ_ij(a_j) = max over a_i of payoffs[a_i, a_j] + support[a_i], less its mean.

    `support` is the sender's own payoff plus the messages from its other neighbours. For the
    opposite direction pass `payoffs.T`. `message` must not overlap the other two.
    """
    for theirs in range(payoffs.shape[1]):
        best = -np.inf
        for own in range(payoffs.shape[0]):
            best = max(best, payoffs[own, theirs] + support[own])
        message[theirs] = best
    _centre(message[: payoffs.shape[1]])


def max_plus(
    graph: CoordinationGraph, iterations: int = 50, time_limit_s: float | None = None
) -> JointAction:
    """The best joint action found in `iterations`, or fewer if the messages converge.

    No iteration but the first starts after `time_limit_s` of wall time.
    """
    if not isinstance(iterations, Integral) or iterations < 1:
        raise InputError(f"iterations must be a whole number above 0, not {iterations!r}")
    if time_limit_s is not None and not time_limit_s >= 0:
        raise InputError(f"time_limit_s must be 0 or more, not {time_limit_s}")
    deadline = monotonic() + (inf if time_limit_s is None else time_limit_s)
    schedule, sources, targets = plan_messages(graph.structure)
    state = _blank_state(schedule, graph)
    np.add.at(state.payoffs, targets, graph.payoffs[sources])
    batch, value = int(iterations) if time_limit_s is None else 1, -inf
    for _ in range(iterations // batch):
        value, converged = compiled(_iterate)(schedule, state, batch, value)
        if converged or monotonic() >= deadline:
            break
    return JointAction(state.best_actions, value)


class _State(NamedTuple):
    payoffs: Floats
    messages: Floats
    """From each factor to each of its agents."""
    beliefs: Floats
    """Per agent and action, the sum of the messages to it."""
    support: Floats
    fresh: Floats
    scores: Floats
    actions: Ints
    best_actions: Ints


def _blank_state(schedule: Schedule, graph: CoordinationGraph) -> _State:
    n_agents, widest = len(graph.n_actions), schedule.most_actions
    return _State(
        payoffs=graph.payoffs.copy(),
        messages=np.zeros(schedule.n_message_entries),
        beliefs=np.zeros(schedule.n_belief_entries),
        support=np.empty(widest),
        fresh=np.empty(widest),
        scores=np.empty(widest),
        actions=np.empty(n_agents, np.int64),
        best_actions=np.zeros(n_agents, np.int64),
    )


def _iterate(schedule: Schedule, state: _State, iterations: int, best: float) -> tuple[float, bool]:
    for _ in range(iterations):
        change = _sweep(schedule, state)
        value = _payoff(schedule, state)
        if value > best:
            best = value
            for agent, action in enumerate(state.actions):
                state.best_actions[agent] = action
        if change <= SETTLED * _largest(state.messages):
            return best, True
    return best, False


@kernel
def _sweep(schedule: Schedule, state: _State) -> float:
    """Pass messages up and down, then choose. Returns the largest change of a message."""
    state.actions[:] = UNDECIDED
    change = 0.0
    for index in schedule.updates:
        change = max(change, _update(schedule, schedule.links[index], state))
    for agent in schedule.agents:
        state.actions[agent.number] = _choose(schedule, agent, state)
    return change


@kernel
def _update(schedule: Schedule, link: Any, state: _State) -> float:
    """Renew the message of the link's factor to its agent."""
    factor = schedule.factors[link.factor]
    links = schedule.links[factor.first_link : factor.end_link]
    fresh = state.fresh[: link.n_actions]
    if len(links) == 2:
        _pair_message(factor, links, link, state, fresh)
    else:
        _best_completions(factor, links, link, state, fresh)
        _centre(fresh)
    message, belief = state.messages[link.message :], state.beliefs[link.belief :]
    change = 0.0
    for action in range(link.n_actions):
        change = max(change, abs(fresh[action] - message[action]))
        belief[action] += fresh[action] - message[action]
        message[action] = fresh[action]
    return change


@kernel
def _pair_message(factor: Any, links: Any, link: Any, state: _State, message: Floats) -> None:
    table = state.payoffs[factor.start : factor.end].reshape(links[0].n_actions, links[1].n_actions)
    forwards = link.agent == links[1].agent
    sender = links[0 if forwards else 1]
    for action in range(sender.n_actions):
        state.support[action] = _support(sender, action, state)
    if forwards:
        max_plus_message(table, state.support, message)
    else:
        max_plus_message(table.T, state.support, message)


@kernel
def _best_completions(factor: Any, links: Any, link: Any, state: _State, best: Floats) -> None:
    """Per action of the link's agent, the most that the factor and its undecided agents add."""
    start, n_completions = factor.start, 1
    for other in links:
        if state.actions[other.agent] != UNDECIDED:
            start += state.actions[other.agent] * other.stride
        elif other.agent != link.agent:
            n_completions *= other.n_actions
    best[:] = -np.inf
    for completion in range(n_completions):
        place, support, digits = start, 0.0, completion
        for other in links:
            if state.actions[other.agent] == UNDECIDED and other.agent != link.agent:
                digits, action = divmod(digits, other.n_actions)
                place += action * other.stride
                support += _support(other, action, state)
        for action in range(link.n_actions):
            best[action] = max(best[action], state.payoffs[place + action * link.stride] + support)


@kernel
def _choose(schedule: Schedule, agent: Any, state: _State) -> int:
    """The agent's best action, given the choices made so far and the messages of the rest."""
    scores, fresh = state.scores[: agent.n_actions], state.fresh[: agent.n_actions]
    for action in range(agent.n_actions):
        scores[action] = state.beliefs[agent.belief + action]
    for index in schedule.informed[agent.first_informed : agent.end_informed]:
        link = schedule.links[index]
        factor = schedule.factors[link.factor]
        links = schedule.links[factor.first_link : factor.end_link]
        _best_completions(factor, links, link, state, fresh)
        for action in range(agent.n_actions):
            scores[action] += fresh[action] - state.messages[link.message + action]
    best = 0
    for action in range(agent.n_actions):
        if scores[action] > scores[best]:
            best = action
    return best


@kernel
def _support(link: Any, action: int, state: _State) -> float:
    """What the agent's other factors make of this action."""
    return state.beliefs[link.belief + action] - state.messages[link.message + action]


@kernel
def _payoff(schedule: Schedule, state: _State) -> float:
    total = 0.0
    for factor in schedule.factors:
        place = factor.start
        for link in schedule.links[factor.first_link : factor.end_link]:
            place += state.actions[link.agent] * link.stride
        total += state.payoffs[place]
    return total


@kernel
def _centre(message: Floats) -> None:
    total = 0.0
    for entry in message:
        total += entry
    for action in range(len(message)):
        message[action] -= total / len(message)


@kernel
def _largest(values: Floats) -> float:
    largest = 0.0
    for value in values:
        largest = max(largest, abs(value))
    return largest
