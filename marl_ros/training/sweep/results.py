"""A sweep's folder: a file for each finished run, then the tables and the figure."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from marl_ros.figures import band, literal, panels, save_figure
from marl_ros.files import replacing
from marl_ros.intervals import mean_and_margin
from marl_ros.tables import write_csv
from marl_ros.training.sweep.jobs import Job

Result = dict[str, Any]


def result_path(folder: Path, job: Job) -> Path:
    return folder / "runs" / f"{job.key}.json"


def keep(folder: Path, job: Job, result: Result) -> None:
    with replacing(result_path(folder, job)) as stream:
        stream.write(json.dumps(result).encode())


def write_up(folder: Path, jobs: Sequence[Job]) -> list[dict[str, Any]]:
    """Write the tables and the figure for finished jobs, and return the summary's rows."""
    results = [json.loads(result_path(folder, job).read_bytes()) for job in jobs]
    runs, curves = [], []
    groups: dict[str, tuple[dict[str, Any], list[Result]]] = {}
    for job, result in zip(jobs, results, strict=True):
        cells = {
            k: json.dumps(v) if isinstance(v, dict | list) else v for k, v in job.variant.items()
        }
        runs.append({**cells, "seed": job.seed, **result["figures"]})
        curves += [{**cells, "seed": job.seed, **point} for point in result["history"]]
        label = ", ".join(f"{key}={value}" for key, value in cells.items()) or "as given"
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
    save_figure(folder / "comparison.png", _comparison({k: g for k, (_, g) in groups.items()}))
    return summary


def _values(group: Sequence[Result], figure: str) -> list[float]:
    return [value for result in group if (value := result["figures"].get(figure)) is not None]


def _comparison(groups: dict[str, list[Result]]) -> Figure:
    figure, (learning, final) = panels(2)
    figure.set_size_inches(13, max(4, 0.25 * len(groups)))
    for row, (label, group) in enumerate(groups.items()):
        headline, colour = group[0]["headline"], f"C{row}"
        curves = [
            np.array([(p["steps"], p[headline]) for p in r["history"]], float).T for r in group
        ]
        steps = curves[0][0]
        band(learning, steps, [np.interp(steps, *curve) for curve in curves], label, color=colour)
        if values := _values(group, headline):
            centre, half_width = mean_and_margin(values)
            final.errorbar(centre, row, xerr=half_width, fmt="o", color=colour, capsize=4)
    name = headline.replace("_", " ")
    learning.set(xscale="log", xlabel="team steps", ylabel=f"{name} in training")
    final.set(xlabel=f"{name} in evaluation, with 95% intervals", ylim=(len(groups) - 0.5, -0.5))
    final.set_yticks(range(len(groups)), [literal(label) for label in groups])
    return figure
