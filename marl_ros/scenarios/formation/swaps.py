"""Among walls, a robot that a team-mate keeps from its place trades places with that team-mate.

The one in the way is nearer, so it goes on, and the other takes the place that it leaves. This is
the target swap of TSWAP (Okumura and Défago): a fixed rule, and no auction.
"""

import math

from marl_ros.arrays import Records, record
from marl_ros.compiling import kernel
from marl_ros.coordination.agent import NOBODY
from marl_ros.robots.plane import length, seen_along, unit
from marl_ros.scenarios.formation.slot_assignment import AWARDED
from marl_ros.scenarios.formation.state import FormationState
from marl_ros.scenarios.formation.virtual_leader import in_map

APPROACH = record(
    offset=complex,  # of the place that a robot is making for
    way=complex,  # the direction in which it has to go
    distance=float,
    nearest=float,  # the least distance so far
    stalled=float,  # s since that
)
STALLED = 1.0  # s without coming nearer by `PROGRESS`
TURNING = 1.5  # s more for a new place, which the robot must first turn to
PROGRESS = 0.03  # m
IN_THE_WAY = 0.15  # m beyond what the collision filter keeps


@kernel
def swap_blocked(world: FormationState, approaches: Records, ways: Records) -> None:
    """Trade at most one pair. `ways` has each robot's point to make for, if not its place."""
    slots, frame = world.assignment.slots, world.virtual_leader.frame[0]
    for robot in range(len(slots)):
        slot, approach, here = slots[robot], approaches[robot], world.near.things[robot].at
        place = in_map(frame, slot.offset) if slot.placed else here
        approach.way = unit((place if ways[robot] == 0 else ways[robot]) - here)
        approach.distance = length(place - here)
        approach.stalled += world.virtual_leader.period
        if slot.offset != approach.offset or world.episode[0].regrouping < STALLED / 2:
            approach.offset, approach.nearest = slot.offset, approach.distance
            approach.stalled = -TURNING
        elif approach.distance < max(approach.nearest - PROGRESS, world.script.tolerance):
            approach.nearest, approach.stalled = approach.distance, min(approach.stalled, 0.0)
    for robot in range(len(slots)):
        other = (
            _blocker(world, approaches, robot) if approaches[robot].stalled > STALLED else NOBODY
        )
        if other != NOBODY:
            winners = world.assignment.winners
            for k in range(world.assignment.team[0].members):
                if winners[k] == robot or winners[k] == other:
                    winners[k] = robot + other - winners[k]
            world.assignment.team[0].auction = AWARDED
            return


@kernel
def _blocker(world: FormationState, approaches: Records, robot: int) -> int:
    """The member close ahead that is nearest to the robot's line, and is not going on its way."""
    things, kept = world.near.things, 2 * (world.base.radius + world.episode[0].margin)
    own, found, least = approaches[robot], NOBODY, math.inf
    for other in range(len(world.robots)):
        seen, theirs = seen_along(things[other].at - things[robot].at, own.way), approaches[other]
        is_ahead = seen.real > 0 and length(seen) < kept + IN_THE_WAY and abs(seen.imag) < least
        is_coming = seen_along(things[other].at - things[robot].at, theirs.way).real < 0
        is_staying = theirs.distance < min(own.distance, kept)
        may_trade = world.assignment.slots[other].placed and theirs.stalled >= 0
        if is_ahead and (is_coming or is_staying) and may_trade:
            found, least = other, abs(seen.imag)
    return found
