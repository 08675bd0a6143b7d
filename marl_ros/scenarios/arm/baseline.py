"""The classical controller: damped least squares that works around saturated joints.

It solves (J Jᵀ + μ² I) y = error and moves by Jᵀ y, with the damping μ growing with the distance.
The joint that most oversteps its range or speed is then fixed at that bound, and the others solve
again for what is left (Baerlocher and Boulic's clamping loop).
"""

from typing import NamedTuple

from marl_ros.arrays import Floats
from marl_ros.compiling import kernel
from marl_ros.robots.arm.chain import Chain, tip_in_base, tip_motion
from marl_ros.robots.vectors import Vector, cross, dot, minus, norm, plus, times


class Tuning(NamedTuple):
    damping: float  # metres of tip motion per full step
    damping_per_metre: float
    overdrive: float  # the speed that the solver may ask for, before the filter clips it to 1


@kernel
def damped_least_squares(
    chain: Chain, positions: Floats, goal: Vector, tuning: Tuning, shares: Floats
) -> None:
    """Write each joint's move as a share of its largest step. The chain is posed already."""
    tip = tip_in_base(chain)
    error = minus(goal, tip)
    damping = (tuning.damping + tuning.damping_per_metre * norm(error)) ** 2
    fixed = 0  # a bit for each joint
    for _ in range(len(shares)):
        pull = _solve(chain, tip, fixed, damping, error)
        worst, worst_excess, worst_bound = -1, 0.0, 0.0
        for j in range(len(shares)):
            if not fixed >> j & 1:
                shares[j] = dot(_stride(chain, j, tip), pull)
                bound = _within_bounds(chain, j, positions[j], shares[j], tuning.overdrive)
                if abs(shares[j] - bound) > worst_excess:
                    worst, worst_excess, worst_bound = j, abs(shares[j] - bound), bound
        if worst < 0:
            return
        shares[worst] = worst_bound
        fixed |= 1 << worst
        error = minus(error, times(_stride(chain, worst, tip), worst_bound))


@kernel
def _stride(chain: Chain, j: int, tip: Vector) -> Vector:
    return times(tip_motion(chain, j, tip), chain.joints[j].step)


@kernel
def _solve(chain: Chain, tip: Vector, fixed: int, damping: float, error: Vector) -> Vector:
    """By Cramer's rule, over the joints that are still free."""
    a, b, c = (damping, 0.0, 0.0), (0.0, damping, 0.0), (0.0, 0.0, damping)
    for j in range(len(chain.joints)):
        if not fixed >> j & 1:
            v = _stride(chain, j, tip)
            a, b, c = plus(a, times(v, v[0])), plus(b, times(v, v[1])), plus(c, times(v, v[2]))
    cofactors = dot(cross(b, c), error), dot(cross(c, a), error), dot(cross(a, b), error)
    return times(cofactors, 1 / dot(a, cross(b, c)))


@kernel
def _within_bounds(chain: Chain, j: int, position: float, share: float, speed: float) -> float:
    joint = chain.joints[j]
    up, down = (joint.upper - position) / joint.step, (joint.lower - position) / joint.step
    high = speed if joint.endless or up >= 1 else up
    low = -speed if joint.endless or down <= -1 else down
    return min(max(share, low), high)
