"""The arguments that the scenario commands share."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

if TYPE_CHECKING:
    from marl_ros.tasks.task import Task
    from marl_ros.training.evaluation import Policy as Played

Scenario = Annotated[
    str, typer.Argument(help="A shipped scenario's name, a YAML file, or a .marl checkpoint.")
]
Changes = Annotated[
    list[str] | None,
    typer.Option(
        "--set", metavar="KEY=VALUE", help="Change a key of the scenario; may be repeated."
    ),
]
Seed = Annotated[int, typer.Option(min=0, max=2**32 - 1, help="Decides the episodes.")]
OwnSeed = Annotated[
    int | None,
    typer.Option(
        min=0,
        max=2**32 - 1,
        help="Decides episodes and exploration. [default: 0, or the checkpoint's]",
    ),
]
Policy = Annotated[
    str | None,
    typer.Option(metavar="FILE|baseline|random", help="By default one is trained, and cached."),
]
Episodes = Annotated[int, typer.Option(min=1, max=10**7, help="How many episodes to play.")]
Backend = Annotated[Literal["pybullet", "model"] | None, typer.Option(help="[default: pybullet]")]
Commands = Annotated[
    bool, typer.Option(help="Whether the coordination graph's edges carry anything.")
]
Learner = Annotated[str | None, typer.Option(metavar="NAME", help="How the agents learn together.")]
Urdf = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Arm: another arm's URDF or xacro.")
]
Tip = Annotated[
    str | None, typer.Option(metavar="LINK", help="Arm: the link that goes to the goal.")
]
Robots = Annotated[int | None, typer.Option(metavar="N", help="Formation: how many robots.")]
Shape = Annotated[
    str | None, typer.Option(metavar="NAME", help="Formation: line, column, wedge, circle or grid.")
]
Map = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="Fleet, formation: a Nav2 map's YAML, or a Moving AI .map."),
]


def _run_uncompiled(context: typer.Context, chosen: bool) -> bool:
    if chosen:
        from marl_ros.compiling import uncompiled

        context.with_resource(uncompiled())
    return chosen


Python = Annotated[
    bool,
    typer.Option(
        "--python",
        callback=_run_uncompiled,
        help="Run uncompiled, and slowly, so that pdb, print and IndexError work.",
    ),
]

# Options that stand for `--set` of the same key.
SHORTHANDS = ("learner", "urdf", "tip", "robots", "shape", "map")


def all_changes(context: typer.Context) -> list[str]:
    """A command's `--set` options and their shorthands."""
    given = {key: context.params[key] for key in SHORTHANDS if context.params.get(key) is not None}
    quoted = (f"{key}={json.dumps(str(value), ensure_ascii=False)}" for key, value in given.items())
    return [*(context.params["changes"] or ()), *quoted]


def task_and_policy(context: typer.Context, train: bool = True) -> "tuple[Task[Any], Played]":
    """What a command's SCENARIO and `--policy` name. Without `train`, the default is random."""
    from marl_ros.training.runs import default_policy, open_scenario

    named = context.params["policy"]
    source = None if named in (None, "baseline", "random") else Path(named)
    task, stored = open_scenario(context.params["scenario"], all_changes(context), source)
    if named in ("baseline", "random"):
        return task, named
    return task, stored or (default_policy(task) if train else "random")
