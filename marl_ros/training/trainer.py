"""Training in the compiled loop."""

import sys
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from marl_ros.arrays import Records
from marl_ros.compiling import bound
from marl_ros.coordination.agent import Learner
from marl_ros.coordination.full_graph import own_ports
from marl_ros.tasks.conformance import check_if_changed
from marl_ros.tasks.scenario import learner_for
from marl_ros.tasks.task import Task
from marl_ros.training import loop, policy
from marl_ros.training.checkpoint import Checkpoint, Header
from marl_ros.training.credit import credit_for

# A stretch of training is a point on the learning curve: a tenth of all before it, within these.
SHORTEST_STRETCH = 2_000  # team steps
LONGEST_STRETCH = 1_000_000  # agent-steps, so that Ctrl-C is answered promptly
MOST_EPISODES_AT_ONCE = 50_000


def runner(
    task: Task[Any], learner: Learner, commands: bool = True, real: bool = False
) -> loop.Runner:
    """The world's side of a run, on a new world: a `real` one is for hardware."""
    check_if_changed(task)
    new_world = task.real_world if real else task.world
    world, mailboxes = new_world(), learner.mailboxes(len(task.agents))
    return loop.Runner(
        world=world,
        mailboxes=mailboxes,
        connected=commands and learner.uses_graph,
        tally=np.zeros(1, loop.TALLY),
        wiring=learner.wiring,
        credit=credit_for(task, world, mailboxes, new_world),
        own_ports=own_ports(task.spec),
    )


def stretch_length(task: Task[Any], header: Header) -> int:
    return min(max(header.steps // 10, SHORTEST_STRETCH), LONGEST_STRETCH // len(task.agents))


def log_stretch(task: Task[Any], header: Header, outcomes: Records, tally: Records) -> None:
    """Count finished episodes into `header` as one point of its history, and clear the tally."""
    steps, reward = int(tally["steps"][0]), float(tally["reward"][0])
    td_error = loop.mean_td_error(tally[0])
    tally[0] = 0
    header.episodes += len(outcomes)
    header.steps += steps
    header.history.append(
        {
            "steps": header.steps,
            "episodes": header.episodes,
            "reward": reward / len(outcomes),
            "td_error": td_error,
            **task.summarise(outcomes),
        }
    )


class Trainer:
    """Trains a task's agents, from blank tables or from a checkpoint.

    Training stops only between episodes, where tables, step counts and random streams are all the
    state there is. That is why a resumed run equals an unbroken one.
    """

    def __init__(self, task: Task[Any], seed: int | None = None, start: Checkpoint | None = None):
        self.task, self.learner = task, learner_for(task)
        if seed is None:
            seed = start.header.seed if start else 0
        agents = range(len(task.agents))
        self.team = self.learner.team(agents, seed, learns=True, explores=True)
        self.header = policy.blank_header(task, seed)
        if start:
            policy.restore(start, task, self.learner, self.team, agents)
            kept = start.header.model_dump(
                include={"episodes", "steps", "planned_steps", "history"}
            )
            self.header = self.header.model_copy(update=kept)
        else:
            policy.seat_rivals(task, self.learner, self.team, agents)

    def plan(self, steps: int | None = None) -> None:
        """Set out to take `steps` more; by default what is left of the last plan, or a full run."""
        header = self.header
        if steps is not None or header.steps >= header.planned_steps:
            done = min(header.steps, header.planned_steps)
            header.planned_steps = done + (steps or self.task.settings.training_steps)

    def stretches(self, episodes: int | None = None) -> Iterator[Header]:
        """Compile, then follow the plan or play just so many episodes, a stretch at a time."""
        running = runner(self.task, self.learner)
        outcomes = np.zeros(MOST_EPISODES_AT_ONCE, running.world.outcome.dtype)
        play = bound(loop.play, loop.Rollout(running, self.team, self.learner.sweeps), outcomes)
        return self._follow(play, outcomes, running.tally, episodes)

    def train(self, steps: int | None = None, episodes: int | None = None) -> None:
        """All the stretches of so many episodes, or else of a `plan` of so many steps."""
        if not episodes:
            self.plan(steps)
        for _ in self.stretches(episodes):
            pass

    def _follow(
        self, play: Callable[..., int], outcomes: Records, tally: Records, episodes: int | None
    ) -> Iterator[Header]:
        header = self.header
        last_episode = header.episodes + episodes if episodes else sys.maxsize
        last_step = sys.maxsize if episodes else header.planned_steps
        while header.steps < last_step and header.episodes < last_episode:
            steps = min(stretch_length(self.task, header), last_step - header.steps)
            played = play(header.seed, header.episodes, True, last_episode - header.episodes, steps)
            log_stretch(self.task, header, outcomes[:played], tally)
            if episodes:
                header.planned_steps = max(header.planned_steps, header.steps)
            yield header

    def checkpoint(self) -> Checkpoint:
        """A copy of all that has been learned."""
        agents = {
            name: {key: a.copy() for key, a in self.learner.state_dict(self.team, row).items()}
            for row, name in enumerate(self.task.agents)
        }
        return Checkpoint(self.header.model_copy(deep=True), agents)


def train(
    task: Task[Any],
    steps: int | None = None,
    seed: int | None = None,
    start: Checkpoint | None = None,
) -> Checkpoint:
    """Train for `steps` of the team, or the scenario's `training_steps`."""
    trainer = Trainer(task, seed, start)
    trainer.train(steps)
    return trainer.checkpoint()
