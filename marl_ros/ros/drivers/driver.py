"""What a kind of real robot supplies, and which one a task is given."""

import pkgutil
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from typing import Any, ClassVar

from rclpy.node import Node

from marl_ros.errors import InputError, suggest
from marl_ros.physics.simulator import BACKENDS
from marl_ros.ros.drivers.preflight import Finding, Preflight
from marl_ros.tasks.task import Task
from marl_ros.training.simulators import choose_backend


class Robots(ABC):
    """The supervisor's end of real robots' topics. It works on a world's `sensed` and `command`."""

    on_reading: Callable[[], None]  # to be called when there is a new reading to act on
    coasts: ClassVar[bool]  # whether an agent that misses a deadline goes on as it last decided
    stretch = 1.0  # how many periods a step now lasts

    @abstractmethod
    def stale(self, timeout: float) -> str | None:
        """Which sensors have said nothing new for so many seconds, if any."""

    @abstractmethod
    def miswired(self) -> str | None:
        """Why commands would not be obeyed, as far as the ROS graph shows."""

    @abstractmethod
    def read(self) -> None:
        """Copy the latest reading into `sensed`."""

    @abstractmethod
    def send(self) -> None:
        """Have the robots follow `command` from now on."""

    def keep_up(self) -> None:  # noqa: B027 (most robots need nothing)
        """Called often, so that a command can be renewed during a long step."""

    @abstractmethod
    def halt(self) -> None:
        """Stop at once. Robots that were not sent anything are left alone."""


class Driver(ABC):
    roles: ClassVar[Sequence[str]] = ()  # nodes that it adds beside the supervisor

    def __init__(self, task: Any) -> None:
        """Refuses settings that cannot work."""
        self.task = task

    @abstractmethod
    def own_topics(self) -> list[str]:
        """The full names of the supervisor's topics that nothing else may publish."""

    def claimed_topics(self) -> list[str]:
        """Those of all the driver's nodes."""
        return self.own_topics()

    @abstractmethod
    def connect(self, node: Node, world: Any) -> Robots: ...

    @abstractmethod
    def examine(self, preflight: Preflight) -> Iterator[Finding]:
        """Check all that can be checked without moving anything."""


def choose_driver(task: Task[Any], name: str | None) -> str:
    """`name`, checked; by default a simulator."""
    if name is None or name in BACKENDS:
        return choose_backend(task, name)
    if name not in task.drivers:
        known = [*BACKENDS, *task.drivers]
        raise InputError(f"the {task.name} task has no driver '{name}'; {suggest(name, known)}")
    return name


def driver_for(task: Task[Any], name: str) -> Driver:
    driver: Driver = pkgutil.resolve_name(task.drivers[name])(task)
    return driver
