"""`marl-ros run`."""

from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import typer

from marl_ros.cli import options
from marl_ros.cli.output import Json, report
from marl_ros.errors import InputError


def need_ros(command: str) -> None:
    if find_spec("rclpy") is None:
        raise InputError(
            f"{command} needs rclpy: source ROS 2, or install this package's 'ros' extra"
        )


def run(
    context: typer.Context,
    scenario: options.Scenario,
    policy: Annotated[
        str | None,
        typer.Option(metavar="FILE|blank", help="By default one is trained, and cached."),
    ] = None,
    driver: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="pybullet or model; for real robots, ros2_control, feetech or diff_drive. "
            "[default: pybullet]",
        ),
    ] = None,
    agents: Annotated[
        str | None,
        typer.Option(metavar="NAMES|none", help="Run only these here, with commas. [default: all]"),
    ] = None,
    supervisor: Annotated[
        bool | None,
        typer.Option(
            "--supervisor/--no-supervisor",
            help="Run the supervisor and driver here. [default: with the first agent]",
        ),
    ] = None,
    learn: Annotated[
        bool | None,
        typer.Option("--learn/--no-learn", help="Learn online. [default: only from blank tables]"),
    ] = None,
    out: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="For what is learned. [default: a new TASK-online.marl]"),
    ] = None,
    speed: Annotated[
        str, typer.Option(metavar="X|max", help="Simulated seconds per second.")
    ] = "1",
    episodes: Annotated[int, typer.Option(min=0, help="Stop after this many; 0 is never.")] = 0,
    steps: Annotated[int, typer.Option(min=0, help="Or with the episode that passes this.")] = 0,
    commands: options.Commands = True,
    gui: Annotated[bool, typer.Option("--gui", help="Open PyBullet's own window.")] = False,
    gif: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Film the first episodes.")
    ] = None,
    network: Annotated[
        bool, typer.Option("--network", help="Let other computers discover a simulation.")
    ] = False,
    learner: options.Learner = None,
    seed: options.OwnSeed = None,
    changes: options.Changes = None,
    urdf: options.Urdf = None,
    tip: options.Tip = None,
    robots: options.Robots = None,
    shape: options.Shape = None,
    as_json: Json = False,
) -> None:
    """Run a scenario's ROS 2 nodes in one process, until they finish or Ctrl-C."""
    need_ros("run")
    from marl_ros.ros.bringup.plan import plan
    from marl_ros.ros.bringup.request import Request
    from marl_ros.ros.bringup.running import run_composed

    planned = plan(
        Request(
            scenario,
            options.all_changes(context),
            policy=policy,
            learn=learn,
            out=out,
            commands=commands,
            driver=driver,
            seed=seed,
            speed=speed,
            episodes=episodes,
            steps=steps,
            gui=gui,
            gif=gif,
            network=network,
            agents=agents,
            supervisor=supervisor,
        )
    )
    summary = run_composed(planned)
    files = {"checkpoint": planned.out, "gif": gif}
    report(summary | {kind: str(path) for kind, path in files.items() if path}, as_json)
