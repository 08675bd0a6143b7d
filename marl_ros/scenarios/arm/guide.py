"""Via-poses for the tool, for the goals that the segments cannot reach on their own.

Each step the guide names a pose just ahead of the tool: on the planner's route, on a straight line,
or with no planner the goal itself. The segments see the tool's error from it, and never the route's
joint angles. The guide also sets the *pace*, the move that a segment's largest action stands for,
so that the same actions serve fast and fine motion. On a line an action changes the joint's last
move instead of replacing it, and so a limit on the pace is a limit on acceleration.
"""

import math
from typing import NamedTuple

import numpy as np

from marl_ros.arrays import Floats, Records, record
from marl_ros.compiling import apart, kernel
from marl_ros.robots.arm.chain import Chain, pose
from marl_ros.robots.arm.inverse import (
    POINT,
    POSE,
    Solver,
    Target,
    add_error,
    damping_for,
    inner,
    least_squares,
    linearise,
    set_bounds,
    tolerances_off,
    tool_pose,
    write_shares,
)
from marl_ros.robots.arm.planner import (
    PATIENCE,
    Planner,
    blank_planner,
    copy,
    follow_route,
    forget_route,
    plan,
)
from marl_ros.robots.vectors import vector
from marl_ros.scenarios.arm.rehearsal import plan_by_rehearsal

# How a goal is pursued. From DIRECT on, the segments are guided.
UNDECIDED, ALONE, DIRECT, ROUTE, LINE = range(5)
MOST_VIAS = 1200  # of a line, one for each step
LOOKAHEAD = 0.05  # steps along the route: a further pose may lie past a singularity
ROUTE_DAMPING, LINE_DAMPING = 2e-5, 1e-3  # reaches per step
CORRECTED = 0.5  # the share of its deviation from a line that the tool makes up in a step
ASTRAY = 4.0  # tolerances off a line, at which the arm gives up
MOST_PLANS = 20  # for one goal, before the arm gives up
KEPT = 0.8  # the share of its last move that a joint carries on with, on a route
USUAL_MISS = 0.1  # about what a guided step leaves, so that ending an episode earns nothing

GUIDANCE = record(
    mode=int,
    plans=bool,  # whether the planner may be called
    is_classical=bool,  # whether the route's joint angles are followed, by the baseline
    pace=float,  # as a share of the joints' largest steps
    via=int,  # on a line, where the tool should be by now
    vias=int,
    closest=float,  # that the tool has come on its own, in tolerances
    idle=int,  # steps since then, or that a line has waited for the tool
)


class Guide(NamedTuple):
    state: Records
    planner: Planner
    line: Floats  # [via]: the tool's position, x axis and z axis
    carried: Floats  # the move that each joint makes if its agent chooses to stay
    before: Floats  # the joints' positions at the last step
    sharpest: float  # the most that a move on a line differs from the last, in steps


def blank_guide(solver: Solver, sharpest: float, vias: int) -> Guide:
    carried, before = np.zeros((2, len(solver.shares)))
    line = np.zeros((vias, 3, 3))
    return Guide(np.zeros(1, GUIDANCE), blank_planner(solver), line, carried, before, sharpest)


@kernel
def restart_guide(guide: Guide, mode: int, plans: bool) -> None:
    state = guide.state[0]
    state.mode, state.plans, state.pace = mode, plans, 1.0
    state.via = state.vias = state.idle = guide.planner.search[0].calls = 0
    state.closest, state.is_classical = math.inf, False
    forget_route(guide.planner, 0.0)
    for j in range(len(guide.carried)):
        guide.carried[j] = 0.0


@apart
def steer(guide: Guide, chain: Chain, positions: Floats, goal: Target, last_move: Floats) -> bool:
    """Prepare what guided segments see. The chain is posed, and is left so. False to give up."""
    state, planner, solver = guide.state[0], guide.planner, guide.planner.solver
    tool = via = tool_pose(chain)
    if state.mode <= ALONE:
        _choose_mode(guide, chain, positions, goal, tolerances_off(solver, tool, goal))
    goes_on = True
    if state.mode == ROUTE:
        search, is_redundant = planner.search[0], len(positions) > 6 and goal.kind != POINT
        needs_route = search.waypoints == 0 or search.idle >= PATIENCE
        if is_redundant and needs_route and state.plans and not state.is_classical:
            plan_by_rehearsal(planner, chain, positions, goal)
        goes_on = follow_route(planner, chain, positions, goal, state.plans)
        goes_on = search.calls < MOST_PLANS if state.plans else goes_on
        for j in range(len(positions)):
            planner.probe[j] = positions[j] + LOOKAHEAD * planner.move[j] * chain.joints[j].step
        pose(chain, planner.probe)
        via = tool_pose(chain)
    pose(chain, positions)
    if state.mode == ALONE:
        return True
    linearise(solver, chain, tool, goal.kind if state.mode == DIRECT else POSE)
    damping, most = ROUTE_DAMPING, 1.0
    if state.mode == LINE:
        goes_on = _aim_along_line(guide, tool)
        damping, most = LINE_DAMPING, guide.sharpest
    elif state.mode == ROUTE:
        add_error(solver, tool, via, 1 / LOOKAHEAD)
    else:
        add_error(solver, tool, goal, 1.0)
        damping = damping_for(solver)
    set_bounds(solver, chain, positions, math.inf)
    least_squares(solver, chain, positions, damping)
    kept = 1.0 if state.mode == LINE else KEPT
    if state.mode != LINE and _largest(solver.shares, last_move, kept) > _largest(
        solver.shares, last_move, 0.0
    ):
        kept = 0.0
    for j in range(len(positions)):
        guide.carried[j] = kept * last_move[j]
        for axis in range(6):
            solver.error[axis] -= solver.motions[j, axis] * guide.carried[j]
    write_shares(solver)
    largest = _largest(solver.shares, last_move, 0.0)
    for axis in range(6):
        solver.error[axis] /= largest
    for j in range(len(positions)):
        solver.shares[j] /= largest
    state.pace = min(largest, most)
    copy(positions, guide.before)
    return goes_on


@kernel
def reward_guided(guide: Guide, chain: Chain, positions: Floats, percepts: Records) -> None:
    """Charge each segment for what its last move left that the later ones could not correct.

    A shared reward rises as the others learn, which leaves rarely tried actions looking poor.
    """
    solver = guide.planner.solver
    for j in range(len(positions)):
        move = (positions[j] - guide.before[j]) / chain.joints[j].step - guide.carried[j]
        move /= guide.state[0].pace
        percepts[j].reward = USUAL_MISS - min(abs(inner(solver.gains[j], solver.error) - move), 2.0)
        for axis in range(6):
            solver.error[axis] -= solver.motions[j, axis] * move


@kernel
def _choose_mode(guide: Guide, chain: Chain, positions: Floats, goal: Target, off: float) -> None:
    """Leave a point to the segments if the quickest way there is downhill, while they near it."""
    state, search = guide.state[0], guide.planner.search[0]
    if not state.plans:
        state.mode = ALONE if goal.kind == POINT else DIRECT
    elif state.mode == UNDECIDED:
        state.mode = ROUTE
        if goal.kind == POINT and chain.obstacles[0].shape == 0:
            plan(guide.planner, chain, positions, goal)
            if search.is_downhill:
                state.mode = ALONE
    state.idle, state.closest = (0, off) if off < state.closest else (state.idle + 1, state.closest)
    if state.plans and state.mode == ALONE and state.idle > 0:
        state.mode = ROUTE
        forget_route(guide.planner, 0.0)


@kernel
def _aim_along_line(guide: Guide, tool: Target) -> bool:
    """Write the error from the next via-pose."""
    state, solver = guide.state[0], guide.planner.solver
    due = _via(guide, state.via)
    off = tolerances_off(solver, tool, due)
    is_moving_on = off <= 1 and state.via + 1 < state.vias
    state.via, state.idle = (state.via + 1, 0) if is_moving_on else (state.via, state.idle + 1)
    add_error(solver, tool, _via(guide, state.via), 1.0)
    add_error(solver, tool, due, CORRECTED - 1)
    return off <= ASTRAY and state.idle <= 5 * PATIENCE


@kernel
def _largest(move: Floats, last_move: Floats, kept: float) -> float:
    """The largest change that a move needs, from a share of the last."""
    largest = 1e-9
    for j in range(len(move)):
        largest = max(largest, abs(move[j] - kept * last_move[j]))
    return largest


@kernel
def _via(guide: Guide, k: int) -> Target:
    via = guide.line[k]
    return Target(vector(via[0]), vector(via[1]), vector(via[2]), POSE)
