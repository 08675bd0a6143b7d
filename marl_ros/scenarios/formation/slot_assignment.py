"""Who is in the formation, and who has which place.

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
from marl_ros.scenarios.formation.virtual_leader import place_of

MEMBER, LEAVING, AWAY = range(3)
SEAT = record(
    role=int,
    placed=bool,  # if not, it makes for `spot`
    spot=complex,  # in the map
    offset=complex,
    parent=int,
    children=(int, (MOST_CHILDREN,)),
    is_new=bool,  # since its last percept
)
TEAM = record(shape=int, members=int, leader=int, auction=int, round=int, by_contract=bool)
CLOSED, CALLED, OPEN, AWARDED = range(4)  # an auction is open once robots have sensed for it


class SlotAssignment(NamedTuple):
    team: Records
    seats: Records  # by robot
    layouts: Records  # [shape, number of members, place]
    winners: Ints  # by place
    bids: Floats  # [place, robot]
    workspace: Workspace


@kernel
def bid(position: complex, place: complex) -> float:
    """With squared distances, the cheapest allotment has short moves whose paths do not cross."""
    return square(place - position)


@kernel
def stand_by(seat: Record, role: int, spot: complex) -> None:
    seat.role, seat.placed, seat.spot, seat.is_new = role, False, spot, True
    seat.parent = NOBODY
    for port in range(MOST_CHILDREN):
        seat.children[port] = NOBODY


@kernel
def join(roster: SlotAssignment, near: Surroundings, robot: int) -> None:
    stand_by(roster.seats[robot], MEMBER, near.things[robot].at)
    roster.team[0].members += 1


@kernel
def leave(roster: SlotAssignment, near: Surroundings, frame: Record, robot: int) -> None:
    """Send a robot to park. Its followers stand by until they have new places."""
    team, seats = roster.team[0], roster.seats
    team.members -= 1
    team.leader = NOBODY if robot == team.leader else team.leader
    for other in range(len(seats)):
        if seats[other].role == MEMBER:
            stand_by(seats[other], MEMBER, near.things[other].at)
    stand_by(seats[robot], LEAVING, _parking_spot(roster, near, frame, robot))


@kernel
def award_in_memory(roster: SlotAssignment, near: Surroundings, frame: Record) -> None:
    team = roster.team[0]
    places, leader = roster.layouts[team.shape, team.members, : team.members], team.leader
    for k in range(len(places)):
        where = place_of(frame, places[k].offset)
        for robot in range(len(roster.seats)):
            is_asked = roster.seats[robot].role == MEMBER and (
                leader == NOBODY or (k == 0) == (robot == leader)
            )
            roster.bids[k, robot] = bid(near.things[robot].at, where) if is_asked else FORBIDDEN
    assign(roster.bids[: len(places)], roster.winners, roster.workspace)


@kernel
def take_places(roster: SlotAssignment, near: Surroundings, frame: Record) -> float:
    """Seat the auction's winners, and return the longest way that any has to go."""
    team, seats, longest = roster.team[0], roster.seats, 0.0
    places = roster.layouts[team.shape, team.members, : team.members]
    frame.extent = frame.half_width = 0.0
    for k in range(len(places)):
        place, robot = places[places[k].next], roster.winners[places[k].next]
        seat = seats[robot]
        stand_by(seat, MEMBER, 0j)
        seat.placed, seat.offset = True, place.offset
        if place.parent != NOBODY:
            seat.parent = roster.winners[place.parent]
            ports, port = seats[seat.parent].children, 0
            while ports[port] != NOBODY:
                port += 1
            ports[port] = robot
        frame.extent = max(frame.extent, length(place.offset))
        frame.half_width = max(frame.half_width, abs(place.offset.imag))
        longest = max(longest, length(place_of(frame, place.offset) - near.things[robot].at))
    team.leader = roster.winners[0]
    return longest


@kernel
def list_agents(roster: SlotAssignment, order: Ints) -> None:
    """Every robot that is not away, parents first."""
    seats, count, done = roster.seats, 0, 0
    for robot in range(len(seats)):
        order[robot] = NOBODY
    for robot in range(len(seats)):
        if seats[robot].role != AWAY and seats[robot].parent == NOBODY:
            order[count] = robot
            count += 1
    while done < count:
        for child in seats[order[done]].children:
            if child != NOBODY:
                order[count] = child
                count += 1
        done += 1


@kernel
def _parking_spot(roster: SlotAssignment, near: Surroundings, frame: Record, robot: int) -> complex:
    """The nearest free spot behind the formation or beside its path, with few robots between."""
    team, own, seats = roster.team[0], near.things[robot], roster.seats
    places = roster.layouts[team.shape, team.members, : team.members]
    room, here = 5 * own.radius, seen_along(own.at - frame.origin, frame.axis)
    back = left = right = 0.0
    for k in range(len(places)):
        offset = places[k].offset
        back, left, right = min(back, offset.real), max(left, offset.imag), min(right, offset.imag)
    best, shortest, beyond = own.at, math.inf, room
    while shortest == math.inf:
        for offset in (
            complex(min(back - beyond, here.real), here.imag),
            complex(here.real, max(left + beyond, here.imag)),
            complex(here.real, min(right - beyond, here.imag)),
        ):
            spot = place_of(frame, offset)
            is_free = is_clear(near, spot, 2 * own.radius, len(seats), len(near.things))
            cost, way = length(offset - here), unit(spot - own.at)
            for other in range(len(seats)):
                if seats[other].role != MEMBER:
                    is_free &= length(seats[other].spot - spot) >= room
                passed = seen_along(near.things[other].at - own.at, way)
                if passed.real > 0 and abs(passed.imag) < 2 * own.radius:
                    cost += room
            if is_free and cost < shortest:
                best, shortest = spot, cost
        beyond += room
    return best
