"""What a node is told: declared, described ROS parameters."""

import json
from dataclasses import dataclass, field, fields
from functools import cache
from typing import Any

from rcl_interfaces.msg import ParameterDescriptor

from marl_ros.physics.simulator import BACKENDS
from marl_ros.ros.nodes.spinning import ClosingNode
from marl_ros.tasks.scenario import build_task
from marl_ros.tasks.task import Task


def _parameter(default: object, description: str) -> Any:
    return field(default=default, metadata={"description": description})


@dataclass(frozen=True)
class Parameters:
    scenario: str = _parameter("", "The complete scenario, as JSON.")
    policy: str = _parameter("", "The checkpoint to start from, and to save to while learning.")
    learn: bool = _parameter(False, "Whether agents explore and update their tables.")
    commands: bool = _parameter(True, "Whether the coordination graph's edges carry anything.")
    driver: str = _parameter("pybullet", "What moves the robots.")
    seed: int = _parameter(0, "Decides the episodes, and the exploration of blank agents.")
    speed: float = _parameter(1.0, "Simulated seconds per second; 0 is as fast as possible.")
    episodes: int = _parameter(0, "Stop after this many episodes; 0 is never.")
    steps: int = _parameter(0, "Stop with the episode that passes this many steps; 0 is never.")
    gui: bool = _parameter(False, "Whether to open PyBullet's own window.")
    gif: str = _parameter("", "Where to save a GIF of the first episodes.")
    agent: str = _parameter("", "Which agent an agent node is.")
    spread: bool = _parameter(False, "Whether some of the nodes run on other computers.")

    @property
    def on_hardware(self) -> bool:
        return self.driver not in BACKENDS

    @property
    def task(self) -> Task[Any]:
        return _task(self.scenario)


@cache
def _task(scenario: str) -> Task[Any]:
    return build_task(json.loads(scenario), "the scenario parameter")


class TeamNode(ClosingNode):
    """A node that takes `Parameters`."""

    def __init__(self, name: str, **options: Any) -> None:
        super().__init__(name, **options)
        values = {}
        for parameter in fields(Parameters):
            about = ParameterDescriptor(
                description=parameter.metadata["description"], read_only=True
            )
            values[parameter.name] = self.declare_parameter(
                parameter.name, parameter.default, about
            ).value
        self.parameters = Parameters(**values)
        self.task = self.parameters.task
