"""Routes for an arm of more than six joints, which a tool's via-poses do not determine.

Segments that follow via-poses make none of a route's self-motion, and so may run into a limit that
the route avoids. The planner therefore rehearses each solution on the fast model, and keeps the
one that such a follower reaches soonest.
"""

import math

from marl_ros.arrays import Floats
from marl_ros.compiling import apart, kernel
from marl_ros.robots.arm.chain import Chain, pose, room
from marl_ros.robots.arm.inverse import (
    POSE,
    Target,
    least_squares,
    linearise,
    set_bounds,
    tool_pose,
)
from marl_ros.robots.arm.planner import (
    RESTARTS,
    Planner,
    copy,
    draw_trial,
    forget_route,
    is_solution,
    steps_between,
)

LONGEST = 70  # steps
DAMPING = 1e-3  # reaches per step


@apart
def plan_by_rehearsal(planner: Planner, chain: Chain, start: Floats, goal: Target) -> None:
    """If no rehearsal arrives, the route leads to any solution, to try again from elsewhere."""
    search, candidate, fewest = planner.search[0], planner.nodes[0], LONGEST
    forget_route(planner, 0.0)
    search.calls += 1
    for attempt in range(2 * RESTARTS):
        set_bounds(planner.solver, chain, start, math.inf)
        copy(start, planner.trial)
        if attempt:
            draw_trial(planner)
        if is_solution(planner, chain, goal):
            copy(planner.trial, candidate)
            steps = _rehearse(planner, chain, start, goal, fewest)
            if steps < fewest or fewest == LONGEST:
                fewest, search.waypoints = steps, 1
                copy(candidate, planner.route[0])


@kernel
def _rehearse(planner: Planner, chain: Chain, start: Floats, goal: Target, most: int) -> int:
    """The steps that following the tool's poses towards `trial` takes, or `most` if not fewer."""
    solver, at, aim, closest = planner.solver, planner.nodes[1], planner.nodes[2], math.inf
    copy(start, at)
    copy(planner.trial, aim)
    for step in range(most):
        steps = steps_between(chain, at, aim)
        if steps > closest - 0.1:  # as `follow_route` does, look for a solution downhill
            copy(at, planner.trial)
            if (
                not is_solution(planner, chain, goal)
                or steps_between(chain, at, planner.trial) > steps - 1
            ):
                break
            copy(planner.trial, aim)
            steps = steps_between(chain, at, aim)
        if steps <= 1:
            return step
        closest = steps
        pose(chain, at)
        linearise(solver, chain, tool_pose(chain), POSE)
        for j in range(len(at)):
            for axis in range(6):
                solver.error[axis] += (
                    solver.motions[j, axis] * (aim[j] - at[j]) / chain.joints[j].step / steps
                )
        least_squares(solver, chain, at, DAMPING)
        for j in range(len(at)):
            moved = at[j] + min(max(solver.shares[j], -1.0), 1.0) * chain.joints[j].step
            at[j] = (
                moved
                if chain.joints[j].endless
                else min(max(moved, solver.lower[j]), solver.upper[j])
            )
        if room(chain, at, 0.0) < 0:
            break
    return most
