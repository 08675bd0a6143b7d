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
ASTRAY = 1.5  # a joint this far from its setpoint was moved by something else
CALM = 0.2  # a joint that moved this much has as much lag as sag in its error

HALT_WITHIN = 0.2  # periods


class Setpoints:
    """No setpoint is past a joint's limit, or more than one step from its reading."""

    def __init__(self, joints: Records) -> None:
        self._step = joints["step"]
        self._bounds = bounds(joints)
        self.positions, self._sag, self._motion = np.zeros((3, len(joints)))
        self.followed = False  # whether the servos follow `positions`

    def resting(self, measured: Floats) -> Floats:
        """Where the joints will stop. Call it once a step."""
        if np.any(np.abs(self.positions - measured) > ASTRAY * self._step):
            self.followed = False
        if not self.followed:
            self.positions = measured + self._sag
        error, most = self.positions - measured, MOST_SAG * self._step
        trust = CALM**2 / (CALM**2 + (self._motion / self._step) ** 2)
        self._sag = np.clip(self._sag + trust * (error - self._sag), -most, most)
        self._motion /= 3
        return self.positions - self._sag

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
        self._aim((1 - lead) * (measured + self._sag) + lead * ramp, measured)
        followed, self.followed = self.followed, False
        return followed

    def _aim(self, positions: Floats, measured: Floats) -> None:
        """A joint that was left past a limit is brought in, though by no more than a step."""
        within = np.clip(positions, *self._bounds)
        self.positions = np.clip(within, measured - self._step, measured + self._step)
