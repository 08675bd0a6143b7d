"""Lidar scans as rows of ranges, with NumPy alone, so that a robot's guard can use them too."""

import math

import numpy as np

from marl_ros.arrays import Floats

RAYS = 180  # in a row, anticlockwise from the base's x axis
SHORTEST_RANGE, LONGEST_RANGE = 0.12, 3.5  # m, of a simulated lidar, as of a TurtleBot3's
DIRECTIONS = np.exp(1j * math.tau * np.arange(RAYS) / RAYS)


def as_row(points: np.ndarray) -> Floats:
    """The nearest of these returns along each ray. They are complex, in the base's frame."""
    row = np.full(RAYS, np.inf)
    rays = np.rint(np.angle(points) / math.tau * RAYS).astype(int) % RAYS
    np.minimum.at(row, rays, np.abs(points))
    return row
