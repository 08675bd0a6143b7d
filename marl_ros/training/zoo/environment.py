"""Any task as a PettingZoo parallel environment, for other people's learners."""

import secrets
from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium.spaces import Box, Discrete
from numpy.typing import NDArray
from pettingzoo import ParallelEnv

from marl_ros.arrays import Floats, Ints
from marl_ros.compiling import bound
from marl_ros.coordination.agent import NOBODY, TERMINAL, TRUNCATED, Body
from marl_ros.errors import InputError
from marl_ros.physics.gif import SIZE
from marl_ros.tasks.scenario import learner_for, load_task
from marl_ros.tasks.task import Task
from marl_ros.training import loop
from marl_ros.training.simulators import open_simulator
from marl_ros.training.trainer import runner

Observations = dict[str, Floats]


def parallel_env(scenario: str, changes: Sequence[str] = (), **options: Any) -> "TaskEnv":
    """A shipped scenario or a YAML file, with `key=value` changes. The options are `TaskEnv`'s."""
    return TaskEnv(load_task(scenario, changes), **options)


def _observe(watcher: loop.Runner, body: Body, features: Floats, rewards: Floats) -> int:
    phase, mailboxes = loop.open_step(watcher), watcher.mailboxes
    features[:], rewards[:] = 0, 0
    for agent in watcher.world.order:
        if agent != NOBODY:
            body.describe(
                mailboxes.percepts[agent].sight, mailboxes.commands_in[agent], features[agent]
            )
            rewards[agent] = mailboxes.percepts[agent].reward
    return phase


def _act(watcher: loop.Runner, body: Body, actions: Ints, phase: int) -> None:
    mailboxes = watcher.mailboxes
    for agent in range(len(actions)):
        sight, decision = mailboxes.percepts[agent].sight, mailboxes.decisions[agent]
        decision.action, decision.followed = actions[agent], NOBODY
        body.act(sight, mailboxes.commands_in[agent], actions[agent], decision.control)
    loop.close_step(watcher, phase)


class TaskEnv(ParallelEnv):  # type: ignore[type-arg]
    """Each agent observes its features, in [0, 1], and acts through the task's safety filter.

    There are no commands. An agent that the task has left out sees zeros, and its action is idle.
    Steps that leave out every agent are passed over. The last step's info holds the outcome.
    """

    def __init__(self, task: Task[Any], backend: str | None = None, render_mode: str | None = None):
        """The back end is the fast model, unless there is something to render."""
        if render_mode not in (None, "rgb_array"):
            raise InputError(f"render_mode: should be 'rgb_array' or None (got {render_mode!r})")
        self.metadata = {"name": f"marl_ros_{task.name}", "render_modes": ["rgb_array"]}
        self.render_mode, self.possible_agents = render_mode, list(task.agents)
        self.agents: list[str] = []
        size, count = len(task.spec.features), len(task.agents)
        self.observation_spaces = {name: Box(0, 1, (size,), np.float32) for name in task.agents}
        self.state_space = Box(0, 1, (count * size,), np.float32)
        self.action_spaces = {name: Discrete(task.spec.actions) for name in task.agents}
        watcher = runner(task, learner_for(task), commands=False)
        self._world, self._choices = watcher.world, range(task.spec.actions)
        self._simulator = open_simulator(
            task, self._world, backend or (None if render_mode else "model")
        )
        self._features, self._rewards = np.zeros((count, size), np.float32), np.zeros(count)
        self._actions = np.zeros(count, int)
        self._begin = bound(loop.begin, self._world)
        self._observe = bound(_observe, watcher, task.spec.body, self._features, self._rewards)
        self._act = bound(_act, watcher, task.spec.body, self._actions)
        self._seed, self._episode, self._training = secrets.randbits(32), -1, False

    def observation_space(self, agent: str) -> Any:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> Any:
        return self.action_spaces[agent]

    def reset(
        self, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observations, dict[str, Any]]:
        """Episodes are those of `eval`, or with `options={"training": True}` those of `train`."""
        if seed is not None:
            self._seed, self._episode = seed, -1
        self._training = bool((options or {}).get("training", self._training))
        self._phase = TERMINAL
        while self._phase >= TERMINAL:  # an episode may happen to start at its goal
            self._episode += 1
            self._begin(self._seed, self._episode, self._training)
            self._simulator.reset()
            self._phase = self._observe()
            self._wait_for_a_turn()
        self.agents = list(self.possible_agents)
        return self._observations(), {name: {} for name in self.agents}

    def step(self, actions: dict[str, Any]) -> Any:
        if not self.agents:
            raise InputError("there is no episode under way; call reset()")
        for agent, name in enumerate(self.agents):
            if actions.get(name) not in self._choices:
                raise InputError(
                    f"{name}: {actions.get(name)!r} is not in {self.action_space(name)}"
                )
            self._actions[agent] = actions[name]
        self._advance()
        self._wait_for_a_turn()
        names, outcome = self.possible_agents, {}
        if self._phase >= TERMINAL:
            fields = self._world.outcome.dtype.names or ()
            self.agents, outcome = [], {key: self._world.outcome[key][0].tolist() for key in fields}
        return (
            self._observations(),
            dict(zip(names, self._rewards.tolist(), strict=True)),
            dict.fromkeys(names, self._phase == TERMINAL),
            dict.fromkeys(names, self._phase == TRUNCATED),
            {name: dict(outcome) for name in names},
        )

    def state(self) -> Floats:
        """Every agent's observation, end to end, for a centralised critic."""
        return self._features.clip(0, 1).ravel()

    def render(self) -> NDArray[np.uint8] | None:
        return self._simulator.picture(*SIZE) if self.render_mode else None

    def close(self) -> None:
        self._simulator.close()

    def _advance(self) -> None:
        self._act(self._phase)
        self._simulator.step()
        if self._simulator.touched:
            self._world.outcome["contacts"] += 1
        self._phase = self._observe()

    def _wait_for_a_turn(self) -> None:
        """Play the steps in which no agent takes part, as while a fleet drives between cells."""
        while self._phase < TERMINAL and (self._world.order == NOBODY).all():
            self._advance()

    def _observations(self) -> Observations:
        return dict(zip(self.possible_agents, self._features.clip(0, 1), strict=True))
