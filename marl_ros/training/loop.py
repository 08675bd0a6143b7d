"""The compiled loop: a world, all its agents and their messages, for any task and learner."""

from typing import NamedTuple

from marl_ros.arrays import Ints, Record, Records, record
from marl_ros.compiling import apart, kernel
from marl_ros.coordination.agent import CHAIN, LEARNED_GRAPH, NOBODY, TERMINAL, Mailboxes, Team
from marl_ros.coordination.full_graph import Ports, fill_in
from marl_ros.coordination.scheduler import take_turn
from marl_ros.coordination.wiring import chain_up, disconnect, keep_wanted, port_of
from marl_ros.tasks.task import World, actuate, advance, baseline, begin, perceive
from marl_ros.training.credit import Credit, mean_reward

# Sums over steps, of the agents' means. In an `idle` step no agent takes part.
TALLY = record(steps=int, reward=float, td_error=float, idle=int)


class Runner(NamedTuple):
    """The world's side of a step, which the trainer and the supervisor node share."""

    world: World
    mailboxes: Mailboxes
    connected: bool  # whether the graph's edges carry anything
    tally: Records
    wiring: int  # the learner's
    credit: Credit
    own_ports: Ports


class Rollout(NamedTuple):
    runner: Runner
    team: Team | None
    sweeps: int
    classical: World | None = None  # in place of a team: the world whose `baseline` decides


@apart
def open_step(runner: Runner) -> int:
    """From `world.sensed` to the agents' percepts. Returns the episode's phase."""
    percepts, order = runner.mailboxes.percepts, runner.world.order
    phase = perceive(runner.world, percepts)
    if _count_present(order) == 0:
        return phase
    runner.tally[0].reward += mean_reward(percepts, order)  # the task's, whoever is credited
    runner.credit.apportion(percepts, order)
    fill_in(percepts, order, runner.own_ports)
    if not runner.connected:
        disconnect(percepts)
    elif runner.wiring == CHAIN:
        chain_up(percepts, order)
    elif runner.wiring == LEARNED_GRAPH:
        keep_wanted(percepts, runner.mailboxes.decisions, order)
    return phase


@apart
def close_step(runner: Runner, phase: int) -> None:
    """From the agents' decisions to `world.command`, unless the episode is over."""
    decisions, tally, order = runner.mailboxes.decisions, runner.tally[0], runner.world.order
    present, td_error = _count_present(order), 0.0
    if present:
        for agent in order:
            if agent != NOBODY:
                td_error += abs(decisions[agent].td_error)
        tally.td_error += td_error / present
    if phase < TERMINAL:
        tally.steps += 1
        tally.idle += present == 0
        runner.credit.foresee(decisions, order)
        actuate(runner.world, decisions)


@apart
def step(rollout: Rollout) -> int:
    """One whole step but the physics. Returns the episode's phase."""
    phase = open_step(rollout.runner)
    _decide(rollout.runner, rollout.team, rollout.sweeps, rollout.classical)
    close_step(rollout.runner, phase)
    return phase


@kernel
def _decide(runner: Runner, team: Team | None, sweeps: int, classical: World | None) -> None:
    """Numba compiles no branch for an argument that is None."""
    mailboxes, order = runner.mailboxes, runner.world.order
    if classical is not None:
        baseline(classical, mailboxes.decisions)
    if team is not None:
        for sweep in range(sweeps if _count_present(order) else 0):
            downwards = sweep % 2 == 0
            for k in range(len(order)):
                agent = order[k if downwards else len(order) - 1 - k]
                if agent != NOBODY:
                    if downwards:
                        _collect_commands(mailboxes, agent)
                    else:
                        _collect_evaluations(mailboxes, agent)
                    take_turn(team, mailboxes, int(agent), sweep)


def play(
    rollout: Rollout,
    outcomes: Records,
    seed: int,
    first: int,
    training: bool,
    episodes: int,
    steps: int,
) -> int:
    """Play whole episodes on the fast model until either count is reached. Returns how many."""
    world, tally = rollout.runner.world, rollout.runner.tally[0]
    played, last_step = 0, tally.steps + steps
    while tally.steps < last_step and played < min(episodes, len(outcomes)):
        begin(world, seed, first + played, training)
        while step(rollout) < TERMINAL:
            advance(world)
        outcomes[played] = world.outcome[0]
        played += 1
    return played


def mean_td_error(tally: Record) -> float:
    """Over the steps in which any agent took part."""
    return float(tally["td_error"] / max(tally["steps"] - tally["idle"], 1))


@kernel
def _count_present(order: Ints) -> int:
    count = 0
    for k in range(len(order)):
        count += order[k] != NOBODY
    return count


@kernel
def _collect_commands(mailboxes: Mailboxes, agent: int) -> None:
    parents, inbox = mailboxes.percepts[agent].parents, mailboxes.commands_in[agent]
    for port in range(len(parents)):
        sender = int(parents[port])
        if sender != NOBODY:
            their_port = port_of(agent, mailboxes.percepts[sender].children)
            inbox[port] = mailboxes.commands_out[sender, their_port]
        inbox[port].heard = sender != NOBODY


@kernel
def _collect_evaluations(mailboxes: Mailboxes, agent: int) -> None:
    children, inbox = mailboxes.percepts[agent].children, mailboxes.evaluations_in[agent]
    for port in range(len(children)):
        sender = int(children[port])
        if sender != NOBODY:
            their_port = port_of(agent, mailboxes.percepts[sender].parents)
            inbox[port] = mailboxes.evaluations_out[sender, their_port]
        inbox[port].heard = sender != NOBODY
