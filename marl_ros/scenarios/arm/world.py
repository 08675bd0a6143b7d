"""The arm's episodes, rewards and fast model."""

import math
from typing import NamedTuple

from marl_ros.arrays import Floats, Ints, Record, Records, record
from marl_ros.compiling import kernel, kernels
from marl_ros.coordination.agent import FIRST, MIDDLE, NOBODY, TERMINAL, TRUNCATED
from marl_ros.learning.randomness import Stream, between, restart, uniform
from marl_ros.robots.arm.chain import Chain, pose, room, tip_in_base, tip_motion
from marl_ros.robots.arm.safety import AMPLE, Move, filter_move
from marl_ros.robots.vectors import Vector, into, minus, norm, store, times, vector
from marl_ros.scenarios.arm.baseline import Tuning, damped_least_squares

OUTCOME = record(success=float, steps=float, distance=float, contacts=float)
STATE = record(goal=(float, (3,)), room=float, closeness=float, room_is_known=bool, jams_at=float)


# A step earns the fall in log(distance + NEAR · reach), less STEP_COST. With the logarithm, the
# last centimetres pay better than the first.
NEAR = 0.15
STEP_COST = 0.25
# A user's next goal finds the arm anywhere, so this share of training starts from anywhere too.
WIDE_STARTS = 0.25


class Jam(NamedTuple):
    joint: int  # or NOBODY
    episode: int
    step: int


class Rules(NamedTuple):
    reach: float
    tolerance: float
    max_steps: int
    tuning: Tuning
    goal: Vector  # of every episode, or NaN for a random one each
    jam: Jam


@kernels
class ArmWorld(NamedTuple):
    chain: Chain
    rules: Rules
    sensed: Floats  # joint positions
    command: Floats  # the positions to be at after one step
    order: Ints
    outcome: Records
    state: Records
    stream: Stream
    blocked: Floats  # for each joint, the sign of the move that the filter has just stopped
    move: Move
    motions: Floats  # the direction in which each joint moves the tip, between two rows of zeros

    def begin(self, seed: int, episode: int, training: bool) -> None:
        restart(self.stream, seed, 2 * episode + training)
        state, jam = self.state[0], self.rules.jam
        jammed = jam.joint != NOBODY and episode >= jam.episode
        state.jams_at = jam.step * (episode == jam.episode) if jammed else math.inf
        stuck = jam.joint if state.jams_at == 0 else NOBODY
        if stuck != NOBODY:  # somewhere new each time, but the same for the goal and the start
            draw_pose(self, 0.5)
        draw_pose(self, 1.0, stuck)
        random_goal = math.isnan(self.rules.goal[0])
        store(state.goal, tip_in_base(self.chain) if random_goal else self.rules.goal)
        draw_pose(self, 1.0 if training and uniform(self.stream) < WIDE_STARTS else 0.5, stuck)
        restart_clock(self)

    def perceive(self, percepts: Records) -> int:
        chain, rules, state, outcome = self.chain, self.rules, self.state[0], self.outcome[0]
        pose(chain, self.sensed)
        tip = tip_in_base(chain)
        distance = norm(minus(vector(state.goal), tip))
        closeness = -math.log(max(distance, rules.tolerance) + NEAR * rules.reach)
        outcome.steps += 1
        outcome.distance, outcome.success = distance, distance <= rules.tolerance
        phase = FIRST if outcome.steps == 0 else MIDDLE
        if outcome.success:
            phase = TERMINAL
        elif outcome.steps >= rules.max_steps:
            phase = TRUNCATED
        reward = closeness - state.closeness - STEP_COST
        state.closeness = closeness
        for j in range(len(percepts)):
            motion = tip_motion(chain, j, tip)
            store(self.motions[j + 1], times(motion, 1 / (norm(motion) + 1e-9)))
        for j in range(len(percepts)):
            percept = percepts[j]
            percept.phase, percept.reward = phase, reward if outcome.steps else 0.0
            percept.parents[0] = j - 1 if j > 0 else NOBODY
            percept.children[0] = j + 1 if j + 1 < len(percepts) else NOBODY
            look(self, j, tip, percept.sight)
        return phase

    def baseline(self, decisions: Records) -> None:
        goal, shares = vector(self.state[0].goal), self.move.wanted
        damped_least_squares(self.chain, self.sensed, goal, self.rules.tuning, shares)
        for j in range(len(decisions)):
            decisions[j].control[0] = shares[j]

    def actuate(self, decisions: Records) -> None:
        chain, state, move = self.chain, self.state[0], self.move
        for j in range(len(decisions)):
            move.wanted[j] = decisions[j].control[0]
            state.room_is_known &= self.sensed[j] == self.command[j]
        stuck, strain = self.rules.jam.joint, 0.0
        if stuck != NOBODY and self.outcome[0].steps >= state.jams_at:
            state.jams_at, strain, move.wanted[stuck] = 0, move.wanted[stuck], 0.0
        if not state.room_is_known:
            state.room = room(chain, self.sensed, AMPLE)
        state.room, state.room_is_known = filter_move(chain, self.sensed, state.room, move), True
        for j in range(len(decisions)):
            self.command[j] = self.sensed[j] + move.allowed[j] * chain.joints[j].step
            stopped = move.allowed[j] == 0 and move.wanted[j] != 0
            self.blocked[j] = math.copysign(1.0, move.wanted[j]) if stopped else 0.0
        if strain != 0:
            self.blocked[stuck] = math.copysign(1.0, strain)

    def advance(self) -> None:
        for j in range(len(self.sensed)):
            self.sensed[j] = self.command[j]


@kernel
def restart_clock(world: ArmWorld) -> None:
    """Begin an episode from where the arm is, towards the goal that is set."""
    outcome = world.outcome[0]
    outcome.steps, outcome.contacts = -1, 0
    world.state[0].room, world.state[0].room_is_known = AMPLE, False
    for j in range(len(world.sensed)):
        world.blocked[j] = 0.0


@kernel
def draw_pose(world: ArmWorld, share: float, stuck: int = NOBODY) -> None:
    """A uniformly random clear pose, within the middle `share` of each joint's range."""
    while True:
        for j in range(len(world.sensed)):
            if j == stuck:
                continue
            joint = world.chain.joints[j]
            half = share * (joint.upper - joint.lower) / 2
            world.sensed[j] = (joint.lower + joint.upper) / 2 + between(world.stream, -half, half)
        if room(world.chain, world.sensed, 0.0) >= 0:
            return


@kernel
def look(world: ArmWorld, j: int, tip: Vector, sight: Record) -> None:
    """What segment j sees."""
    chain, scale, last = world.chain, 1 / world.rules.reach, len(world.sensed) - 1
    joint, frame = chain.joints[j], chain.frames[j + 1]
    origin = vector(frame.origin)
    store(sight.tip, times(into(frame.axes, minus(tip, origin)), scale))
    store(sight.goal, times(into(frame.axes, minus(vector(world.state[0].goal), origin)), scale))
    store(sight.parent_motion, into(frame.axes, vector(world.motions[j])))
    store(sight.child_motion, into(frame.axes, vector(world.motions[j + 2])))
    child = chain.frames[min(j, last - 1) + 2]
    for axis in range(3):
        store(sight.axes_in_child[axis], into(child.axes, vector(frame.axes[axis])))
    sight.place, sight.child_place = place(world, j), place(world, min(j + 1, last))
    sight.blocked, sight.slides = world.blocked[j], joint.slides
    sight.step = joint.step * scale if joint.slides else joint.step
    sight.room = world.state[0].room / AMPLE


@kernel
def place(world: ArmWorld, j: int) -> float:
    joint = world.chain.joints[j]
    share = (world.sensed[j] - joint.lower) / (joint.upper - joint.lower)
    return share % 1.0 if joint.endless else share


def pose_as_sensed(world: ArmWorld) -> Vector:
    """Put the chain's frames where the sensors say, and return the tip."""
    pose(world.chain, world.sensed)
    return tip_in_base(world.chain)
