"""The interface of anything that simulates a task's robots."""

from abc import ABC, abstractmethod
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from marl_ros.errors import InputError

BACKENDS = ("pybullet", "model")


class Simulator(ABC):
    """Works on one world: reads its `command`, and writes its `sensed`."""

    touched = False  # whether the last step had a contact that the task forbids
    steps_per_frame = 1  # in a film

    @abstractmethod
    def reset(self) -> None:
        """Put the robots, at rest, where the episode just begun has them."""

    @abstractmethod
    def step(self) -> None:
        """Follow the command for one period."""

    def play(self, take_step: Callable[[], bool]) -> None:
        """Play an episode of evaluation. `take_step` returns whether the episode goes on."""
        while take_step():
            pass

    def picture(self, width: int, height: int) -> NDArray[np.uint8]:
        """The scene, as rows of RGB."""
        raise InputError(
            "the fast model draws no pictures; use PyBullet, or give the task a `sketch`"
        )

    def caption(self) -> str:
        """A few words on how the episode stands."""
        return ""

    def close(self) -> None:  # noqa: B027 (most simulators hold nothing)
        """Release the simulator."""
