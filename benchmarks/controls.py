"""`commands` beside its control `context`, and how often a proposal changes an action.

On the fast model, with each scenario's default training. The fleet has a benchmark of its own.
"""

import sys

import numpy as np

from marl_ros.compiling import bound
from marl_ros.intervals import mean_and_margin
from marl_ros.tasks.scenario import load_task
from marl_ros.training import loop
from marl_ros.training.evaluation import evaluate, rollout
from marl_ros.training.trainer import train

SEEDS = range(201, 204)
SCENARIOS = {  # changes, and the episodes of the test
    "arm": (["planner=false", "training_steps=1000000"], 2000),
    "planar": ([], 2000),
    "formation": ([], 30),
    "pursuit": ([], 2000),
    "capture": (["training_steps=2000000"], 2000),
    "matrix": ([], 10),
    "planted": ([], 200),
}


def swayed_share(task, policy, episodes, seed):
    playing = rollout(task, policy, seed)
    outcomes = np.zeros(episodes, playing.runner.world.outcome.dtype)
    bound(loop.play, playing, outcomes)(seed, 0, False, episodes, sys.maxsize)
    team = getattr(playing.team, "inner", playing.team)
    return team.learner_states["swayed"].mean() / playing.runner.tally["steps"][0]


for name in sys.argv[1:] or SCENARIOS:
    changes, episodes = SCENARIOS[name]
    for learner in ("commands", "context"):
        task, results, shares = load_task(name, [*changes, f"learner={learner}"]), [], []
        for seed in SEEDS:
            policy = train(task, seed=seed)
            results.append(evaluate(task, policy, episodes, seed=seed, backend="model"))
            shares.append(swayed_share(task, policy, episodes, seed))
        mean, margin = mean_and_margin([result[task.headline] for result in results])
        print(
            f"{name}, {learner}: {task.headline} {mean:.4g} ± {margin:.2g}; "
            f"a command changes {np.mean(shares):.1%} of actions",
            flush=True,
        )
