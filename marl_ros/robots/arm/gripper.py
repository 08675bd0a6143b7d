"""A gripper: its joints in a URDF, and closing it with limited force. No I/O."""

from collections.abc import Sequence

from pydantic import Field
from urdf_parser_py import urdf

from marl_ros.config import Settings
from marl_ros.errors import InputError, suggest

HOLDS = "the gripper holds something"  # in the status of a grip that ends so

# In openings, where 0 is closed and 1 is open.
SPEED = 1.25  # a second
SQUEEZE = 0.15  # the most that a command leads the jaw by, which bounds a position servo's force
ARRIVED = 0.04
STILL, STILL_FOR = 0.005, 0.35  # a jaw that has moved less in so many seconds has met something


class GripperSettings(Settings):
    joint: str  # other fingers mimic it
    closed: float  # its position then
    open: float
    effort: float = Field(gt=0)  # the most that it presses with in PyBullet, in N·m or N
    payload_at: tuple[float, float, float] = (0.0, 0.0, 0.0)  # what it holds, in the tip link
    payload_radius: float = Field(default=0.03, gt=0, le=1)


class Jaws:
    """The joints that an opening moves."""

    def __init__(
        self, robot: urdf.Robot, settings: GripperSettings, arm: Sequence[urdf.Joint]
    ) -> None:
        self.settings, name = settings, settings.joint
        free = [j.name for j in robot.joints if j.type != "fixed" and j not in arm and not j.mimic]
        if name not in free:
            hint = suggest(name, free) if free else "it has none"
            raise InputError(f"gripper.joint: no joint '{name}' beside the arm's; {hint}")
        joint, ends = robot.joint_map[name], sorted((settings.closed, settings.open))
        if ends[0] == ends[1]:
            raise InputError("gripper: closed and open are the same position")
        limit = joint.limit
        if joint.type != "continuous" and not limit.lower <= ends[0] < ends[1] <= limit.upper:
            raise InputError(f"gripper: '{name}' only moves from {limit.lower} to {limit.upper}")
        self._mimics = {j.name: j.mimic for j in robot.joints if j.mimic and j.mimic.joint == name}

    def position(self, opening: float) -> float:
        return self.settings.closed + opening * (self.settings.open - self.settings.closed)

    def opening(self, position: float) -> float:
        return (position - self.settings.closed) / (self.settings.open - self.settings.closed)

    def positions(self, opening: float) -> dict[str, float]:
        """Of the gripper's joint and those that mimic it."""
        position = self.position(opening)
        return {self.settings.joint: position} | {
            name: (1 if mimic.multiplier is None else mimic.multiplier) * position
            + (mimic.offset or 0)
            for name, mimic in self._mimics.items()
        }


class Grip:
    """One move of the jaw, from the opening that it `has` to the one `wanted`."""

    def __init__(self, has: float, wanted: float, period: float) -> None:
        self.command, self.wanted, self._period = has, wanted, period
        self._last, self._still_for = has, 0.0
        self.has_arrived = self.is_stopped = False

    def step(self, sensed: float) -> float:
        """The next command. Call it once a step."""
        is_still = abs(sensed - self._last) < STILL
        self._still_for = self._still_for + self._period if is_still else 0.0
        self._last = self._last if is_still else sensed
        most = SPEED * self._period
        self.command += min(max(self.wanted - self.command, -most), most)
        self.command = min(max(self.command, sensed - SQUEEZE), sensed + SQUEEZE)
        self.has_arrived = abs(sensed - self.wanted) <= ARRIVED
        self.is_stopped = not self.has_arrived and self._still_for >= STILL_FOR
        return self.command

    @property
    def is_holding(self) -> bool:
        return self.is_stopped and self.wanted < self._last
