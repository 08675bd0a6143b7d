"""Tool orientations as users give them. Nothing here is compiled, so the client can use it."""

import math
from collections.abc import Sequence

import numpy as np
from transforms3d.euler import euler2mat

from marl_ros.arrays import Floats


def pointing(position: Sequence[float], direction: Sequence[float], roll: float = 0.0) -> Floats:
    """The rotation of a tool whose z axis is `direction`, rolled about it by `roll`.

    With no roll its x axis is the lowest that it can be; pointing straight down, it is towards the
    base. Those are the orientations that an SO-101 has with its wrist unrolled.
    """
    x, y, z = direction
    level = math.hypot(x, y)
    if not level + abs(z) > 0:
        raise ValueError(f"{list(direction)} is no direction")
    bearing = math.atan2(y, x) if level > 1e-6 * abs(z) else math.atan2(position[1], position[0])
    return np.array(euler2mat(bearing, math.atan2(level, z), roll, "rzyz"))
