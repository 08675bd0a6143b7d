"""What a guard reads of a scenario. It builds no task, so a robot needs no Numba or PyBullet."""

import math
from collections.abc import Sequence
from functools import reduce
from pathlib import Path

from pydantic import ConfigDict, Field

from marl_ros.config import Settings, read_yaml, validate
from marl_ros.errors import InputError, suggest
from marl_ros.files import shipped
from marl_ros.ros.drivers.diff_drive.guard import Orders
from marl_ros.ros.drivers.diff_drive.presets import PRESETS, Model
from marl_ros.ros.drivers.diff_drive.scanner import Scanner
from marl_ros.ros.drivers.diff_drive.settings import BasesHardware
from marl_ros.tasks.documents import TopicSettings, merged, parse_change


class Limits(Settings):
    """Those of the scenario's `base`. Where neither it nor its `kind` has any, the base's own."""

    model_config = ConfigDict(extra="ignore")

    radius: float = Field(default=0.113, gt=0)
    max_speed: float = Field(default=math.inf, gt=0)
    max_turn_rate: float = Field(default=math.inf, gt=0)


class GuardSettings(TopicSettings):
    model_config = ConfigDict(extra="ignore")

    period: float = Field(default=0.1, gt=0)
    lidar: bool | None = None
    base: Limits = Limits()
    hardware: BasesHardware = BasesHardware()


def guard_orders(scenario: str, changes: Sequence[str], robots: Sequence[str]) -> list[Orders]:
    settings = _read(scenario, changes, robots)
    model = Model(settings, settings.base)
    return [
        Orders(
            robot=robot,
            namespace=settings.namespace,
            remap=settings.remap,
            commands=model.guarded(robot),
            cmd_vel=model.cmd_vel(robot),
            kind=model.command_type,
            limits=model.limits,
            timeout=settings.hardware.silence(settings.period),
            scanner=Scanner(settings, robot, settings.base.radius) if settings.lidar else None,
        )
        for robot in dict.fromkeys(robots)
    ]


def _read(scenario: str, changes: Sequence[str], robots: Sequence[str]) -> GuardSettings:
    named = {file.stem: file for file in shipped("config").glob("*.yaml")}
    if Path(scenario).suffix == ".marl":
        raise InputError(f"{scenario}: a guard reads the scenario's YAML file, not a checkpoint")
    own = read_yaml(named.get(scenario, Path(scenario)))
    task = str(own.get("task"))
    defaults = read_yaml(named[task]) if task in named else {}
    if defaults and "kind" not in (defaults.get("hardware") or {}):
        raise InputError(f"a guard is for mobile bases, and the {task} task drives none")
    document = reduce(merged, map(parse_change, changes), merged(defaults, own))
    hardware = validate(GuardSettings, document, scenario).hardware
    placed = [*hardware.starts, *hardware.mocap]
    if (
        placed
        and not hardware.localises(document.get("map"))
        and (unknown := [robot for robot in robots if robot not in placed])
    ):
        hint = suggest(unknown[0], placed)
        raise InputError(f"no robot '{unknown[0]}' in hardware.starts or hardware.mocap; {hint}")
    makers = {"base": PRESETS[hardware.kind].body}
    return validate(GuardSettings, merged(makers, document), scenario)
