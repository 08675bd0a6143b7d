"""A formation scenario. config/formation.yaml explains each key."""

import cmath
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated, Any

from pydantic import Field, field_validator, model_validator

from marl_ros.config import Settings
from marl_ros.errors import suggest
from marl_ros.robots.bases import BaseSettings, robot_names
from marl_ros.robots.maps.files import BENCHMARK_CELL
from marl_ros.ros.drivers.diff_drive.settings import BasesHardware
from marl_ros.scenarios.formation.shapes import SHAPES, check_apart, places
from marl_ros.tasks.task import TaskSettings

USUAL_ROBOTS, FEWEST_ROBOTS, MOST_ROBOTS = 5, 2, 50
MOST_WAYPOINTS = 200
MOST_BOXES = 100
LONGEST_DELAY = 0.5  # s
FARTHEST = 1000.0  # m from the map's origin
FASTEST = 0.6  # of the base's top speed; followers need the rest to catch up
NOISE_MARGIN = 4  # standard deviations
OWN_SHAPE = "custom"  # the name of offsets that are given as `shape`

Metres = Annotated[float, Field(ge=-FARTHEST, le=FARTHEST)]
Point = tuple[Metres, Metres]
Offsets = Annotated[list[Point], Field(min_length=FEWEST_ROBOTS, max_length=MOST_ROBOTS)]
Side = Annotated[float, Field(ge=0.05, le=20)]
Gain = Annotated[float, Field(gt=0, le=100)]


class Waypoint(Settings):
    at: Point
    speed: float | None = Field(default=None, ge=0.01)
    wait: float = Field(default=0, ge=0, le=3600)
    yaw: float | None = Field(default=None, ge=-6.3, le=6.3)

    @model_validator(mode="before")
    @classmethod
    def _bare_point(cls, value: object) -> object:
        return {"at": value} if isinstance(value, list | tuple) else value


class Obstacle(Settings):
    at: Point
    radius: float = Field(ge=0.01, le=100)


class Box(Settings):
    at: Point
    size: tuple[Side, Side]


class Event(Settings):
    after: float = Field(ge=0, le=3600)
    shape: str | None = None
    leave: str | None = None
    join: str | None = None

    @model_validator(mode="after")
    def _one_thing(self) -> "Event":
        if [self.shape, self.leave, self.join].count(None) != 2:
            raise ValueError("an event has one of shape, leave and join")
        return self

    @property
    def robots(self) -> set[str]:
        """The robot that it takes into or out of the formation, if any."""
        return {name for name in (self.leave, self.join) if name}


class Disturbance(Settings):
    delay: float = Field(ge=0, le=LONGEST_DELAY)
    noise: float = Field(ge=0, le=0.05)
    slip: float = Field(ge=0, le=0.5)


class GainSettings(Settings):
    along: float = Field(gt=0)
    across: float = Field(gt=0)
    turn: float = Field(gt=0)
    hold: float = Field(ge=0)


class BaselineSettings(Settings):
    calm: GainSettings
    disturbed: GainSettings


class FormationSettings(TaskSettings):
    robots: int | None = None
    shape: str
    shapes: dict[str, Offsets] = Field(default={}, max_length=32)
    spacing: float = Field(gt=0, le=10)
    graph: list[tuple[int, int]] | None = None
    absent: list[str] = Field(default=[])
    route: list[Waypoint] = Field(default=[], max_length=MOST_WAYPOINTS)
    obstacles: list[Obstacle] = Field(default=[], max_length=100)
    map: str | None = None
    cell: float = Field(default=BENCHMARK_CELL, ge=0.05, le=10)
    start: tuple[Metres, Metres, Annotated[float, Field(ge=-6.3, le=6.3)]] | None = None
    people: int = Field(default=0, ge=0, le=20)
    boxes: list[Box] = Field(default=[], max_length=MOST_BOXES)
    random_boxes: int = Field(default=0, ge=0, le=MOST_BOXES)
    lidar: bool | None = None
    events: list[Event] = Field(default=[], max_length=200)
    speed: float = Field(ge=0.01)
    scatter: float = Field(ge=0, le=20)
    tolerance: float = Field(ge=0.01, le=1)
    fixed_deadline: bool = False
    shortlist: int | None = Field(default=None, ge=1, le=MOST_ROBOTS)
    base: BaseSettings = BaseSettings()
    smoothing: float | None = Field(default=None, ge=1e-5, le=1)
    prediction: bool = False
    reverse: bool
    margin: float = Field(ge=0.01, le=1)
    period: float = Field(ge=0.02, le=0.25)
    speeds: list[Gain] = Field(min_length=1, max_length=4)
    turns: list[Gain] = Field(min_length=1, max_length=4)
    disturbance: Disturbance
    training_disturbance: Disturbance
    pacing: bool = False
    slow: dict[str, Annotated[float, Field(ge=0.03, le=5)]] = Field(default={})
    training_slow: float = Field(default=0, ge=0, le=1)
    baseline: BaselineSettings
    hardware: BasesHardware = BasesHardware()

    @model_validator(mode="before")
    @classmethod
    def _offsets_as_shape(cls, document: Any) -> Any:
        if isinstance(document.get("shape"), list) and isinstance(document.get("shapes"), dict):
            shapes = {**document["shapes"], OWN_SHAPE: document["shape"]}
            return {**document, "shape": OWN_SHAPE, "shapes": shapes}
        return document

    @field_validator("absent", "route", "obstacles", "boxes", "events", mode="before")
    @classmethod
    def _empty_list(cls, value: object) -> object:
        return [] if value is None else value  # all its lines are commented out

    @field_validator("robots")
    @classmethod
    def _team_size(cls, robots: int | None) -> int | None:
        if robots is not None and not FEWEST_ROBOTS <= robots <= MOST_ROBOTS:
            fault = "too many" if robots > MOST_ROBOTS else "too few"
            raise ValueError(f"{fault} robots: a formation has {FEWEST_ROBOTS} to {MOST_ROBOTS}")
        return robots

    @property
    def team_size(self) -> int:
        own = self.shapes.get(self.shape)
        return self.robots or (len(own) if own else USUAL_ROBOTS)

    @property
    def start_pose(self) -> tuple[complex, complex]:
        """The leader's position and heading, unless a map draws them."""
        x, y, yaw = self.start or (0, 0, 0)
        return complex(x, y), cmath.rect(1, yaw)

    @property
    def has_lidar(self) -> bool:
        return self.has_crowd if self.lidar is None else self.lidar

    @property
    def has_crowd(self) -> bool:
        return bool(self.people or self.boxes or self.random_boxes)

    @property
    def is_open_floor(self) -> bool:
        return not (self.map or self.obstacles or self.has_crowd or self.lidar)

    @property
    def shape_names(self) -> list[str]:
        return list(SHAPES | self.shapes)

    def offsets(self, shape: str, count: int) -> list[complex]:
        """A shape for `count` robots. One of the user's own loses its last places."""
        if shape in self.shapes:
            return [complex(*point) for point in self.shapes[shape][:count]]
        return [self.spacing * SHAPES[shape](k, count) for k in range(count)]

    @model_validator(mode="after")
    def _shapes_fit(self) -> "FormationSettings":
        count = self.team_size
        least = 2 * (self.base.radius + self.margin) + NOISE_MARGIN * self.disturbance.noise
        with _about("shape"):
            _check_name("shape", self.shape, self.shape_names)
        with _about("spacing"):
            check_apart([0, self.spacing], least)
        for name, points in self.shapes.items():
            with _about("shape" if name == OWN_SHAPE else f"shapes.{name}"):
                if len(points) < count:
                    raise ValueError(f"too many robots: {count}, for {len(points)} places")
                check_apart(self.offsets(name, count), least)
        with _about("graph"):
            places(self.offsets(self.shape, count), self.graph)
        return self

    @model_validator(mode="after")
    def _route_is_possible(self) -> "FormationSettings":
        limit = FASTEST * self.base.max_speed
        speeds = {f"route.{k}.speed": point.speed for k, point in enumerate(self.route)}
        for key, speed in {"speed": self.speed, **speeds}.items():
            if speed and speed > limit:
                raise ValueError(
                    f"{key}: at most {limit:.3g} m/s, or robots whose top speed is "
                    f"{self.base.max_speed:g} cannot catch up (got {speed:g})"
                )
        for k, waypoint in enumerate(self.route):
            if (obstacle := self.obstacle_at(complex(*waypoint.at))) is not None:
                raise ValueError(f"route.{k}: this waypoint is inside obstacles.{obstacle}")
        if self.random_boxes and (self.boxes or not self.map):
            raise ValueError("random_boxes: they need a map, and no `boxes` beside them")
        return self

    @model_validator(mode="after")
    def _events_are_possible(self) -> "FormationSettings":
        names = robot_names(self.team_size)
        with _about("slow"):
            for name in self.slow:
                _check_name("robot", name, names)
        with _about("absent"):
            for name in self.absent:
                _check_name("robot", name, names)
            members = set(names).difference(self.absent)
            if not members:
                raise ValueError("no robot is left")
        for k, event in sorted(enumerate(self.events), key=lambda pair: pair[1].after):
            with _about(f"events.{k}"):
                self.check_event(event, members)
            members ^= event.robots
        return self

    def check_event(self, event: Event, members: set[str]) -> None:
        """Raise ValueError unless it can happen to a formation of these robots."""
        if event.shape is not None:
            _check_name("shape", event.shape, self.shape_names)
            return
        _check_name("robot", event.leave or event.join or "", robot_names(self.team_size))
        if event.join in members:
            raise ValueError(f"{event.join} is already in the formation")
        if event.leave and event.leave not in members:
            raise ValueError(f"{event.leave} is not in the formation")
        if members == {event.leave}:
            raise ValueError(f"{event.leave} is the last robot in the formation")

    def obstacle_at(self, point: complex) -> int | None:
        """The number of an obstacle that leaves a robot no room at `point`."""
        clearance = self.base.radius + self.margin
        blocked = (abs(point - complex(*o.at)) < o.radius + clearance for o in self.obstacles)
        return next((k for k, is_blocked in enumerate(blocked) if is_blocked), None)


def _check_name(kind: str, name: str, known: list[str]) -> None:
    if name not in known:
        raise ValueError(f"unknown {kind} '{name}'; {suggest(name, known)}")


@contextmanager
def _about(key: str) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise ValueError(f"{key}: {error}") from error
