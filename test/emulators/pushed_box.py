"""Bases under motion capture, and a box that slides and turns where they press on it."""

import cmath
import sys
from argparse import Namespace

import rclpy

from emulators.bases import Floor
from emulators.device import spin, take_orders

HALF_SIDE = 0.2  # m
AXLE_TO_BODY, BODY_RADIUS = -0.03, 0.075  # m, of a Burger


class Options(Namespace):
    def __getattr__(self, name):
        """All the bases' other options are off."""


class FloorWithBox(Floor):
    """The last of its bases is never driven, and stands for the box."""

    def tick(self):
        *robots, box = self.bases
        for robot in robots:
            body = robot.pose[0] + cmath.rect(AXLE_TO_BODY, robot.pose[1])
            box.pose = pressed(*box.pose, body)
        super().tick()


def pressed(centre, yaw, body):
    local = (body - centre) * cmath.rect(1, -yaw)
    nearest = complex(*(max(-HALF_SIDE, min(part, HALF_SIDE)) for part in (local.real, local.imag)))
    gap, direction = cmath.polar(nearest - local)
    if gap >= BODY_RADIUS:
        return centre, yaw
    push = cmath.rect((BODY_RADIUS - gap) / 2, direction)
    torque = (nearest.conjugate() * push).imag
    return centre + push * cmath.rect(1, yaw), yaw + torque / HALF_SIDE**2


if __name__ == "__main__":
    rclpy.init(args=[])
    floor = FloorWithBox(Options(robots=sys.argv[1:], kind="turtlebot3", mocap="z"))
    take_orders(floor)
    spin(*floor.bases)
