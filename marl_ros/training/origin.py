"""A digest of all that a cached result was made from, so that it never outlives its inputs."""

import hashlib
import pkgutil
from pathlib import Path
from typing import Any

from marl_ros.compiling import code_digest
from marl_ros.files import shipped
from marl_ros.tasks.scenario import learner_for
from marl_ros.tasks.task import Task
from marl_ros.training.evaluation import evaluate
from marl_ros.training.policy import signature
from marl_ros.training.trainer import Trainer


def origin(task: Task[Any], backend: str | None = None) -> str:
    """Of the settings, files and code that training uses, and evaluation on `backend` if given."""
    code: list[object] = [type(task), type(learner_for(task)), Trainer]
    named = (getattr(task.settings, key) for key in task.path_keys)
    files = {*task.files(), *(Path(path) for path in named if path)}
    if backend:
        code.append(evaluate)
    if backend == "pybullet":
        code.append(pkgutil.resolve_name(str(task.simulator)))
        files.update(shipped("urdf").iterdir())
    settings = task.settings.model_dump_json(exclude={"namespace", "remap", "hardware"})
    digest = hashlib.sha256(f"{settings} {signature(task)} {code_digest(*code)}".encode())
    contents = (hashlib.sha256(path.read_bytes()).digest() for path in files if path.is_file())
    digest.update(b"".join(sorted(contents)))
    return digest.hexdigest()[:16]
