"""What a task supplies. It imports nothing of PyBullet or ROS."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar, Generic, Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from marl_ros.arrays import Floats, Ints, Record, Records
from marl_ros.compiling import apart, kernels
from marl_ros.coordination.agent import AgentSpec, Learner
from marl_ros.coordination.learners import LEARNERS
from marl_ros.coordination.learners.loading import learner_class
from marl_ros.coordination.settings import TeamSettings
from marl_ros.tasks.documents import TopicSettings
from marl_ros.tasks.hardware import HardwareSettings


class TaskSettings(TopicSettings, TeamSettings):
    """A whole scenario. Each task adds its own keys."""

    task: str
    training_steps: int = Field(ge=1, le=10**12)  # of the team, unless `--steps` says otherwise
    hardware: HardwareSettings = HardwareSettings()


class World(Protocol):
    """A task's rules and fast model: a named tuple with `@kernels` methods.

    A step is `perceive`, the agents' turns, `actuate`, and then whatever turns `command` into the
    next `sensed`: `advance`, PyBullet or a robot. Those two arrays are all that robots touch.
    """

    @property
    def sensed(self) -> Floats:
        """What the robots' sensors report."""

    @property
    def command(self) -> Floats:
        """What their actuators are told."""

    @property
    def order(self) -> Ints:
        """The agents that take part, parents before children, padded with NOBODY."""

    @property
    def outcome(self) -> Records:
        """One record of floats: how the episode has gone so far.

        If the task has a PyBullet world, its `contacts` field counts the steps with a contact.
        """

    def begin(self, seed: int, episode: int, training: bool) -> None:
        """Draw an episode, which depends on these arguments alone, with its start in `sensed`.

        Training episodes are others than those of evaluation, also under the same seed.
        """

    def perceive(self, percepts: Records) -> int:
        """Write each agent's sight, reward and edges, and return the episode's phase."""

    def baseline(self, decisions: Records) -> None:
        """Write the controls that the classical controller would choose. Optional."""

    def actuate(self, decisions: Records) -> None:
        """Pass the agents' controls through the safety filter into `command`."""

    def advance(self) -> None:
        """Take one step of the fast model."""


@kernels
class OptionalBodyMethods:
    """What a body need not have."""

    def brief(
        self,
        sight: Record,
        commands: Records,
        action: int,
        port: int,
        context: Floats,
        features: Floats,
    ) -> None:
        """Tell the children nothing."""


# Each method of a world is compiled once, for the trainer, the evaluation and the nodes.


@apart
def begin(world: World, seed: int, episode: int, training: bool) -> None:
    world.begin(seed, episode, training)


@apart
def perceive(world: World, percepts: Records) -> int:
    return world.perceive(percepts)


@apart
def baseline(world: World, decisions: Records) -> None:
    world.baseline(decisions)


@apart
def actuate(world: World, decisions: Records) -> None:
    world.actuate(decisions)


@apart
def advance(world: World) -> None:
    world.advance()


class Sketch(Protocol):
    def picture(self, width: int, height: int) -> NDArray[np.uint8]:
        """The world as it stands, as rows of RGB."""

    def caption(self) -> str:
        """A few words on how the episode stands."""


OwnSettings = TypeVar("OwnSettings", bound=TaskSettings)


class Task(ABC, Generic[OwnSettings]):
    name: ClassVar[str]
    Settings: ClassVar[type[TaskSettings]]
    headline: ClassVar[str]  # the key of `summarise` that progress is shown by
    path_keys: ClassVar[Sequence[str]] = ()  # settings that are relative to the scenario's file
    learners: ClassVar[Mapping[str, type[Learner]]] = LEARNERS  # those that `--learner` may name
    team_reward: ClassVar[bool] = False  # whether `perceive` gives every agent the same reward
    # Tables that are averaged over the trained agents for play, where all do the same job.
    pooled: ClassVar[Sequence[str]] = ()
    evaluation_episodes: ClassVar[int] = 100  # that `eval` plays by default
    adaptable: ClassVar[Sequence[str]] = ()  # the keys of `signature` that `--adapt` lets differ
    defaults: ClassVar[Path | None] = None  # a scenario file that every other one adds to

    # These parts are named as `package.module:name`, and imported only when they are needed.
    simulator: ClassVar[str | None] = None  # on PyBullet: made from (task, world, gui)
    interface: ClassVar[str] = "marl_ros.ros.robots.plain:INTERFACE"  # its `Interface` over ROS
    # What else runs in an agent's node: made from (node, task, agent), called with each percept.
    plugin: ClassVar[str | None] = None
    drivers: ClassVar[Mapping[str, str]] = {}  # each `Driver` of real robots, by its name

    agents: Sequence[str]  # their names, which are valid in ROS
    spec: AgentSpec
    action_names: Sequence[str] = ()  # for `explain`, which otherwise shows their numbers
    period: float  # seconds in a step

    def __init__(self, settings: OwnSettings) -> None:
        self.settings = settings

    @abstractmethod
    def world(self) -> World:
        """A new world, sharing nothing that changes with any other."""

    def learner_class(self) -> type[Learner]:
        """The class that the `learner` setting names."""
        return learner_class(self.settings.learner, self.learners)

    def uses_spec(self) -> bool:
        """Whether the learner takes the features and actions of `spec`, and not its own."""
        return True

    def real_world(self) -> World:
        """A new world for real robots, whose safety filter may have to allow for more."""
        return self.world()

    @abstractmethod
    def summarise(self, outcomes: Records) -> dict[str, float | None]:
        """The figures that `eval` reports for these episodes."""

    @abstractmethod
    def signature(self) -> Mapping[str, Any]:
        """What a policy depends on, as JSON. Numbers are scaled so that 0.01 is no difference."""

    def files(self) -> Sequence[Path]:
        """The files that describe its robots and their world, on which cached results depend."""
        return ()

    def sketch(self, world: Any) -> Sketch | None:
        """What draws this world for `render`, in a task that has no PyBullet world."""
        return None

    def teacher(self, agent: str, trained: Sequence[str]) -> str | None:
        """The agent of a checkpoint whose tables `agent` starts from, or None for blank ones."""
        return agent if agent in trained else None

    def rivals(self) -> Mapping[str, tuple[Path, str]]:
        """For each agent that plays from another checkpoint: that file, and its name in there."""
        return {}

    def as_trained(self) -> "Task[Any]":
        """The task that the default policy learns: this one, without its test-only settings."""
        return self
