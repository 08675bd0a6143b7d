"""Whether any clear pose puts the tool at a goal, and what is in the way if none does."""

import math

import numpy as np

from marl_ros.arrays import Floats
from marl_ros.compiling import compiled
from marl_ros.robots.arm import chain as kinematics
from marl_ros.robots.arm.chain import Chain
from marl_ros.robots.arm.collision_model import CollisionModel
from marl_ros.robots.arm.inverse import POINT, Target
from marl_ros.robots.arm.obstacles import ABSENT, SHAPES
from marl_ros.robots.arm.planner import SOLVED, nearest_miss
from marl_ros.scenarios.arm.world import ArmWorld

RESTARTS = 400
TABLE, ITSELF, OBSTACLE = range(3)


def tolerances_missed(scratch: ArmWorld, goal: Target) -> tuple[float, float]:
    """By the nearest pose, and by the nearest clear one; 0 for one that reaches the goal."""
    planner = scratch.guide.planner
    planner.stream[0] = 1
    misses = compiled(nearest_miss)(planner, scratch.chain, goal, RESTARTS)
    nearest, nearest_clear = (0.0 if off <= SOLVED else off for off in misses)
    return nearest, nearest_clear


def miss(scratch: ArmWorld, x: float, y: float, z: float) -> float:
    """How near a clear pose gets to a point, in metres; 0 if it reaches it."""
    goal = Target((x, y, z), (1.0, 0.0, 0.0), (0.0, 0.0, 1.0), POINT)
    return tolerances_missed(scratch, goal)[1] * scratch.guide.planner.solver.tolerance


def in_the_way(model: CollisionModel, chain: Chain, positions: Floats) -> tuple[float, str]:
    """The least clearance in a pose, and between what, as "the table is in the way of 'hand'"."""
    distance, kind, capsule, other = compiled(_nearest_thing)(chain, np.array(positions))
    thing = "the table"
    if kind == ITSELF:
        thing = model.link_of(other)
    elif kind == OBSTACLE:
        obstacle = chain.obstacles[other]
        centre = ", ".join(f"{value:.3g}" for value in obstacle["centre"])
        thing = f"the {SHAPES[obstacle['shape'] - 1]} at ({centre})"
    return distance, f"{thing} is in the way of {model.link_of(capsule)}"


def _nearest_thing(chain: Chain, positions: Floats) -> tuple[float, int, int, int]:
    kinematics.pose(chain, positions)
    kinematics.place_capsules(chain)
    nearest = math.inf, TABLE, 0, 0
    for c in range(len(chain.capsules)):
        if chain.capsules[c].meets_table and kinematics.height(chain, c) < nearest[0]:
            nearest = kinematics.height(chain, c), TABLE, c, 0
        for o in range(len(chain.obstacles)):
            if chain.obstacles[o].shape != ABSENT:
                distance = kinematics.obstacle_gap(chain, o, c, math.inf)
                if distance < nearest[0]:
                    nearest = distance, OBSTACLE, c, o
    for p in range(len(chain.pairs)):
        distance, pair = kinematics.gap(chain, p, math.inf), chain.pairs[p]
        if distance < nearest[0]:
            nearest = distance, ITSELF, np.int64(pair.first), np.int64(pair.second)  # type: ignore[assignment]
    return nearest
