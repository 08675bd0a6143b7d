"""Team, local and difference rewards, on the planar arm."""

import numpy as np

from marl_ros.experiments.outcome import Outcome
from marl_ros.experiments.trials import counted, estimate, geometric, steps_to, tested_at
from marl_ros.figures import band, panels
from marl_ros.tasks.scenario import load_task
from marl_ros.training.trainer import Trainer

# A difference reward has no cost per step, so with it standing still is worth nothing.
CREDITS = {"team": [], "local": [], "difference": ["learning.initial_value=0"]}
MARKS = geometric(30, 30_000, 4)
TEST_EPISODES = 100


def run(seeds: range) -> Outcome:
    figure, (axes,) = panels()
    table = []
    for credit, changes in counted("learning", CREDITS.items()):
        task = load_task("planar", [f"credit={credit}", *changes])
        runs = [list(tested_at(Trainer(task, seed), MARKS, TEST_EPISODES)) for seed in seeds]
        success = np.array([[test["success_rate"] for test in run] for run in runs])
        band(axes, MARKS, success, credit)
        needed = estimate("steps_to_90%", [steps_to(run) for run in runs])
        table.append({"credit": credit, **needed, **estimate("success", success[:, -1])})
    axes.set(xscale="log", xlabel="steps", ylabel="success in the test", ylim=(0, 1.02))
    axes.legend()
    return Outcome({"seeds": len(seeds)}, table, figure)
