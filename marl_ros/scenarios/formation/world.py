"""A formation's referee and fast model: what each robot senses, its reward, and its commands.

Delay and noise are added here, between the robots and the agents, so they are the same on every
back end, while errors are measured on the robots' own readings.
"""

import math
from typing import NamedTuple

import numpy as np

from marl_ros.arrays import Floats, Ints, Record, Records
from marl_ros.compiling import kernel, kernels
from marl_ros.coordination.agent import FIRST, NOBODY
from marl_ros.learning.randomness import Stream, next_bits, restart
from marl_ros.robots.bases import SPEED, Base, drive, heading, position, within_limits
from marl_ros.robots.plane import length, seen_along, square, unit, write
from marl_ros.scenarios.formation import progress
from marl_ros.scenarios.formation.baseline import Gains, follow
from marl_ros.scenarios.formation.directions import quarter_turns
from marl_ros.scenarios.formation.episodes import draw_episode
from marl_ros.scenarios.formation.member import Member, Place, clear_way, course
from marl_ros.scenarios.formation.slot_assignment import AWAY, LEAVING, SlotAssignment
from marl_ros.scenarios.formation.state import Script
from marl_ros.scenarios.formation.surroundings import (
    RELIST_EVERY,
    Surroundings,
    list_nearby,
    look_around,
    safe_speed,
)
from marl_ros.scenarios.formation.virtual_leader import VirtualLeader, move_frame, place_of, steer

NORMAL_BITS = 12  # noise is drawn from a table of 2^12 quantiles of the normal distribution
HEADING_NOISE = 2.0  # rad for each metre of position noise
SMOOTHING = 0.1  # s: the time constant of a follower's measure of its parent's velocity
# A step earns the fall in the root of the distance to the place, so that millimetres count there.
# Being off course adds to that distance, by about as far as it would lead astray in FORESIGHT.
FORESIGHT = 0.6  # s
NEAR = 0.0002  # m


@kernels
class FormationWorld(NamedTuple):
    sensed: Floats  # a row for each robot, as `tasks.bases` has them
    command: Floats
    order: Ints
    outcome: Records
    episode: Records
    events: Records
    robots: Records
    pending: Floats  # [step, robot]: a ring of the latest commands, which a delay holds back
    percepts: Records  # the classical controller's own
    stream: Stream
    normals: Floats
    base: Base
    member: Member
    gains: Gains
    script: Script
    pilot: VirtualLeader
    roster: SlotAssignment
    near: Surroundings

    def begin(self, seed: int, episode: int, training: bool) -> None:
        restart(self.stream, seed, 2 * episode + training)
        draw_episode(self, training)

    def perceive(self, percepts: Records) -> int:
        frame, seats = self.pilot.frame[0], self.roster.seats
        self.outcome[0].steps += 1
        progress.close_auction(self)
        if not self.episode[0].anchored:
            progress.anchor(self)
        move_frame(frame, self.pilot.period)
        _measure(self)
        progress.make_changes(self)
        steer(self.pilot, progress.speed_budget(self))
        total = worst = 0.0
        for robot in range(len(seats)):
            _look(self, robot, percepts[robot].sight)
            distance = _reward(self, robot, percepts[robot])
            if seats[robot].placed:
                total, worst = total + distance, max(worst, distance)
            elif seats[robot].role == LEAVING and distance < self.script.tolerance:
                progress.park(self, robot)
        phase = progress.keep_score(self, total / self.roster.team[0].members, worst)
        for robot in range(len(seats)):
            seat, percept = seats[robot], percepts[robot]
            percept.phase, seat.is_new = FIRST if seat.is_new else phase, False
            percept.parents[0] = seat.parent
            for port in range(len(seat.children)):
                percept.children[port] = seat.children[port]
        return phase

    def baseline(self, decisions: Records) -> None:
        sight = self.percepts[0].sight
        for robot in range(len(decisions)):
            _look(self, robot, sight)
            follow(self.gains, self.member, sight, decisions[robot].control)

    def actuate(self, decisions: Records) -> None:
        episode, pending, now = self.episode[0], self.pending, int(self.outcome[0].steps)
        lag = episode.delay / self.pilot.period
        latest, share = now % len(pending), lag - int(lag)
        due, overdue = (now - int(lag)) % len(pending), (now - int(lag) - 1) % len(pending)
        for robot in range(len(decisions)):
            speed, turn = decisions[robot].control[0], decisions[robot].control[1]
            if self.roster.seats[robot].role == AWAY:
                speed = turn = 0.0
            speed, turn = within_limits(self.base, max(speed, self.member.lowest_speed), turn)
            facing = self.robots[robot].heading
            speed = safe_speed(self.near, robot, facing, speed, turn, episode.margin)
            pending[latest, robot, 0], pending[latest, robot, 1] = speed, turn
            for k in range(2):
                newer, older = pending[due, robot, k], pending[overdue, robot, k]
                self.command[robot, k] = newer + share * (older - newer)

    def advance(self) -> None:
        for robot in range(len(self.robots)):
            speed, turn = self.command[robot, 0], self.command[robot, 1]
            grip = self.robots[robot].grip[0], self.robots[robot].grip[1]
            drive(self.base, self.sensed[robot], speed, turn, self.pilot.period, grip)


@kernel
def _measure(world: FormationWorld) -> None:
    """Take the robots' poses and velocities as their sensors have them, noise and all."""
    noise, near, period = world.episode[0].noise, world.near, world.pilot.period
    for robot in range(len(world.robots)):
        state, own = world.sensed[robot], world.robots[robot]
        where, facing = position(state), heading(state)
        if noise > 0:
            bits = next_bits(world.stream)
            where += noise * complex(_normal(world, bits, 0), _normal(world, bits, 1))
            facing *= unit(complex(1, HEADING_NOISE * noise * _normal(world, bits, 2)))
        near.things[robot].at, own.heading = where, facing
        own.velocity += (facing * state[SPEED] - own.velocity) * (period / (period + SMOOTHING))
    if int(world.outcome[0].steps) % RELIST_EVERY == 0:
        list_nearby(near)
    world.outcome[0].overlaps += _any_overlap(world)


@kernel
def _normal(world: FormationWorld, bits: np.uint64, which: int) -> float:
    return world.normals[(bits >> np.uint64(NORMAL_BITS * which)) & np.uint64(2**NORMAL_BITS - 1)]


@kernel
def _any_overlap(world: FormationWorld) -> bool:
    near, overlap = world.near, False
    for robot in range(len(world.robots)):
        own, where = near.things[robot], position(world.sensed[robot])
        for k in range(own.listed):
            other = near.nearby[robot, k]
            is_robot = other < len(world.robots)
            there = position(world.sensed[other]) if is_robot else near.things[other].at
            overlap |= square(there - where) < (own.radius + near.things[other].radius) ** 2
    return overlap


@kernel
def _reward(world: FormationWorld, robot: int, percept: Record) -> float:
    """Write a robot's reward, and return its distance from its place."""
    frame, seat, own = world.pilot.frame[0], world.roster.seats[robot], world.robots[robot]
    state, where = world.sensed[robot], place_of(frame, seat.offset) if seat.placed else seat.spot
    error = seen_along(where - position(state), frame.axis)
    place = _moving(frame, error, seat.offset) if seat.placed else Place(error, 0j, 0.0, 0j, 0.0)
    distance, wanted = length(error), course(clear_way(percept.sight, place))
    off_course = abs(quarter_turns(seen_along(wanted * frame.axis, heading(state))))
    astray = FORESIGHT * min(length(wanted), world.base.max_speed) * off_course
    potential = -math.sqrt(distance + astray + NEAR)
    is_first = seat.is_new or world.outcome[0].steps == 0
    percept.reward, own.potential = 0.0 if is_first else potential - own.potential, potential
    return distance


@kernel
def _moving(frame: Record, error: complex, offset: complex) -> Place:
    """A place of the formation, as the leader's plan has it."""
    velocity = frame.speed + 1j * frame.turn * offset
    intent = frame.next_speed + 1j * frame.next_turn * offset
    return Place(error, velocity, frame.turn, intent, frame.next_turn)


@kernel
def _look(world: FormationWorld, robot: int, sight: Record) -> None:
    frame, seats, things = world.pilot.frame[0], world.roster.seats, world.near.things
    seat, here, axis = seats[robot], things[robot].at, frame.axis
    offset, sight.is_exact = 0j, world.episode[0].clock < 0
    if not seat.placed:
        place = Place(seen_along(seat.spot - here, axis), 0j, 0.0, 0j, 0.0)
    elif sight.is_exact or seat.parent == NOBODY:
        place = _moving(frame, seen_along(frame.origin - here, axis) + seat.offset, seat.offset)
    else:
        offset, turn = seat.offset - seats[seat.parent].offset, frame.last_turn
        velocity = seen_along(world.robots[seat.parent].velocity, axis) + 1j * turn * offset
        place = Place(
            seen_along(things[seat.parent].at - here, axis) + offset, velocity, turn, 0j, 0.0
        )
    write(sight.position, here)
    write(sight.heading, seen_along(world.robots[robot].heading, axis))
    write(
        sight.momentum, seen_along(world.robots[robot].velocity, axis) * (1 / world.base.max_speed)
    )
    write(sight.offset, offset)
    write(sight.error, place.error)
    write(sight.velocity, place.velocity)
    write(sight.intent, place.intent)
    sight.turn, sight.intended_turn = place.turn, place.intended_turn
    look_around(world.near, robot, axis, world.episode[0].margin, sight.discs)
    for port in range(len(seat.children)):
        child, error, offset, facing = seat.children[port], 0j, 0j, 0j
        if child != NOBODY:
            offset = seats[child].offset - seat.offset
            error = seen_along(here - things[child].at, axis) + offset
            facing = seen_along(world.robots[child].heading, axis)
        write(sight.child_offsets[port], offset)
        write(sight.child_errors[port], error)
        write(sight.child_headings[port], facing)
