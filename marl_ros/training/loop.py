"""The compiled loop: a world, all its agents and their mail, for any task and learner."""

from typing import NamedTuple

from marl_ros.arrays import Records, record
from marl_ros.compiling import kernel
from marl_ros.coordination.agent import CHAIN, LEARNED_GRAPH, NOBODY, TERMINAL, Mailboxes, Team
from marl_ros.coordination.full_graph import Ports, fill_in
from marl_ros.coordination.wiring import chain_up, disconnect, keep_wanted, port_of
from marl_ros.tasks.task import World
from marl_ros.training.credit import Credit, mean_reward

TALLY = record(steps=int, reward=float, td_error=float)  # sums over steps, of the agents' means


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
    team: Team
    sweeps: int  # 0 leaves the decisions to the task's classical controller


@kernel
def begin(world: World, seed: int, episode: int, training: bool) -> None:
    world.begin(seed, episode, training)


@kernel
def advance(world: World) -> None:
    world.advance()


@kernel
def open_step(runner: Runner) -> int:
    """From `world.sensed` to the agents' percepts. Returns the episode's phase."""
    percepts, order = runner.mailboxes.percepts, runner.world.order
    phase = runner.world.perceive(percepts)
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


@kernel
def close_step(runner: Runner, phase: int) -> None:
    """From the agents' decisions to `world.command`, unless the episode is over."""
    mailboxes, tally, order = runner.mailboxes, runner.tally[0], runner.world.order
    present, td_error = 0, 0.0
    for agent in order:
        if agent != NOBODY:
            present += 1
            td_error += abs(mailboxes.decisions[agent].td_error)
    tally.td_error += td_error / max(present, 1)
    if phase < TERMINAL:
        tally.steps += 1
        runner.credit.foresee(mailboxes.decisions, order)
        runner.world.actuate(mailboxes.decisions)


@kernel
def step(rollout: Rollout) -> int:
    """One whole step but the physics. Returns the episode's phase."""
    world, mailboxes = rollout.runner.world, rollout.runner.mailboxes
    phase = open_step(rollout.runner)
    for sweep in range(rollout.sweeps):
        downwards = sweep % 2 == 0
        for k in range(len(world.order)):
            agent = world.order[k if downwards else len(world.order) - 1 - k]
            if agent != NOBODY:
                if downwards:
                    _collect_commands(mailboxes, agent)
                else:
                    _collect_evaluations(mailboxes, agent)
                rollout.team.sweep(mailboxes, agent, sweep)
    if rollout.sweeps == 0:
        world.baseline(mailboxes.decisions)
    close_step(rollout.runner, phase)
    return phase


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
        world.begin(seed, first + played, training)
        while step(rollout) < TERMINAL:
            world.advance()
        outcomes[played] = world.outcome[0]
        played += 1
    return played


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
