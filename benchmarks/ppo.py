"""The arm's training against tuned PPO, on one core: `python benchmarks/ppo.py [SEEDS]`.

Each learner trains until it reaches a share of new goals on the fast model. Only training is timed.
"""

import itertools
import json
import os
import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import cache
from statistics import median
from time import process_time
from typing import Any

import gymnasium
import numpy as np
import torch
from stable_baselines3 import PPO
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.logger import Logger

from marl_ros.tables import aligned
from marl_ros.tasks.scenario import load_task
from marl_ros.training.evaluation import evaluate
from marl_ros.training.trainer import Trainer
from marl_ros.training.zoo.environment import TaskEnv

# Without the feature `guided` the arm only reaches points: no planner, and no drills.
_GRIDS = [grid.model_dump() for grid in load_task("arm").settings.grids]
for _grid in _GRIDS:
    _grid["bins"].pop("guided", None)
ARM = load_task("arm", [f"grids={json.dumps(_GRIDS)}"])
TARGETS = 0.85, 0.90, 0.97
GOALS, SCREENING_GOALS = 2000, 200
FIRST_CHECK, CHECK_EVERY = 15_000, 1.15  # steps, and then times the steps at the last check
BUDGET = 30.0  # CPU seconds
ENVIRONMENTS = 64
TUNED = {
    "n_steps": 16,
    "n_epochs": 4,
    "batch_size": 512,
    "learning_rate": 3e-3,
    "gamma": 0.97,
    "ent_coef": 0.003,
    "gae_lambda": 0.7,
}

Exam = Callable[[int, int], float]  # from a number of goals and their seed, to the share reached
Training = Iterator[tuple[int, Exam]]  # after each stretch, the steps so far


class OneLearner(gymnasium.Env):
    """The arm's parallel environment for a single learner, which sees every segment's features."""

    def __init__(self, training: bool) -> None:
        self.env, self.options = TaskEnv(ARM), {"training": training}
        actions = [space.n for space in self.env.action_spaces.values()]
        self.observation_space = gymnasium.spaces.Box(-1, 1, self.env.state_space.shape, np.float32)
        self.action_space = gymnasium.spaces.MultiDiscrete(actions)

    def reset(self, *, seed: int | None = None, options: Any = None) -> Any:
        self.env.reset(seed, self.options)
        return 2 * self.env.state() - 1, {}

    def step(self, action: Any) -> Any:
        _, *shared, _ = self.env.step(dict(zip(self.env.agents, action.tolist(), strict=True)))
        first = self.env.possible_agents[0]
        return 2 * self.env.state() - 1, *(each[first] for each in shared), {}


def ours(seed: int) -> Training:
    def exam(goals: int, seed: int) -> float:
        return evaluate(ARM, trainer.checkpoint(), goals, seed=seed, backend="model")[
            "success_rate"
        ]

    trainer = Trainer(ARM, seed)
    trainer.plan()
    return ((header.steps, exam) for header in trainer.stretches())


@cache
def _examiners() -> list[OneLearner]:
    return [OneLearner(training=False) for _ in range(50)]


def ppo(seed: int) -> Training:
    def exam(goals: int, seed: int) -> float:
        envs, reached = _examiners(), 0
        left = dict.fromkeys(envs, goals // len(envs))
        seen = {env: env.reset(seed=seed * len(envs) + k)[0] for k, env in enumerate(envs)}
        while seen:
            actions, _ = model.predict(np.array(list(seen.values())), deterministic=True)
            for env, action in zip(list(seen), actions, strict=True):
                seen[env], _, ended, cut, _ = env.step(action)
                if ended or cut:
                    reached, left[env], seen[env] = reached + ended, left[env] - 1, env.reset()[0]
                if not left[env]:
                    del seen[env]
        return reached / goals

    envs = make_vec_env(lambda: OneLearner(training=True), ENVIRONMENTS, seed * ENVIRONMENTS)
    model = PPO("MlpPolicy", envs, seed=seed * ENVIRONMENTS, **TUNED)
    model.set_logger(Logger(None, []))  # or each stretch makes a folder for logs
    return (
        (model.learn(1, reset_num_timesteps=False).num_timesteps, exam) for _ in itertools.count()
    )


def passes(exam: Exam, target: float, seeds: Iterator[int]) -> bool:
    """Twice running, each time on goals never met before, so that luck is not enough.

    The short exam before those only saves time.
    """
    bars = (SCREENING_GOALS, target - 0.01), (GOALS, target), (GOALS, target)
    return all(exam(goals, next(seeds)) >= bar for goals, bar in bars)


def time_to_targets(training: Training, seed: int) -> dict[float, tuple[float, float]]:
    """The CPU seconds and steps until each target, which are infinite past the budget."""
    left, reached = list(TARGETS), dict.fromkeys(TARGETS, (np.inf, np.inf))
    seconds, checked_at, seeds, started = 0.0, 0, itertools.count(1000 * seed), process_time()
    for steps, exam in training:
        seconds += process_time() - started
        if steps >= max(FIRST_CHECK, CHECK_EVERY * checked_at):
            checked_at = steps
            while left and passes(exam, left[0], seeds):
                reached[left.pop(0)] = seconds, steps
        if not left or seconds > BUDGET:
            break
        started = process_time()
    return reached


def main(seeds: int) -> None:
    started = process_time()
    next(ours(0))
    print(f"Our first run compiles for {process_time() - started:.1f} CPU seconds.")
    runs: dict[str, list[Any]] = {"ours": [], "ppo": []}
    for seed, learner in itertools.product(range(1, 1 + seeds), (ours, ppo)):
        runs[learner.__name__].append(reached := time_to_targets(learner(seed), seed))
        print(f"seed {seed}, {learner.__name__}: {reached}", file=sys.stderr)
    rows = []
    for target, (name, results) in itertools.product(TARGETS, runs.items()):
        seconds, steps = zip(*(result[target] for result in results), strict=True)
        times = {"median_cpu_s": median(seconds), "least": min(seconds), "most": max(seconds)}
        rows.append({"target": target, "learner": name, **times, "median_steps": median(steps)})
    print(aligned(rows))


if __name__ == "__main__":
    torch.set_num_threads(1)
    torch.distributions.Distribution.set_default_validate_args(False)
    with tempfile.TemporaryDirectory() as os.environ["XDG_CACHE_HOME"]:
        main(int(sys.argv[1]) if sys.argv[1:] else 5)
