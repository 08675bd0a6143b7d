"""An SO-101 on hobby servos: late, slow to settle, sagging under its own weight, and quantised."""

import cmath
import math
from collections import deque

JOINTS = ["shoulder_pan", "shoulder_lift", "elbow_flex", "wrist_flex", "wrist_roll", "gripper"]
LIMITS = [
    (-1.91986, 1.91986),
    (-1.74533, 1.74533),
    (-1.69, 1.69),
    (-1.65806, 1.65806),
    (-2.74385, 2.84121),
    (-0.174533, 1.74533),
]
COUNT = math.tau / 4096  # rad
DELAY, SETTLING = 0.01, 0.03  # s: dead time, and the time constant after it
TOP_SPEED = 4.7  # rad/s
STIFFNESS = 25.0  # N·m/rad, which lets the outstretched shoulder sag by 2°
# From each pitch joint to the next, as forward + i·up at zero, and the mass between them.
LINKS = [(0.028 + 0.11257j, 0.103), (0.1349 + 0.0052j, 0.104), (0.1592 - 0.0079j, 0.19)]


class Mechanics:
    def __init__(self, now):
        self.angles = [0.1, -0.2, 0.3, 0.2, 0.0, 0.5]
        self.jammed, self.stiffness = (), [STIFFNESS] * len(JOINTS)
        self._setpoints, self._now = deque([(now, [None] * len(JOINTS))]), now

    def counts(self):
        return [round(angle / COUNT) for angle in self.angles]

    def sag(self):
        """How far gravity pulls each joint from its setpoint."""
        pitch, reach, places, middles = 0.0, 0.0, [], []
        for angle, (link, _) in zip(self.angles[1:4], LINKS, strict=True):
            pitch += angle
            forward = (link * cmath.exp(-1j * pitch)).real
            places.append(reach)
            middles.append(reach + forward / 2)
            reach += forward
        torques = [
            sum(9.81 * LINKS[k][1] * (middles[k] - places[j]) for k in range(j, 3))
            for j in range(3)
        ]
        return [
            0.0,
            *(torque / self.stiffness[j + 1] for j, torque in enumerate(torques)),
            0.0,
            0.0,
        ]

    def advance(self, now, setpoints):
        """A joint whose setpoint is None has no torque, and its gearbox holds it."""
        span, self._now = now - self._now, now
        self._setpoints.append((now, list(setpoints)))
        while len(self._setpoints) > 1 and self._setpoints[1][0] <= now - DELAY * 0.9:
            self._setpoints.popleft()
        for j, (setpoint, sag) in enumerate(zip(self._setpoints[0][1], self.sag(), strict=True)):
            if setpoint is None or j in self.jammed:
                continue
            if abs(error := setpoint + sag - self.angles[j]) > COUNT:
                change = error * (1 - math.exp(-span / SETTLING))
                self.angles[j] += min(max(change, -TOP_SPEED * span), TOP_SPEED * span)


class Interpolator:
    """A joint trajectory controller's setpoints, along straight lines between its points."""

    def __init__(self, arm):
        self._arm, self._points = arm, []
        self.setpoints = [angle - sag for angle, sag in zip(arm.angles, arm.sag(), strict=True)]

    def follow(self, now, points, joints):
        """`points` are times and setpoints. The way to the first starts at the measured joints."""
        counts = self._arm.counts()
        start = [counts[j] * COUNT if j in joints else old for j, old in enumerate(self.setpoints)]
        self._points = [(now, start), *points]

    def sample(self, now):
        points = self._points
        while len(points) > 1 and points[1][0] <= now:
            self.setpoints = points[1][1]
            del points[0]
        if len(points) > 1:
            (begin, start), (finish, end) = points[:2]
            share = (now - begin) / (finish - begin)
            self.setpoints = [a + share * (b - a) for a, b in zip(start, end, strict=True)]
        return self.setpoints
