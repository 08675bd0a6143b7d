"""Between an arm's joints and its servos' counts. The calibration is kept in the servos."""

import math
from typing import NamedTuple

from marl_ros.errors import InputError, suggest
from marl_ros.ros.drivers.arms import ArmTask
from marl_ros.ros.drivers.feetech import bus as registers
from marl_ros.ros.drivers.feetech.bus import ALARMS, TURN, Bus, BusError, Status

COUNTS = TURN / math.tau  # in a radian
MODELS = {777: "STS3215", 2825: "STS3250"}
SLACK = 60  # counts that a joint may be found beyond its calibrated range
RANGE_TOLERANCE = 0.2  # how far a calibrated range may differ from the URDF's, as a share of it


class ServoAlarm(BusError):
    """A servo answers, but is not fit to move."""


class Joint(NamedTuple):
    name: str
    servo: int
    sign: int
    lower: float
    upper: float

    @property
    def span(self) -> float:
        """In counts."""
        return (self.upper - self.lower) * COUNTS


class Servo(NamedTuple):
    """A calibrated joint. The middle of its range of counts is the middle of the URDF's."""

    joint: Joint
    lowest: int
    highest: int

    def angle(self, count: int) -> float:
        middle = (self.lowest + self.highest) / 2
        return self._middle_angle + self.joint.sign * (count - middle) / COUNTS

    def count(self, angle: float) -> int:
        """Within the range, so that no goal is on the far side of 4095/0."""
        away = self.joint.sign * (angle - self._middle_angle) * COUNTS
        return min(max(round((self.lowest + self.highest) / 2 + away), self.lowest), self.highest)

    def check(self, status: Status) -> None:
        count = status.position
        if alarms := [alarm for bit, alarm in ALARMS.items() if status.alarms & bit]:
            seen, remedies = (", and ".join(dict.fromkeys(a)) for a in zip(*alarms, strict=True))
            raise ServoAlarm(f"{self.joint.name} reports {seen}", remedies)
        if not max(self.lowest - SLACK, 0) <= count <= min(self.highest + SLACK, TURN - 1):
            raise ServoAlarm(
                f"{self.joint.name} is at count {count}, outside its range of {self.lowest} to "
                f"{self.highest}",
                "move it back, or run marl-ros calibrate",
            )

    @property
    def _middle_angle(self) -> float:
        """A joint without end stops is given the whole turn, with its zero in the middle."""
        whole_turn = self.highest - self.lowest == TURN - 1
        return 0.0 if whole_turn else (self.joint.lower + self.joint.upper) / 2


def joints_of(task: ArmTask) -> list[Joint]:
    hardware, names, jaws = task.settings.hardware, task.model.names, task.model.jaws
    for key in ("servos", "reversed"):
        for name in getattr(hardware, key):
            if name not in (*names, jaws and jaws.settings.joint):
                raise InputError(f"hardware.{key}: no joint '{name}'; {suggest(name, names)}")
    joints: list[Joint] = []
    for number, (name, limits) in enumerate(zip(names, task.model.limits, strict=True), 1):
        lower, upper = float(limits["lower"]), float(limits["upper"])
        if limits["slides"] or upper - lower >= math.tau:
            raise InputError(f"joint '{name}': a servo needs a revolute joint of under one turn")
        servo, sign = hardware.servos.get(name, number), -1 if name in hardware.reversed else 1
        if sharing := [other.name for other in joints if other.servo == servo]:
            raise InputError(f"hardware.servos: {sharing[0]} and {name} both have the ID {servo}")
        joints.append(Joint(name, servo, sign, lower, upper))
    return joints


def identify(bus: Bus, joint: Joint) -> str:
    """The model of a joint's servo, if it is one that can be driven."""
    model, named = bus.read(joint.servo, registers.MODEL), f"{joint.name} (servo {joint.servo})"
    if model not in MODELS:
        raise BusError(
            f"{named} is model {model}, not an {' or '.join(MODELS.values())}",
            "check hardware.servos",
        )
    return MODELS[model]


def calibrated(bus: Bus, joint: Joint) -> Servo:
    identify(bus, joint)
    named = f"{joint.name} (servo {joint.servo})"
    if bus.read(joint.servo, registers.MODE) != 0:
        raise BusError(f"{named} is not in position mode", "run marl-ros calibrate")
    lowest, highest = (bus.read(joint.servo, end) for end in (registers.LOWEST, registers.HIGHEST))
    whole_turn = (lowest, highest) == (0, TURN - 1)
    as_shipped = whole_turn and bus.offset(joint.servo) == 0
    if as_shipped or highest >= TURN or abs((highest - lowest) / joint.span - 1) > RANGE_TOLERANCE:
        raise BusError(
            f"{named} is not calibrated for this arm: its range is "
            f"{lowest} to {highest}, and the URDF's is {joint.span:.0f} counts",
            "run marl-ros calibrate",
        )
    return Servo(joint, lowest, highest)
