"""Which robots are in the formation, and each robot's slot: its place, parent and children.

A change calls for an auction. Robots bid on what they sense in that step, and have their new places
in the next. Over ROS a contract net fills in `winners`; elsewhere `award_in_memory` does, with the
same bids and the same result.
"""

import math
from typing import NamedTuple

from marl_ros.arrays import Floats, Ints, Record, Records, record
from marl_ros.compiling import kernel
from marl_ros.coordination.agent import NOBODY
from marl_ros.coordination.solvers.assignment import FORBIDDEN, Workspace, assign
from marl_ros.robots.plane import length, seen_along, square, unit
from marl_ros.scenarios.formation.shapes import MOST_CHILDREN
from marl_ros.scenarios.formation.surroundings import Surroundings, is_clear
from marl_ros.scenarios.formation.virtual_leader import in_map

MEMBER, LEAVING, AWAY = range(3)
SLOT = record(
    role=int,
    placed=bool,  # whether it has a place
    spot=complex,  # in the map: its place in single file, or where it makes for without one
    velocity=complex,  # of the spot
    turn=float,
    intent=complex,
    offset=complex,
    parent=int,
    children=(int, (MOST_CHILDREN,)),
    is_new=bool,  # since its last percept
)
TEAM = record(shape=int, members=int, leader=int, auction=int, round=int, by_contract=bool)
CLOSED, CALLED, OPEN, AWARDED = range(4)  # an auction is open once robots have sensed for it


class SlotAssignment(NamedTuple):
    team: Records
    slots: Records  # by robot
    layouts: Records  # [shape, number of members, place]
    winners: Ints  # by place
    bids: Floats  # [place, robot]
    workspace: Workspace


@kernel
def bid(position: complex, place: complex) -> float:
    """With squared distances, the cheapest allotment has short moves whose paths do not cross."""
    return square(place - position)


@kernel
def present_places(assignment: SlotAssignment) -> Records:
    """The places of the present shape, for the present members."""
    team = assignment.team[0]
    return assignment.layouts[team.shape, team.members, : team.members]


@kernel
def stand_by(slot: Record, role: int, spot: complex) -> None:
    slot.role, slot.placed, slot.spot, slot.is_new = role, False, spot, True
    slot.parent, slot.velocity, slot.turn, slot.intent = NOBODY, 0j, 0.0, 0j
    for port in range(MOST_CHILDREN):
        slot.children[port] = NOBODY


@kernel
def join(assignment: SlotAssignment, near: Surroundings, robot: int) -> None:
    stand_by(assignment.slots[robot], MEMBER, near.things[robot].at)
    assignment.team[0].members += 1


@kernel
def leave(assignment: SlotAssignment, near: Surroundings, frame: Record, robot: int) -> None:
    """Send a robot to park. Its followers stand by until they have new places."""
    team, slots = assignment.team[0], assignment.slots
    team.members -= 1
    team.leader = NOBODY if robot == team.leader else team.leader
    for other in range(len(slots)):
        if slots[other].role == MEMBER:
            stand_by(slots[other], MEMBER, near.things[other].at)
    stand_by(slots[robot], LEAVING, _parking_spot(assignment, near, frame, robot))


@kernel
def award_in_memory(assignment: SlotAssignment, near: Surroundings, frame: Record) -> None:
    places, leader = present_places(assignment), assignment.team[0].leader
    for k in range(len(places)):
        where = in_map(frame, places[k].offset)
        for robot in range(len(assignment.slots)):
            is_asked = assignment.slots[robot].role == MEMBER and (
                leader == NOBODY or (k == 0) == (robot == leader)
            )
            assignment.bids[k, robot] = bid(near.things[robot].at, where) if is_asked else FORBIDDEN
    assign(assignment.bids[: len(places)], assignment.winners, assignment.workspace)


@kernel
def assign_slots(assignment: SlotAssignment, near: Surroundings, frame: Record) -> float:
    """Give the auction's winners their slots. Returns the longest way that any has to go."""
    team, slots, longest = assignment.team[0], assignment.slots, 0.0
    places = present_places(assignment)
    frame.extent, frame.half_width, frame.single_file = 0.0, 0.0, False
    for k in range(len(places)):
        place, robot = places[places[k].next], assignment.winners[places[k].next]
        slot = slots[robot]
        stand_by(slot, MEMBER, 0j)
        slot.placed, slot.offset = True, place.offset
        if place.parent != NOBODY:
            slot.parent = assignment.winners[place.parent]
            ports, port = slots[slot.parent].children, 0
            while ports[port] != NOBODY:
                port += 1
            ports[port] = robot
        frame.extent = max(frame.extent, length(place.offset))
        frame.half_width = max(frame.half_width, abs(place.offset.imag))
        longest = max(longest, length(in_map(frame, place.offset) - near.things[robot].at))
    team.leader = assignment.winners[0]
    return longest


@kernel
def list_agents(assignment: SlotAssignment, order: Ints) -> None:
    """Every robot that is not away, parents first."""
    slots, count, done = assignment.slots, 0, 0
    for robot in range(len(slots)):
        order[robot] = NOBODY
    for robot in range(len(slots)):
        if slots[robot].role != AWAY and slots[robot].parent == NOBODY:
            order[count] = robot
            count += 1
    while done < count:
        for child in slots[order[done]].children:
            if child != NOBODY:
                order[count] = child
                count += 1
        done += 1


@kernel
def _parking_spot(
    assignment: SlotAssignment, near: Surroundings, frame: Record, robot: int
) -> complex:
    """The nearest free spot behind the formation or beside its path, with few robots between."""
    own, slots = near.things[robot], assignment.slots
    places = present_places(assignment)
    clearance, here = 5 * own.radius, seen_along(own.at - frame.origin, frame.axis)
    back = left = right = 0.0
    for k in range(len(places)):
        offset = places[k].offset
        back, left, right = min(back, offset.real), max(left, offset.imag), min(right, offset.imag)
    best, shortest, beyond = own.at, math.inf, clearance
    while shortest == math.inf:
        for offset in (
            complex(min(back - beyond, here.real), here.imag),
            complex(here.real, max(left + beyond, here.imag)),
            complex(here.real, min(right - beyond, here.imag)),
        ):
            spot = in_map(frame, offset)
            is_free = is_clear(near, spot, 2 * own.radius, len(slots), len(near.things))
            cost, way = length(offset - here), unit(spot - own.at)
            for other in range(len(slots)):
                if slots[other].role != MEMBER:
                    is_free &= length(slots[other].spot - spot) >= clearance
                passed = seen_along(near.things[other].at - own.at, way)
                if passed.real > 0 and abs(passed.imag) < 2 * own.radius:
                    cost += clearance
            if is_free and cost < shortest:
                best, shortest = spot, cost
        beyond += clearance
    return best
