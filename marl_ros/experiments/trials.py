"""What the learning experiments share: tests along a run, and intervals over seeds."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, TypeVar

import numpy as np

from marl_ros.arrays import Floats
from marl_ros.compiling import bound
from marl_ros.intervals import mean_and_margin
from marl_ros.progress import progress_bar
from marl_ros.training import loop
from marl_ros.training.evaluation import evaluate, rollout
from marl_ros.training.trainer import Trainer

Item = TypeVar("Item")


def counted(title: str, items: Iterable[Item]) -> Iterator[Item]:
    """The items, with a progress bar."""
    listed = list(items)
    with progress_bar(title, len(listed)) as show:
        for done, item in enumerate(listed, 1):
            yield item
            show(done, "")


def tested(trainer: Trainer, episodes: int) -> dict[str, Any]:
    """The task's figures for the tables as they stand, on episodes that training never sees."""
    seed = trainer.header.seed
    return evaluate(trainer.task, trainer.checkpoint(), episodes, seed=seed, backend="model")


def tested_at(trainer: Trainer, marks: Iterable[int], episodes: int) -> Iterator[dict[str, Any]]:
    """Train on, and test after each of these numbers of further steps.

    An episode is always played out, so `steps` in each result says how many were really taken.
    """
    first, done = trainer.header.steps, 0
    trainer.header.planned_steps = first
    for mark in marks:
        if mark > done:
            trainer.train(mark - done)
        done, history = mark, trainer.header.history
        progress = {"steps": trainer.header.steps - first, "td_error": np.nan}
        if mark:
            progress["td_error"] = history[-1]["td_error"]  # type: ignore[assignment]
        yield tested(trainer, episodes) | progress


def steps_until_success(trainer: Trainer, episodes: int, most_steps: int) -> int:
    """Train until the first test with 90% success, or for `most_steps`. Returns the steps taken.

    A test follows each episode, or each further tenth of training once that is longer.
    """
    header = trainer.header
    while header.steps < most_steps:
        header.planned_steps = header.steps
        trainer.train(max(header.steps // 10, 1))
        if _passes(trainer, episodes, allowed_failures=episodes // 10):
            break
    return header.steps


def _passes(trainer: Trainer, episodes: int, allowed_failures: int) -> bool:
    """The episodes of `tested`, but only as many as it takes to know."""
    seed = trainer.header.seed
    playing = rollout(trainer.task, trainer.checkpoint(), seed)
    outcome = np.zeros(1, playing.runner.world.outcome.dtype)
    play, failures = bound(loop.play, playing, outcome), 0
    for episode in range(episodes):
        play(seed, episode, False, 1, 1)
        failures += not outcome["success"][0]
        if failures > allowed_failures:
            return False
    return True


def steps_to(tests: Sequence[dict[str, Any]], success: float = 0.9) -> int:
    """The steps taken by the first test with this success rate; all of them, if none has it."""
    return int(next((t for t in tests if t["success_rate"] >= success), tests[-1])["steps"])


def geometric(first: int, last: int, per_decade: int) -> list[int]:
    count = round(per_decade * np.log10(last / first)) + 1
    return [round(mark) for mark in np.geomspace(first, last, count)]


def estimate(name: str, samples: Sequence[float] | Floats) -> dict[str, float | None]:
    """Two columns of a table: a mean over seeds, and the ± of its 95% interval."""
    mean, width = mean_and_margin(samples)
    return {name: mean, f"{name}_ci95": width}
