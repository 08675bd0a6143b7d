"""Kabysh's commands for agents whose actions conflict: a command asks for what the sender needs.

Each agent values its actions by Q + I, and `bargaining` settles who gets what within the step.
Q is its own return, by Q(λ). The greedy action is the best one at the neighbours' prices.

I is Kabysh's influence, equation (1): what an action brings the neighbours. With the last round
every agent sends its evaluation Op = r + γ·Q(s′, a′) of the step before, and the Q(s, a) that it
had expected. The receiver learns I by Q(λ) too, on the reward Σ β·(Op − expected).

Each action is described by features of its own, and all of them share one table.
"""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from marl_ros.arrays import Floats, Record, Records, record
from marl_ros.compiling import kernel, kernels
from marl_ros.coordination.agent import (
    FIRST,
    NOBODY,
    TERMINAL,
    AgentSpec,
    Learner,
    Mailboxes,
    RequestingBody,
)
from marl_ros.coordination.learners import bargaining
from marl_ros.coordination.settings import TeamSettings
from marl_ros.errors import InputError
from marl_ros.learning import td
from marl_ros.learning.randomness import streams
from marl_ros.learning.simd import greedy
from marl_ros.learning.tiles import blank_tables, coding, encode, read_value

OWN, INFLUENCE = range(2)  # an agent's two tables
TIE_BREAK = 1e-5


@kernels
class RequestTeam(NamedTuple):
    body: RequestingBody
    rule: td.Rule
    tilings: Records
    last_sweep: int  # 0 if agents only announce their actions
    evaluates: bool
    learner_states: Records
    traces: Records  # [agent, table]
    tables: Floats  # [agent, table, row, 1]
    links: Records  # [agent, link]
    betas: Floats  # [agent, neighbour]

    def sweep(self, mailboxes: Mailboxes, row: int, sweep: int) -> None:
        state, links, percept = self.learner_states[row], self.links[row], mailboxes.percepts[row]
        upwards, is_final = sweep % 2 == 1, sweep >= self.last_sweep - 1
        inbox = mailboxes.commands_in[row]
        if sweep == 0:
            _link_up(self, row, percept, inbox)
            _appraise(self, row, percept.sight, inbox)
        if upwards:
            _listen(state, links, mailboxes.evaluations_in[row], True, is_final)
        elif self.last_sweep > 0:
            _listen(state, links, inbox, False, is_final)
        bargaining.rank_prices(state, links)
        if not (upwards and is_final) or state.price[state.action] >= bargaining.TAKEN:
            state.action = bargaining.best_deal(state)
        if is_final:
            _evaluate(self, row, percept)
        if upwards:
            _tell(state, links, mailboxes.evaluations_out[row], False, is_final)
        else:
            _tell(state, links, mailboxes.commands_out[row], True, is_final)
        if sweep == self.last_sweep:
            _conclude(self, row, percept, mailboxes.decisions[row])
            self.body.act(percept.sight, inbox, state.action, mailboxes.decisions[row].control)


@kernel
def _link_up(team: RequestTeam, row: int, percept: Record, commands: Records) -> None:
    """List this step's neighbours. Until it answers, each is taken to refuse."""
    state, links, parents = team.learner_states[row], team.links[row], len(percept.parents)
    state.acquaintances = 0 if percept.phase == FIRST else state.links
    for k in range(state.acquaintances):
        state.known[k] = links[k].neighbour
    state.links, state.influence = 0, 0.0
    for port in range(parents + len(percept.children)):
        is_child = port >= parents
        neighbour = int(percept.children[port - parents] if is_child else percept.parents[port])
        if neighbour == NOBODY:
            continue
        link, state.links = links[state.links], state.links + 1
        link.neighbour, link.port, link.is_child = neighbour, port - parents * is_child, is_child
        link.beta = team.betas[row, neighbour]
        if link.beta == 0 and not is_child:
            commands[port].heard = 0
        listens = team.last_sweep > 0 and link.beta > 0
        for own in range(len(link.prices)):
            for theirs in range(len(link.prices)):
                clash = team.body.conflicts(percept.sight, port, own, theirs)
                link.conflicts[own, theirs] = listens and clash
        bargaining.insist(link, 0)
    if percept.phase == FIRST:
        td.clear_traces(team.traces[row, OWN])
        td.clear_traces(team.traces[row, INFLUENCE])


@kernel
def _appraise(team: RequestTeam, row: int, sight: Record, commands: Records) -> None:
    """Value each action. The one that exploration picks gets a bonus, which others weigh too."""
    state, tables, actions = (
        team.learner_states[row],
        team.tables[row],
        len(team.links[0, 0].prices),
    )
    team.body.describe(sight, commands, state.features)
    width, lowest, highest = len(state.features) // actions, np.inf, -np.inf
    for action in range(actions):
        worth, tiles = -bargaining.IMPOSSIBLE, state.tiles[action]
        is_allowed = team.body.allows(sight, action)
        if is_allowed or action == 0:
            encode(team.tilings, state.features[action * width : (action + 1) * width], tiles)
        if is_allowed:
            worth = read_value(tables[OWN], tiles, 0)
            if team.evaluates:
                worth += read_value(tables[INFLUENCE], tiles, 0)
            lowest, highest = min(lowest, worth), max(highest, worth)
        state.values[action] = state.worths[action] = worth
    state.wish = td.choose(team.rule, state)
    if state.worths[state.wish] < lowest:
        state.wish = greedy(state.values)
    explores = state.worths[state.wish] < highest - TIE_BREAK
    state.bonus = 2 * (highest - lowest) if explores else 0.0
    state.worths[state.wish] += state.bonus + TIE_BREAK


@kernel
def _listen(state: Record, links: Records, inbox: Records, children: bool, is_final: bool) -> None:
    for k in range(state.links):
        link = links[k]
        if link.is_child == children:
            message = inbox[link.port]
            bargaining.hear(link, message, is_final)
            if is_final and message.heard and message.valid and _was_linked(state, link.neighbour):
                state.influence += link.beta * (message.opinion - message.expected)


@kernel
def _was_linked(state: Record, neighbour: int) -> bool:
    was = False
    for k in range(state.acquaintances):
        was |= state.known[k] == neighbour
    return was


@kernel
def _evaluate(team: RequestTeam, row: int, percept: Record) -> None:
    """Find the action whose value the last step is backed up from, and the evaluation."""
    state, trace, table = team.learner_states[row], team.traces[row, OWN], team.tables[row, OWN]
    state.target_action = state.action
    if state.bonus > 0 and not team.rule.on_policy:
        state.worths[state.wish] -= state.bonus
        state.target_action = bargaining.best_deal(state)
        state.worths[state.wish] += state.bonus
    state.discount = 0.0 if percept.phase == TERMINAL else team.rule.discount
    ahead = read_value(table, state.tiles[state.target_action], 0)
    state.opinion = percept.reward + state.discount * ahead
    state.expected = read_value(table, trace.visited_tiles[trace.latest], 0)
    state.valid = team.evaluates and trace.visits > 0


@kernel
def _tell(state: Record, links: Records, outbox: Records, children: bool, is_final: bool) -> None:
    for k in range(state.links):
        link = links[k]
        if link.is_child == children:
            message = outbox[link.port]
            message.action = state.action
            message.accepted = not link.conflicts[state.action, link.action]
            message.valid = is_final and state.valid
            message.opinion, message.expected = state.opinion, state.expected
            bargaining.quote(state, links, k, message)


@kernel
def _conclude(team: RequestTeam, row: int, percept: Record, decision: Record) -> None:
    """Decide, and learn from the step before."""
    state, rule = team.learner_states[row], team.rule
    gave_way = state.action != state.wish and state.bidder[state.wish] != NOBODY
    decision.action = state.action
    decision.followed = team.links[row, state.bidder[state.wish]].neighbour if gave_way else NOBODY
    state.swayed += gave_way
    decision.td_error = td.learn(rule, team.traces[row, OWN], team.tables[row, OWN], state.opinion)
    if team.evaluates:
        table = team.tables[row, INFLUENCE]
        ahead = read_value(table, state.tiles[state.target_action], 0)
        td.learn(rule, team.traces[row, INFLUENCE], table, state.influence + state.discount * ahead)
    state.steps = team.traces[row, OWN].steps
    for trace in team.traces[row]:
        if state.action != state.target_action:
            td.clear_traces(trace)
        for t in range(len(trace.tiles)):
            trace.tiles[t] = state.tiles[state.action, t]
        td.add_trace(rule, trace, 0)


class Requests(Learner):
    """For a task with a `RequestingBody`."""

    bargains = True

    def __init__(self, spec: AgentSpec, names: Sequence[str], settings: TeamSettings) -> None:
        super().__init__(spec, names, settings)
        if settings.commands.grids:
            raise InputError("commands.grids: they are for proposals, and this task makes requests")
        self.sweeps = 2 * settings.commands.rounds if self.bargains else 1
        self.decides_in = self.sweeps - 1
        self.command = self.evaluation = record(
            heard=float,
            action=float,  # the sender's own, as things stand
            accepted=float,  # whether that leaves the receiver what it last asked for
            prices=(float, (spec.actions,)),
            valid=float,  # whether the next two are an evaluation
            opinion=float,
            expected=float,
        )
        self.coding = coding(spec.action_features, settings.grids)
        self.betas = settings.commands.betas(names, "commands")

    def team(self, agents: Sequence[int], seed: int, learns: bool, explores: bool) -> RequestTeam:
        spec, count, tilings = self.spec, len(agents), len(self.coding.tilings)
        ports, commands = spec.parent_ports + spec.child_ports, self.settings.commands
        state_type = record(
            **bargaining.bargain_fields(spec.actions),
            stream=(np.uint64, (1,)),
            steps=int,
            features=(np.float32, (len(spec.features),)),
            tiles=(np.int32, (spec.actions, tilings)),
            values=(np.float32, (spec.actions,)),  # Q + I
            wish=int,  # the action that it would take alone
            bonus=float,  # that exploration adds to the worth of its wish
            target_action=int,
            discount=float,
            valid=bool,
            opinion=float,
            expected=float,
            influence=float,  # Σ β·(Op − expected), over the evaluations heard in this step
            known=(int, (ports,)),  # the neighbours of the step before
            acquaintances=int,  # how many there were
            swayed=int,  # how often a command has drawn it from the action that it preferred
        )
        states = np.zeros(count, state_type)
        states["stream"] = streams(seed, len(self.names))[list(agents)]
        tables = blank_tables((count, 2, self.coding.rows, 1))
        tables[:, OWN] = self.settings.learning.initial_value / tilings
        return RequestTeam(
            body=spec.body,  # type: ignore[arg-type]
            rule=td.rule(self.settings.learning, learns, explores),
            tilings=self.coding.tilings,
            last_sweep=self.decides_in,
            evaluates=self.bargains and commands.evaluations and commands.influence,
            learner_states=states,
            traces=np.zeros((count, 2), td.learner_state_type(tilings, 1)),
            tables=tables,
            links=np.zeros((count, ports), bargaining.link_type(spec.actions)),
            betas=self.betas[list(agents)],
        )

    def state_dict(self, team: RequestTeam, row: int) -> Mapping[str, NDArray[Any]]:
        return {
            "values": team.tables[row, OWN],
            "influence_values": team.tables[row, INFLUENCE],
            "steps": team.learner_states["steps"][row : row + 1],
            "updates": team.traces["steps"][row],
            "stream": team.learner_states["stream"][row],
        }


class Announcements(Requests):
    """The control for requests: children hear what their parents will do, and nothing is asked."""

    bargains = False


class Alone(Announcements):
    uses_graph = False


# For `Task.learners`.
REQUEST_LEARNERS: dict[str, type[Learner]] = {
    "commands": Requests,
    "context": Announcements,
    "independent": Alone,
}
