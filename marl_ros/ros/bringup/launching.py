"""What `scenario.launch.py` is to start, as JSON.

`ros2 launch` runs under the system's Python, which may have none of this package's dependencies.
So the launch file has its plan made by a process of the package's own.
"""

import json
import os
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import yaml
from pydantic import Field, create_model

from marl_ros.config import Settings, validate
from marl_ros.errors import InputError
from marl_ros.files import claim_file
from marl_ros.ros.bringup.launch_arguments import ARGUMENTS
from marl_ros.ros.bringup.plan import plan
from marl_ros.ros.bringup.processes import share_processes
from marl_ros.ros.bringup.request import OPTIONS, Request
from marl_ros.ros.interface import interface_for

if TYPE_CHECKING:
    from marl_ros.ros.bringup.launch_plan import Plan, PlannedNode


def write_plan(configurations: str, path: str) -> None:
    """`configurations` is JSON, with each launch argument's text. An empty one was not given."""
    typed = {name: text for name, text in json.loads(configurations).items() if text != ""}
    arguments = _validated(typed)
    scenario = os.path.expanduser(arguments.config) or arguments.task
    if not scenario:
        raise InputError("launch arguments: config: missing; give a scenario as config:=FILE")
    changes = [f"{key}={typed[key]}" for key in arguments.keys.split(",") if key in typed]
    asked = {option.name: getattr(arguments, option.name) for option in OPTIONS}
    before = dict(os.environ)
    planned = plan(Request(scenario, changes, **asked), only_task=arguments.task)
    configure_rviz = interface_for(planned.task).rviz if arguments.rviz else None
    document = {
        "processes": [_process(planned, nodes) for nodes in share_processes(planned.nodes)],
        "set_environment": dict(os.environ.items() - before.items()),
        "unset_environment": sorted(before.keys() - os.environ.keys()),
        "rviz": configure_rviz and yaml.safe_dump(configure_rviz(planned.task), sort_keys=False),
        "use_sim_time": not planned.nodes[0].parameters.on_hardware,
        "out": planned.out and str(planned.out),
        "claim": planned.out and str(claim_file(planned.out)),
    }
    Path(path).write_text(json.dumps(document))


def _validated(typed: dict[str, str]) -> Any:
    declared: dict[str, Any] = {}
    for argument in ARGUMENTS:
        most = argument.metadata["most"]
        default = Field(argument.default, ge=0 if most else None, le=most)
        declared[argument.name] = argument.type, default
    model = create_model("Arguments", __base__=Settings, **declared)
    return validate(model, {k: typed[k] for k in declared if k in typed}, "launch arguments")


def _process(planned: "Plan", nodes: list["PlannedNode"]) -> dict[str, Any]:
    first, names = nodes[0], [node.name for node in nodes]
    shared = len(nodes) > 1
    return {
        "arguments": [first.role, *names] if shared else [first.role],
        "name": None if shared else first.name,
        "exec_name": "+".join(names),
        "namespace": planned.task.settings.namespace,
        "parameters": asdict(first.parameters),
        "remappings": planned.task.settings.remap,
        "respawn": first.role == "hardware_agent",  # the robots stand still until it is back
    }
