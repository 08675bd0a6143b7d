"""The distance from any point of a map to the nearest wall, for compiled code."""

import math
from typing import NamedTuple

import numpy as np

from marl_ros.arrays import Flags, Floats
from marl_ros.compiling import kernel

LONGEST_STEP = 0.0751  # m between the field's points


class ClearanceField(NamedTuple):
    distances: Floats  # m, exact, at the corners of a square grid: [row, column]
    origin: complex
    axis: complex
    step: float


def subdivisions(resolution: float) -> int:
    """Into how many steps the field cuts the side of a cell."""
    return math.ceil(resolution / LONGEST_STEP)


def clearance_field(
    free: Flags, resolution: float, origin: complex, axis: complex
) -> ClearanceField:
    from scipy.ndimage import distance_transform_edt

    parts = subdivisions(resolution)
    cells = np.pad(free.repeat(parts, 0).repeat(parts, 1), 1)
    corners = cells[1:, 1:] & cells[1:, :-1] & cells[:-1, 1:] & cells[:-1, :-1]
    step = resolution / parts
    distances = (step * distance_transform_edt(corners)).astype(np.float32)
    return ClearanceField(distances, complex(origin), axis, step)


@kernel
def clearance(field: ClearanceField, where: complex) -> float:
    """Metres to the nearest wall: 0 inside one, and off the map."""
    return clearance_and_slope(field, where)[0]


@kernel
def clearance_and_slope(field: ClearanceField, where: complex) -> tuple[float, complex]:
    """The clearance, interpolated bilinearly, and its gradient, which points away from walls."""
    at, distances = (where - field.origin) * field.axis.conjugate(), field.distances
    x, y = at.real / field.step, at.imag / field.step
    if not (0 <= x < distances.shape[1] - 1 and 0 <= y < distances.shape[0] - 1):
        return 0.0, 0j
    column, row = int(x), int(y)
    x, y = x - column, y - row
    low_rise = float(distances[row, column + 1] - distances[row, column])
    high_rise = float(distances[row + 1, column + 1] - distances[row + 1, column])
    low = float(distances[row, column]) + x * low_rise
    high = float(distances[row + 1, column]) + x * high_rise
    slope = complex((low_rise + y * (high_rise - low_rise)) / field.step, (high - low) / field.step)
    return low + y * (high - low), slope * field.axis


@kernel
def is_clear(field: ClearanceField, start: complex, end: complex, radius: float) -> bool:
    """Whether a disc can slide straight from `start` to `end`."""
    span, done = abs(end - start), 0.0
    while done < span:
        spare = clearance(field, start + (end - start) * (done / span)) - radius
        if spare < 0:
            return False
        done += max(spare, field.step / 4)
    return clearance(field, end) >= radius
