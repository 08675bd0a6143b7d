"""Damped least squares on a tool's pose: one step of it, and inverse kinematics by many.

A pose's error has six parts: the offset in reaches, and the rotation vector times `LEVER`. Joints'
moves are in their largest steps.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from marl_ros.arrays import Floats
from marl_ros.compiling import apart, kernel
from marl_ros.robots.arm.chain import Chain, pose, tip_in_base, tip_motion
from marl_ros.robots.vectors import Vector, cross, dot, minus, norm, out_of, plus, times, vector

POINT, DIRECTION, POSE = range(3)  # what counts: the position; with the z axis; with the x axis too
LEVER = 0.17  # reaches that a radian counts as
ITERATIONS = 40
AT_BOUND = 0.02  # steps


class Target(NamedTuple):
    position: Vector
    x: Vector
    z: Vector
    kind: int


class Tuning(NamedTuple):
    damping: float  # metres of tip motion per full step
    damping_per_metre: float
    overdrive: float  # the most that an iteration moves a joint, in tens of steps


class Solver(NamedTuple):
    reach: float
    tolerance: float  # m
    angle_tolerance: float  # rad
    tuning: Tuning
    error: Floats
    motions: Floats  # [joint, 6]: what a full step of each does to the tool
    gains: Floats  # [joint, 6]: from an error to the move that leaves the later joints their part
    shares: Floats  # the least-squares move
    inverse: Floats  # of μ²I + Σ m mᵀ over the motions
    lower: Floats  # the positions that each joint keeps between
    upper: Floats


def blank_solver(
    joints: int, reach: float, tolerances: tuple[float, float], tuning: Tuning
) -> Solver:
    shapes = 6, (joints, 6), (joints, 6), joints, (6, 6), joints, joints
    return Solver(reach, *tolerances, tuning, *(np.zeros(shape) for shape in shapes))


def target_at(position: Sequence[float], rotation: Floats | None = None) -> Target:
    """A point, or with the tool's rotation matrix a pose."""
    axes = np.eye(3) if rotation is None else rotation
    at, x, z = ((float(x), float(y), float(z)) for x, y, z in (position, axes[:, 0], axes[:, 2]))
    return Target(at, x, z, POINT if rotation is None else POSE)


@kernel
def tool_pose(chain: Chain) -> Target:
    """Of a posed chain."""
    axes = chain.frames[len(chain.joints)].axes
    return Target(tip_in_base(chain), out_of(axes, chain.tool_x), out_of(axes, chain.tool_z), POSE)


@kernel
def turn_to(tool: Target, target: Target) -> Vector:
    """The rotation vector that gives the tool as much of the target's orientation as counts."""
    if target.kind == POINT:
        return 0.0, 0.0, 0.0
    axis, cos = cross(tool.z, target.z), dot(tool.z, target.z)
    if target.kind == POSE:
        y, target_y = cross(tool.z, tool.x), cross(target.z, target.x)
        axis = times(plus(axis, plus(cross(tool.x, target.x), cross(y, target_y))), 0.5)
        cos = (cos + dot(tool.x, target.x) + dot(y, target_y) - 1) / 2
    sin = norm(axis)
    angle = math.atan2(sin, cos)
    return times(axis, angle / sin) if sin > 1e-12 else times(tool.x, angle)


@kernel
def tolerances_off(solver: Solver, tool: Target, target: Target) -> float:
    """How far the tool is from the target: at most 1 when it has arrived."""
    distance, angle = norm(minus(target.position, tool.position)), norm(turn_to(tool, target))
    return max(distance / solver.tolerance, angle / solver.angle_tolerance)


@kernel
def add_error(solver: Solver, tool: Target, target: Target, weight: float) -> None:
    offset, turn = minus(target.position, tool.position), turn_to(tool, target)
    for axis in range(3):
        solver.error[axis] += weight * offset[axis] / solver.reach
        solver.error[3 + axis] += weight * turn[axis] * LEVER


@kernel
def linearise(solver: Solver, chain: Chain, tool: Target, kind: int) -> None:
    """Write the joints' motions for a posed chain, and clear the error."""
    for j in range(len(chain.joints)):
        joint = chain.joints[j]
        shift = times(tip_motion(chain, j, tool.position), joint.step / solver.reach)
        turns = kind != POINT and not joint.slides
        turn = times(vector(chain.frames[j + 1].axes[2]), joint.step * LEVER * turns)
        if kind == DIRECTION:
            turn = minus(turn, times(tool.z, dot(turn, tool.z)))
        for axis in range(3):
            solver.motions[j, axis], solver.motions[j, 3 + axis] = shift[axis], turn[axis]
    for axis in range(6):
        solver.error[axis] = 0.0


@kernel
def inner(a: Floats, b: Floats) -> float:
    """Of two six-vectors."""
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2] + a[3] * b[3] + a[4] * b[4] + a[5] * b[5]


@kernel
def least_squares(solver: Solver, chain: Chain, positions: Floats, damping: float) -> None:
    """Write the gains and shares. A joint that would leave its bounds is left out.

    With B the inverse of μ²I + Σ m mᵀ over the joints after j, the gain of j is B m / (1 + mᵀB m),
    and Sherman and Morrison's formula then takes j into B.
    """
    inverse, count = solver.inverse, len(positions)
    for _ in range(count):
        for row in range(6):
            for column in range(6):
                inverse[row, column] = (row == column) / damping**2
        for j in range(count - 1, -1, -1):
            gain = solver.gains[j]
            for row in range(6):
                gain[row] = inner(inverse[row], solver.motions[j])
            scale = 1 / (1 + inner(gain, solver.motions[j]))
            for row in range(6):
                for column in range(6):
                    inverse[row, column] -= gain[row] * gain[column] * scale
            for row in range(6):
                gain[row] *= scale
        is_bounded = False
        write_shares(solver)
        for j in range(count):
            share = solver.shares[j]
            left = solver.upper[j] - positions[j] if share > 0 else positions[j] - solver.lower[j]
            if share != 0 and left < AT_BOUND * chain.joints[j].step:
                is_bounded = True
                for row in range(6):
                    solver.motions[j, row] = 0.0
        if not is_bounded:
            return


@kernel
def write_shares(solver: Solver) -> None:
    """For the present error, after `least_squares`."""
    for j in range(len(solver.shares)):
        solver.shares[j] = 0.0
    for row in range(6):
        pull = inner(solver.inverse[row], solver.error)
        for j in range(len(solver.shares)):
            solver.shares[j] += solver.motions[j, row] * pull


@kernel
def damping_for(solver: Solver) -> float:
    """Damping that grows with the error, so that a far target gives a moderate move."""
    size = math.sqrt(inner(solver.error, solver.error))
    return solver.tuning.damping / solver.reach + solver.tuning.damping_per_metre * size


@kernel
def set_bounds(solver: Solver, chain: Chain, around: Floats, steps: float) -> None:
    """Keep each joint in its range, and within so many steps of a pose."""
    for j in range(len(around)):
        joint, span = chain.joints[j], steps * chain.joints[j].step
        lower, upper = joint.lower, joint.upper
        if joint.endless:
            lower, upper = around[j] - math.pi, around[j] + math.pi
        solver.lower[j] = min(max(lower, around[j] - span), upper)
        solver.upper[j] = max(min(upper, around[j] + span), lower)


@apart
def solve(solver: Solver, chain: Chain, target: Target, positions: Floats, enough: float) -> float:
    """Move `positions` downhill within the bounds, until near `enough`. Returns how near."""
    least, idle, most = math.inf, 0, 10 * solver.tuning.overdrive
    for j in range(len(positions)):
        solver.shares[j] = 0.0
    for _ in range(ITERATIONS):
        for j in range(len(positions)):
            moved = positions[j] + min(max(solver.shares[j], -most), most) * chain.joints[j].step
            positions[j] = min(max(moved, solver.lower[j]), solver.upper[j])
        pose(chain, positions)
        tool = tool_pose(chain)
        off = tolerances_off(solver, tool, target)
        linearise(solver, chain, tool, target.kind)
        add_error(solver, tool, target, 1.0)
        square = inner(solver.error, solver.error)
        idle, least = (0, square) if square < 0.95 * least else (idle + 1, least)
        if off <= enough or idle == 3:
            break
        least_squares(solver, chain, positions, damping_for(solver))
    return off
