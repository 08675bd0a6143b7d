"""An agent's body and state coding, for the learners whose messages are not commands."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from marl_ros.arrays import Floats, Ints, Record, Records, record
from marl_ros.compiling import kernel
from marl_ros.coordination.agent import FIRST, NOBODY, TERMINAL, AgentSpec, Body
from marl_ros.learning import td
from marl_ros.learning.randomness import streams
from marl_ros.learning.tiles import encode, read_value, read_values


class Senses(NamedTuple):
    body: Body
    tilings: Records
    silence: Records


def senses(spec: AgentSpec, tilings: Records) -> Senses:
    return Senses(spec.body, tilings, silence(spec))


def silence(spec: AgentSpec) -> Records:
    """For each parent port, a command that was not heard."""
    command = record(heard=float, action=float, context=(float, (spec.context_size,)))
    return np.zeros(spec.parent_ports, command)


def heard_context(spec: AgentSpec, inbox: Records) -> Records:
    """The commands that a body is shown: those in `inbox`, if the learner's carry a context."""
    return inbox if "context" in (inbox.dtype.names or ()) else silence(spec)


def blank_learner_states(
    spec: AgentSpec, agents: Sequence[int], seed: int, tilings: int, choices: int, **more: Any
) -> Records:
    """A learner state for each agent, with its own random stream and room for its features."""
    features = (np.float32, (len(spec.features),))
    learner_states = np.zeros(
        len(agents), td.learner_state_type(tilings, choices, features=features, **more)
    )
    learner_states["stream"] = streams(seed, max(agents) + 1)[list(agents)]
    return learner_states


def experience(learner_states: Records, row: int) -> Mapping[str, NDArray[Any]]:
    """The part of a learner state that outlasts an episode."""
    return {
        "steps": learner_states["steps"][row : row + 1],
        "stream": learner_states["stream"][row],
    }


@kernel
def locate(senses: Senses, percept: Record, features: Floats, tiles: Ints) -> None:
    """Write the rows of the state that an agent sees."""
    senses.body.describe(percept.sight, senses.silence, features)
    encode(senses.tilings, features, tiles)


@kernel
def perform(senses: Senses, percept: Record, action: int, decision: Record) -> None:
    decision.action, decision.followed = action, NOBODY
    senses.body.act(percept.sight, senses.silence, action, decision.control)


@kernel
def discount(rule: td.Rule, percept: Record) -> float:
    """γ, or 0 in a terminal state."""
    return 0.0 if percept.phase == TERMINAL else rule.discount


@kernel
def last_value(state: Record, table: Floats) -> float:
    """Q of the latest state and action that have a trace, or 0 at the start of an episode."""
    tiles, action = state.visited_tiles[state.latest], state.visited_actions[state.latest]
    return read_value(table, tiles, action) if state.visits else 0.0


@kernel
def act_alone(
    senses: Senses, rule: td.Rule, state: Record, table: Floats, percept: Record, decision: Record
) -> float:
    """Decide by the agent's own table. Returns the TD target for the step before."""
    if percept.phase == FIRST:
        td.clear_traces(state)
    locate(senses, percept, state.features, state.tiles)
    read_values(table, state.tiles, state.values)
    action = td.choose(rule, state)
    perform(senses, percept, action, decision)
    return percept.reward + discount(rule, percept) * td.next_value(rule, state, action)
