"""What a fleet's world is made of.

Robots move between the nodes of a roadmap. Each **holds** one node, which no other may enter. Every
few seconds there is a **tick**, at which the agents choose their next nodes. In the steps between
ticks no agent takes part, and the robots drive.
"""

from typing import NamedTuple

from marl_ros.arrays import Flags, Floats, Ints, Record, Records, record
from marl_ros.compiling import kernel
from marl_ros.learning.randomness import Stream
from marl_ros.robots.bases import Base
from marl_ros.robots.maps.clearance import ClearanceField
from marl_ros.robots.maps.roadmap import MOVES, NO_NODE

# A robot's mode.
ROAMING = 0  # it gets a new random goal whenever it reaches one
SENT = 1  # to a spot, where it will park
PARKED = 2  # it leaves its spot only to make way, and then returns
STOPPED = 3  # it does not answer its commands, or is off the roadmap; the others drive round it

UNREACHABLE = 2**30  # as a distance

ROBOT = record(
    at=complex,  # as measured
    heading=complex,
    listed=int,  # how many robots are in its row of `nearby`
    # Its way.
    origin=int,  # the node that it held before
    node=int,
    next=int,  # the node that it has chosen and does not hold yet; otherwise `node`
    aim=complex,  # the point that it drives to
    has_reached=bool,  # its node
    # Its goal.
    mode=int,
    goal=int,  # a node
    spot=complex,  # the point itself, near that node
    facing=complex,  # the heading wanted there, or 0
    on_spot=bool,
    is_placed=bool,  # on its spot, and facing that way
    rest=int,  # ticks until a robot that parked in training roams again
    detour=int,  # ticks left of one
    detours=int,  # on the way to this goal
    # Its progress. Distances are in lanes.
    age=int,  # ticks since it got its goal
    last_distance=int,  # at the last tick
    least_distance=int,
    waited=int,  # ticks since that fell
    progress_at=float,  # s
    turns=int,  # quarter turns in its last move
    followed=int,  # the robot that it last gave way to, or NOBODY
    # Whether it moves.
    seen_at=complex,  # its pose when it last moved
    seen_heading=complex,
    blocked_for=float,  # s since then for which it has wanted to move,
    ignored_for=float,  # and for which it was commanded to
    # For the figures.
    first_distance=int,
    solo_time=float,  # s that the way to its goal would take alone
    owed_time=float,  # that of a goal whose node it holds and has yet to reach, or -1
    # Scratch.
    rank=int,
    costs=(int, (len(MOVES),)),
    is_asked=bool,
    asker=int,
)
EPISODE = record(
    training=bool,
    endless=bool,  # a user is in charge
    region=int,
    resting=float,  # the share of goals at which a robot parks for a while
    is_settled=bool,  # whether the robots have been given their first nodes
    is_tick=bool,
    is_deciding=bool,  # the last tick's decisions are not all in
    is_urgent=bool,  # the next tick should not wait
    clock=float,
    tick_at=float,
)
OUTCOME = record(
    steps=float,
    seconds=float,
    goals=float,
    all_arrived=float,
    solo_time=float,  # s that the progress made would have taken each robot alone
    busy_time=float,  # s for which they had goals
    longest_wait=float,
    detours=float,
    overlaps=float,
    contacts=float,
)


class Rules(NamedTuple):
    base: Base
    period: float
    lane_time: float  # s to drive from one node to the next
    cell: float
    gap: float  # m that the filter keeps between two robots' centres
    wall_gap: float
    stopping_time: float
    tolerance: float
    detour_after: int
    delay: float
    noise: float


class Traffic(NamedTuple):
    rules: Rules
    field: ClearanceField
    nodes: Records
    regions: Ints
    robots: Records
    episode: Records
    outcome: Records
    holders: Ints  # by node: a robot, or NOBODY
    claims: Ints  # likewise, for the next move; all NOBODY between uses
    closed: Flags  # by node: a stopped robot is in the way
    distances: Ints  # [robot, node]: lanes to its goal, or to the end of its detour
    frontier: Ints  # scratch
    ranking: Ints  # the robots, by whatever they were last sorted by
    sequence: Ints  # the agents of the last tick, parents first, padded with NOBODY
    nearby: Ints  # [robot, k]
    ghosts: Floats  # the state of each robot's twin, which has the map to itself
    stream: Stream


STUCK_AFTER = 6.0  # s


@kernel
def is_stuck(robot: Record) -> bool:
    """Something has long kept it from reaching its node."""
    return bool(robot.blocked_for > STUCK_AFTER and not robot.has_reached)


@kernel
def destination(traffic: Traffic, robot: Record, move: int) -> int:
    """The node that a move leads to, or NO_NODE if the robot cannot make it."""
    node = traffic.nodes[robot.node].next[move]
    if move == 0 or node == NO_NODE:
        return int(node)
    return NO_NODE if traffic.closed[node] or (is_stuck(robot) and node != robot.origin) else node


@kernel
def sort_by_rank(traffic: Traffic) -> None:
    """Put `ranking` in the order of the robots' `rank`, lowest first. No two ranks are equal."""
    ranking, robots = traffic.ranking, traffic.robots
    for end in range(1, len(ranking)):
        robot, k = ranking[end], end
        while k > 0 and robots[ranking[k - 1]].rank > robots[robot].rank:
            ranking[k], k = ranking[k - 1], k - 1
        ranking[k] = robot
