"""The runs of a sweep. Each is plain data, and its result depends on that data alone."""

import hashlib
import itertools
import json
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import marl_ros
from marl_ros.config import parse_yaml
from marl_ros.errors import InputError
from marl_ros.tasks.scenario import build_task, load_task
from marl_ros.training.evaluation import evaluate
from marl_ros.training.policy import signature
from marl_ros.training.simulators import choose_backend
from marl_ros.training.trainer import train

MOST_VARIANTS = 500


@dataclass(frozen=True)
class Job:
    variant: dict[str, Any]  # the keys that vary, as they are here
    scenario: dict[str, Any]
    robot: dict[str, Any]  # the signature, which changes when a URDF is edited
    seed: int
    episodes: int
    backend: str

    @property
    def key(self) -> str:
        work = (
            marl_ros.__version__,
            self.scenario,
            self.robot,
            self.seed,
            self.episodes,
            self.backend,
        )
        return hashlib.sha256(json.dumps(work).encode()).hexdigest()[:16]


def plan_jobs(
    scenario: str,
    changes: Sequence[str],
    varied: Sequence[str],
    seeds: range,
    episodes: int,
    backend: str | None,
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
        work = variant, task.settings.model_dump(mode="json"), signature(task)
        jobs += [Job(*work, seed, episodes, choose_backend(task, backend)) for seed in seeds]
    return jobs


def run_job(job: Job) -> dict[str, Any]:
    task = build_task(job.scenario, "the sweep")
    trained = train(task.as_trained(), seed=job.seed)
    figures = evaluate(task, trained, job.episodes, seed=job.seed, backend=job.backend)
    return {"headline": task.headline, "figures": figures, "history": trained.header.history}


def _axis(text: str) -> tuple[str, list[Any]]:
    key, _, listed = text.partition("=")
    values = parse_yaml(f"[{listed}]", f"--vary {key}")
    if not values:
        raise InputError(f"--vary {text}: expected key=a,b,c, such as learning.discount=0.9,0.95")
    return key.strip(), [value for k, value in enumerate(values) if value not in values[:k]]
