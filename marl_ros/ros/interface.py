"""What a task adds over ROS: both ends of its robots' topics, users' requests, and a display."""

import pkgutil
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

from builtin_interfaces.msg import Time
from rclpy.node import Node

from marl_ros.arrays import Floats

if TYPE_CHECKING:
    from marl_ros.tasks.task import Task
    from marl_ros.training.loop import Runner


def to_stamp(nanoseconds: int) -> Time:
    return Time(sec=nanoseconds // 10**9, nanosec=nanoseconds % 10**9)


def from_stamp(stamp: Time) -> int:
    return int(stamp.sec * 10**9 + stamp.nanosec)


class RobotClient(ABC):
    """The supervisor's end of the robots' topics. Times are in nanoseconds."""

    on_reading: Callable[[], None]  # to be called whenever `sensed_at` moves on
    sensed_at = 0  # the stamp of the oldest part of the latest reading

    @abstractmethod
    def read(self) -> None:
        """Copy the latest reading into the world's `sensed`."""

    @abstractmethod
    def send(self, stamp: int) -> None:
        """Publish the world's `command`, as the answer to the reading at `stamp`."""

    @abstractmethod
    def hold(self) -> None:
        """Make the world's `command` one that keeps the robots where they are."""


class SimulatorBridge(ABC):
    """The simulator's end of the robots' topics, which is what real robots show too."""

    on_command: Callable[[int], None]  # to be called with the stamp of each whole command

    @abstractmethod
    def take(self) -> None:
        """Copy the latest command into the world's `command`."""

    @abstractmethod
    def publish(self, stamp: int) -> None:
        """Publish the world's `sensed`."""


class GoalHandler:
    """A user's requests. The first one ends the random episodes and their resets."""

    in_charge = False

    def start_episode(self) -> bool:
        """If a request calls for a new episode from where the robots are, set the world up."""
        return False

    def withdraw(self) -> bool:
        """Forget every request so far, as after a stop. True if one had yet to start."""
        return False

    def conclude(self) -> None:
        """Tell the user how the episode that they asked for has ended."""

    def prepare(self, then: Callable[[], None]) -> None:
        """Call `then` once nothing is left that a lock-step simulation should wait for."""
        then()


class Display:
    def draw(self, stamp: int, episode: int) -> None:
        """Publish transforms and markers for the step just decided."""


class Interface(NamedTuple):
    sensor_topic: Callable[[Any], str]  # of a task: one that only its driver publishes
    link: Callable[[Node, Any, Any], RobotClient]  # from the node, the task and its world
    face: Callable[[Node, Any, Any], SimulatorBridge]
    goal_handler: Callable[[Node, Any, Any], GoalHandler] = lambda *_: GoalHandler()
    display: Callable[[Node, Any, "Runner"], Display] = lambda *_: Display()
    rviz: Callable[[Any], dict[str, Any]] | None = None  # a task's RViz configuration


def interface_for(task: "Task[Any]") -> Interface:
    interface: Interface = pkgutil.resolve_name(task.interface)
    return interface


def plugin_for(node: Node, task: "Task[Any]", agent: str) -> Callable[[Floats], None]:
    if not task.plugin:
        return lambda percept: None
    plugin: Callable[[Floats], None] = pkgutil.resolve_name(task.plugin)(node, task, agent)
    return plugin
