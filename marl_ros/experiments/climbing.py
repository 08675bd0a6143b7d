"""Claus and Boutilier's climbing and penalty games, with every learner.

Exploration is Boltzmann's, from a temperature of 10,000 that is 10 after 1,000 rounds and 0.1 after
100,000. α is 0.1.
"""

from itertools import product

import numpy as np

from marl_ros.experiments.outcome import Outcome
from marl_ros.experiments.trials import counted, estimate, geometric, tested_at
from marl_ros.figures import band, panels
from marl_ros.tasks.scenario import load_task
from marl_ros.training.trainer import Trainer

GAMES = {
    "climbing": [[11, -30, 0], [-30, 7, 6], [0, 0, 5]],
    "penalty 0": [[10, 0, 0], [0, 2, 0], [0, 0, 10]],
    "penalty -100": [[10, 0, -100], [0, 2, 0], [-100, 0, 10]],
}
LEARNERS = ("independent", "jal", "influence", "commands", "sparse", "team")
COOLING = ("learning.exploration=boltzmann", "learning.temperature={start: 1e4, end: 1e-3}")
MARKS = geometric(100, 100_000, 4)


def run(seeds: range) -> Outcome:
    figure, axes = panels(len(GAMES))
    table = []
    for (game, panel), learner in counted(
        "playing", product(zip(GAMES, axes, strict=True), LEARNERS)
    ):
        changes = [f"payoffs={GAMES[game]}", f"learner={learner}", *COOLING]
        task = load_task("matrix", [*changes, "learning.temperature.half_life=1"])
        tests = [tested_at(Trainer(task, seed), MARKS, episodes=1) for seed in seeds]
        payoffs = np.array([[test["payoff"] for test in run] for run in tests])
        band(panel, MARKS, payoffs, learner, linestyle=":" if learner == "team" else "-")
        panel.set(xscale="log", xlabel="rounds", ylabel="payoff of the greedy actions", title=game)
        panel.set(ylim=(-1, 12))
        optimal = payoffs[:, -1] == np.max(GAMES[game])
        table.append(
            {
                "game": game,
                "learner": learner,
                **estimate("payoff", payoffs[:, -1]),
                "share_optimal": float(optimal.mean()),
            }
        )
    axes[0].legend()
    return Outcome({"seeds": len(seeds), "rounds": MARKS[-1]}, table, figure)
