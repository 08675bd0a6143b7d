"""The filter below every controller: joint limits, speed limits, the table and the arm itself."""

import math
from typing import NamedTuple

from marl_ros.arrays import Floats
from marl_ros.compiling import kernel
from marl_ros.robots.arm.chain import Chain, room

AMPLE = 0.5  # steps of room: that much at both ends of a move covers all of it
BLIND_STRIDE = 0.25  # steps between the points checked while backing out of the margin


class Move(NamedTuple):
    """One step of each joint, as a share of its largest."""

    wanted: Floats
    allowed: Floats
    trial: Floats  # joint positions on the way


@kernel
def filter_move(chain: Chain, start: Floats, room_at_start: float, move: Move) -> float:
    """Allow the safe part of the wanted move, and return the room at its end.

    If the whole move is not safe, joints are let through one by one, from the base. An arm that
    is already too close to something may only keep its distance or back off.
    """
    for j in range(len(start)):
        joint, share = chain.joints[j], move.wanted[j]
        share = min(max(share, -1.0), 1.0) if math.isfinite(share) else 0.0
        if not joint.endless:
            share = min(share, max(joint.upper - start[j], 0.0) / joint.step)
            share = max(share, min(joint.lower - start[j], 0.0) / joint.step)
        move.wanted[j] = move.allowed[j] = share
    room_at_end = room_at_start
    for j in range(-1, len(start)):  # -1 tries all joints at once
        if j >= 0:
            if move.wanted[j] == 0:
                continue
            move.allowed[j] = move.wanted[j]
        found = _room_after(chain, start, room_at_start, move)
        if found >= min(room_at_start, 0.0):
            room_at_end = found
            if j < 0:
                break
        else:
            move.allowed[max(j, 0) :] = 0.0
    return room_at_end


@kernel
def _room_after(chain: Chain, start: Floats, room_at_start: float, move: Move) -> float:
    """The room at the end of the allowed move, or at a point on the way where it runs out.

    This is conservative advancement: each point checked vouches for as much of the path as it has
    room for, so nothing can be touched between two of them.
    """
    length = 0.0
    for j in range(len(start)):
        length = max(length, abs(move.allowed[j]))
    room_at_end, point = room_at_start, length
    while point > max(room_at_start, 0.0) or point == length > 0:
        for j in range(len(start)):
            move.trial[j] = start[j] + move.allowed[j] * chain.joints[j].step * (point / length)
        found = room(chain, move.trial, AMPLE)
        if found < min(room_at_start, 0.0):
            return found
        if point == length:
            room_at_end = found
        point -= found if found > 0 else BLIND_STRIDE
    return room_at_end
