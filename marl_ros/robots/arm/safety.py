"""The filter below every controller: joint and speed limits, the table, obstacles and the arm."""

import math
from typing import NamedTuple

from marl_ros.arrays import Floats
from marl_ros.compiling import apart, kernel
from marl_ros.robots.arm.chain import Chain, gap, height, obstacle_gap, place_capsules, pose, room
from marl_ros.robots.arm.obstacles import ABSENT

AMPLE = 0.5  # steps of room: that much at both ends of a move covers all of it
SHORTEST_STRIDE = 1e-3  # steps between the points checked


class Move(NamedTuple):
    """One step of each joint, as a share of its largest."""

    wanted: Floats
    allowed: Floats
    trial: Floats  # joint positions on the way


@apart
def grant_slack(chain: Chain, positions: Floats, afresh: bool) -> bool:
    """Let each capsule and pair that is within a margin stay as deep as it is, but go no deeper.

    Unless `afresh`, one that is backing out keeps its slack until it is clear. Returns whether any
    has slack.
    """
    pose(chain, positions)
    place_capsules(chain)
    margin, total = chain.margin, 0.0
    for c in range(len(chain.capsules)):
        capsule = chain.capsules[c]
        shortfall = margin - height(chain, c) if capsule.meets_table else 0.0
        capsule.slack = _slack(shortfall, capsule.slack, afresh)
        total += capsule.slack
    for p in range(len(chain.pairs)):
        pair = chain.pairs[p]
        pair.slack = _slack(margin - gap(chain, p, margin), pair.slack, afresh)
        total += pair.slack
    for o in range(len(chain.obstacles)):
        if chain.obstacles[o].shape == ABSENT:
            break
        slacks = chain.obstacle_slack[o]
        for c in range(len(slacks)):
            slacks[c] = _slack(margin - obstacle_gap(chain, o, c, margin), slacks[c], afresh)
            total += slacks[c]
    return total > 0


@kernel
def revoke_slack(chain: Chain) -> None:
    for c in range(len(chain.capsules)):
        chain.capsules[c].slack = 0.0
        for o in range(len(chain.obstacles)):
            chain.obstacle_slack[o, c] = 0.0
    for p in range(len(chain.pairs)):
        chain.pairs[p].slack = 0.0


@kernel
def _slack(shortfall: float, before: float, afresh: bool) -> float:
    return max(shortfall + 1e-12, 0.0 if afresh else before) if shortfall > 0 else 0.0


@kernel
def filter_move(chain: Chain, start: Floats, room_at_start: float, move: Move) -> float:
    """Allow the safe part of the wanted move, and return the room at its end.

    If the whole move is not safe, joints are let through one by one, from the base. A start
    that is too close to something needs `grant_slack` first.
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
        if found >= 0:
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
    while point > room_at_start or point == length > 0:
        for j in range(len(start)):
            move.trial[j] = start[j] + move.allowed[j] * chain.joints[j].step * (point / length)
        found = room(chain, move.trial, AMPLE)
        if found < 0:
            return found
        if point == length:
            room_at_end = found
        point -= max(found, SHORTEST_STRIDE)
    return room_at_end
