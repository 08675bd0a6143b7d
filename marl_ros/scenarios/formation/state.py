"""The state of a formation's world, and the records that it is made of."""

from typing import NamedTuple

from marl_ros.arrays import Floats, Ints, Records, record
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
    overlaps=float,  # steps in which two discs overlapped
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
    is_simulated: bool  # whether the disturbance is added, and not only allowed for
    tolerance: float
    fixed_deadline: bool
    disturbance: Disturbance
    training_disturbance: Disturbance  # the most that a training episode has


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
