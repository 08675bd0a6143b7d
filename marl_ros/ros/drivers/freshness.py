"""How old a sensor's news is, whatever its clock says. No I/O."""

import math

DRIFT = 0.1  # s/s: how fast a lasting delay, or a clock that was set, comes to count as normal


class Freshness:
    """Times are in seconds: stamps on the sensor's clock, and all others on this computer's.

    The quickest delivery so far counts as instant, so a message that waited in a queue is old on
    arrival. A repeated stamp is no news. A sensor that leaves its stamps at zero is taken on trust.
    """

    def __init__(self) -> None:
        self.sensed_at = -math.inf
        self._stamp, self._arrived_at, self._offset = 0.0, 0.0, math.inf

    def accept(self, stamp: float, now: float) -> bool:
        """Whether a message that arrives `now` is news."""
        if stamp == 0:
            self.sensed_at = now
            return True
        if stamp == self._stamp:
            return False
        drifted = self._offset + DRIFT * (now - self._arrived_at)
        self._offset = min(now - stamp, drifted) if stamp > self._stamp else now - stamp
        self._stamp, self._arrived_at, self.sensed_at = stamp, now, stamp + self._offset
        return True
