"""How old a sensor's news is, whatever its clock says."""

import math

DRIFT = 0.1  # s/s: how fast a lasting delay, or a clock that was set, comes to count as normal
SLOWEST_CLOCK = 0.5  # of real time: a simulated robot's stamps may run this slowly
JITTER = 0.1  # s by which the delays of two messages may differ
GAP_MEMORY = 60.0  # s
GAPS_TO_WAIT = 2.5
OUTAGE = 0.5  # s: a longer gap says nothing of how lossy the network is


class Freshness:
    """Stamps are on the sensor's clock, and all other times on this computer's.

    The quickest delivery so far counts as instant, so a message that waited in a queue is old on
    arrival. A repeated stamp is no news. A sensor that leaves its stamps at zero is taken on trust.
    """

    def __init__(self) -> None:
        self.sensed_at = -math.inf
        # The most time that can lie between the last two readings. A stamp that was put on late
        # shortens the interval after it, so this is the longer of the last two.
        self.interval = 0.0
        self._longest_gap = 0.0  # lately
        self._stamp, self._arrived_at, self._offset, self._last_interval = 0.0, 0.0, math.inf, 0.0

    def accept(self, stamp: float, now: float) -> bool:
        """Whether a message that arrives `now` is news."""
        if stamp and stamp == self._stamp:
            return False
        interval, waited, passed = now - self.sensed_at, now - self._arrived_at, stamp - self._stamp
        if stamp and self._stamp and passed > 0:
            lost_by_clock = min(waited, passed / SLOWEST_CLOCK) - passed
            self._offset = min(now - stamp, self._offset + max(DRIFT * waited, lost_by_clock))
            interval = min(interval + JITTER, passed)
        else:
            self._offset = now - stamp
        if self._arrived_at and waited < OUTAGE:
            self._longest_gap = max(waited, self._longest_gap * math.exp(-waited / GAP_MEMORY))
        self.interval = max(interval, self._last_interval)
        self._last_interval = interval if math.isfinite(interval) else 0.0
        self._stamp, self._arrived_at, self.sensed_at = stamp, now, stamp + self._offset
        return True

    def patience(self, timeout: float) -> float:
        """How long a silence is normal: `timeout`, or up to twice that where messages get lost."""
        return min(max(timeout, GAPS_TO_WAIT * self._longest_gap), 2 * timeout)
