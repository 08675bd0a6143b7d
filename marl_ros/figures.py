"""Matplotlib figures that need no display and touch no global state."""

from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from marl_ros.errors import InputError
from marl_ros.files import replacing
from marl_ros.intervals import margin

FORMATS = ("png", "pdf", "svg")
LONGEST_LEGEND = 10  # Matplotlib's colours then repeat
_LABELS = {"reward": "reward per episode", "td_error": "mean |TD error|"}
_UNITS = {"m": "m", "s": "s", "seconds": "s", "rad": "rad", "deg": "°"}


def panels(columns: int = 1, rows: int = 1) -> tuple[Figure, list[Axes]]:
    """A figure and its axes, in reading order."""
    figure = Figure(figsize=(5 * columns, 4 * rows), layout="constrained")
    FigureCanvasAgg(figure)
    return figure, list(figure.subplots(rows, columns, squeeze=False).flat)


def band(axes: Axes, x: ArrayLike, samples: ArrayLike, label: str, **style: Any) -> None:
    """A line for the mean over seeds, shaded with its 95% interval."""
    mean, width = np.mean(np.asarray(samples, float), axis=0), margin(samples)
    (line,) = axes.plot(x, mean, label=label, **style)
    axes.fill_between(x, mean - width, mean + width, color=line.get_color(), alpha=0.2, lw=0)
    axes.grid(alpha=0.3)


def axis_label(key: str) -> str:
    """A figure's key in words, such as `mean error (m)` for `mean_error_m`."""
    *words, last = key.split("_")
    ending = f"({_UNITS[last]})" if words and last in _UNITS else last
    return _LABELS.get(key, " ".join([*words, ending]))


def literal(text: str) -> str:
    """A user's text as a label, in which dollar signs do not open a formula."""
    return text.replace("$", r"\$")


def save_figure(path: Path, figure: Figure) -> None:
    """Write a figure in the format that the file's suffix names."""
    suffix = path.suffix.lower().removeprefix(".")
    if suffix not in FORMATS:
        raise InputError(f"{path}: a figure's name ends in .png, .pdf or .svg")
    with replacing(path) as stream:
        figure.savefig(stream, format=suffix, dpi=130)
