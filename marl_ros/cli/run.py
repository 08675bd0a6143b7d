"""`marl-ros run`."""

import inspect
from collections.abc import Callable
from contextlib import closing, nullcontext
from dataclasses import Field
from pathlib import Path
from typing import Annotated, Any

import typer

from marl_ros.cli import options
from marl_ros.cli.output import Json, report
from marl_ros.ros.bringup.distribution import need_ros
from marl_ros.ros.bringup.request import OPTIONS, Request


def _as_parameter(declared: Field[Any]) -> inspect.Parameter:
    about, most = declared.metadata["about"], declared.metadata["most"]
    flag = [f"--{declared.name}"] if declared.default is False else []  # with no --no-NAME
    bounds: dict[str, Any] = {"min": 0, "max": most} if most else {}
    option = typer.Option(*flag, help=about, metavar=declared.metadata["metavar"], **bounds)
    return inspect.Parameter(
        declared.name,
        inspect.Parameter.KEYWORD_ONLY,
        default=declared.default,
        annotation=Annotated[declared.type, option],
    )


def _with_run_options(command: Callable[..., None]) -> Callable[..., None]:
    """Shows Typer a parameter for each of a run's options, in place of the command's `**`."""
    signature = inspect.signature(command)
    *own, _ = signature.parameters.values()
    parameters = [*own, *map(_as_parameter, OPTIONS)]
    command.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
    return command


@_with_run_options
def run(
    context: typer.Context,
    scenario: options.Scenario,
    record: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="Record the nodes' topics as a rosbag2.")
    ] = None,
    learner: options.Learner = None,
    changes: options.Changes = None,
    urdf: options.Urdf = None,
    tip: options.Tip = None,
    robots: options.Robots = None,
    shape: options.Shape = None,
    map: options.Map = None,
    as_json: Json = False,
    **asked: Any,
) -> None:
    """Run a scenario's ROS 2 nodes in one process, until they finish or Ctrl-C."""
    need_ros("run")
    from marl_ros.ros.bringup.plan import plan
    from marl_ros.ros.bringup.running import run_composed

    request = Request(scenario, options.all_changes(context), **asked)
    if record:
        from marl_ros.ros.transport.bag import Bag, claim_bag

        claim_bag(record)
    planned = plan(request)
    about = {"scenario": planned.task.settings.model_dump_json()}
    with closing(Bag(record, about)) if record else nullcontext() as bag:
        summary = run_composed(planned, bag)
    files = {"checkpoint": planned.out, "gif": request.gif, "recording": record}
    report(summary | {kind: str(path) for kind, path in files.items() if path}, as_json)
