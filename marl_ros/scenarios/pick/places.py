"""Where the simulated block lies, and where it is to go."""

import math

import numpy as np

RADII, BEARINGS = (0.19, 0.25), (0.5, 1.1)  # m and rad, on either side of the box


def random_place(rng: np.random.Generator, side: float) -> tuple[float, float]:
    """On the table, to the left of the box if `side` is positive."""
    radius, bearing = rng.uniform(*RADII), math.copysign(rng.uniform(*BEARINGS), side)
    return radius * math.cos(bearing), radius * math.sin(bearing)
