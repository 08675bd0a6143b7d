"""Our learners on any PettingZoo parallel environment with discrete actions."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from pettingzoo import AECEnv
from pettingzoo.utils.conversions import aec_to_parallel

from marl_ros.arrays import Floats
from marl_ros.compiling import bound
from marl_ros.config import validate
from marl_ros.coordination.agent import FIRST, MIDDLE, NOBODY, TERMINAL, TRUNCATED, Team
from marl_ros.errors import InputError, suggest
from marl_ros.tasks.documents import merged
from marl_ros.training import checkpoint, loop
from marl_ros.training.checkpoint import Checkpoint
from marl_ros.training.evaluation import rollout
from marl_ros.training.trainer import Trainer, log_stretch, runner, stretch_length
from marl_ros.training.zoo.outside import Outside, OutsideSettings
from marl_ros.training.zoo.survey import numbers, survey


class ZooTeam:
    """An agent for each of an environment's. `settings` are a scenario's, such as `learner`."""

    def __init__(self, env: Any, seed: int = 0, start: Checkpoint | None = None, **settings: Any):
        env = _parallel(env)
        document = merged(start.header.scenario if start else survey(env, seed), settings)
        self.env, self.task = env, Outside(validate(OutsideSettings, document, "ZooTeam"))
        name, known = self.task.settings.learner, self.task.learners
        if name not in known:
            raise InputError(f"learner: no '{name}'; {suggest(name, known)}")
        self._agents = list(env.possible_agents)
        self._low = [np.array(low) for low in self.task.settings.low]
        self._span = [
            high - low for high, low in zip(self.task.settings.high, self._low, strict=True)
        ]
        sizes = [
            len(numbers(space, space.sample()))
            for space in map(env.observation_space, self._agents)
        ]
        if [*map(str, self._agents), *sizes] != [*self.task.agents, *map(len, self._low)]:
            raise InputError("this policy is for an environment with other agents or observations")
        self._trainer = Trainer(self.task, seed, start)

    @classmethod
    def load(cls, path: Path | str, env: Any) -> "ZooTeam":
        start = checkpoint.load(path)
        if start.header.signature.get("task") != Outside.name:
            raise InputError(f"{path}: it was not trained on a PettingZoo environment")
        return cls(env, start.header.seed, start)

    def save(self, path: Path | str) -> None:
        """As a checkpoint, which `marl-ros plot` can draw."""
        self._trainer.checkpoint().save(path)

    def train(self, episodes: int) -> Floats:
        """Learn for some more episodes, and return the agents' mean return in each."""
        trainer, header = self._trainer, self._trainer.header
        watcher = runner(self.task, trainer.learner)
        step = self._stepper(watcher, trainer.team)
        outcomes, logged, first = (
            np.zeros(episodes, watcher.world.outcome.dtype),
            0,
            header.episodes,
        )
        for episode in range(episodes):
            outcomes[episode] = self._play(watcher, step, _seed(header.seed, first + episode, 1))
            due = watcher.tally["steps"][0] >= stretch_length(self.task, header)
            if due or episode == episodes - 1:
                log_stretch(self.task, header, outcomes[logged : episode + 1], watcher.tally)
                logged = episode + 1
        returns: Floats = outcomes["mean_return"]
        return returns

    def evaluate(self, episodes: int, seed: int = 0) -> Floats:
        """The agents' mean return in each of some other episodes, with no exploration."""
        playing = rollout(self.task, self._trainer.checkpoint(), seed)
        step = self._stepper(playing.runner, playing.team)
        return np.array(
            [self._play(playing.runner, step, _seed(seed, k, 0)) for k in range(episodes)]
        )

    def _stepper(self, watcher: loop.Runner, team: Team | None) -> Any:
        return bound(loop.step, loop.Rollout(watcher, team, self._trainer.learner.sweeps))

    def _play(self, watcher: loop.Runner, step: Any, seed: int) -> float:
        env, world = self.env, watcher.world
        observations, _ = env.reset(seed=seed)
        self._show(world, observations, {}, dict.fromkeys(env.agents, FIRST))
        step()
        total = 0.0
        while env.agents:
            acting = list(env.agents)
            observations, rewards, ended, cut, _ = env.step(self._actions(world, acting))
            phases = dict.fromkeys(env.agents, FIRST)  # stays so for those who have just joined
            for agent in acting:
                phases[agent] = TERMINAL if ended[agent] else TRUNCATED if cut[agent] else MIDDLE
                total += rewards[agent]
            self._show(world, observations, rewards, phases)
            step()
        watcher.tally["steps"] -= 1  # the last percept led to no action
        return total / len(self._agents)

    def _show(
        self,
        world: Any,
        observations: Mapping[Any, Any],
        rewards: Mapping[Any, float],
        phases: Mapping[Any, int],
    ) -> None:
        for k, agent in enumerate(self._agents):
            world.order[k] = k if agent in phases else NOBODY
            if agent in phases:
                world.phases[k], world.rewards[k] = phases[agent], rewards.get(agent, 0.0)
            if agent in phases and agent in observations:
                seen = numbers(self.env.observation_space(agent), observations[agent])
                world.sensed[k, : len(seen)] = (seen - self._low[k]) / self._span[k]
        if not np.isfinite(world.rewards).all():
            raise InputError(f"the environment gave a reward that is not finite: {dict(rewards)}")

    def _actions(self, world: Any, acting: Sequence[Any]) -> dict[Any, int]:
        """All tables are as wide as the widest, so an agent with fewer actions wraps around."""
        chosen = dict(zip(self._agents, world.command.tolist(), strict=True))
        choices = {agent: self.env.action_space(agent) for agent in acting}
        return {
            agent: int(space.start + chosen[agent] % space.n) for agent, space in choices.items()
        }


def _parallel(env: Any) -> Any:
    """The environment itself, or an AEC one's parallel form."""
    if not isinstance(env, AECEnv):
        return env
    if not env.metadata.get("is_parallelizable"):
        raise InputError(
            f"{env} is an AEC environment whose agents take turns; "
            "ZooTeam needs a parallel one, in which they act at once"
        )
    return aec_to_parallel(env)


def _seed(*parts: int) -> int:
    return int(np.random.SeedSequence(parts).generate_state(1)[0] >> 1)
