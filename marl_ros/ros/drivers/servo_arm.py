"""A real arm between its readings and its commands: what is believed, sent and taken back.

No I/O and no clock: the drivers carry its messages, and give it the time in seconds.
"""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from marl_ros.arrays import Floats
from marl_ros.ros.drivers.arms import ArmTask
from marl_ros.ros.drivers.plausibility.freshness import Freshness
from marl_ros.ros.drivers.plausibility.joints import JointMonitor
from marl_ros.ros.drivers.setpoints import Setpoints
from marl_ros.ros.nodes.state_machine import Trouble

HALT_WITHIN = 0.2  # periods
SETTLED_AFTER = 2.5  # periods from a command, when there is nothing left to brake
# A joint is stuck if its setpoint has moved by PUSHED steps and its reading not by STILL.
STILL, PUSHED = 0.05, 0.25
EASE_AFTER = 0.4  # s from a halt, when a stuck joint stops pushing
EASE_WITHIN = 2.0  # periods


class Ramp(NamedTuple):
    """A command, for all the controller's joints. A stop has no start: it begins where they are."""

    start: Floats | None
    end: Floats
    seconds: float


class ServoArm:
    """`names` are all of the controller's joints. Those that are not the arm's stay as they are."""

    def __init__(self, task: ArmTask, names: Sequence[str], braking_lead: float) -> None:
        model, self._period, hardware = task.model, task.period, task.settings.hardware
        self._names, self._timeout = names, hardware.silence(task.period)
        self._lead = braking_lead if hardware.braking_lead is None else hardware.braking_lead
        self._ours, self._step = [names.index(name) for name in model.names], model.limits["step"]
        self.monitors = {
            j: JointMonitor(names[j], limits, task.period)
            for j, limits in zip(self._ours, model.limits, strict=True)
        }
        self._freshness = [
            self.monitors[j].freshness if j in self.monitors else Freshness()
            for j in range(len(names))
        ]
        self.measured = np.zeros(len(names))
        self._start: Floats = np.zeros(len(names))
        self._sent: Floats = np.zeros(len(names))
        self.sensed_at = self._sent_at = -math.inf
        self._seconds, self._ease_at = task.period, math.inf
        self._setpoints = Setpoints(model.limits)
        # Each joint's reading, setpoint and sag when it last moved, and how it was pushed since.
        self._moved_at, self._pushed = np.zeros((3, len(self._ours))), np.zeros(len(self._ours))

    def take(
        self, readings: Iterable[tuple[int, float]], stamp: float, now: float, enabled: bool
    ) -> bool:
        """Take some joints' positions. True if the whole arm's reading is newer for it."""
        for j, position in readings:
            if monitor := self.monitors.get(j):
                if monitor.take(position, stamp, now, enabled):
                    self.measured[j] = monitor.position
            elif self._freshness[j].accept(stamp, now):
                self.measured[j] = position
        before, self.sensed_at = self.sensed_at, min(f.sensed_at for f in self._freshness)
        return self.sensed_at > before

    def troubles(self, now: float) -> list[Trouble]:
        doubts = (d for m in self.monitors.values() for d in (m.misread, m.astray))
        found = [Trouble(cause, is_fault=True) for d in doubts if (cause := d.cause(now))]
        if self.sensed_at < now - self._timeout:
            news = zip(self._names, self._freshness, strict=True)
            late = [name for name, fresh in news if fresh.sensed_at < now - self._timeout]
            found.append(Trouble(f"no fresh position of {', '.join(late)}"))
        return found

    def resting(self, now: float) -> Floats:
        """Where the arm's joints will stop. Call it once a step."""
        self._note_motion(now)
        return self._setpoints.resting(self.measured[self._ours])

    def move(self, change: Floats, now: float) -> Ramp:
        """Go on from where the last ramp has got to, so that the setpoints never jump."""
        setpoints, self._ease_at = self._setpoints, math.inf
        if setpoints.followed:
            start = self._ramp(now)
        else:
            start = self.measured.copy()
            start[self._ours] = setpoints.positions
            self._moved_at[:] = self.measured[self._ours], setpoints.positions, setpoints.sag
            self._pushed[:] = 0
        setpoints.advance(change, self.measured[self._ours])
        ramp = self._send(start, setpoints.positions, self._period, now)
        for (j, monitor), sag in zip(self.monitors.items(), setpoints.sag.tolist(), strict=True):
            monitor.drive(float(start[j]), float(ramp.end[j]), sag, now, self._period)
        return ramp

    def halt(self, now: float) -> Ramp | None:
        """Brake. An old or doubtful reading is no place to stop at: the last ramp then ends."""
        for monitor in self.monitors.values():
            monitor.release()
        ramp, ours = self._ramp(now), self._ours
        if not self._setpoints.release(self.measured[ours], ramp[ours], self._lead):
            return None
        self._ease_at = now + EASE_AFTER
        is_fresh = now - self.sensed_at < min(2 * self._period, self._timeout)
        if not is_fresh or self.troubles(now) or now > self._sent_at + SETTLED_AFTER * self._period:
            return None
        braking = self._send(ramp, self._setpoints.positions, HALT_WITHIN * self._period, now)
        return braking._replace(start=None)

    def ease(self, now: float) -> Ramp | None:
        """Call it often. Shortly after a halt, it takes the strain off any joint that is stuck."""
        if now < self._ease_at:
            return None
        self._ease_at = math.inf
        self._note_motion(now)
        is_believed = not any(monitor.misread.cause(now) for monitor in self.monitors.values())
        stuck = self._pushed > PUSHED * self._step
        if not (stuck.any() and is_believed and now - self.sensed_at < self._timeout):
            return None
        reading, _, sag = self._moved_at
        self._setpoints.sag[stuck] = sag[stuck]
        eased = np.where(stuck, reading + sag, self._sent[self._ours])
        ramp = self._send(self._sent.copy(), eased, EASE_WITHIN * self._period, now)
        return ramp._replace(start=None)

    def _note_motion(self, now: float) -> None:
        latest = np.array([self.measured[self._ours], self._ramp(now)[self._ours]])
        change = np.abs(latest - self._moved_at[:2])
        moved = change[0] > STILL * self._step
        self._pushed = np.where(moved, 0.0, np.maximum(self._pushed, change[1]))
        self._moved_at[:2, moved] = latest[:, moved]
        self._moved_at[2, moved] = self._setpoints.sag[moved]

    def _ramp(self, now: float) -> Floats:
        """How far the last command has got."""
        share = min((now - self._sent_at) / self._seconds, 1)
        return self._start + share * (self._sent - self._start)

    def _send(self, start: Floats, ours: Floats, seconds: float, now: float) -> Ramp:
        self._start, self._sent, self._sent_at, self._seconds = start, start.copy(), now, seconds
        self._sent[self._ours] = ours
        return Ramp(self._start, self._sent, seconds)
