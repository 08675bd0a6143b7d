"""Kok and Vlassis's capture: sparse cooperative Q-learning against independent and joint learners.

All use α 0.3, γ 0.9 and ε 0.2. Independent and joint learners always see the whole state. Sparse
ones see each other, and share an edge, only when they are near each other or the prey. That state
is far smaller, so as a control independent learners get it too.
"""

import numpy as np

from marl_ros.experiments.outcome import Outcome
from marl_ros.experiments.trials import counted, estimate, geometric, tested_at
from marl_ros.figures import band, panels
from marl_ros.tasks.scenario import load_task
from marl_ros.training.evaluation import evaluate
from marl_ros.training.trainer import Trainer

MARKS = geometric(100_000, 20_000_000, 3)
TEST_EPISODES = 500
LEARNERS = {
    "independent": ["learner=independent", "sees_partner=always"],
    "independent, with the sparse state": ["learner=independent"],
    "sparse": ["learner=sparse"],  # with a single edge, its two updates are the same
    "team": ["learner=team", "sees_partner=always"],
    "jal": ["learner=jal", "sees_partner=always"],
}


def run(seeds: range) -> Outcome:
    figure, (axes,) = panels()
    table = []
    for name, changes in counted("capturing", LEARNERS.items()):
        task = load_task("capture", ["learning.step_size=0.3", *changes])
        tests = [tested_at(Trainer(task, seed), MARKS, TEST_EPISODES) for seed in seeds]
        steps = np.array([[test["mean_steps"] for test in run] for run in tests])
        band(axes, MARKS, steps, name)
        early = steps[:, np.searchsorted(MARKS, 2_000_000)]
        table.append(
            {"learner": name, **estimate("steps", steps[:, -1]), **estimate("early_steps", early)}
        )
    scripted = [evaluate(task, "baseline", TEST_EPISODES, seed=s)["mean_steps"] for s in seeds]
    axes.axhline(np.mean(scripted), color="0.3", linestyle=":", label="scripted")
    axes.set(xscale="log", yscale="log", ylim=(8, 1100))
    axes.set(xlabel="steps of training", ylabel="steps to capture, in the test")
    axes.legend()
    summary = {"seeds": len(seeds), "scripted_steps": float(np.mean(scripted))}
    summary["early_is_after"] = MARKS[np.searchsorted(MARKS, 2_000_000)]
    return Outcome(summary, table, figure)
