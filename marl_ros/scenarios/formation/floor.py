"""The floor that a formation plans on: its map and obstacles, and which parts of it are joined."""

import cmath
import math
from functools import cached_property

import numpy as np

from marl_ros.arrays import Ints
from marl_ros.errors import InputError
from marl_ros.robots.crowd import BOX, NOWHERE, make_crowd
from marl_ros.robots.lidar import make_lidars
from marl_ros.robots.maps.clearance import ClearanceField
from marl_ros.robots.maps.files import read_map
from marl_ros.robots.planner import POINT, make_planner, nearest_node, space_at
from marl_ros.scenarios.formation.guidance import PLAN
from marl_ros.scenarios.formation.navigator import Navigator
from marl_ros.scenarios.formation.settings import NOISE_MARGIN, FormationSettings
from marl_ros.scenarios.formation.single_file import TRAVEL, SingleFile
from marl_ros.scenarios.formation.swaps import APPROACH

FIELD_STEP = 0.05  # m, without a map
MOST_POINTS = 2000 * 2000  # of that field; obstacles that are spread wider get a coarser one
BORDER = 3.0  # m of it about the obstacles
LIDAR_REACH = 10.0  # m of it about the origin and the route, in which strangers can be drawn
LONGEST_PATH = 8000  # points, of which there are 10 to 20 in a metre
RANDOM_BOX = 0.3 + 0.3j  # m
SPARE = 0.05  # m that a path keeps beyond the collision filter's margin


class Floor:
    def __init__(self, settings: FormationSettings) -> None:
        self.settings = settings
        self.grid = read_map(settings.map, settings.cell) if settings.map else None
        self.field = self._with_obstacles(self.grid.field if self.grid else self._open_field())
        margin = settings.margin + NOISE_MARGIN * settings.disturbance.noise
        least = settings.base.radius + max(margin, settings.margin + SPARE)
        self.mapped = make_planner(self.field, self.grid is not None, least)
        self._check_scenario()

    def navigator(self) -> Navigator:
        """A new one, which shares with others only what never changes."""
        settings, mapped, count = self.settings, self.mapped, self.settings.team_size
        own_field = self.field._replace(distances=self.field.distances.copy())
        boxes = [(complex(*box.at), complex(*box.size) / 2) for box in settings.boxes]
        boxes += [(NOWHERE, RANDOM_BOX / 2)] * settings.random_boxes
        is_drawn = self.grid is not None and settings.start is None
        return Navigator(
            mapped=mapped,
            planner=make_planner(own_field, mapped.is_bounded, mapped.least),
            plan=np.zeros(1, PLAN),
            path=np.zeros(LONGEST_PATH, POINT),
            file=SingleFile(
                travels=np.zeros(count, TRAVEL),
                paths=np.zeros((count, 2 * LONGEST_PATH), POINT),
                ranks=np.zeros(count, int),
            ),
            ways=np.zeros(count, complex),
            approaches=np.zeros(count, APPROACH),
            scratch=np.zeros(LONGEST_PATH, POINT),
            lidars=make_lidars(count),
            crowd=make_crowd(settings.people, np.array(boxes, BOX)),
            has_lidar=settings.has_lidar,
            nodes=np.flatnonzero(self.regions == self._home()) if self.grid else np.zeros(0, int),
            start=np.array([] if is_drawn else settings.start_pose, complex),
            random_boxes=settings.random_boxes > 0,
        )

    @cached_property
    def regions(self) -> Ints:
        """For each of the planner's nodes, the number of the region that it is in: 0 for none."""
        from scipy.ndimage import label

        stride = self.mapped.stride
        passable = self.field.distances[::stride, ::stride] >= self.mapped.least
        return np.ravel(label(passable, np.ones((3, 3)))[0])

    @cached_property
    def largest_region(self) -> int:
        return int(np.bincount(self.regions, minlength=2)[1:].argmax()) + 1

    def region_at(self, point: complex) -> int:
        node = nearest_node(self.mapped, point)
        return 0 if node < 0 else int(self.regions[node])

    def fault(self, point: complex, start: complex | None) -> str | None:
        """Why no robot can go to `point` from `start`, or else from the largest region."""
        where = f"({point.real:.4g}, {point.imag:.4g})"
        if self.settings.obstacle_at(point) is not None:
            return f"{where} is inside an obstacle"
        needed = self.settings.base.radius + self.settings.margin
        if space_at(self.mapped, point) < needed or not self.region_at(point):
            return f"{where} is in a wall, too near one, or off the map"
        if self.region_at(point) != (
            self.largest_region if start is None else self.region_at(start)
        ):
            return f"{where} is cut off: no way there is {2 * self.mapped.least:.2g} m wide"
        return None

    def _home(self) -> int:
        """The region that the robots start in."""
        if self.grid and self.settings.start is None:
            return self.largest_region
        return self.region_at(self.settings.start_pose[0])

    def _check_scenario(self) -> None:
        settings, start = self.settings, self.settings.start_pose[0]
        if settings.start and (fault := self.fault(start, start)):
            raise InputError(f"start: {fault}")
        if self.grid:
            nodes = np.count_nonzero(self.regions == self._home())
            area = nodes * (self.mapped.stride * self.field.step) ** 2
            if area < settings.team_size * (2 * self.mapped.least) ** 2:
                raise InputError(
                    f"map: {self.grid.source} leaves {area:.2g} m² in one piece for the robots' "
                    f"centres, which is too little for {settings.team_size}"
                )
        is_known = settings.start or (not self.grid and self.region_at(start))
        for k, waypoint in enumerate(settings.route):
            if fault := self.fault(complex(*waypoint.at), start if is_known else None):
                raise InputError(f"route.{k}: {fault}")

    def _open_field(self) -> ClearanceField:
        settings = self.settings
        discs = [(complex(*o.at), o.radius + BORDER) for o in settings.obstacles]
        if settings.has_lidar or not discs:
            points = [(0, 0), (settings.start or (0, 0))[:2], *(w.at for w in settings.route)]
            discs += [(complex(*point), LIDAR_REACH) for point in points]
        centres, radii = map(np.array, zip(*discs, strict=True))
        low = complex((centres.real - radii).min(), (centres.imag - radii).min())
        size = complex((centres.real + radii).max(), (centres.imag + radii).max()) - low
        step = max(FIELD_STEP, math.sqrt(size.real * size.imag / MOST_POINTS))
        shape = math.ceil(size.imag / step) + 1, math.ceil(size.real / step) + 1
        return ClearanceField(np.full(shape, 1e3, np.float32), low, cmath.rect(1, 0), step)

    def _with_obstacles(self, field: ClearanceField) -> ClearanceField:
        distances = field.distances.copy()
        y, x = (field.step * np.arange(size, dtype=np.float32) for size in distances.shape)
        for obstacle in self.settings.obstacles:
            at = (complex(*obstacle.at) - field.origin) / field.axis
            away = np.sqrt((x - at.real) ** 2 + (y[:, None] - at.imag) ** 2) - obstacle.radius
            np.minimum(distances, away.clip(0), out=distances)
        return field._replace(distances=distances)
