"""Learning curves, from the history in checkpoints."""

import re
from collections.abc import Sequence
from pathlib import Path

from matplotlib.figure import Figure

from marl_ros.errors import InputError
from marl_ros.figures import axis_label, literal, panels
from marl_ros.training.checkpoint import Checkpoint

ALWAYS = "reward", "td_error"  # drawn last, and even if they are zero


def learning_curves(checkpoints: Sequence[Checkpoint]) -> Figure:
    """A panel for each figure of training, exploration included, and a line for each run."""
    for run in checkpoints:
        if not run.header.history:
            raise InputError(f"{run.source}: it has not finished an episode, so there is no curve")
    rows = [row for run in checkpoints for row in run.header.history]
    logged = dict.fromkeys(key for row in rows for key in row if key not in ("steps", "episodes"))
    keys = [key for key in logged if key in ALWAYS or any(row.get(key) for row in rows)]
    keys.sort(key=lambda key: key in ALWAYS)
    figure, axes = panels(2, (len(keys) + 1) // 2)
    for axis, key in zip(axes, keys, strict=False):
        for run in checkpoints:
            points = [(row["steps"], row.get(key)) for row in run.header.history]
            axis.plot(*zip(*points, strict=True), marker=".", markersize=3)
        steps = [row["steps"] or 1 for row in rows if row.get(key) is not None] or [1]
        scale = "log" if max(steps) > 10 * min(steps) else "linear"  # as for one lesson of many
        axis.set(xscale=scale, xlabel="team steps", ylabel=axis_label(key))
        axis.grid(alpha=0.3)
    for unused in axes[len(keys) :]:
        unused.remove()
    axes[0].legend(axes[0].lines, [literal(name) for name in _names(checkpoints)])
    return figure


def _names(checkpoints: Sequence[Checkpoint]) -> list[str]:
    """Each run's file and learner. A default policy goes by its task, and not by its digest."""
    paths = [Path(run.source) for run in checkpoints]
    learners = [run.header.signature.get("learner") for run in checkpoints]
    stems = [re.sub(r"-[0-9a-f]{16}$", "", path.stem) for path in paths]
    names = [f"{stem} ({learner})" for stem, learner in zip(stems, learners, strict=True)]
    return names if len(set(names)) == len(names) else [str(path) for path in paths]
