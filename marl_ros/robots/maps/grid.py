"""An occupancy grid, as `/map` carries one."""

import cmath
import math
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby

import numpy as np
from numpy.typing import NDArray

from marl_ros.arrays import Flags, Floats
from marl_ros.errors import InputError
from marl_ros.robots.maps.clearance import ClearanceField, clearance_field, subdivisions

FREE, OCCUPIED, UNKNOWN = 0, 100, -1
WALL_FROM = 65  # the occupancy, in percent, from which Nav2 saves a cell as occupied
MOST_POINTS = 4000 * 4000  # of the clearance field
WALL_HEIGHT = 0.25  # m, as simulated and drawn


def check_size(rows: int, columns: int, resolution: float, source: str) -> None:
    if rows * columns * subdivisions(resolution) ** 2 > MOST_POINTS:
        side = math.isqrt(MOST_POINTS) // subdivisions(resolution)
        raise InputError(
            f"{source}: {columns} × {rows} cells of {resolution:g} m are too many; "
            f"the limit at this resolution is {side} × {side}"
        )


@dataclass(frozen=True, eq=False)
class OccupancyGrid:
    """Robots keep to its free cells: unknown cells, and all that is off the grid, are walls."""

    cells: NDArray[np.int8]  # [row, column], the lowest row first: 0 to 100, or UNKNOWN
    resolution: float  # m, the side of a cell
    origin: complex = 0j  # the outer corner of the first cell, in the map's frame
    yaw: float = 0.0  # of the rows
    source: str = "the map"  # what errors call it

    def __post_init__(self) -> None:
        check_size(self.cells.shape[0], self.cells.shape[1], self.resolution, self.source)
        if not self.free.any():
            raise InputError(f"{self.source}: it has no free cell")

    @classmethod
    def from_free(cls, free: Flags, resolution: float, source: str = "the map") -> "OccupancyGrid":
        return cls(np.where(free, FREE, OCCUPIED).astype(np.int8), resolution, source=source)

    @cached_property
    def free(self) -> Flags:
        return (self.cells >= FREE) & (self.cells < WALL_FROM)

    @cached_property
    def field(self) -> ClearanceField:
        return clearance_field(self.free, self.resolution, self.origin, self.axis)

    @property
    def axis(self) -> complex:
        """The unit vector along the rows."""
        return cmath.rect(1, self.yaw)

    @property
    def size(self) -> complex:
        """Metres along the rows, and across them."""
        return complex(self.cells.shape[1], self.cells.shape[0]) * self.resolution

    @property
    def centre(self) -> complex:
        return self.origin + self.axis * self.size / 2

    def wall_boxes(self) -> Floats:
        """Rectangles that cover every wall beside free floor, the grid's edge included.

        A row each: the centre's x and y in the map's frame, and the sides along and across `axis`.
        """
        from scipy.ndimage import binary_dilation

        free = np.pad(self.free, 1)
        walls = binary_dilation(free, np.ones((3, 3), bool)) & ~free
        rows, ends = np.nonzero(np.diff(np.pad(walls, ((0, 0), (1, 1)))))
        runs = sorted(zip(ends[::2].tolist(), ends[1::2].tolist(), rows[::2].tolist(), strict=True))
        boxes = []
        for _, stacked in groupby(enumerate(runs), lambda k: (*k[1][:2], k[1][2] - k[0])):
            (_, (left, right, bottom)), *above = stacked
            size = complex(right - left, 1 + len(above)) * self.resolution
            corner = complex(left - 1, bottom - 1) * self.resolution
            centre = self.origin + self.axis * (corner + size / 2)
            boxes.append((centre.real, centre.imag, size.real, size.imag))
        return np.array(boxes)
