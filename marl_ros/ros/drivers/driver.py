"""What a kind of real robot supplies, and which one a task is given."""

import pkgutil
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from typing import Any, ClassVar

from rclpy.node import Node

from marl_ros.errors import InputError, suggest
from marl_ros.physics.simulator import BACKENDS
from marl_ros.ros.drivers.preflight import Finding, Preflight
from marl_ros.ros.interface import Robots
from marl_ros.tasks.task import Task
from marl_ros.training.simulators import choose_backend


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
