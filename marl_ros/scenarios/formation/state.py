"""The records that a formation's world is made of."""

from typing import NamedTuple

from marl_ros.arrays import Ints, Records, record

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
    tolerance: float
    disturbance: Disturbance
    training_disturbance: Disturbance  # the most that a training episode has
