"""Timing ours and a peer's in one run."""

from collections.abc import Callable, Mapping
from time import process_time
from typing import Any


def race(
    runners: Mapping[str, Callable[[], Any]], repeats: int = 5
) -> dict[str, tuple[float, Any]]:
    """Each runner's least CPU time in seconds, and its result. They take turns, so that all meet
    the same load, and the least time leaves compilation out."""
    best: dict[str, tuple[float, Any]] = {}
    for _ in range(repeats):
        for name, runner in runners.items():
            start = process_time()
            result = runner()
            seconds = process_time() - start
            if name not in best or seconds < best[name][0]:
                best[name] = seconds, result
    return best
