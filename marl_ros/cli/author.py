"""`marl-ros new` and `marl-ros check`, for the author of a task."""

import keyword
import re
from importlib.util import find_spec
from pathlib import Path
from string import Template
from typing import Annotated

import typer

from marl_ros.cli import options
from marl_ros.cli.output import Json, report
from marl_ros.errors import InputError
from marl_ros.files import replacing

TEMPLATE = Path(__file__).with_name("template")
# Where each of the template's files goes in the new package.
LAYOUT = (
    "package.xml",
    "setup.py",
    "README.md",
    "$name/task.py",
    "config/$name.yaml",
    "launch/$name.launch.py",
)


def new(
    name: Annotated[str, typer.Argument(help="Of the package, and of the folder to make here.")],
    as_json: Json = False,
) -> None:
    """Write a ROS 2 package with a small task of its own, ready to train, render and launch."""
    folder = Path(name)
    if not re.fullmatch(r"[a-z][a-z0-9]*(_[a-z0-9]+)*", name) or keyword.iskeyword(name):
        raise InputError(f"'{name}': a package's name is lower-case words with _, such as my_task")
    if folder.exists():
        raise InputError(f"{folder}: it exists already, and nothing was written")
    if find_spec(name):
        raise InputError(f"'{name}': Python already has a module of that name; choose another")
    files = {f"{name}/__init__.py": "", f"resource/{name}": ""}
    for place in LAYOUT:
        source = TEMPLATE / f"{Path(place).name.replace('$name', 'name')}.in"
        text = Template(source.read_text("utf-8")).safe_substitute(name=name)
        files[place.replace("$name", name)] = text
    for place, text in files.items():
        with replacing(folder / place) as stream:
            stream.write(text.encode())
    scenario = folder / "config" / f"{name}.yaml"
    following = f"pip install -e ./{name} && marl-ros train {scenario}"
    report({"package": str(folder), "scenario": str(scenario), "next": following}, as_json)


def check(
    context: typer.Context,
    scenario: options.Scenario,
    steps: Annotated[
        int, typer.Option(min=1, max=10**7, help="Of all agents together, in each of three runs.")
    ] = 3000,
    learner: options.Learner = None,
    changes: options.Changes = None,
    urdf: options.Urdf = None,
    tip: options.Tip = None,
    robots: options.Robots = None,
    shape: options.Shape = None,
    map: options.Map = None,
    as_json: Json = False,
) -> None:
    """Test a task's contract, uncompiled: bounds, edges, features, rewards, determinism."""
    from marl_ros.tasks.conformance import check_task
    from marl_ros.training.runs import open_scenario

    task, _ = open_scenario(scenario, options.all_changes(context))
    report({"task": task.name, "passed": True, **check_task(task, steps)}, as_json)
