"""Training as a user meets it: a progress bar, files that are never lost, and a default policy."""

import sys
import tempfile
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from marl_ros.errors import InputError
from marl_ros.files import cache_directory, check_writable, claim, claim_new, locked
from marl_ros.interrupts import polite_interrupts
from marl_ros.progress import progress_bar
from marl_ros.tables import shown
from marl_ros.tasks.scenario import load_task, stored_task
from marl_ros.tasks.task import Task
from marl_ros.training import checkpoint, policy
from marl_ros.training.checkpoint import Checkpoint
from marl_ros.training.origin import origin
from marl_ros.training.trainer import Trainer

SAVE_EVERY = 30.0  # s


def open_scenario(
    scenario: str, changes: Sequence[str] = (), source: Path | None = None, adapt: bool = False
) -> tuple[Task[Any], Checkpoint | None]:
    """A task, and the checkpoint at `source` checked against it. A checkpoint is a scenario too."""
    if Path(scenario).suffix == checkpoint.SUFFIX:
        start = checkpoint.load(Path(scenario))
        task = stored_task(start.header.scenario, changes, scenario)
        start = checkpoint.load(source) if source else start
    elif source:
        start, task = checkpoint.load(source), load_task(scenario, changes)
        if start.header.signature.get("task") == task.name:
            task = load_task(scenario, changes, policy.team_settings(start))
    else:
        return load_task(scenario, changes), None
    if adapt:
        start = policy.adapted(start, task)
    policy.check_fit(start, task)
    return task, start


def destination(out: Path | None, stem: str) -> Path:
    """Claim a file for a checkpoint, now and not after training. No default overwrites."""
    path = out.expanduser() if out else claim_new(Path(stem + checkpoint.SUFFIX))
    if not claim(path):
        raise InputError(f"{path}: another run is writing it; wait for that, or give another --out")
    if path.exists() and path.stat().st_size and not checkpoint.looks_like_one(path):
        raise InputError(f"{path}: this is not a checkpoint, so it will not be overwritten")
    return path


def follow(trainer: Trainer, out: Path, episodes: int | None = None) -> bool:
    """Train with a progress bar, saving now and then, and at the end. False if interrupted."""
    task, header, saved_at = trainer.task, trainer.header, time.monotonic()
    first_step, first_episode = header.steps, header.episodes
    total = episodes or header.planned_steps - first_step
    if out.exists():
        checkpoint.back_up(out, unless_in=trainer.checkpoint())
    with progress_bar(f"training the {task.name}", total, "compiling") as show:
        stretches = trainer.stretches(episodes)
        with polite_interrupts() as interrupted:
            print(f"Ctrl-C keeps what was learned, in {out}", file=sys.stderr)
            for _ in stretches:
                done = header.episodes - first_episode if episodes else header.steps - first_step
                show(done, f"{task.headline} {shown(header.history[-1][task.headline])}")
                if interrupted.is_set():
                    break
                if time.monotonic() - saved_at > SAVE_EVERY:
                    trainer.checkpoint().save(out)
                    saved_at = time.monotonic()
            trainer.checkpoint().save(out)
    return not interrupted.is_set()


def default_policy(task: Task[Any]) -> Checkpoint:
    """The policy that default training gives for these settings, trained once and then cached."""
    task = task.as_trained()
    path = cache_directory() / "policies" / f"{task.name}-{origin(task)}{checkpoint.SUFFIX}"
    with locked(path):
        start = None
        with suppress(InputError):  # it is missing or damaged
            start = checkpoint.load(path)
        if start and start.header.steps >= start.header.planned_steps:
            return start
        try:
            check_writable(path)
        except InputError as error:
            print(f"the policy will not be cached: {error}", file=sys.stderr)
            path = Path(tempfile.mkdtemp(prefix="marl_ros-"), path.name)  # nodes read it from here
        if not start:
            path.unlink(missing_ok=True)
        trainer = Trainer(task, start=start)
        trainer.plan()
        if not follow(trainer, path):
            raise KeyboardInterrupt  # the next run goes on from here
        return checkpoint.load(path)
