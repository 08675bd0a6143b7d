"""Real bases between their readings and their commands. No I/O and no clock."""

import math
from collections.abc import Iterator, Sequence, Set
from itertools import combinations
from typing import Any

from marl_ros.arrays import Floats
from marl_ros.errors import InputError, suggest
from marl_ros.robots.bases import SPEED, TURN
from marl_ros.robots.scans import as_row
from marl_ros.ros.drivers.diff_drive.localised import LocalisedBase
from marl_ros.ros.drivers.diff_drive.presets import Model
from marl_ros.ros.drivers.diff_drive.scanner import Scanner
from marl_ros.ros.drivers.plausibility.bases import BaseMonitor, Locator
from marl_ros.ros.nodes.state_machine import Trouble

OVERLAP = 0.8  # of the distance at which two bases' discs touch, since no base fills its disc


class Team:
    """A row for each of the task's agents, and then for each object in `names`."""

    def __init__(self, task: Any, names: Sequence[str], may_be_blocked: bool = False) -> None:
        """`may_be_blocked` is for robots that push one another, and so need not move as told."""
        self.model = Model(task.settings, task.base)
        settings, self._radius = task.settings.hardware, task.base.radius
        localises = settings.localises(getattr(task.settings, "map", None))
        placed = {*settings.starts, *settings.mocap}
        localised = [name for name in task.agents if localises and name not in placed]
        _check_places(settings, [name for name in names if name not in localised])
        timeout = settings.silence(task.period)
        self.bases = [
            LocalisedBase(name, timeout, task.base, may_be_blocked)
            if name in localised
            else BaseMonitor(
                name,
                timeout,
                settings.starts.get(name),
                task.base,
                settings.at_starts,
                may_be_blocked,
            )
            for name in task.agents
        ]
        objects = (Locator(n, timeout, settings.starts.get(n)) for n in names[len(self.bases) :])
        self.locators = [*self.bases, *objects]
        self._may_be_blocked = may_be_blocked
        has_lidar = getattr(task.settings, "has_lidar", False)
        self.scanners = [Scanner(task.settings, n, self._radius) for n in task.agents if has_lidar]
        self._unread: dict[int, Any] = {}  # the returns of new scans in the map, by row

    def take_scan(self, row: int, scan: Any, now: float) -> None:
        scanner = self.scanners[row]
        if scanner.take(scan, now):
            x, y, qz, qw, *_ = self.bases[row].state(scanner.freshness.sensed_at)
            self._unread[row] = complex(x, y) + complex(qw, qz) ** 2 * scanner.points

    def read_scans(self, ranges: Floats, now: float) -> None:
        """Write each new scan as a row of `robots.scans`, as it would be seen from here and now."""
        while self._unread:
            row, points = self._unread.popitem()
            x, y, qz, qw, *_ = self.bases[row].state(now)
            ranges[row] = as_row((points - complex(x, y)) / complex(qw, qz) ** 2)

    def read(self, sensed: Floats, now: float, stretch: float = 1.0) -> None:
        """In slow motion, speeds are shown as they would be at full speed."""
        for row, locator in enumerate(self.locators):
            sensed[row] = locator.state(now)
        sensed[:, [SPEED, TURN]] *= stretch

    def drive(
        self, command: Floats, now: float, stopped: Set[int] = frozenset()
    ) -> list[tuple[float, float]]:
        """The speed and turn rate to send each base."""
        velocities = [
            (0.0, 0.0) if row in stopped else self.model.limits.apply(*wanted)
            for row, wanted in enumerate(command.tolist())
        ]
        for base, velocity in zip(self.bases, velocities, strict=True):
            base.response.command(*velocity, now)
        return velocities

    def troubles(self, now: float) -> Iterator[Trouble]:
        """The others can drive round a base only while its place is known."""
        for row, locator in enumerate(self.locators):
            if cause := locator.misread.cause(now):
                yield Trouble(cause, is_fault=True)
            elif cause := locator.stalled.cause(now):
                yield Trouble(cause, is_fault=True, robot=row)
            elif locator.freshness.sensed_at < now - locator.patience:
                alone = row if row < len(self.bases) and locator.is_located else None
                topic, _ = self.model.sensor(locator.name)
                yield Trouble(f"no fresh pose of {locator.name} on {topic}", robot=alone)
            elif isinstance(locator, LocalisedBase) and locator.lost:
                yield Trouble(locator.lost, is_fault=True)
        for row, (base, scanner) in enumerate(zip(self.bases, self.scanners, strict=False)):
            if scanner.is_silent(now):
                yield Trouble(f"no fresh scan of {base.name} on {scanner.topic}", robot=row)

    def overlaps(self) -> Iterator[tuple[str, str]]:
        """Bases that cannot both be where they are taken to be."""
        located = [base for base in self.bases if base.is_located and not self._may_be_blocked]
        located = [base for base in located if not (isinstance(base, LocalisedBase) and base.lost)]
        for one, other in combinations(located, 2):
            if abs(one.where - other.where) < OVERLAP * 2 * self._radius:
                yield one.name, other.name


def _check_places(settings: Any, names: Sequence[str]) -> None:
    for key in ("starts", "mocap"):
        for name in getattr(settings, key):
            if name not in names:
                raise InputError(f"hardware.{key}: no robot '{name}'; {suggest(name, names)}")
    for name in names:
        if (name in settings.starts) == (name in settings.mocap):
            raise InputError(
                f"hardware.starts: {name} needs either [x, y, yaw] here, where it stood when "
                "its odometry began, or a topic in hardware.mocap; or else give a map, for AMCL"
            )
    for name, (_, _, yaw) in settings.starts.items():
        if abs(yaw) > math.tau + 0.01:
            raise InputError(
                f"hardware.starts.{name}: a yaw is in radians, not degrees; "
                f"for {yaw:g}° write {math.radians(yaw):.4f}"
            )
