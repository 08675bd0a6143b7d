"""What a task adds over ROS: both ends of its robots' topics, users' requests, and a display."""

import pkgutil
from abc import ABC, abstractmethod
from collections.abc import Callable, Set
from typing import TYPE_CHECKING, Any, NamedTuple

from builtin_interfaces.msg import Time
from rclpy.node import Node

from marl_ros.arrays import Floats
from marl_ros.ros.nodes.state_machine import Trouble

if TYPE_CHECKING:
    from marl_ros.tasks.task import Task
    from marl_ros.training.loop import Runner


def to_stamp(nanoseconds: int) -> Time:
    return Time(sec=nanoseconds // 10**9, nanosec=nanoseconds % 10**9)


def from_stamp(stamp: Time) -> int:
    return int(stamp.sec * 10**9 + stamp.nanosec)


class Robots(ABC):
    """The supervisor's end of the robots' topics. It works on a world's `sensed` and `command`.

    Stamps are in nanoseconds. Simulated robots need only the abstract methods.
    """

    on_reading: Callable[[], None]  # to be called when there is a new reading to act on
    sensed_at = 0  # in simulation, the stamp of the oldest part of the latest reading
    coasts = False  # whether an agent that misses a deadline goes on as it last decided
    # The supervisor keeps these up to date.
    stretch = 1.0  # how many periods a step now lasts
    enabled = False
    stopped: Set[int] = frozenset()  # bases that must stand while the others drive

    @abstractmethod
    def read(self) -> None:
        """Copy the latest reading into `sensed`."""

    @abstractmethod
    def send(self, stamp: int) -> None:
        """Publish `command`. In simulation, `stamp` is that of the reading that it answers."""

    @abstractmethod
    def halt(self) -> None:
        """Stop real robots at once. For simulated ones, make `command` one that holds them."""

    def troubles(self) -> list[Trouble]:
        """Sensors that are silent, and readings that are not believed."""
        return []

    def miswired(self) -> list[Trouble]:
        """Why commands would not be obeyed, as far as the ROS graph shows."""
        return []

    def whereabouts(self) -> list[str]:
        """Where the robots are taken to be, for the user to check before `/enable`."""
        return []

    def keep_up(self, stamp: int) -> None:  # noqa: B027 (most robots need nothing)
        """Called often, so that a command can be renewed or eased between steps."""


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
    """A task's side of users' goals, which it keeps in one or more `GoalServer`s.

    The first goal ends the random episodes and their resets.
    """

    def start_episode(self) -> bool:
        """Before each step: write new goals into the world. True if that begins a new episode."""
        return False

    def review(self) -> None:
        """After each step but an episode's last: end goals that are reached, or watch them."""

    def conclude(self) -> None:
        """After the last step of a user's episode: end its goal."""

    def withdraw(self) -> None:
        """The run is no longer enabled, or not yet: there is no goal, and robots may be carried."""

    def prepare(self, then: Callable[[], None]) -> None:
        """Call `then` once nothing is left that a lock-step simulation should wait for."""
        then()


class Display:
    def draw(self, stamp: int, episode: int) -> None:
        """Publish transforms and markers for the step just decided."""


class Interface(NamedTuple):
    """Most of the parts are made from the node, the task and its world."""

    sensor_topic: Callable[[Any], str]  # of a task: one that only its driver publishes
    robots: Callable[[Node, Any, Any], Robots]  # in simulation; a `Driver` makes the real ones
    bridge: Callable[[Node, Any, Any], SimulatorBridge]
    goal_handler: Callable[[Any, Any, Any], GoalHandler] = lambda *_: GoalHandler()
    display: Callable[[Node, Any, "Runner"], Display] = lambda *_: Display()
    rviz: Callable[[Any], dict[str, Any]] | None = None  # a task's RViz configuration
    independent: bool = False  # whether a base that is silent or stalled stops alone
    answer_steps: int = 1  # for which its world waits for a decision, on real robots


def interface_for(task: "Task[Any]") -> Interface:
    interface: Interface = pkgutil.resolve_name(task.interface)
    return interface


def plugin_for(node: Node, task: "Task[Any]", agent: str) -> Callable[[Floats], None]:
    if not task.plugin:
        return lambda percept: None
    plugin: Callable[[Floats], None] = pkgutil.resolve_name(task.plugin)(node, task, agent)
    return plugin
