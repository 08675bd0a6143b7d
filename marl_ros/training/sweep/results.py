"""A sweep's folder: a file for each finished run, then the tables and the figure."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from marl_ros.figures import LONGEST_LEGEND, axis_label, band, literal, panels, save_figure
from marl_ros.files import replacing
from marl_ros.intervals import mean_and_margin
from marl_ros.tables import write_csv
from marl_ros.training.checkpoint import SUFFIX
from marl_ros.training.sweep.jobs import Finished, Job, Result


def result_path(folder: Path, job: Job) -> Path:
    return folder / "runs" / f"{job.key}.json"


def checkpoint_path(folder: Path, job: Job) -> Path:
    return result_path(folder, job).with_suffix(SUFFIX)


def is_done(folder: Path, job: Job) -> bool:
    """False also if its result is damaged, or it lacks a checkpoint that is now wanted."""
    try:
        json.loads(result_path(folder, job).read_bytes())
    except (OSError, ValueError):
        return False
    return not job.keeps or checkpoint_path(folder, job).exists()


def keep(folder: Path, job: Job, finished: Finished) -> None:
    result, trained = finished
    if trained:
        trained.save(checkpoint_path(folder, job))
    with replacing(result_path(folder, job)) as stream:
        stream.write(json.dumps(result).encode())


def write_up(folder: Path, jobs: Sequence[Job], figure_format: str) -> list[dict[str, Any]]:
    """Write the tables and the figure for finished jobs, and return the summary's rows."""
    results = [json.loads(result_path(folder, job).read_bytes()) for job in jobs]
    runs, curves = [], []
    groups: dict[str, tuple[dict[str, Any], list[Result]]] = {}
    for job, result in zip(jobs, results, strict=True):
        cells = {
            k: json.dumps(v) if isinstance(v, dict | list) else v for k, v in job.variant.items()
        }
        kept = {"checkpoint": checkpoint_path(Path(), job)} if job.keeps else {}
        runs.append({**cells, "seed": job.seed, **result["figures"], **kept})
        curves += [{**cells, "seed": job.seed, **point} for point in result["history"]]
        label = ", ".join(_label(key, value) for key, value in cells.items()) or "as given"
        groups.setdefault(label, (cells, []))[1].append(result)
    summary = [
        {**cells, "figure": figure, "seeds": len(values), "mean": mean, "margin_95": margin}
        for cells, group in groups.values()
        for figure in group[0]["figures"]
        if figure != "episodes" and (values := _values(group, figure))
        for mean, margin in [mean_and_margin(values)]
    ]
    for name, rows in (("runs", runs), ("curves", curves), ("summary", summary)):
        columns = dict.fromkeys(key for row in rows for key in row)
        write_csv(folder / f"{name}.csv", [columns | row for row in rows])
    comparison = _comparison({label: group for label, (_, group) in groups.items()})
    save_figure(folder / f"comparison.{figure_format}", comparison)
    return summary


def _label(key: str, value: object) -> str:
    """Such as `trace decay 0.7` for `learning.trace_decay`. A learner's name speaks for itself."""
    words = key.removeprefix("learning.").replace("_", " ").replace(".", " ")
    return str(value) if key == "learner" else f"{words} {value}"


def _values(group: Sequence[Result], figure: str) -> list[float]:
    return [value for result in group if (value := result["figures"].get(figure)) is not None]


def _comparison(groups: dict[str, list[Result]]) -> Figure:
    figure, (learning, final) = panels(2)
    figure.set_size_inches(13, max(4, 0.25 * len(groups)))
    for row, group in enumerate(groups.values()):
        headline, colour = group[0]["headline"], f"C{row}"
        curves = [
            np.array([(p["steps"], p[headline]) for p in r["history"]], float).T for r in group
        ]
        steps = curves[0][0]
        band(learning, steps, [np.interp(steps, *curve) for curve in curves], "", color=colour)
        if values := _values(group, headline):
            centre, half_width = mean_and_margin(values)
            final.errorbar(centre, row, xerr=half_width, fmt="o", color=colour, capsize=4)
    name = axis_label(headline)
    learning.set(xscale="log", xlabel="team steps", ylabel=f"training: {name}")
    final.set(xlabel=f"evaluation: {name}, with 95% intervals", ylim=(len(groups) - 0.5, -0.5))
    labels = [literal(label) for label in groups]
    final.set_yticks(range(len(groups)), labels)
    if len(groups) <= LONGEST_LEGEND:
        learning.legend(learning.lines, labels)
    return figure
