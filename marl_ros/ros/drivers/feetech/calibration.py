"""Finding each joint's range while a person moves it, and storing that in its servo."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import yaml
from pydantic import Field

from marl_ros.arrays import Ints
from marl_ros.config import Settings, read_yaml, validate
from marl_ros.errors import InputError
from marl_ros.files import replacing
from marl_ros.ros.drivers.feetech import bus as registers
from marl_ros.ros.drivers.feetech.bus import LARGEST_OFFSET, TURN, Bus
from marl_ros.ros.drivers.feetech.servos import COUNTS, RANGE_TOLERANCE, Joint, identify

MIDDLE = TURN // 2 - 1  # the count that the middle of each range is given
SHORTFALL = 0.08  # the share of the URDF's range that a sweep may lack
HOLD_REQUEST = "Hold the arm, since it will go limp, and press Enter."
SWEEP_REQUEST = (
    "Move each joint gently to both of its stops, or one without stops through more than a whole "
    "turn. Then press Enter."
)


class Stored(Settings):
    """A calibration, as a servo holds it."""

    offset: int = Field(ge=-LARGEST_OFFSET, le=LARGEST_OFFSET)
    lowest: int = Field(ge=0, le=0xFFFF)
    highest: int = Field(ge=0, le=0xFFFF)


class Backup(Settings):
    joints: dict[str, Stored]


def shortest(counts: Any) -> Any:
    """The same turn the short way round."""
    return (counts + TURN // 2) % TURN - TURN // 2


class Sweep:
    """The extremes of each joint's travel, in the encoders' own counts and across 4095/0."""

    def __init__(self, zero: Ints) -> None:
        self.zero = self._at = self.lowest = self.highest = zero

    def add(self, counts: Ints) -> None:
        self._at = self._at + shortest(counts - self._at)
        self.lowest = np.minimum(self.lowest, self._at)
        self.highest = np.maximum(self.highest, self._at)

    def shares(self, joints: Sequence[Joint]) -> list[float]:
        """How much of the URDF's range each joint has covered."""
        return list((self.highest - self.lowest) / [joint.span for joint in joints])

    def calibration(self, j: int, joint: Joint) -> tuple[int, int, int]:
        """An offset that puts the range in the middle of the counts, and that range."""
        lowest, highest = int(self.lowest[j]), int(self.highest[j])
        span, degrees = highest - lowest, np.degrees([highest - lowest, joint.span]) / COUNTS
        no_stops = span >= TURN - 1 and joint.span * (1 + RANGE_TOLERANCE) > TURN
        if not no_stops and not 1 - SHORTFALL <= span / joint.span <= 1 + RANGE_TOLERANCE:
            raise InputError(
                f"{joint.name} moved through {degrees[0]:.0f}°, and the URDF gives it "
                f"{degrees[1]:.0f}°; nothing was stored"
            )
        middle = int(self.zero[j]) if no_stops else (lowest + highest) // 2
        offset = max(shortest(middle - MIDDLE), -LARGEST_OFFSET)
        if no_stops:
            return offset or 1, 0, TURN - 1  # with no offset, it would look uncalibrated
        first = (lowest - offset) % TURN
        return offset, first, min(first + span, TURN - 1)


def calibrate(
    bus: Bus,
    joints: Sequence[Joint],
    ask: Callable[[str], object],
    done: Callable[[list[float]], bool],
    backup: Path,
) -> list[dict[str, Any]]:
    """`ask` waits for the person. `done` gets each joint's progress, and says when to end."""
    for joint in joints:
        identify(bus, joint)
    old = {joint.name: _stored(bus, joint) for joint in joints}
    offsets = np.array([values.offset for values in old.values()])

    def encoders() -> Ints:
        return offsets + [status.position for status in bus.poll([joint.servo for joint in joints])]

    ask(
        "This replaces the calibration in the servos, which LeRobot uses too. The present one "
        f"will be kept in {backup}, for --restore.\n{HOLD_REQUEST}"
    )
    for joint in joints:
        bus.write(joint.servo, registers.TORQUE, 0)
        bus.count_one_turn(joint.servo)
    ask("Put every joint at its zero, as the URDF has it, and press Enter.")
    sweep = Sweep(encoders())
    while not done(sweep.shares(joints)):
        sweep.add(encoders())
    found = [sweep.calibration(j, joint) for j, joint in enumerate(joints)]
    with replacing(backup) as stream:
        yaml.safe_dump(Backup(joints=old).model_dump(), stream, encoding="utf-8", sort_keys=False)
    rows = []
    for joint, before, (offset, lowest, highest) in zip(joints, offsets, found, strict=True):
        bus.store(joint.servo, offset, lowest, highest)
        names = {"joint": joint.name, "servo": joint.servo, "old_offset": int(before)}
        rows.append(names | {"offset": offset, "lowest": lowest, "highest": highest})
    return rows


def restore(
    bus: Bus, joints: Sequence[Joint], ask: Callable[[str], object], backup: Path
) -> list[dict[str, Any]]:
    """Put back the calibration that `calibrate` replaced."""
    old = validate(Backup, read_yaml(backup), str(backup)).joints
    for joint in joints:
        if joint.name not in old:
            raise InputError(f"{backup}: joints: '{joint.name}' is missing")
        identify(bus, joint)
    ask(HOLD_REQUEST)
    for joint in joints:
        bus.write(joint.servo, registers.TORQUE, 0)
        bus.store(joint.servo, **old[joint.name].model_dump())
    return [{"joint": j.name, "servo": j.servo} | old[j.name].model_dump() for j in joints]


def _stored(bus: Bus, joint: Joint) -> Stored:
    lowest, highest = (bus.read(joint.servo, end) for end in (registers.LOWEST, registers.HIGHEST))
    return Stored(offset=bus.offset(joint.servo), lowest=lowest, highest=highest)
