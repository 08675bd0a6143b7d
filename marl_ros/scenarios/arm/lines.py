"""Straight lines through a path of poses, as one via-pose for each step.

The tool slows where a joint would otherwise be too fast or turn too sharply, as at a corner or near
a singularity. Inverse kinematics along the path finds those places, and any that cannot be passed.
"""

import math
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from transforms3d.axangles import axangle2mat

from marl_ros.arrays import Floats
from marl_ros.compiling import compiled
from marl_ros.errors import InputError
from marl_ros.robots.arm.chain import room
from marl_ros.robots.arm.inverse import LEVER, Target, set_bounds, solve, tool_pose, turn_to
from marl_ros.robots.arm.planner import SOLVED, copy
from marl_ros.robots.vectors import store, vector
from marl_ros.scenarios.arm.reachability import in_the_way
from marl_ros.scenarios.arm.task import Arm
from marl_ros.scenarios.arm.world import ArmWorld

SPACING = 0.004  # reaches between the poses that are checked
MOST_CHECKED = 4000
USED = 0.5  # the share of the limits on joints' speed and acceleration; the rest is for corrections
JUMP = 3.0  # steps: joints that differ by more between two checked poses have changed branch


def line_vias(task: Arm, scratch: ArmWorld, poses: Sequence[Target], speed: float) -> Floats:
    """Each step's position, x axis and z axis. `scratch` has the arm at the first of the poses."""
    checked, places = _subdivided(poses, task.model.reach)
    if len(checked) == 1:
        return checked
    angles = np.zeros((len(checked), len(scratch.sensed)))
    passed, is_solved = compiled(_track)(scratch, checked, poses[-1].kind, angles)
    if passed < len(checked):
        where = ", ".join(f"{value:.3f}" for value in checked[passed, 0])
        cause = "the joints cannot put the tool so"
        if is_solved:
            cause = in_the_way(task.model.hull, scratch.chain, angles[passed])[1]
        raise InputError(f"the line cannot be followed at ({where}): {cause}")
    steps = angles / task.model.limits["step"]
    times = _times(places, steps, speed * task.period, USED * scratch.guide.sharpest)
    if times[-1] + 2 > len(scratch.guide.line):
        seconds, most = times[-1] * task.period, len(scratch.guide.line) * task.period
        raise InputError(f"it would take {seconds:.0f} s, and a path may take {most:.0f}; split it")
    ticks = np.linspace(0, times[-1], math.ceil(times[-1]) + 1)
    vias = np.apply_along_axis(lambda values: np.interp(ticks, times, values), 0, checked)
    vias[:, 1:] /= np.linalg.norm(vias[:, 1:], axis=2, keepdims=True)
    return vias


def _subdivided(poses: Sequence[Target], reach: float) -> tuple[Floats, Floats]:
    """Poses close together along the path, and how far along it each is. Turning counts too."""
    checked, places = [np.array(poses[0][:3])], [0.0]
    for _, end in pairwise(poses):
        position, x, z = checked[-1]
        turn = np.array(turn_to(Target(position, x, z, end.kind), end))
        shift, angle = end.position - position, float(np.linalg.norm(turn))
        length = max(float(np.linalg.norm(shift)), LEVER * reach * angle)
        count = math.ceil(length / (SPACING * reach) - 1e-3)
        if len(checked) + count > MOST_CHECKED:
            raise InputError("the path is too long; split it")
        rotation = axangle2mat(turn, angle / count) if count and angle else np.eye(3)
        for k in range(1, count + 1):
            checked.append(np.array([position + shift * k / count, *checked[-1][1:] @ rotation.T]))
            places.append(places[-1] + length / count)
    return np.array(checked), np.array(places)


def _times(places: Floats, steps: Floats, speed: float, sharpest: float) -> Floats:
    """When each place is passed, in steps, from rest to rest. `steps` are the joints there."""
    spans = np.diff(places)
    rates = np.diff(steps, axis=0) / spans[:, None]  # of the joints, for each metre
    steepest = np.abs(rates).max(axis=1) + 1e-9
    bends = np.abs(np.diff(rates, axis=0)).max(axis=1) + 1e-9
    # A bend is met within one step if it is a corner, and over many if it is part of a curve.
    turning = np.maximum(sharpest / bends, 0.0), np.sqrt(sharpest * spans[1:] / bends)
    inner = np.minimum(np.minimum(*turning), np.minimum(speed, USED / steepest[1:]))
    speeds, gain = np.array([0.0, *inner, 0.0]), 2 * spans * sharpest / steepest
    for k in range(len(spans)):
        speeds[k + 1] = min(speeds[k + 1], math.sqrt(speeds[k] ** 2 + gain[k]))
    for k in reversed(range(len(spans))):
        speeds[k] = min(speeds[k], math.sqrt(speeds[k + 1] ** 2 + gain[k]))
    slowest = np.minimum(speed, np.sqrt(gain) / 2)
    return np.append(0, np.cumsum(spans / np.maximum((speeds[1:] + speeds[:-1]) / 2, slowest / 2)))


def _track(world: ArmWorld, poses: Floats, kind: int, angles: Floats) -> tuple[int, bool]:
    """Solve each pose from the last, and replace it by the whole pose that the tool then has.

    Returns the first that fails, and whether it is solved.
    """
    solver = world.guide.planner.solver
    copy(world.sensed, angles[0])
    for k in range(1, len(poses)):
        copy(angles[k - 1], angles[k])
        set_bounds(solver, world.chain, angles[k], JUMP)
        target = Target(vector(poses[k, 0]), vector(poses[k, 1]), vector(poses[k, 2]), kind)
        if solve(solver, world.chain, target, angles[k], 0.002) > SOLVED:
            return k, False
        if room(world.chain, angles[k], 0.0) < 0:
            return k, True
        tool = tool_pose(world.chain)
        store(poses[k, 0], tool.position)
        store(poses[k, 1], tool.x)
        store(poses[k, 2], tool.z)
    return len(poses), True
