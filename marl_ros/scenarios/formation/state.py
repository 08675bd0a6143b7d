"""The state of a formation's world, and the records that it is made of."""

from typing import NamedTuple, Protocol

from marl_ros.arrays import Floats, Ints, Record, Records, record
from marl_ros.learning.randomness import Stream
from marl_ros.robots.bases import Base
from marl_ros.scenarios.formation.baseline import Gains
from marl_ros.scenarios.formation.member import Member
from marl_ros.scenarios.formation.slot_assignment import SlotAssignment
from marl_ros.scenarios.formation.surroundings import Surroundings
from marl_ros.scenarios.formation.virtual_leader import VirtualLeader

OUTCOME = record(
    steps=float,
    error_sum=float,  # over the measured steps, of the members' mean distance from their places
    measured_steps=float,
    worst_error=float,  # of any member in those steps
    forming_time=float,
    repair_time=float,  # the longest that the shape took to come back after a change
    late=float,  # 1 if it ever took so long that measuring began without it
    arrived=float,
    in_shape=float,  # 1 if it arrived and is formed, and not in single file
    travel_time=float,  # from setting off to arriving
    path_time=float,  # that the planned paths take at the route's speeds
    overlaps=float,  # steps in which a robot's disc overlapped anything
    contacts=float,
)
EPISODE = record(
    delay=float,
    noise=float,
    margin=float,  # the filter's, with room for the noise
    anchored=bool,  # whether the frame has been put at the leader
    clock=float,  # since the formation set off; negative until then
    changed=bool,  # whether the team or its shape has been since
    formed=bool,
    regrouping=float,  # for how long it has not been
    patience=float,  # how long that may take
    since_auction=float,
    settled=float,  # for how long it has been formed with nothing left to do
    lag=float,  # the largest distance of a member from its place
    is_training=bool,
    is_measured=bool,  # whether it is formed, or late
    slowing=float,  # the share of its speed that the leader has the plan give up
    events=int,
    events_done=int,
)
RESHAPE, LEAVE, JOIN = range(3)
EVENT = record(after=float, kind=int, subject=int)  # the subject is a shape's or a robot's number
ROBOT = record(
    heading=complex,  # as measured
    velocity=complex,  # as its followers measure it
    speed=float,  # by its odometry, in the last step
    turn=float,
    expected=complex,  # where it will be when its next command arrives, less its place's travel
    expected_heading=complex,
    readings=int,  # how many the estimate of its pose is made of
    potential=float,  # whose rise is its reward
    top_speed=float,
    grip=(float, (2,)),
)


class Disturbance(NamedTuple):
    delay: float
    noise: float
    slip: float


class Script(NamedTuple):
    """What the scenario fixes of its episodes."""

    shape: int
    roles: Ints
    route: Records  # random if empty
    events: Records
    speed: float
    scatter: float
    margin: float
    smoothing: float  # m by which dead reckoning may err in a step; infinite for no smoothing
    prediction: bool
    pacing: bool
    top_speeds: Floats  # by robot, unknown to the others
    slow_share: float  # of the training episodes, in which one robot is slow
    is_simulated: bool  # whether the disturbance is added, and not only allowed for
    tolerance: float
    fixed_deadline: bool
    disturbance: Disturbance
    training_disturbance: Disturbance  # the most that a training episode has


class Navigation(Protocol):
    """What depends on the floor. A scenario on an open one compiles none of the planner."""

    def draw_start(self, world: "FormationState") -> tuple[complex, complex]:
        """Begin an episode. Returns the leader's position and heading."""

    def may_start_at(self, beside: complex, spot: complex, clearance: float) -> bool:
        """Whether `spot` has this clearance, and no wall between it and `beside`."""

    def draw_goal(self, world: "FormationState", start: complex) -> bool:
        """Set a random route on the map. False if there is no map."""

    def draw_boxes(self, world: "FormationState") -> None:
        """Put any random boxes where they leave the robots and the waypoints free."""

    def lead(self, world: "FormationState", budget: float) -> None:
        """Choose how the places move in the coming step, at up to `budget` m/s."""

    def look_for_walls(self, world: "FormationState", robot: int, sight: Record) -> None:
        """Add the nearest wall to a robot's sight, and any way round walls to its place."""

    def braked(self, world: "FormationState", robot: int, speed: float, turn: float) -> float:
        """As much of `speed` as lets a robot stop short of walls and of its lidar's returns."""

    def move_and_scan(self, world: "FormationState") -> None:
        """The fast model's step of the people and the lidars."""


class FormationState(NamedTuple):
    """The fields of `FormationWorld`, for the functions that its methods are built from."""

    sensed: Floats  # a row for each robot, as `robots.bases` has them
    command: Floats
    order: Ints
    outcome: Records
    episode: Records
    events: Records
    robots: Records
    pending: Floats  # [step, robot]: a ring of the latest commands, which a delay holds back
    sights: Records  # one, for the classical controller
    stream: Stream
    normals: Floats
    base: Base
    member: Member
    gains: Gains
    script: Script
    virtual_leader: VirtualLeader
    assignment: SlotAssignment
    near: Surroundings
    navigator: Navigation
