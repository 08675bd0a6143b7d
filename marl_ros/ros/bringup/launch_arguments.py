"""The arguments of `scenario.launch.py`: a run's options, and a few of its own."""

import json
from dataclasses import dataclass, fields

from marl_ros.ros.bringup.request import OPTIONS, option


@dataclass(frozen=True)
class LaunchOptions:
    config: str = option("", "A scenario file, a checkpoint, or a shipped scenario's name.")
    rviz: bool = option(True, "Start RViz, if it is installed and has a display.")
    task: str = option("", "For files that include this one: the only task that config may name.")
    keys: str = option(
        "", "For files that include this one: their arguments that set a scenario key, as a,b."
    )


ARGUMENTS = [*fields(LaunchOptions), *OPTIONS]


def print_arguments() -> None:
    """As JSON: each argument's name, its default as launch spells it, and its description."""
    spelt = ("" if each.default is None else str(each.default).lower() for each in ARGUMENTS)
    rows = [(a.name, text, a.metadata["about"]) for a, text in zip(ARGUMENTS, spelt, strict=True)]
    print(json.dumps(rows))
