"""Between an arm's steps, which assume perfect joints, and servos that lag and sag. No I/O.

A loaded servo stands off its setpoint. Commanding "the reading plus the move" would lose that sag
at every step, and the arm would creep down. So the sag is estimated and added back, and agents are
shown where each joint will come to rest instead of where it is on its way there.
"""

import numpy as np

from marl_ros.arrays import Floats, Records
from marl_ros.robots.arm.chain import bounds

# In a joint's largest steps.
MOST_SAG = 0.5
PARKED = 0.5  # a joint this far past a limit was left there, and has not merely sagged
CALM = 0.2  # a joint that moved this much has as much lag as sag in its error


class Setpoints:
    """No setpoint is more than one step from its reading, or further past a limit than it was."""

    def __init__(self, joints: Records) -> None:
        self._step = joints["step"]
        self._bounds = bounds(joints)
        self.positions, self.sag, self._motion = np.zeros((3, len(joints)))
        self._parked = np.zeros(len(joints), bool)
        self.followed = False  # whether the servos follow `positions`

    def resting(self, measured: Floats) -> Floats:
        """Where the joints will stop. Call it once a step."""
        if not self.followed:
            self.positions = measured + self.sag
        error, most = self.positions - measured, MOST_SAG * self._step
        trust = CALM**2 / (CALM**2 + (self._motion / self._step) ** 2)
        self.sag = np.clip(self.sag + trust * (error - self.sag), -most, most)
        self._motion /= 3
        return self.positions - self.sag

    def advance(self, move: Floats, measured: Floats) -> None:
        """Make the move, shortened as a whole if a joint is too far behind to keep its course."""
        room = self._step - np.sign(move) * (self.positions - measured)
        share = np.clip(room / np.maximum(np.abs(move), 1e-12), 0, 1)[move != 0].min(initial=1)
        self._motion = np.maximum(self._motion, share * np.abs(move))
        self._aim(self.positions + share * move, measured)
        self.followed = True

    def release(self, measured: Floats, ramp: Floats, lead: float) -> bool:
        """Brake. False if there was no setpoint of ours to take back.

        A moving joint trails the `ramp` that leads it to its setpoint. It would overshoot a stop at
        its reading and creep on to one at the ramp, so it is stopped `lead` of the way there.
        """
        self._aim((1 - lead) * (measured + self.sag) + lead * ramp, measured)
        followed, self.followed = self.followed, False
        return followed

    def _aim(self, positions: Floats, measured: Floats) -> None:
        """A joint that is parked past a limit comes in only as the safety filter lets it."""
        lower, upper = self._bounds
        if not self.followed:
            self._parked = np.abs(measured - measured.clip(lower, upper)) > PARKED * self._step
        last = np.where(self._parked, self.positions, self.positions.clip(lower, upper))
        within = positions.clip(np.minimum(lower, last), np.maximum(upper, last))
        self.positions = np.clip(within, measured - self._step, measured + self._step)
