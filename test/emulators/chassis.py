"""The mechanics of a differential-drive base, and how each maker's node takes commands."""

import cmath
import math
import random
from collections import deque
from typing import NamedTuple

WHEEL_ERROR = 0.001  # the most that a wheel's radius differs from what its odometry assumes
MOCAP_NOISE = 0.0003  # m, and rad


class Kind(NamedTuple):
    track: float
    max_speed: float
    acceleration: float
    timeout: float
    odometry_ticks: int
    prefix: str = ""


KINDS = {
    "turtlebot3": Kind(0.160, 0.22, 2.0, math.inf, 5),
    "turtlebot4": Kind(0.233, 0.306, 0.9, 0.5, 5),
    "diff_drive_controller": Kind(0.160, 0.22, 2.0, 0.5, 2, "diff_drive_controller/"),
}


def moved(pose, left, right, track):
    where, yaw = pose
    turn = (right - left) / track
    return where + cmath.rect((left + right) / 2, yaw + turn / 2), yaw + turn


class Chassis:
    delay = 0.02  # s from a command to the wheels
    held = False  # whether its wheels cannot turn

    def __init__(self, name, start, kind):
        self.make, self.kind = kind, KINDS[kind]
        self.pose, self.odometry = (complex(*start[:2]), start[2]), (0j, 0.0)
        self.wheels, self.commands = [0.0, 0.0], deque([(0.0, 0.0, 0.0)])
        chance = random.Random(name)
        self.radii = [1 + chance.uniform(-WHEEL_ERROR, WHEEL_ERROR) for _ in range(2)]

    def command(self, sent, speed, turn):
        if self.make == "turtlebot3":
            speed, turn = int(speed * 100) / 100, int(turn * 100) / 100
        elif self.make == "turtlebot4":
            speed = max(speed, 0.0)
        self.commands.append((sent, speed, turn))

    def advance(self, now, span):
        kind = self.kind
        while len(self.commands) > 1 and self.commands[1][0] <= now - self.delay:
            self.commands.popleft()
        sent, speed, turn = self.commands[0]
        for side, sign in enumerate((-1, 1)):
            wanted = speed + sign * turn * kind.track / 2 if now - sent < kind.timeout else 0.0
            wanted *= not self.held
            change = min(max(wanted, -kind.max_speed), kind.max_speed) - self.wheels[side]
            self.wheels[side] += min(
                max(change, -kind.acceleration * span), kind.acceleration * span
            )
        left, right = (wheel * span for wheel in self.wheels)
        self.odometry = moved(self.odometry, left, right, kind.track)
        self.pose = moved(self.pose, left * self.radii[0], right * self.radii[1], kind.track)

    def velocity(self):
        left, right = self.wheels
        return (left + right) / 2, (right - left) / self.kind.track

    def truth(self):
        return [self.pose[0].real, self.pose[0].imag, self.pose[1], *self.wheels]
