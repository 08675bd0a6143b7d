"""Finding each joint's range while a person moves it, and storing that in its servo."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from marl_ros.arrays import Ints
from marl_ros.errors import InputError
from marl_ros.ros.drivers.feetech import bus as registers
from marl_ros.ros.drivers.feetech.bus import LARGEST_OFFSET, TURN, Bus
from marl_ros.ros.drivers.feetech.servos import COUNTS, RANGE_TOLERANCE, Joint, identify

MIDDLE = TURN // 2 - 1  # the count that the middle of each range is given
SHORTFALL = 0.08  # the share of the URDF's range that a sweep may lack
SWEEP_REQUEST = (
    "Move each joint gently to both of its stops, or one without stops through more than a whole "
    "turn. Then press Enter."
)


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
) -> list[dict[str, Any]]:
    """`ask` waits for the person. `done` gets each joint's progress, and says when to end."""
    for joint in joints:
        identify(bus, joint)
    offsets = np.array([bus.offset(joint.servo) for joint in joints])

    def encoders() -> Ints:
        return offsets + [status.position for status in bus.poll([joint.servo for joint in joints])]

    ask("Hold the arm, since it will go limp, and press Enter.")
    for joint in joints:
        bus.write(joint.servo, registers.TORQUE, 0)
    ask("Put every joint at its zero, as the URDF has it, and press Enter.")
    sweep = Sweep(encoders())
    while not done(sweep.shares(joints)):
        sweep.add(encoders())
    found = [sweep.calibration(j, joint) for j, joint in enumerate(joints)]
    rows = []
    for joint, before, (offset, lowest, highest) in zip(joints, offsets, found, strict=True):
        bus.store(joint.servo, offset, lowest, highest)
        names = {"joint": joint.name, "servo": joint.servo, "old_offset": int(before)}
        rows.append(names | {"offset": offset, "lowest": lowest, "highest": highest})
    return rows
