"""Tan's cooperation between like agents: each learns by itself, and shares with its neighbours.

- `shared_tables`: neighbours average their tables. A few rows travel in each step, so that every
  row is averaged once in `sharing.every` steps.
- `shared_episodes`: each step travels as it is taken. When an episode ends with a reward for a
  neighbour, the agent learns from that neighbour's steps too, latest first.
"""

import math
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray

from marl_ros.arrays import Floats, Record, Records, record
from marl_ros.compiling import kernel, kernels
from marl_ros.coordination.agent import FIRST, TERMINAL, AgentSpec, Learner, Mailboxes
from marl_ros.coordination.learners.senses import (
    Senses,
    act_alone,
    blank_learner_states,
    experience,
    senses,
)
from marl_ros.coordination.settings import TeamSettings
from marl_ros.learning import td
from marl_ros.learning.simd import highest
from marl_ros.learning.tiles import add_value, blank_tables, coding, read_value, read_values

LONGEST_STORY = 256  # steps; of a longer episode, the last are kept
MOST_ROWS_AT_ONCE = 256  # a larger table takes longer than `sharing.every` to go round


@kernels
class SharingTeam(NamedTuple):
    senses: Senses
    rule: td.Rule
    replays: bool  # shares episodes, rather than tables
    learner_states: Records
    tables: Floats  # [agent, row, action]
    stories: Records  # [agent, parent ports then child ports]: what that neighbour has been through

    def sweep(self, mailboxes: Mailboxes, row: int, sweep: int) -> None:
        percept = mailboxes.percepts[row]
        if sweep == 0:
            _decide(self, mailboxes, row)
        if not self.rule.learns:
            return
        inbox = mailboxes.evaluations_in[row] if sweep else mailboxes.commands_in[row]
        for port in range(len(inbox)):
            if self.replays:
                story = self.stories[row, port + sweep * len(percept.parents)]
                if _follow(story, inbox[port], percept):
                    _replay(self, row, story)
            elif inbox[port].heard:
                _average(self.tables[row], inbox[port])


@kernel
def _decide(team: SharingTeam, mailboxes: Mailboxes, row: int) -> None:
    rule, state, table = team.rule, team.learner_states[row], team.tables[row]
    percept, decision = mailboxes.percepts[row], mailboxes.decisions[row]
    target = act_alone(team.senses, rule, state, table, percept, decision)
    decision.td_error = td.learn(rule, state, table, target)
    td.add_trace(rule, state, int(decision.action))
    for outbox in (mailboxes.commands_out[row], mailboxes.evaluations_out[row]):
        for port in range(len(outbox)):
            message = outbox[port]
            message.reward, message.action = percept.reward, decision.action
            for t in range(len(state.tiles)):
                message.tiles[t] = state.tiles[t]
            message.first_row = state.steps * len(message.rows) % len(table)
            for k in range(len(message.rows)):
                for column in range(table.shape[1]):
                    message.rows[k, column] = table[
                        (int(message.first_row) + k) % len(table), column
                    ]


@kernel
def _average(table: Floats, message: Record) -> None:
    for k in range(len(message.rows)):
        values = table[(int(message.first_row) + k) % len(table)]
        for action in range(len(values)):
            values[action] = (values[action] + message.rows[k, action]) / 2


@kernel
def _follow(story: Record, message: Record, percept: Record) -> bool:
    """Note a neighbour's step. Returns whether its episode has just ended well."""
    if percept.phase == FIRST or not message.heard:
        story.length = 0
    if not message.heard:
        return False
    step = story.length % LONGEST_STORY
    story.rewards[step], story.actions[step] = message.reward, message.action
    for t in range(len(message.tiles)):
        story.tiles[step, t] = message.tiles[t]
    story.length += 1
    return percept.phase == TERMINAL and message.reward > 0


@kernel
def _replay(team: SharingTeam, row: int, story: Record) -> None:
    state, table, worth = team.learner_states[row], team.tables[row], 0.0
    step_size = td.decayed(team.rule.step_size, state.steps)
    for age in range(1, min(story.length, LONGEST_STORY)):
        after, step = (story.length - age) % LONGEST_STORY, (story.length - age - 1) % LONGEST_STORY
        tiles, action = story.tiles[step], story.actions[step]
        error = story.rewards[after] + team.rule.discount * worth - read_value(table, tiles, action)
        add_value(table, tiles, action, step_size * error)
        read_values(table, tiles, state.values)
        worth = highest(state.values)


class SharedTables(Learner):
    sweeps = 2
    decides_in = 0
    replays: ClassVar[bool] = False

    def __init__(self, spec: AgentSpec, names: Sequence[str], settings: TeamSettings) -> None:
        super().__init__(spec, names, settings)
        self.coding = tilings, rows = coding(spec.features, settings.grids)
        at_once = min(math.ceil(rows / settings.sharing.every), MOST_ROWS_AT_ONCE)
        self.command = self.evaluation = record(
            heard=float,
            reward=float,  # for the step before
            tiles=(float, (len(tilings),)),
            action=float,
            first_row=float,
            rows=(float, (1 if self.replays else at_once, spec.actions)),  # replays read none
        )
        self.indices = dict.fromkeys(("tiles", "first_row"), range(rows))

    def team(self, agents: Sequence[int], seed: int, learns: bool, explores: bool) -> SharingTeam:
        spec, learning, (tilings, rows) = self.spec, self.settings.learning, self.coding
        story = record(
            length=int,
            rewards=(float, (LONGEST_STORY,)),
            actions=(np.int32, (LONGEST_STORY,)),
            tiles=(np.int32, (LONGEST_STORY, len(tilings))),
        )
        initial_share = learning.initial_value / len(tilings)
        return SharingTeam(
            senses=senses(spec, tilings),
            rule=td.rule(learning, learns, explores),
            replays=self.replays,
            learner_states=blank_learner_states(spec, agents, seed, len(tilings), spec.actions),
            tables=blank_tables((len(agents), rows, spec.actions), initial_share),
            stories=np.zeros((len(agents), spec.parent_ports + spec.child_ports), story),
        )

    def state_dict(self, team: SharingTeam, row: int) -> Mapping[str, NDArray[Any]]:
        return {"values": team.tables[row], **experience(team.learner_states, row)}


class SharedEpisodes(SharedTables):
    replays = True
