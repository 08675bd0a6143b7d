"""From the robots' readings to what each of them senses.

Noise is added here, so it is the same on every back end, while errors are measured on the readings.
"""

import math

import numpy as np

from marl_ros.arrays import Record
from marl_ros.compiling import kernel
from marl_ros.coordination.agent import NOBODY
from marl_ros.learning.randomness import next_bits
from marl_ros.robots.bases import SPEED, TURN, heading, position
from marl_ros.robots.plane import seen_along, square, unit, write
from marl_ros.scenarios.formation.member import Target
from marl_ros.scenarios.formation.state import FormationState
from marl_ros.scenarios.formation.surroundings import RELIST_EVERY, list_nearby, look_around

NORMAL_BITS = 12  # noise is drawn from a table of 2^12 quantiles of the normal distribution
HEADING_NOISE = 2.0  # rad for each metre of position noise
HEADING_DRIFT = 8.0  # rad by which dead reckoning errs, for each metre that it does
VELOCITY_LAG = 0.1  # s: the time constant of a follower's measure of its parent's velocity


@kernel
def measure(world: FormationState) -> None:
    """Take each robot's pose and velocity as its sensors have them."""
    noise, near, period = world.episode[0].noise, world.near, world.virtual_leader.period
    for robot in range(len(world.robots)):
        state, own = world.sensed[robot], world.robots[robot]
        where, facing = position(state), heading(state)
        if noise > 0 and world.script.is_simulated:
            bits = next_bits(world.stream)
            where += noise * complex(_normal(world, bits, 0), _normal(world, bits, 1))
            facing *= unit(complex(1, HEADING_NOISE * noise * _normal(world, bits, 2)))
        if noise > 0:
            where, facing = _smoothed(world, robot, where, facing)
        near.things[robot].at, own.heading = where, facing
        own.speed, own.turn = state[SPEED], state[TURN]
        own.velocity += (facing * own.speed - own.velocity) * (period / (period + VELOCITY_LAG))
    if int(world.outcome[0].steps) % RELIST_EVERY == 0:
        list_nearby(near)
    world.outcome[0].overlaps += _any_overlap(world)


@kernel
def predict(world: FormationState) -> None:
    """Carry each pose on by the commands that the delay still holds back: a Smith predictor."""
    period, axis = world.virtual_leader.period, world.virtual_leader.frame[0].axis
    delay, now = world.script.prediction * world.episode[0].delay, int(world.outcome[0].steps)
    for robot in range(len(world.robots)):
        own = world.robots[robot]
        where, facing = world.near.things[robot].at, own.heading
        if delay > 0:
            target = planned_target(world, robot, where)
            for age in range(math.ceil(delay / period), 0, -1):
                held = world.pending[(now - age) % len(world.pending), robot]
                span = min(delay - (age - 1) * period, period)
                where += (facing * held[0] - axis * target.velocity) * span
                facing *= unit(complex(1, (held[1] - target.turn) * span))
        own.expected, own.expected_heading = where, facing


@kernel
def planned_target(world: FormationState, robot: int, here: complex) -> Target:
    """A robot's target in the plan, from `here`. Contexts passed down the graph add up to this."""
    frame, slot = world.virtual_leader.frame[0], world.assignment.slots[robot]
    if frame.single_file or not slot.placed:
        velocity, intent = (
            seen_along(slot.velocity, frame.axis),
            seen_along(slot.intent, frame.axis),
        )
        return Target(
            seen_along(slot.spot - here, frame.axis), velocity, slot.turn, intent, slot.turn
        )
    error = seen_along(frame.origin - here, frame.axis) + slot.offset
    velocity = frame.speed + 1j * frame.turn * slot.offset
    intent = frame.next_speed + 1j * frame.next_turn * slot.offset
    return Target(error, velocity, frame.turn, intent, frame.next_turn)


@kernel
def look_about(world: FormationState, robot: int, sight: Record) -> None:
    """Write the part of a robot's sight that does not depend on the graph."""
    axis, own = world.virtual_leader.frame[0].axis, world.robots[robot]
    write(sight.position, world.near.things[robot].at)
    write(sight.heading, seen_along(own.expected_heading, axis))
    write(sight.momentum, seen_along(own.velocity, axis) * (1 / world.base.max_speed))
    look_around(world.near, robot, axis, world.episode[0].margin, sight.discs)
    world.navigator.look_for_walls(world, robot, sight)


@kernel
def look_along_edges(world: FormationState, robot: int, sight: Record) -> None:
    """Write what a robot senses of its place, by its parent, and of its children."""
    frame, slots, robots = world.virtual_leader.frame[0], world.assignment.slots, world.robots
    slot, here, axis = slots[robot], robots[robot].expected, frame.axis
    offset, sight.is_exact = 0j, world.episode[0].clock < 0 or frame.single_file
    if sight.is_exact or slot.parent == NOBODY:
        target = planned_target(world, robot, here)
    else:
        offset, turn = slot.offset - slots[slot.parent].offset, frame.last_turn
        velocity = seen_along(robots[slot.parent].velocity, axis) + 1j * turn * offset
        error = seen_along(robots[slot.parent].expected - here, axis) + offset
        target = Target(error, velocity, turn, 0j, 0.0)
    sight.is_measured = slot.placed and world.episode[0].is_measured
    sight.sets_pace = sight.is_measured and slot.parent == NOBODY
    write(sight.offset, offset)
    write(sight.error, target.error)
    write(sight.velocity, target.velocity)
    write(sight.intent, target.intent)
    sight.turn, sight.intended_turn = target.turn, target.intended_turn
    for port in range(len(slot.children)):
        child, error, offset, facing = slot.children[port], 0j, 0j, 0j
        if child != NOBODY:
            offset = slots[child].offset - slot.offset
            error = seen_along(here - robots[child].expected, axis) + offset
            facing = seen_along(robots[child].expected_heading, axis)
        write(sight.child_offsets[port], offset)
        write(sight.child_errors[port], error)
        write(sight.child_headings[port], facing)


@kernel
def _smoothed(
    world: FormationState, robot: int, where: complex, facing: complex
) -> tuple[complex, complex]:
    """A noisy pose, blended with dead reckoning from the last estimate: a complementary filter."""
    own, state, period = world.robots[robot], world.sensed[robot], world.virtual_leader.period
    own.readings += 1
    trust = world.script.smoothing / world.episode[0].noise  # the steady Kalman gain, if small
    gain = max(trust, 1 / own.readings)
    if gain >= 1:
        return where, facing
    half_turn = unit(complex(1, _mean_rate(own.turn, state[TURN]) * period / 2))
    moved = own.heading * half_turn * (_mean_rate(own.speed, state[SPEED]) * period)
    reckoned, turned = world.near.things[robot].at + moved, own.heading * half_turn * half_turn
    heading_gain = min(max(trust * HEADING_DRIFT / HEADING_NOISE, gain), 1.0)
    return reckoned + gain * (where - reckoned), unit(turned + heading_gain * (facing - turned))


@kernel
def _mean_rate(before: float, after: float) -> float:
    """Over a step. Wheels take up a new command early in it."""
    return 0.15 * before + 0.85 * after


@kernel
def _normal(world: FormationState, bits: np.uint64, which: int) -> float:
    return world.normals[(bits >> np.uint64(NORMAL_BITS * which)) & np.uint64(2**NORMAL_BITS - 1)]


@kernel
def _any_overlap(world: FormationState) -> bool:
    near, overlap = world.near, False
    for robot in range(len(world.robots)):
        own, where = near.things[robot], position(world.sensed[robot])
        for k in range(own.listed):
            other = near.nearby[robot, k]
            is_robot = other < len(world.robots)
            there = position(world.sensed[other]) if is_robot else near.things[other].at
            overlap |= square(there - where) < (own.radius + near.things[other].radius) ** 2
    return overlap
