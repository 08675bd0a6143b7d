"""Pick up a 25 mm block and put it down elsewhere, in simulation or on a real arm."""

import math
from collections.abc import Sequence
from typing import Any

BLOCK = 0.025  # m
PLAY = 0.007  # between the fixed finger and the block, on the way in and out
GRASP, HOVER = 0.015, 0.06  # the fingertips' heights
DOWN = (0, 0, -1)


def pick_and_place(arm: Any, source: Sequence[float], target: Sequence[float], yaw: float) -> None:
    """Move a block, turned by `yaw`, between two places on the table.

    `arm` is a `marl_ros.client.Arm`. Raises RuntimeError, with the reason, if a goal fails.
    """

    def move(place: Sequence[float], height: float, play: float, straight: bool = True) -> None:
        """Hold the fingers square to the block, with the fixed one on the side of the base."""
        heading = math.atan2(place[1], place[0])
        heading -= math.remainder(heading - yaw, math.pi / 2)
        back = BLOCK / 2 + play
        x, y = place[0] - back * math.cos(heading), place[1] - back * math.sin(heading)
        check(arm.move_to([x, y, height], DOWN, roll=math.atan2(y, x) - heading, straight=straight))

    check(arm.grip(1))
    move(source, HOVER, PLAY, straight=False)
    move(source, GRASP, PLAY)
    check(arm.grip(0))
    if not arm.is_holding:
        raise RuntimeError("there is no block in the gripper")
    move(source, HOVER, PLAY)
    move(target, HOVER, 0, straight=False)
    move(target, GRASP, 0)
    check(arm.grip(1))
    move(target, HOVER, PLAY)


def check(result: Any) -> None:
    if not result.succeeded:
        raise RuntimeError(result.reason)
