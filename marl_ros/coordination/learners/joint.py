"""Learning over the whole team's joint action, whose tables grow exponentially with the team.

Both learners pass everyone's state, last action and reward down a chain and back up. Each agent
keeps a table with a column for each joint action, in which agent k's action is the k-th digit. Its
rows are those of all the agents, or with `joint.states: product` all their combinations.

- `team` learns as if the team were one agent, from its mean reward. Every agent holds that same
  table and the same random stream, so all pick the same joint action, and each plays its part.
- `jal` (Claus and Boutilier) learns from the agent's own reward. It counts what the others do in
  each state, and values an action of its own by the joint values, weighted by those frequencies.
"""

from collections.abc import Mapping, Sequence
from decimal import Decimal
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray

from marl_ros.arrays import Floats, Ints, Record, Records, record
from marl_ros.compiling import kernel, kernels
from marl_ros.coordination.agent import CHAIN, FIRST, AgentSpec, Learner, Mailboxes
from marl_ros.coordination.learners.senses import (
    Senses,
    blank_learner_states,
    discount,
    experience,
    locate,
    perform,
    senses,
)
from marl_ros.coordination.settings import TeamSettings
from marl_ros.errors import InputError
from marl_ros.learning import td
from marl_ros.learning.randomness import streams
from marl_ros.learning.tiles import add_value, blank_tables, coding, read_values


@kernels
class JointTeam(NamedTuple):
    senses: Senses
    rule: td.Rule
    as_one: bool  # team learning, rather than a joint action learner each
    actions: int  # of one agent
    numbers: Ints  # of the agents
    layout: Records  # [any agent, tiling]: how that tile counts towards a joint row
    first_rows: Ints  # of each joint tiling
    learner_states: Records
    tables: Floats  # [agent, row, joint action]
    counts: Floats  # [agent, other agent, row, action], for `jal`
    joint_values: Floats  # [agent, joint action], likewise

    def sweep(self, mailboxes: Mailboxes, row: int, sweep: int) -> None:
        if sweep == 0:
            _report(self, mailboxes, row)
            return
        news, answer = mailboxes.evaluations_out[row], mailboxes.evaluations_in[row]
        news[0] = answer[0] if answer[0].heard else mailboxes.commands_out[row, 0]
        _decide(self, mailboxes.percepts[row], news[0], row, mailboxes.decisions[row])


@kernel
def _report(team: JointTeam, mailboxes: Mailboxes, row: int) -> None:
    """Add this agent's news to that of those before it."""
    state, percept, me = team.learner_states[row], mailboxes.percepts[row], team.numbers[row]
    mailboxes.commands_out[row, 0] = mailboxes.commands_in[row, 0]
    news = mailboxes.commands_out[row, 0]
    if not news.heard:
        news.reporters = news.rewards = 0
        news.action[:] = 0
        news.tiles[:] = 0
    news.reporters += 1
    news.rewards += percept.reward
    news.action[me] = 0 if percept.phase == FIRST else mailboxes.decisions[row].action
    locate(team.senses, percept, state.features, state.own_tiles)
    for t in range(len(state.own_tiles)):
        news.tiles[me, t] = state.own_tiles[t]


@kernel
def _decide(team: JointTeam, percept: Record, news: Record, row: int, decision: Record) -> None:
    rule, state, table, me = (
        team.rule,
        team.learner_states[row],
        team.tables[row],
        team.numbers[row],
    )
    agents, tilings = news.tiles.shape
    if percept.phase == FIRST:
        td.clear_traces(state)
    for t in range(len(state.tiles)):
        state.tiles[t] = team.first_rows[t]
    played = 0
    for k in range(agents - 1, -1, -1):
        played = played * team.actions + int(news.action[k])
        for t in range(tilings):
            part = team.layout[k, t]
            cell = min(max(int(news.tiles[k, t]) - part.first, 0), part.size - 1)
            state.tiles[part.tiling] += cell * part.stride
    state.visited_actions[state.latest] = played

    if team.as_one:
        reward = news.rewards / max(news.reporters, 1)
        read_values(table, state.tiles, state.values)
    else:
        reward = percept.reward
        if rule.learns and state.visits > 0:
            for k in range(agents):
                seen_in = state.visited_tiles[state.latest]
                add_value(team.counts[row, k], seen_in, int(news.action[k]), 1.0)
        read_values(table, state.tiles, team.joint_values[row])
        _expect(team.joint_values[row], team.counts[row], me, state)

    choice = td.choose(rule, state)
    target = reward + discount(rule, percept) * td.next_value(rule, state, choice)
    decision.td_error = td.learn(rule, state, table, target)
    td.add_trace(rule, state, choice)
    action = choice // team.actions**me % team.actions if team.as_one else choice
    perform(team.senses, percept, action, decision)


@kernel
def _expect(joint: Floats, counts: Floats, me: int, state: Record) -> None:
    """Average the other agents out of `joint`, in place and last first, into `state.values`."""
    actions, weights = counts.shape[2], state.weights
    for k in range(len(counts) - 1, -1, -1):
        if k == me:
            continue
        read_values(counts[k], state.tiles, weights)
        total, stride = 0.0, actions**k
        for action in range(actions):
            weights[action] += 1  # so that what was never seen is expected evenly
            total += weights[action]
        for own in range(actions if k < me else 1):
            for rest in range(stride):
                value = 0.0
                for action in range(actions):
                    value += weights[action] * joint[(own * actions + action) * stride + rest]
                joint[own * stride + rest] = value / total
    for action in range(actions):
        state.values[action] = joint[action]


class JointActionLearners(Learner):
    sweeps = 2
    decides_in = 1
    wiring = CHAIN
    as_one: ClassVar[bool] = False

    def __init__(self, spec: AgentSpec, names: Sequence[str], settings: TeamSettings) -> None:
        super().__init__(spec, names, settings)
        self.coding = coding(spec.features, settings.joint.grids or settings.grids)
        self.product = settings.joint.states == "product"
        self.sizes = np.diff(self.coding.tilings["first"], append=self.coding.rows).tolist()
        powers = [size ** len(names) for size in self.sizes]
        self.joint_sizes = powers if self.product else self.sizes * len(names)
        self.rows, self.columns = sum(self.joint_sizes), spec.actions ** len(names)
        size = 4 * len(names) * self.rows * self.columns
        if size > settings.joint.max_megabytes * 1e6 or max(self.rows, self.columns) >= 2**31:
            raise InputError(
                f"learner: the joint tables of '{settings.learner}' are too large: {len(names)} "
                f"agents × {_amount(self.rows)} rows × {spec.actions}^{len(names)} joint "
                f"actions take {_amount(size // 10**6)} MB, and joint.max_megabytes is "
                f"{settings.joint.max_megabytes:g}. Use 'sparse' or 'commands', which grow with "
                "the graph's edges, or fewer agents, actions or joint.grids bins"
            )
        self.command = self.evaluation = record(
            heard=float,
            reporters=float,
            rewards=float,  # their sum
            action=(float, (len(names),)),  # each agent's, in the step before
            tiles=(float, (len(names), len(self.coding.tilings))),
        )
        self.indices = {"tiles": range(self.coding.rows)}

    def team(self, agents: Sequence[int], seed: int, learns: bool, explores: bool) -> JointTeam:
        spec, learning, tilings = self.spec, self.settings.learning, self.coding.tilings
        count, everyone = len(agents), len(self.names)
        learner_states = blank_learner_states(
            spec,
            agents,
            seed,
            tilings=len(self.joint_sizes),
            choices=self.columns if self.as_one else spec.actions,
            own_tiles=(np.int32, (len(tilings),)),
            weights=(float, (spec.actions,)),
        )
        if self.as_one:
            learner_states["stream"] = streams(seed, 1)
        initial_share = learning.initial_value / len(self.joint_sizes)
        return JointTeam(
            senses=senses(spec, tilings),
            rule=td.rule(learning, learns, explores),
            as_one=self.as_one,
            actions=spec.actions,
            numbers=np.array(agents, np.int64),
            layout=self._layout(),
            first_rows=np.cumsum([0, *self.joint_sizes[:-1]]),
            learner_states=learner_states,
            tables=blank_tables((count, self.rows, self.columns), initial_share),
            counts=blank_tables((count, 0 if self.as_one else everyone, self.rows, spec.actions)),
            joint_values=blank_tables((count, self.columns)),
        )

    def _layout(self) -> Records:
        agent, tiling = np.indices((len(self.names), len(self.sizes)))
        layout = np.zeros(agent.shape, record(first=int, size=int, tiling=int, stride=int))
        layout["first"], layout["size"] = self.coding.tilings["first"], self.sizes
        layout["tiling"] = tiling if self.product else agent * len(self.sizes) + tiling
        layout["stride"] = layout["size"] ** agent if self.product else 1
        return layout

    def state_dict(self, team: JointTeam, row: int) -> Mapping[str, NDArray[Any]]:
        own = {"values": team.tables[row], "counts": team.counts[row]}
        return {**own, **experience(team.learner_states, row)}


class TeamLearning(JointActionLearners):
    as_one = True


def _amount(count: int) -> str:
    return f"{count:,}" if count < 10**12 else f"{Decimal(count):.1e}"  # it may overflow a float
