"""The commands for real robots: `doctor`, `calibrate` and `guard`."""

import select
import sys
import time
from contextlib import closing
from pathlib import Path
from typing import Annotated

import typer

from marl_ros.cli import options
from marl_ros.cli.output import Json, report, report_table
from marl_ros.cli.run import need_ros
from marl_ros.errors import InputError

SWEEP_EVERY = 0.02  # s between readings


def doctor(
    context: typer.Context,
    scenario: options.Scenario,
    driver: Annotated[
        str, typer.Option(metavar="NAME", help="ros2_control, feetech or diff_drive.")
    ],
    changes: options.Changes = None,
    robots: options.Robots = None,
    shape: options.Shape = None,
    map: options.Map = None,
    urdf: options.Urdf = None,
    tip: options.Tip = None,
    as_json: Json = False,
) -> None:
    """Check real robots without moving them, and say how to mend each fault. Exits 1 on any."""
    need_ros("doctor")
    from marl_ros.ros.drivers.doctor import diagnose
    from marl_ros.training.runs import open_scenario

    findings = diagnose(open_scenario(scenario, options.all_changes(context))[0], driver)
    faults = sum(finding.remedy is not None for finding in findings)
    if as_json:
        report({"faults": faults, "findings": [finding._asdict() for finding in findings]}, as_json)
    else:
        for subject, seen, remedy in findings:
            print(
                f"FAULT  {subject}: {seen}\n       {remedy}"
                if remedy
                else f"ok     {subject}: {seen}"
            )
    raise typer.Exit(1 if faults else 0)


def calibrate(
    context: typer.Context,
    scenario: options.Scenario,
    changes: options.Changes = None,
    urdf: options.Urdf = None,
    tip: options.Tip = None,
    restore: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Put back the calibration that an earlier one replaced."),
    ] = None,
    as_json: Json = False,
) -> None:
    """Find the range of each joint of a Feetech arm as you move it, and store it in the servos."""
    from marl_ros.ros.drivers.feetech import calibration
    from marl_ros.ros.drivers.feetech.bus import Bus
    from marl_ros.ros.drivers.feetech.servos import joints_of
    from marl_ros.scenarios.arm.task import Arm
    from marl_ros.training.runs import open_scenario

    task, _ = open_scenario(scenario, options.all_changes(context))
    if not isinstance(task, Arm):
        raise InputError(f"{scenario}: only an arm is calibrated, and this is a {task.name}")
    joints, shown = joints_of(task), ""

    def ask(request: str) -> None:
        print(request, file=sys.stderr)
        if not sys.stdin.readline():
            raise InputError("calibrate needs a person at the keyboard; nothing was stored")

    def done(shares: list[float]) -> bool:
        nonlocal shown
        if not shown:
            print(calibration.SWEEP_REQUEST, file=sys.stderr)
        line = "  ".join(f"{j.name} {share:4.0%}" for j, share in zip(joints, shares, strict=True))
        if line != shown:
            print(shown := line, end="\r", file=sys.stderr, flush=True)
        if pressed := bool(select.select([sys.stdin], [], [], SWEEP_EVERY)[0]):
            ask("")
        return pressed

    backup = restore or Path(time.strftime("calibration-before-%Y%m%d-%H%M%S.yaml"))
    with closing(Bus(task.settings.hardware.port)) as bus:
        if restore:
            rows = calibration.restore(bus, joints, ask, backup)
        else:
            rows = calibration.calibrate(bus, joints, ask, done, backup)
    report_table({"port": bus.port, "backup": str(backup)}, rows, as_json)


def guard(
    context: typer.Context,
    scenario: options.Scenario,
    names: Annotated[
        list[str], typer.Argument(metavar="ROBOT...", help="The robot that this computer is on.")
    ],
    changes: options.Changes = None,
    robots: options.Robots = None,
) -> None:
    """Run on a mobile robot: limit its commands, and stop it when they cease."""
    need_ros("guard")
    from marl_ros.ros.drivers.diff_drive.guard import become_guards
    from marl_ros.ros.drivers.diff_drive.guard_settings import guard_orders

    become_guards(guard_orders(scenario, options.all_changes(context), names))
