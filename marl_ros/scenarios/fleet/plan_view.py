"""A fleet from above: walls, robots, their ways and goals, and each command with its answer."""

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw

from marl_ros.robots.bases import heading, position
from marl_ros.robots.maps.grid import OccupancyGrid
from marl_ros.robots.plane import unit
from marl_ros.scenarios.fleet import scene
from marl_ros.scenarios.fleet.state import STOPPED
from marl_ros.scenarios.fleet.world import FleetWorld

FLOOR, WALL, ACCEPTED, REFUSED, IDLE = "#f7f6f2", "#555a63", "#0a9a30", "#e02a1e", "#999999"
FINER = 2  # it is drawn this much larger, and then reduced
CAPTION = 30  # pixels left free at the bottom


class PlanView:
    def __init__(self, grid: OccupancyGrid, world: FleetWorld) -> None:
        self._grid, self._world = grid, world
        self._backdrops: dict[tuple[int, int, int], Image.Image] = {}
        self._scale, self._corner = 1.0, 0j  # pixels in a metre; the point at the top left

    def picture(self, width: int, height: int) -> NDArray[np.uint8]:
        image = self._backdrop(width * FINER, height * FINER).copy()
        pen, traffic, states = ImageDraw.Draw(image), self._world.traffic, self._world.sensed
        radius = traffic.rules.base.radius
        tints = [tuple(round(255 * c) for c in scene.colour(k)) for k in range(len(states))]
        for robot, tint in enumerate(tints):
            shift = 0.02 * (robot % 5 - 2) * (1 + 1j)  # so that shared lanes show each way
            if way := [point + shift for point in scene.path(traffic, robot)]:
                faint = tuple(round(255 - 0.45 * (255 - c)) for c in tint)
                pen.line([self._pixel(point) for point in way], faint, FINER)
                pen.ellipse(self._box(way[-1], 0.8 * radius), None, tint, 2 * FINER)
        for robot, tint in enumerate(tints):
            at, is_stopped = position(states[robot]), traffic.robots["mode"][robot] == STOPPED
            pen.ellipse(self._box(at, 1.2 * radius), IDLE if is_stopped else tint, "#222", FINER)
            nose = at + 1.2 * radius * heading(states[robot])
            pen.line([self._pixel(at), self._pixel(nose)], "white", FINER)
        for sender, receiver, accepted in scene.commands(traffic):
            ends = position(states[sender]), position(states[receiver])
            self._arrow(pen, *ends, ACCEPTED if accepted else REFUSED)
        return np.asarray(image.reduce(FINER))

    def caption(self) -> str:
        goals = self._world.outcome["goals"][0]
        return f"{goals:.0f} goals; green accepted, red refused"

    def _arrow(self, pen: ImageDraw.ImageDraw, start: complex, end: complex, tint: str) -> None:
        along = unit(end - start) * self._world.traffic.rules.base.radius
        tip = end - 0.8 * along
        pen.line([self._pixel(start + along), self._pixel(tip - along)], tint, 3 * FINER)
        pen.polygon([self._pixel(tip - along * k) for k in (0, 1.8 + 1j, 1.8 - 1j)], tint)

    def _backdrop(self, width: int, height: int) -> Image.Image:
        traffic, grid = self._world.traffic, self._grid
        region = int(traffic.episode["region"][0])
        low, high = scene.floor_extent(traffic, region)
        size, usable = high - low, height - CAPTION * FINER
        self._scale = min(width / size.real, usable / size.imag)
        self._corner = (low + high) / 2 - complex(width, -usable) / self._scale / 2
        if (key := (region, width, height)) not in self._backdrops:
            rows, columns = np.indices((height, width))
            points = self._corner + (columns - 1j * rows) / self._scale
            cells = (points - grid.origin) / grid.axis / grid.resolution
            free = np.pad(grid.free, 1)[
                np.clip(np.floor(cells.imag).astype(int) + 1, 0, len(grid.free) + 1),
                np.clip(np.floor(cells.real).astype(int) + 1, 0, len(grid.free[0]) + 1),
            ]
            beyond = (points.real < low.real) | (points.real > high.real)
            beyond |= (points.imag < low.imag) | (points.imag > high.imag)
            image = Image.new("RGB", (width, height), FLOOR)
            image.paste(WALL, mask=Image.fromarray(~free & ~beyond))
            self._backdrops[key] = image
        return self._backdrops[key]

    def _pixel(self, point: complex) -> tuple[float, float]:
        offset = (point - self._corner) * self._scale
        return offset.real, -offset.imag

    def _box(self, centre: complex, radius: float) -> tuple[float, float, float, float]:
        return *self._pixel(centre - radius * (1 - 1j)), *self._pixel(centre + radius * (1 - 1j))
