"""Tan's hunters (1993): random, independent, and sharing sensations, tables or episodes.

As in the paper, α is 0.8 and the temperature 0.4 throughout training, and only the hunter that made
a capture is put somewhere new for the next episode. Its test differs from training in choosing the
highest value, and it does not say that learning stops. So hunters go on learning in ours, and
`frozen` is the other reading.
"""

from typing import Any

import numpy as np

from marl_ros.experiments.outcome import Outcome
from marl_ros.experiments.trials import counted, estimate, tested
from marl_ros.figures import band, panels
from marl_ros.tasks.scenario import load_task
from marl_ros.training.evaluation import evaluate
from marl_ros.training.trainer import Trainer

AS_PUBLISHED = ("learning.step_size=0.8", "learning.temperature=0.4", "carry_over=true")
GREEDY = ("learning.exploration=epsilon_greedy", "learning.epsilon=0")
EPISODES = (25, 50, 100, 150, 200, 300, 400, 600, 1000, 2000)  # of training
EARLY, TEST_EPISODES = 200, 1000
RANDOM = {1: 123.08, 2: 56.47}  # published steps, by the number of hunters
LEARNED = {  # in the test and in training, by the depth of sight and whether hunters scout
    (2, False): (24.04, 20.38),
    (2, True): (24.52, 25.20),
    (3, False): (16.04, 14.65),
    (3, True): (12.98, 14.02),
    (4, False): (11.53, 12.21),
    (4, True): (8.83, 11.05),
}
SHARING = ("shared_tables", "shared_episodes")


def run(seeds: range) -> Outcome:
    figure, (against, curves) = panels(2)
    table = []
    for hunters, published in RANDOM.items():
        task = load_task("pursuit", [*AS_PUBLISHED, f"hunters={hunters}"])
        steps = [evaluate(task, "random", TEST_EPISODES, seed=s)["mean_steps"] for s in seeds]
        table.append(_row(f"{hunters} at random", None, steps, published))

    runs = [("independent", *key) for key in LEARNED] + [(name, 4, False) for name in SHARING]
    for learner, depth, scouting in counted("hunting", runs):
        changes = [f"learner={learner}", f"depth={depth}", f"scouting={scouting}"]
        totals, tests, frozen = zip(*(_learn(changes, seed) for seed in seeds), strict=True)
        name = "scouting" if scouting else learner.replace("_", " ")
        paces = np.diff(totals, prepend=0) / np.diff(EPISODES, prepend=0)
        known = (None, None) if learner in SHARING else LEARNED[depth, scouting]
        table.append(
            _row(f"2 {name}", depth, tests, known[0])
            | {"frozen": float(np.mean(frozen))}
            | estimate("early", np.array(totals)[:, EPISODES.index(EARLY)] / EARLY)
            | {"late": float(paces[:, -1].mean()), "published_late": known[1]}
        )
        if depth == 4:
            band(curves, EPISODES, paces, name)
    curves.set(xscale="log", xlabel="episodes of training", ylabel="steps to capture, depth 4")
    curves.legend()

    compared = [row for row in table if row["published"]]
    places = np.arange(len(compared))
    ours, widths = ([row[key] or 0 for row in compared] for key in ("steps", "steps_ci95"))
    against.barh(places - 0.2, [row["published"] for row in compared], 0.4, label="Tan")
    against.barh(places + 0.2, ours, 0.4, xerr=widths, label="here")
    names = [
        row["hunters"] + (f", depth {row['depth']}" if row["depth"] else "") for row in compared
    ]
    against.set(yticks=places, yticklabels=names, xlabel="steps to capture, in the test")
    against.invert_yaxis()
    against.legend()
    farthest = max(abs(row["ratio"] - 1) for row in compared)
    return Outcome({"seeds": len(seeds), "largest_deviation": farthest}, table, figure)


def _learn(changes: list[str], seed: int) -> tuple[list[int], float, float]:
    """The steps taken by the end of each of `EPISODES`, and the mean steps in both tests."""
    trainer, totals = Trainer(load_task("pursuit", [*AS_PUBLISHED, *changes]), seed), []
    for episodes in EPISODES:
        trainer.train(episodes=episodes - trainer.header.episodes)
        totals.append(trainer.header.steps)
    task = load_task("pursuit", [*AS_PUBLISHED, *changes, *GREEDY])
    greedy = Trainer(task, start=trainer.checkpoint())
    greedy.train(episodes=TEST_EPISODES)
    steps = (greedy.header.steps - totals[-1]) / TEST_EPISODES
    return totals, steps, tested(trainer, TEST_EPISODES)["mean_steps"]


def _row(hunters: str, depth: int | None, steps: Any, published: float | None) -> dict[str, Any]:
    """`early` and `late` are steps per episode in training: the first 200, and the last 1,000."""
    return {
        "hunters": hunters,
        "depth": depth,
        **estimate("steps", steps),
        "published": published,
        "ratio": published and float(np.mean(steps)) / published,
        **dict.fromkeys(("frozen", "early", "early_ci95", "late", "published_late")),
    }
