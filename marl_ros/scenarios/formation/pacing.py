"""The leader learns to wait for a robot that cannot keep up.

Each evaluation also carries the worst lag of its sender and of all that follow it, so the leader
hears of the whole team within a step. Twice a second it speeds the plan up, keeps its pace or slows
it, by Q(λ) on that lag, its trend and the present pace. The reward is the pace less `LAG_COST` for
each metre by which the lag grows. Without evaluations, as under `context`, it knows only the lags
that it senses: its own and its children's.
"""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from marl_ros.arrays import Floats, Record, Records, record
from marl_ros.compiling import kernel, kernels
from marl_ros.coordination.agent import FIRST, NOBODY, AgentSpec, Mailboxes, Team
from marl_ros.coordination.learners.commands import Commands, Context
from marl_ros.coordination.settings import TeamSettings
from marl_ros.learning import td
from marl_ros.learning.randomness import streams
from marl_ros.learning.settings import LearningSettings
from marl_ros.learning.tiles import blank_tables, read_values
from marl_ros.robots.plane import length, point
from marl_ros.scenarios.formation.member import SLOWING, known_target

GEARS, GEAR_RATIO = 9, 0.8  # the pace in gear k is GEAR_RATIO ** k
SHIFTS = (-1, 0, 1, 3)  # the actions, in gears; a blank table takes the first
DECIDE_EVERY = 5  # steps
LAGS = (0.02, 0.03, 0.045, 0.07, 0.12)  # m between the bins; less than the first costs nothing
SITUATIONS = 3 * (len(LAGS) + 1)  # each size of lag: falling, steady or growing
STEADY = 0.002  # m by which a lag may change between decisions
LAG_COST = 100.0
LEARNING = LearningSettings.model_validate(
    {
        "discount": 0.7,
        "trace_decay": 0.6,
        "step_size": {"start": 0.2, "end": 0.02, "half_life": 10_000},
        "epsilon": {"start": 0.3, "end": 0.1, "half_life": 10_000},
    }
)


@kernels
class PacingTeam(NamedTuple):
    inner: Team
    rule: td.Rule
    reports: bool
    states: Records
    tables: Floats  # [agent, row, shift]

    def sweep(self, mailboxes: Mailboxes, row: int, sweep: int) -> None:
        self.inner.sweep(mailboxes, row, sweep)
        state, percept = self.states[row], mailboxes.percepts[row]
        sight, commands = percept.sight, mailboxes.commands_in[row]
        if sweep == 1:
            state.reported = 0.0
            for port in range(len(percept.children)):
                if percept.children[port] != NOBODY and mailboxes.evaluations_in[row, port].heard:
                    state.reported = max(state.reported, mailboxes.evaluations_in[row, port].lag)
            own = sight.is_measured * length(known_target(sight, commands).error)
            is_heard = self.reports and commands[0].heard
            mailboxes.evaluations_out[row, 0].lag = is_heard * max(own, state.reported)
        elif sweep == 0:
            if percept.phase == FIRST or not sight.sets_pace:
                td.clear_traces(state)
                state.gear, state.age, state.reported, state.last_lag = 0, 0, 0.0, 0.0
            state.age += 1
            if state.age % DECIDE_EVERY == 0:
                lag = max(state.reported, _sensed_lag(percept))
                _shift(self.rule, state, self.tables[row], lag)
            mailboxes.decisions[row].control[SLOWING] = (
                1 - GEAR_RATIO**state.gear if state.gear else 0
            )


@kernel
def _sensed_lag(percept: Record) -> float:
    error = point(percept.sight.error)
    lag = length(error)
    for port in range(len(percept.children)):
        if percept.children[port] != NOBODY:
            lag = max(lag, length(error + point(percept.sight.child_errors[port])))
    return lag


@kernel
def _shift(rule: td.Rule, state: Record, table: Floats, lag: float) -> None:
    size, trend = 0, 1 + int(lag > state.last_lag + STEADY) - int(lag < state.last_lag - STEADY)
    for edge in LAGS:
        size += lag > edge
    growth = max(lag, LAGS[0]) - max(state.last_lag, LAGS[0])
    situation, state.last_lag = 3 * size + trend, lag
    state.tiles[0] = (1 + state.gear) * SITUATIONS + situation
    state.tiles[1] = situation  # whatever the gear, since most situations are rare in each
    read_values(table, state.tiles, state.values)
    action = td.choose(rule, state)
    reward = GEAR_RATIO**state.gear - 1 - LAG_COST * growth
    td.learn(rule, state, table, reward + rule.discount * td.next_value(rule, state, action))
    td.add_trace(rule, state, action)
    state.gear = min(max(state.gear + SHIFTS[action], 0), GEARS - 1)


class PacingCommands(Commands):
    def __init__(self, spec: AgentSpec, names: Sequence[str], settings: TeamSettings) -> None:
        super().__init__(spec, names, settings)
        self.evaluation = record(**dict.fromkeys(self.evaluation.names or (), float), lag=float)
        self.optional += ("pace_values", "pace_steps", "pace_stream")  # type: ignore[assignment]

    def team(self, agents: Sequence[int], seed: int, learns: bool, explores: bool) -> Any:
        more = {"gear": int, "age": int, "reported": float, "last_lag": float}
        states = np.zeros(len(agents), td.learner_state_type(2, len(SHIFTS), **more))
        states["stream"] = streams(seed, 2 * len(self.names))[len(self.names) :][list(agents)]
        return PacingTeam(
            inner=super().team(agents, seed, learns, explores),
            rule=td.rule(LEARNING, learns, explores and learns),
            reports=self.settings.commands.evaluations,
            states=states,
            tables=blank_tables((len(agents), (1 + GEARS) * SITUATIONS, len(SHIFTS))),
        )

    def state_dict(self, team: Any, row: int) -> Mapping[str, NDArray[Any]]:
        return {
            **super().state_dict(team.inner, row),
            "pace_values": team.tables[row],
            "pace_steps": team.states["steps"][row : row + 1],
            "pace_stream": team.states["stream"][row],
        }


class PacingContext(PacingCommands, Context):
    pass
