"""Whether any clear pose puts the tip at a point."""

from marl_ros.arrays import Floats
from marl_ros.learning.randomness import restart
from marl_ros.robots.arm.chain import pose, room, tip_in_base
from marl_ros.robots.vectors import minus, norm
from marl_ros.scenarios.arm.baseline import damped_least_squares
from marl_ros.scenarios.arm.world import ArmWorld, draw_pose

STARTS, ITERATIONS = 200, 60


def miss(scratch: ArmWorld, x: float, y: float, z: float) -> float:
    """How near a clear pose gets, by inverse kinematics from many starts; 0 within tolerance."""
    chain, goal, nearest = scratch.chain, (x, y, z), 1e300
    positions: Floats = scratch.sensed
    restart(scratch.stream, 0, 0)
    for _ in range(STARTS):
        draw_pose(scratch, 1.0)
        for _ in range(ITERATIONS):
            damped_least_squares(chain, positions, goal, scratch.rules.tuning, scratch.move.wanted)
            for j in range(len(positions)):
                positions[j] += min(max(scratch.move.wanted[j], -1.0), 1.0) * chain.joints[j].step
            pose(chain, positions)
            distance = norm(minus(goal, tip_in_base(chain)))
            if distance < nearest and room(chain, positions, 0.0) >= 0:
                nearest = distance
            if nearest <= scratch.rules.tolerance:
                return 0.0
    return nearest
