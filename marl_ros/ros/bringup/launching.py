"""The body of every launch file: the planned nodes, a process each, and RViz."""

import os
import shutil
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import yaml
from launch.actions import DeclareLaunchArgument, LogInfo, OpaqueFunction, Shutdown
from launch.launch_context import LaunchContext
from launch.launch_description import LaunchDescription
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue
from pydantic import Field

from marl_ros.config import Settings, validate
from marl_ros.errors import InputError
from marl_ros.files import cache_directory, replacing
from marl_ros.ros.bringup.plan import plan
from marl_ros.ros.bringup.processes import share_processes
from marl_ros.ros.bringup.request import Request
from marl_ros.ros.interface import interface_for

if TYPE_CHECKING:
    from marl_ros.ros.bringup.launch_plan import Plan, PlannedNode

SECONDS_TO_SAVE = "30"  # before launch follows SIGINT with SIGTERM, and that with SIGKILL
ENDS_ALL = {"on_exit": lambda event, context: None if context.is_shutdown else Shutdown()}
RESPAWNS = {"respawn": True, "respawn_delay": 1.0}  # the robots stand still until it is back


class Arguments(Settings):
    config: str = Field("", description="A scenario file; by default the shipped scenario.")
    policy: str = Field("", description="A checkpoint or 'blank'; by default one is trained.")
    learn: bool | None = Field(None, description="Learn online; by default only from 'blank'.")
    out: Path | None = Field(None, description="Where to save what is learned online.")
    driver: str | None = Field(None, description="What moves the robots; by default pybullet.")
    rviz: bool = Field(True, description="Start RViz, if it is installed and has a display.")
    gui: bool = Field(False, description="Open PyBullet's own window.")
    speed: str = Field("1", description="Simulated seconds per second, or 'max'.")
    seed: int | None = Field(None, ge=0, lt=2**32, description="Decides the episodes.")
    episodes: int = Field(0, ge=0, description="Stop after this many; 0 is never.")
    network: bool = Field(False, description="Let other computers discover a simulation.")
    agents: str | None = Field(None, description="Run only these here, with commas; or 'none'.")
    supervisor: bool | None = Field(
        None, description="Run it here; by default with the first agent."
    )


def description(scenario: str, **settings: str) -> LaunchDescription:
    """`settings` describes further launch arguments, each a key of the scenario."""
    declared = [
        DeclareLaunchArgument(
            name, default_value=_spelt(field.default), description=field.description
        )
        for name, field in Arguments.model_fields.items()
    ]
    declared += [
        DeclareLaunchArgument(k, default_value="", description=v) for k, v in settings.items()
    ]
    return LaunchDescription(
        [*declared, OpaqueFunction(function=_actions, args=[scenario, settings])]
    )


def _spelt(default: object) -> str:
    return "" if default is None else str(default).lower()


def _actions(context: LaunchContext, scenario: str, settings: dict[str, str]) -> list[Any]:
    typed = {key: value for key, value in context.launch_configurations.items() if value != ""}
    own = {key: typed[key] for key in Arguments.model_fields if key in typed}
    arguments = validate(Arguments, own, "launch arguments")
    changes = [f"{key}={typed[key]}" for key in settings if key in typed]
    asked = arguments.model_dump(exclude={"config", "rviz"})
    planned = plan(Request(os.path.expanduser(arguments.config) or scenario, changes, **asked))
    if planned.task.name != scenario:
        raise InputError(f"{arguments.config}: its task is {planned.task.name}, not {scenario}")
    actions = [_process(planned, nodes) for nodes in share_processes(planned.nodes)]
    if planned.out:
        actions.append(LogInfo(msg=f"what is learned is saved in {planned.out}"))
    return [*actions, _rviz(planned)] if arguments.rviz else actions


def _process(planned: "Plan", nodes: list["PlannedNode"]) -> Node:
    first, names = nodes[0], [node.name for node in nodes]
    shared = len(nodes) > 1
    return Node(
        package="marl_ros",
        executable="marl-ros-node",
        arguments=[first.role, *names] if shared else [first.role],
        name=None if shared else first.name,
        exec_name="+".join(names),
        namespace=planned.task.settings.namespace,
        parameters=[{key: _verbatim(value) for key, value in asdict(first.parameters).items()}],
        remappings=list(planned.task.settings.remap.items()),
        output="screen",
        sigterm_timeout=SECONDS_TO_SAVE,
        sigkill_timeout=SECONDS_TO_SAVE,
        **(RESPAWNS if first.role == "hardware_agent" else ENDS_ALL),
    )


def _verbatim(value: object) -> ParameterValue:
    """Otherwise launch_ros would read a string as YAML."""
    return ParameterValue(value, value_type=type(value))


def _rviz(planned: "Plan") -> Any:
    configure = interface_for(planned.task).rviz
    if not (configure and shutil.which("rviz2") and os.environ.get("DISPLAY")):
        return LogInfo(msg="going on without RViz, which needs the rviz2 package and a display")
    path = cache_directory() / f"{planned.task.name}.rviz"
    with replacing(path) as stream:
        yaml.safe_dump(configure(planned.task), stream, encoding="utf-8", sort_keys=False)
    return Node(
        package="rviz2",
        executable="rviz2",
        arguments=["-d", str(path)],
        parameters=[{"use_sim_time": not planned.nodes[0].parameters.on_hardware}],
    )
