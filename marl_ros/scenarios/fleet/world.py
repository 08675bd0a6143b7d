"""A fleet's episodes and fast model.

Delay and noise are added here, between the robots and all that steers them, so they are the same on
every back end.
"""

import cmath
import math
from typing import NamedTuple

from marl_ros.arrays import Floats, Ints, Records, record
from marl_ros.compiling import kernel, kernels
from marl_ros.coordination.agent import FIRST, MIDDLE, NOBODY, TERMINAL, TRUNCATED
from marl_ros.learning.randomness import below, between, normal, restart, uniform
from marl_ros.robots.bases import drive, heading, position, put
from marl_ros.scenarios.fleet import goals, holding
from marl_ros.scenarios.fleet.baseline import pibt
from marl_ros.scenarios.fleet.driving import (
    RELIST_EVERY,
    any_overlap,
    has_reached,
    list_nearby,
    safe_speed,
    steer,
)
from marl_ros.scenarios.fleet.graph import connect, put_in_order
from marl_ros.scenarios.fleet.sight import look
from marl_ros.scenarios.fleet.state import PARKED, SENT, STOPPED, Traffic

PLACE = record(node=int, at=complex, facing=complex)  # from the scenario; node is -1 if none
HEADING_NOISE = 2.0  # rad for each metre of position noise
SHORTEST_TICK, LONGEST_TICK = 0.5, 4.0  # in the time that a lane takes
ANSWER_STEPS = 10  # for which robots drive on while a tick's requests cross a slow network
RESTFUL_SHARE = 0.4  # of training episodes, in which robots park at up to MOST_RESTING of goals
MOST_RESTING = 0.9
LEAST_DENSITY, MOST_DENSITY = 0.08, 0.22  # the share of a floor's nodes that training fills


class Script(NamedTuple):
    starts: Records  # a PLACE for each robot
    goals: Records
    has_goals: bool
    floors: Ints  # the regions that training draws from; the first is for all other episodes
    seconds: float
    training_seconds: float


@kernels
class FleetWorld(NamedTuple):
    sensed: Floats  # a row for each robot, as `robots.bases` has them
    command: Floats
    order: Ints
    outcome: Records
    pending: Floats  # [step, robot]: a ring of the latest commands, which a delay holds back
    script: Script
    traffic: Traffic

    def begin(self, seed: int, episode: int, training: bool) -> None:
        traffic, now = self.traffic, self.traffic.episode[0]
        restart(traffic.stream, seed, 2 * episode + training)
        _start_over(self)
        now.training, now.endless = training, False
        rests = training and uniform(traffic.stream) < RESTFUL_SHARE
        now.resting = between(traffic.stream, 0.0, MOST_RESTING) if rests else 0.0
        _scatter(self)

    def perceive(self, percepts: Records) -> int:
        traffic, outcome, now = self.traffic, self.outcome[0], self.traffic.episode[0]
        outcome.steps += 1
        outcome.seconds = now.clock = outcome.steps * traffic.rules.period
        if now.is_tick:
            self.order[:] = NOBODY
        _measure(self)
        if not now.is_settled:
            _set_out(self)
        all_there = _follow_robots(self)
        all_hold, since = (
            holding.move_up(traffic),
            (now.clock - now.tick_at) / traffic.rules.lane_time,
        )
        is_due = (now.is_urgent or all_there or since >= SHORTEST_TICK) and not now.is_deciding
        now.is_tick = (all_hold and is_due) or since >= LONGEST_TICK or outcome.steps == 0
        if not now.is_tick:
            return MIDDLE
        phase = _phase(self, all_there)
        now.tick_at, now.is_urgent, now.is_deciding = now.clock, False, True
        for robot in range(len(percepts)):
            own = traffic.robots[robot]
            own.next, percepts[robot].phase = own.node, phase
            percepts[robot].reward = 0.0 if own.mode == STOPPED else goals.review(traffic, robot)
        put_in_order(traffic)
        for k, robot in enumerate(traffic.sequence):
            self.order[k] = robot
            if robot != NOBODY:
                connect(traffic, robot, percepts)
                look(traffic, robot, percepts[robot].sight)
        if phase >= TERMINAL:
            goals.count_unfinished(traffic)
        return phase

    def baseline(self, decisions: Records) -> None:
        if self.traffic.episode[0].is_tick:
            pibt(self.traffic, decisions)

    def actuate(self, decisions: Records) -> None:
        traffic, rules, step = self.traffic, self.traffic.rules, int(self.outcome[0].steps)
        now = traffic.episode[0]
        is_late = now.clock - now.tick_at > (ANSWER_STEPS - 0.5) * rules.period
        if now.is_deciding and (is_late or holding.all_decided(traffic, decisions)):
            holding.grant(traffic, decisions)
            holding.move_up(traffic)
            now.is_deciding = False
        lag, ring = rules.delay / rules.period, len(self.pending)
        latest, due = self.pending[step % ring], self.pending[(step - int(lag)) % ring]
        overdue, share = self.pending[(step - int(lag) - 1) % ring], lag - int(lag)
        for robot in range(len(decisions)):
            wanted, turn = steer(traffic, robot)
            speed = safe_speed(traffic, robot, wanted) if wanted > 0 else 0.0
            wants = wanted > 0 or turn != 0
            if holding.is_dead(traffic.robots[robot], wants, speed, turn, rules.period):
                holding.release(traffic, robot)
                goals.replan(traffic)
                speed = turn = 0.0
            latest[robot, 0], latest[robot, 1] = speed, turn
            for k in range(2):
                self.command[robot, k] = due[robot, k] + share * (overdue[robot, k] - due[robot, k])

    def advance(self) -> None:
        rules = self.traffic.rules
        for robot in range(len(self.sensed)):
            speed, turn = self.command[robot, 0], self.command[robot, 1]
            drive(rules.base, self.sensed[robot], speed, turn, rules.period, (1.0, 1.0))


@kernel
def take_over(world: FleetWorld) -> None:
    """Begin an episode with no end, in which all are parked until they are sent somewhere."""
    _start_over(world)
    world.traffic.episode[0].training, world.traffic.episode[0].endless = False, True
    _measure(world)
    goals.settle(world.traffic)


@kernel
def _start_over(world: FleetWorld) -> None:
    """Clear an episode's clock, counts and commands."""
    outcome, now = world.outcome[0], world.traffic.episode[0]
    outcome.steps = -1
    outcome.goals = outcome.all_arrived = outcome.solo_time = outcome.busy_time = 0
    outcome.longest_wait = outcome.detours = outcome.overlaps = outcome.contacts = 0
    now.clock = now.tick_at = now.resting = 0.0
    now.is_settled, now.is_tick = False, True
    world.pending[:], world.command[:] = 0, 0


@kernel
def _measure(world: FleetWorld) -> None:
    traffic, noise, stream = world.traffic, world.traffic.rules.noise, world.traffic.stream
    for robot in range(len(world.sensed)):
        own = traffic.robots[robot]
        own.at, own.heading = position(world.sensed[robot]), heading(world.sensed[robot])
        if noise > 0:
            own.at += noise * complex(normal(stream), normal(stream))
            own.heading *= cmath.rect(1.0, HEADING_NOISE * noise * normal(stream))
    if int(world.outcome[0].steps) % RELIST_EVERY == 0:
        list_nearby(traffic)


@kernel
def _scatter(world: FleetWorld) -> None:
    """Put each robot on its start, or on a random free node. Training fills floor after floor."""
    traffic, starts, floors = world.traffic, world.script.starts, world.script.floors
    training = traffic.episode[0].training
    floor = below(traffic.stream, len(floors)) if training else 0
    traffic.episode[0].region, first, count, room = floors[floor], 0, 0, 0
    traffic.holders[:] = NOBODY
    for robot in range(len(starts)):
        if starts[robot].node >= 0:
            traffic.holders[starts[robot].node] = robot
    for robot in range(len(starts)):
        at, facing = starts[robot].at, starts[robot].facing
        if starts[robot].node < 0:
            if room == 0:
                first = traffic.regions[floors[floor]]
                count = traffic.regions[floors[floor] + 1] - first
                share = between(traffic.stream, LEAST_DENSITY, MOST_DENSITY)
                room = max(int(share * count), 2) if training else len(starts)
                floor = (floor + 1) % len(floors)
            node, room = first + below(traffic.stream, count), room - 1
            while traffic.holders[node] != NOBODY:
                node = first + below(traffic.stream, count)
            traffic.holders[node], at = robot, traffic.nodes[node].at
        yaw = between(traffic.stream, -math.pi, math.pi) if facing == 0 else cmath.phase(facing)
        put(world.sensed[robot], at, yaw)


@kernel
def _set_out(world: FleetWorld) -> None:
    traffic = world.traffic
    goals.settle(traffic)
    for robot in range(len(traffic.robots)):
        place = world.script.goals[robot]
        if place.node >= 0:
            goals.send(traffic, robot, place.node, place.at, place.facing)
        elif not world.script.has_goals and traffic.robots[robot].mode != STOPPED:
            goals.roam(traffic, robot)


@kernel
def _follow_robots(world: FleetWorld) -> bool:
    """Note who has reached a node or a goal. Returns whether the scenario's goals are all done."""
    traffic, outcome, all_there = world.traffic, world.outcome[0], True
    for robot in range(len(traffic.robots)):
        own = traffic.robots[robot]
        lane = traffic.nodes[own.origin].at, traffic.nodes[own.node].at
        own.has_reached = has_reached(*lane, own.at)
        goals.count_arrival(traffic, robot)
        outcome.busy_time += traffic.rules.period * (own.mode <= SENT)
        all_there &= own.mode == PARKED and own.is_placed
    if not traffic.episode[0].training:
        outcome.overlaps += any_overlap(traffic, world.sensed)
    return all_there and world.script.has_goals and not traffic.episode[0].endless


@kernel
def _phase(world: FleetWorld, all_there: bool) -> int:
    now, script = world.traffic.episode[0], world.script
    if world.outcome[0].steps == 0:
        return FIRST
    world.outcome[0].all_arrived = all_there
    if all_there:
        return TERMINAL
    limit = script.training_seconds if now.training else script.seconds
    return TRUNCATED if now.clock >= limit and not now.endless else MIDDLE
