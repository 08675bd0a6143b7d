"""What a node is told: declared, described ROS parameters."""

import json
from dataclasses import dataclass, fields
from functools import cache
from typing import TYPE_CHECKING, Any

from rcl_interfaces.msg import ParameterDescriptor

from marl_ros.ros.bringup.request import SharedOptions, option
from marl_ros.ros.nodes.recording import RecordedNode

if TYPE_CHECKING:
    from marl_ros.tasks.task import Task


@dataclass(frozen=True)
class Parameters(SharedOptions):
    """With the options that the plan has resolved, since a ROS parameter cannot be None."""

    scenario: str = option("", "The complete scenario, as JSON.")
    policy: str = option("", "The checkpoint to start from, and to save to while learning.")
    learn: bool = option(False, "Whether agents explore and update their tables.")
    driver: str = option("pybullet", "What moves the robots.")
    seed: int = option(0, "Decides the episodes, and the exploration of blank agents.")
    speed: float = option(1.0, "Simulated seconds per second; 0 is as fast as possible.")
    gif: str = option("", "Where to save a GIF of the first episodes.")
    agent: str = option("", "Which agent an agent node is.")
    spread: bool = option(False, "Whether some of the nodes run on other computers.")

    @property
    def task(self) -> "Task[Any]":
        return _task(self.scenario)


@cache
def _task(scenario: str) -> "Task[Any]":
    from marl_ros.tasks.scenario import build_task  # it imports Numba, which a guard may lack

    return build_task(json.loads(scenario), "the scenario parameter")


class TeamNode(RecordedNode):
    """A node that takes `Parameters`."""

    def __init__(self, name: str, **options: Any) -> None:
        super().__init__(name, **options)
        values = {}
        for parameter in fields(Parameters):
            about = ParameterDescriptor(description=parameter.metadata["about"], read_only=True)
            values[parameter.name] = self.declare_parameter(
                parameter.name, parameter.default, about
            ).value
        self.parameters = Parameters(**values)
        self.task = self.parameters.task
