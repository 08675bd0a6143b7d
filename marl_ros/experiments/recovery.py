"""A trained planar arm meets a change, and goes on; a blank one starts over on the changed arm."""

from collections.abc import Mapping, Sequence

import numpy as np

from marl_ros.experiments.outcome import Outcome
from marl_ros.experiments.trials import counted, estimate, geometric, steps_to, tested_at
from marl_ros.figures import band, panels
from marl_ros.tasks.scenario import load_task
from marl_ros.training.policy import adapted
from marl_ros.training.trainer import Trainer, train

MARKS = [0, *geometric(30, 30_000, 4)]
TEST_EPISODES = 100


def recover(changes: Mapping[str, Sequence[str]], seeds: range) -> Outcome:
    figure, axes = panels(len(changes))
    trained = [train(load_task("planar"), seed=seed) for seed in seeds]
    table = []
    for (name, change), panel in counted("recovering", zip(changes.items(), axes, strict=True)):
        task, needed, success = load_task("planar", change), [], []
        for label in ("going on", "starting over"):
            starts = [adapted(old, task) if label == "going on" else None for old in trained]
            trainers = (Trainer(task, s, start) for s, start in zip(seeds, starts, strict=True))
            runs = [list(tested_at(trainer, MARKS, TEST_EPISODES)) for trainer in trainers]
            needed.append([steps_to(run) for run in runs])
            success.append(np.array([[test["success_rate"] for test in run] for run in runs]))
            band(panel, MARKS, success[-1], label)
        panel.set_xscale("symlog", linthresh=MARKS[1], linscale=0.4)
        panel.set(title=name, xlabel="steps since the change", ylabel="success in the test")
        panel.set(xlim=(0, MARKS[-1]), ylim=(0, 1.02))
        table.append(
            {
                "change": name,
                **estimate("success_at_once", success[0][:, 0]),
                **estimate("steps_to_90%", needed[0]),
                **estimate("starting_over", needed[1]),
                "share": float(np.mean(needed[0]) / np.mean(needed[1])),
                **estimate("success_in_the_end", success[0][:, -1]),
            }
        )
    axes[0].legend()
    return Outcome({"seeds": len(seeds)}, table, figure)
