"""What an agent is, to a task and to a learner. No I/O: the trainer and the nodes carry the mail.

Each step, every agent gets a percept, and then takes its learner's number of sweeps. Even sweeps
run down the coordination graph: an agent hears its parents' commands, then commands its children.
Odd sweeps run back up with evaluations. An agent's turn depends only on its own arrays and its
desk, so any schedule that respects the edges gives the same result.

Every message is a record of float64 fields, which is also its wire format.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from marl_ros.arrays import Floats, Record, Records, record
from marl_ros.coordination.settings import TeamSettings

# A percept's phase. Both TERMINAL and TRUNCATED end an episode; only TERMINAL does not bootstrap.
FIRST, MIDDLE, TERMINAL, TRUNCATED = 0, 1, 2, 3
NOBODY = -1
# The edges that a learner's mail takes: the task's, a chain through all the agents that take part,
# or those of the task's that their receivers want.
TASK_GRAPH, CHAIN, LEARNED_GRAPH = range(3)


class Body(Protocol):
    """The part of a task that runs inside an agent: a named tuple with `@kernels` methods.

    `commands` has a record for each parent port: `heard` (0 or 1) and the sender's `context`.
    """

    def describe(self, sight: Record, commands: Records, features: Floats) -> None:
        """Write the state's features, each in [0, 1]."""

    def act(self, sight: Record, commands: Records, action: int, control: Floats) -> None:
        """Write what the action asks of the actuators."""

    def brief(
        self,
        sight: Record,
        commands: Records,
        action: int,
        port: int,
        context: Floats,
        features: Floats,
    ) -> None:
        """Write what the child at `port` should be told, and any features only commands use."""


class RequestingBody(Body, Protocol):
    """A body whose actions need something that a neighbour's may need too, such as a cell.

    Action 0 is the last resort, allowed or not, and no neighbour's action 0 conflicts with it.
    """

    def allows(self, sight: Record, action: int) -> bool:
        """Whether the action could be taken if there were no neighbours."""

    def conflicts(self, sight: Record, port: int, own: int, theirs: int) -> bool:
        """Whether two actions exclude each other. The child ports follow the parent ports."""


@dataclass(frozen=True)
class AgentSpec:
    """All that a learner knows of a task."""

    body: Body
    sight: np.dtype[Any]  # what one agent senses
    features: Sequence[str]
    actions: int
    control_size: int
    context_size: int
    parent_ports: int = 1
    child_ports: int = 1
    # For a `RequestingBody`: `features` has these for the first action, then for the second, …
    action_features: Sequence[str] = ()

    @property
    def percept(self) -> np.dtype[Any]:
        return record(
            phase=float,
            reward=float,
            parents=(float, (self.parent_ports,)),  # agent numbers, or NOBODY
            children=(float, (self.child_ports,)),
            sight=self.sight,
        )

    @property
    def decision(self) -> np.dtype[Any]:
        return record(
            action=float,
            followed=float,  # the parent whose command this was, or NOBODY
            td_error=float,
            wanted=(float, (self.parent_ports,)),  # in a learned graph: 1 to hear that port next
            control=(float, (self.control_size,)),
        )


class Mailboxes(NamedTuple):
    """Agents' mail, a row each. A node holds a single row."""

    percepts: Records
    decisions: Records
    commands_in: Records  # by parent port
    commands_out: Records  # by child port
    evaluations_in: Records  # by child port
    evaluations_out: Records  # by parent port


class Team(Protocol):
    """Agents' tables and memories, a row each: a named tuple with a `@kernels` method."""

    def sweep(self, mailboxes: Mailboxes, row: int, sweep: int) -> None:
        """Take one agent's turn, touching that row alone."""


class Learner(ABC):
    """A way for agents to learn together, whatever the task."""

    sweeps: int  # in each step
    decides_in: int  # the sweep after which an agent's decision stands
    command: np.dtype[Any]  # starts with `heard`, which whoever carries the mail sets
    evaluation: np.dtype[Any]  # likewise
    uses_graph = True
    wiring = TASK_GRAPH
    indices: Mapping[str, range] = {}  # the values allowed in message fields that index a table
    optional: Sequence[str] = ()  # the keys of `state_dict` that a checkpoint need not have

    def __init__(self, spec: AgentSpec, names: Sequence[str], settings: TeamSettings) -> None:
        self.spec = spec
        self.names = names
        self.settings = settings

    @abstractmethod
    def team(self, agents: Sequence[int], seed: int, learns: bool, explores: bool) -> Team:
        """Blank tables for these agents, in this order."""

    @abstractmethod
    def state_dict(self, team: Any, row: int) -> Mapping[str, NDArray[Any]]:
        """Writable views of all that one agent keeps between episodes. Includes `steps`."""

    def mailboxes(self, count: int) -> Mailboxes:
        parents, children = (count, self.spec.parent_ports), (count, self.spec.child_ports)
        return Mailboxes(
            percepts=np.zeros(count, self.spec.percept),
            decisions=np.zeros(count, self.spec.decision),
            commands_in=np.zeros(parents, self.command),
            commands_out=np.zeros(children, self.command),
            evaluations_in=np.zeros(children, self.evaluation),
            evaluations_out=np.zeros(parents, self.evaluation),
        )
