"""What stands in for a task's robots: its fast model, or its PyBullet world."""

import pkgutil
from typing import Any

import numpy as np
from numpy.typing import NDArray

from marl_ros.compiling import bound
from marl_ros.errors import InputError, suggest
from marl_ros.physics.simulator import BACKENDS, Simulator
from marl_ros.tasks.task import Sketch, Task, World
from marl_ros.training import loop


class FastModel(Simulator):
    def __init__(self, world: World, sketch: Sketch | None = None) -> None:
        self._advance, self._sketch = bound(loop.advance, world), sketch

    def reset(self) -> None:
        """The world's own state is the model's."""

    def step(self) -> None:
        self._advance()

    def picture(self, width: int, height: int) -> NDArray[np.uint8]:
        return (self._sketch.picture if self._sketch else super().picture)(width, height)

    def caption(self) -> str:
        return self._sketch.caption() if self._sketch else ""


def choose_backend(task: Task[Any], backend: str | None) -> str:
    """`backend`, checked; by default PyBullet, for tasks that have a world there."""
    offered = BACKENDS if task.simulator else ("model",)
    if backend and backend not in offered:
        raise InputError(f"the {task.name} task has no '{backend}'; {suggest(backend, offered)}")
    return backend or offered[0]


def open_simulator(
    task: Task[Any], world: World, backend: str | None, gui: bool = False
) -> Simulator:
    if choose_backend(task, backend) == "model":
        return FastModel(world, task.sketch(world))
    simulator: Simulator = pkgutil.resolve_name(str(task.simulator))(task, world, gui)
    return simulator
