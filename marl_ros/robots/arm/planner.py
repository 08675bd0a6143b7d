"""The classical way to a goal: inverse kinematics with restarts, and a clear joint-space route.

The route is the quickest straight move that the restarts find. If none is clear, RRT-Connect
(Kuffner and LaValle) joins the start to any clear solution. A call does a bounded amount of work,
some milliseconds' worth, and the next goes on from there, so planning never holds up a stop.
"""

import math
from typing import NamedTuple

import numpy as np

from marl_ros.arrays import Floats, Ints, Records, record
from marl_ros.compiling import apart, kernel
from marl_ros.learning.randomness import Stream, between
from marl_ros.robots.arm.chain import Chain, room
from marl_ros.robots.arm.inverse import Solver, Target, set_bounds, solve

RESTARTS = 48  # in a call
CONVERGED, SOLVED = 0.05, 0.5  # tolerances
MOST_NODES, MOST_WAYPOINTS = 1024, 64
WORK = 200_000  # distances between shapes, in a call
LONGEST_EDGE = 8.0  # steps
COMFORT = 3.0  # margins that a detour keeps besides the filter's, for a follower that is not exact
PATIENCE = 4  # steps without progress, before planning again
START_TREE, GOAL_TREE = 0, 1

SEARCH = record(
    waypoints=int,  # of the route, or 0 while there is none
    next=int,  # the waypoint being made for
    calls=int,  # of `plan`, which its user may count from any time
    nodes=int,  # of an unfinished search
    checks=int,  # of poses, left in this call
    comfort=float,  # m
    closest=float,  # the fewest steps that the next waypoint has been away
    idle=int,  # steps since then
    steps=float,  # that the route takes, if it is straight
    is_downhill=bool,  # whether it leads to the solution that the start itself converges to
)


class Planner(NamedTuple):
    solver: Solver
    search: Records
    stream: Stream
    route: Floats  # [waypoint, joint]
    nodes: Floats  # [node, joint]
    links: Ints  # [node]: its tree, and its parent or -1
    trial: Floats
    probe: Floats
    move: Floats  # the next step along the route, as shares of the joints' largest


def blank_planner(solver: Solver) -> Planner:
    joints = len(solver.shares)
    return Planner(
        solver,
        np.zeros(1, SEARCH),
        np.zeros(1, np.uint64),
        np.zeros((MOST_WAYPOINTS, joints)),
        np.zeros((MOST_NODES, joints)),
        np.zeros((MOST_NODES, 2), np.int64),
        *np.zeros((3, joints)),
    )


@kernel
def forget_route(planner: Planner, comfort: float) -> None:
    search = planner.search[0]
    search.waypoints = search.next = search.nodes = search.idle = 0
    search.closest = search.steps = math.inf
    search.comfort, search.is_downhill = comfort, False


@kernel
def copy(source: Floats, out: Floats) -> None:
    for j in range(len(out)):
        out[j] = source[j]


@kernel
def steps_between(chain: Chain, a: Floats, b: Floats) -> float:
    steps = 0.0
    for j in range(len(a)):
        steps = max(steps, abs(b[j] - a[j]) / chain.joints[j].step)
    return steps


@apart
def follow_route(
    planner: Planner, chain: Chain, positions: Floats, goal: Target, plans: bool
) -> bool:
    """Write the next `move`, planning if need be and allowed. False if there is no route yet."""
    search, route = planner.search[0], planner.route
    if search.idle >= PATIENCE:
        forget_route(planner, COMFORT * chain.margin)
    if search.waypoints == 0 and plans:
        plan(planner, chain, positions, goal)
    for j in range(len(positions)):
        planner.move[j] = 0.0
    if search.waypoints == 0:
        return False
    last = search.waypoints - 1
    for k in range(last, search.next, -1):
        is_there = steps_between(chain, positions, route[k - 1]) < 0.2
        if is_there or is_clear(planner, chain, positions, route[k]):
            search.next, search.closest = k, math.inf
            break
    steps = steps_between(chain, positions, route[search.next])
    if search.next == last and (steps < 3 or search.idle):  # a nearer solution may lie downhill
        set_bounds(planner.solver, chain, positions, math.inf)
        copy(positions, planner.trial)
        if is_solution(planner, chain, goal):
            nearer = steps_between(chain, positions, planner.trial)
            if nearer < steps and is_clear(planner, chain, positions, planner.trial):
                steps = nearer
                copy(planner.trial, route[last])
    is_closer = steps < search.closest - min(0.1, steps / 10)
    search.idle, search.closest = (0, steps) if is_closer else (search.idle + 1, search.closest)
    for j in range(len(positions)):
        gap = route[search.next, j] - positions[j]
        planner.move[j] = gap / chain.joints[j].step / max(steps, 1.0)
    return True


@apart
def plan(planner: Planner, chain: Chain, start: Floats, goal: Target) -> None:
    search, trial = planner.search[0], planner.trial
    search.calls += 1
    obstacles = 0
    for obstacle in chain.obstacles:
        obstacles += obstacle.shape > 0
    search.checks = WORK // (len(chain.pairs) + len(chain.capsules) * (1 + obstacles))
    if search.nodes == 0 or search.nodes > MOST_NODES - RESTARTS - 1:
        search.nodes = 0
        _add_node(planner, start, START_TREE, -1)
    has_improved = False
    for attempt in range(RESTARTS):
        squeeze = 0.75 if attempt % 3 == 1 and search.steps > 8 else 1.0
        set_bounds(planner.solver, chain, start, np.ceil(squeeze * search.steps) - 1)
        if attempt == 0:
            copy(start, trial)
        elif not has_improved:  # or else the last solution is squeezed into fewer steps
            draw_trial(planner)
        has_improved = False
        if is_solution(planner, chain, goal):
            _unwind(planner, chain, start)
            if is_clear(planner, chain, start, trial):
                search.steps, search.waypoints = steps_between(chain, start, trial), 1
                copy(trial, planner.route[0])
                has_improved, search.is_downhill = True, attempt == 0
            else:
                _add_node(planner, trial, GOAL_TREE, -1)
        if search.steps <= 1:
            break
    if search.waypoints == 0 and search.nodes > 1:
        search.comfort = search.comfort or COMFORT * chain.margin
        set_bounds(planner.solver, chain, start, math.inf)
        _connect(planner, chain)
        search.comfort *= 1.0 if search.waypoints else 0.4


def nearest_miss(
    planner: Planner, chain: Chain, goal: Target, restarts: int
) -> tuple[float, float]:
    """How near any pose gets to a goal, and any clear one, in tolerances; `trial` is the former."""
    nearest = nearest_clear = math.inf
    for j in range(len(planner.probe)):
        planner.probe[j] = 0.0
    set_bounds(planner.solver, chain, planner.probe, math.inf)
    for _ in range(restarts):
        draw_trial(planner)
        off = solve(planner.solver, chain, goal, planner.trial, CONVERGED)
        if off < nearest:
            nearest = off
            copy(planner.trial, planner.probe)
        if off < nearest_clear and room(chain, planner.trial, 0.0) >= 0:
            nearest_clear = off
            if off <= SOLVED:
                break
    copy(planner.probe, planner.trial)
    return nearest, nearest_clear


@apart
def is_clear(planner: Planner, chain: Chain, a: Floats, b: Floats) -> bool:
    """Whether a straight move is, at poses a step apart or less. Comfort fades out at its ends."""
    search, steps = planner.search[0], steps_between(chain, a, b)
    left = steps
    while left > 0:
        for j in range(len(a)):
            planner.probe[j] = a[j] + (b[j] - a[j]) * (left / steps)
        comfort = search.comfort * min(1.0, left / 3, (steps - left) / 3)
        found = room(chain, planner.probe, 1.0, comfort)
        search.checks -= 1
        if found < 0:
            return False
        left -= max(found, 0.25)
    return True


@kernel
def is_solution(planner: Planner, chain: Chain, goal: Target) -> bool:
    """Solve from `trial`."""
    off = solve(planner.solver, chain, goal, planner.trial, CONVERGED)
    return off <= SOLVED and room(chain, planner.trial, 0.0) >= 0


@kernel
def draw_trial(planner: Planner) -> None:
    for j in range(len(planner.trial)):
        planner.trial[j] = between(planner.stream, planner.solver.lower[j], planner.solver.upper[j])


@kernel
def _unwind(planner: Planner, chain: Chain, start: Floats) -> None:
    """Take whole turns out of the move to `trial`, where the limits allow."""
    for j in range(len(start)):
        joint, position = chain.joints[j], planner.trial[j]
        nearest = position - 2 * math.pi * np.rint((position - start[j]) / (2 * math.pi))
        if not joint.slides and joint.lower <= nearest <= joint.upper:
            planner.trial[j] = nearest


@kernel
def _add_node(planner: Planner, positions: Floats, tree: int, parent: int) -> int:
    node = planner.search[0].nodes
    copy(positions, planner.nodes[node])
    planner.links[node, 0], planner.links[node, 1] = tree, parent
    planner.search[0].nodes += 1
    return int(node)


@kernel
def _connect(planner: Planner, chain: Chain) -> None:
    """Grow each tree in turn towards a random pose, and try to join the other to the new node."""
    search, nodes, trial, tree = planner.search[0], planner.nodes, planner.trial, START_TREE
    while search.checks > 0 and search.nodes < MOST_NODES:
        tree = 1 - tree
        search.checks -= 1 + search.nodes // 100  # for finding the nearest
        draw_trial(planner)
        parent = _nearest(planner, chain, tree)
        share = min(1.0, LONGEST_EDGE / steps_between(chain, nodes[parent], trial))
        for j in range(len(trial)):
            trial[j] = nodes[parent, j] + share * (trial[j] - nodes[parent, j])
        if room(chain, trial, 0.0, search.comfort) < 0:
            continue
        if is_clear(planner, chain, nodes[parent], trial):
            new, other = _add_node(planner, trial, tree, parent), _nearest(planner, chain, 1 - tree)
            if is_clear(planner, chain, trial, nodes[other]):
                ends = (new, other) if tree == START_TREE else (other, new)
                _trace(planner, ends[0], ends[1])
                return


@kernel
def _nearest(planner: Planner, chain: Chain, tree: int) -> int:
    """The tree's node that is nearest to `trial`."""
    nearest, least = 0, math.inf
    for node in range(planner.search[0].nodes):
        if planner.links[node, 0] == tree:
            square = 0.0
            for j in range(len(planner.trial)):
                square += ((planner.nodes[node, j] - planner.trial[j]) / chain.joints[j].step) ** 2
            if square < least:
                nearest, least = node, square
    return nearest


@kernel
def _trace(planner: Planner, from_start: int, to_goal: int) -> None:
    """Write the route through two nodes that see each other. A longer one than fits is cut."""
    count, node = 0, from_start
    while planner.links[node, 1] >= 0:
        count, node = count + 1, planner.links[node, 1]
    for k in range(count - 1, -1, -1):
        copy(planner.nodes[from_start], planner.route[min(k, MOST_WAYPOINTS - 1)])
        from_start = planner.links[from_start, 1]
    while to_goal >= 0 and count < MOST_WAYPOINTS:
        copy(planner.nodes[to_goal], planner.route[count])
        count, to_goal = count + 1, planner.links[to_goal, 1]
    planner.search[0].waypoints = min(count, MOST_WAYPOINTS)
