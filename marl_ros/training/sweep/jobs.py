"""The runs of a sweep. Each is plain data, and its result depends on that data alone."""

import hashlib
import itertools
import json
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from marl_ros.config import parse_yaml
from marl_ros.errors import InputError
from marl_ros.tasks.scenario import build_task, load_task
from marl_ros.training.checkpoint import Checkpoint
from marl_ros.training.evaluation import evaluate
from marl_ros.training.origin import origin
from marl_ros.training.simulators import choose_backend
from marl_ros.training.trainer import train

MOST_VARIANTS = 500

Result = dict[str, Any]
Finished = tuple[Result, Checkpoint | None]


@dataclass(frozen=True)
class Job:
    variant: dict[str, Any]  # the keys that vary, as they are here
    scenario: dict[str, Any]
    origin: str  # changes with the scenario, its files and its code
    seed: int
    episodes: int
    backend: str
    keeps: bool  # whether its checkpoint is wanted

    @property
    def key(self) -> str:
        work = self.origin, self.seed, self.episodes, self.backend
        return hashlib.sha256(json.dumps(work).encode()).hexdigest()[:16]


def plan_jobs(
    scenario: str,
    changes: Sequence[str],
    varied: Sequence[str],
    seeds: range,
    episodes: int,
    backend: str | None,
    keep: bool = False,
) -> list[Job]:
    """Every combination of the `key=a,b,c` in `varied`, for each seed. All are checked first."""
    axes = dict(map(_axis, varied))
    if len(axes) < len(varied):
        raise InputError("--vary: a key is given twice; list its values once, as key=a,b,c")
    if (count := math.prod(map(len, axes.values()))) > MOST_VARIANTS:
        raise InputError(f"--vary: {count} combinations are too many; the limit is {MOST_VARIANTS}")
    jobs = []
    for values in itertools.product(*axes.values()):
        variant = dict(zip(axes, values, strict=True))
        task = load_task(
            scenario, [*changes, *(f"{k}={json.dumps(v)}" for k, v in variant.items())]
        )
        chosen = choose_backend(task, backend)
        work = variant, task.settings.model_dump(mode="json"), origin(task, chosen)
        jobs += [Job(*work, seed, episodes, chosen, keep) for seed in seeds]
    return jobs


def run_job(job: Job) -> Finished:
    task = build_task(job.scenario, "the sweep")
    trained = train(task.as_trained(), seed=job.seed)
    figures = evaluate(task, trained, job.episodes, seed=job.seed, backend=job.backend)
    result = {"headline": task.headline, "figures": figures, "history": trained.header.history}
    return result, trained if job.keeps else None


def _axis(text: str) -> tuple[str, list[Any]]:
    key, _, listed = text.partition("=")
    values = parse_yaml(f"[{listed}]", f"--vary {key}")
    if not values:
        raise InputError(f"--vary {text}: expected key=a,b,c, such as learning.discount=0.9,0.95")
    return key.strip(), [value for k, value in enumerate(values) if value not in values[:k]]
