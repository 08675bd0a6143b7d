"""The arm's episodes, rewards and fast model."""

import math
from typing import NamedTuple

from marl_ros.arrays import Floats, Ints, Record, Records, record
from marl_ros.compiling import kernel, kernels
from marl_ros.coordination.agent import FIRST, MIDDLE, NOBODY, TERMINAL, TRUNCATED
from marl_ros.learning.randomness import Stream, between, restart, uniform
from marl_ros.robots.arm.chain import Chain, pose, room, tip_in_base, tip_motion
from marl_ros.robots.arm.inverse import POINT, POSE, Target, tool_pose, turn_to
from marl_ros.robots.arm.planner import copy, follow_route, forget_route
from marl_ros.robots.arm.safety import AMPLE, Move, filter_move, grant_slack, revoke_slack
from marl_ros.robots.vectors import Vector, into, minus, norm, store, times, vector
from marl_ros.scenarios.arm.guide import (
    ALONE,
    DIRECT,
    LINE,
    ROUTE,
    UNDECIDED,
    Guide,
    restart_guide,
    reward_guided,
    steer,
)

OUTCOME = record(
    success=float,
    steps=float,
    distance=float,
    contacts=float,
    angle=float,
    planned=float,  # 1 if the planner's route was followed for any of it
    drill=float,  # 1 for a training episode in following a route
    trial=float,  # 1 for a whole program of goals
)
STATE = record(
    goal=(float, (3,)),
    goal_x=(float, (3,)),  # the tool's axes there
    goal_z=(float, (3,)),
    kind=int,  # how much of that counts
    is_waiting=bool,  # whether the arm keeps still, and its episode goes on, for the gripper
    room=float,
    closeness=float,
    room_is_known=bool,
    has_slack=bool,
    has_begun=bool,
    jams_at=float,
)
JAW = record(command=float, sensed=float)  # from 0, closed, to 1, open


# A step earns the fall in log(distance + NEAR · reach), less STEP_COST. With the logarithm, the
# last centimetres pay better than the first.
NEAR = 0.15
STEP_COST = 0.25
# A user's next goal finds the arm anywhere, so this share of training starts from anywhere too.
WIDE_STARTS = 0.25
# This share of training episodes are drills: the first steps of a route to a pose. They are short
# since a guided step pays at once, and a long future would drown that.
DRILLS, DRILL_STEPS = 0.3, 3
MOST_DRAWS = 20_000


class Jam(NamedTuple):
    joint: int  # or NOBODY
    episode: int
    step: int


class Rules(NamedTuple):
    reach: float
    max_steps: int
    goal: Vector  # of every episode, or NaN for a random one each
    kind: int  # of a random goal
    start: Floats  # of every episode, or NaN for a random one each
    starts_from_last: bool
    can_be_guided: bool  # whether the segments' tables tell guided steps from others
    plans: bool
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
    guide: Guide
    jaw: Records

    def begin(self, seed: int, episode: int, training: bool) -> None:
        restart(self.stream, seed, 2 * episode + training)
        state, rules, jam = self.state[0], self.rules, self.rules.jam
        planner = self.guide.planner
        if state.has_slack:
            revoke_slack(self.chain)
        copy(self.sensed, planner.probe)
        jammed = jam.joint != NOBODY and episode >= jam.episode
        state.jams_at = jam.step * (episode == jam.episode) if jammed else math.inf
        stuck = jam.joint if state.jams_at == 0 else NOBODY
        if stuck != NOBODY:  # somewhere new each time, but the same for the goal and the start
            draw_pose(self, 0.5)
        draw_pose(self, 1.0, stuck)
        copy(self.sensed, planner.route[0])
        tool, is_random = tool_pose(self.chain), math.isnan(rules.goal[0])
        draw_pose(self, 1.0 if training and uniform(self.stream) < WIDE_STARTS else 0.5, stuck)
        is_drill = training and rules.can_be_guided and uniform(self.stream) < DRILLS
        store(state.goal, tool.position if is_random or is_drill else rules.goal)
        store(state.goal_x, tool.x)
        store(state.goal_z, tool.z)
        if not training and rules.starts_from_last and state.has_begun:
            copy(planner.probe, self.sensed)
        elif not training and not math.isnan(rules.start[0]):
            copy(rules.start, self.sensed)
        restart_clock(self)
        state.kind = POSE if is_drill else rules.kind if is_random and not training else POINT
        state.has_begun, planner.stream[0] = True, self.stream[0]
        if training:  # which never calls the planner: a drill's route is straight to the drawn pose
            restart_guide(self.guide, ROUTE if is_drill else ALONE, False)
            self.outcome[0].drill = planner.search[0].waypoints = int(is_drill)

    def perceive(self, percepts: Records) -> int:
        chain, rules, state, outcome = self.chain, self.rules, self.state[0], self.outcome[0]
        guidance, solver = self.guide.state[0], self.guide.planner.solver
        outcome.steps += 1
        if outcome.steps == 0 or not _is_as_commanded(self) or state.has_slack:
            state.has_slack = grant_slack(chain, self.sensed, outcome.steps == 0)
            state.room_is_known = False
        pose(chain, self.sensed)
        tool, goal = tool_pose(chain), goal_of(self)
        tip = tool.position
        outcome.distance, outcome.angle = norm(minus(goal.position, tip)), norm(turn_to(tool, goal))
        closeness = -math.log(max(outcome.distance, solver.tolerance) + NEAR * rules.reach)
        reward, state.closeness = closeness - state.closeness - STEP_COST, closeness
        for j in range(len(percepts)):
            percepts[j].reward = reward if outcome.steps else 0.0
        if guidance.mode >= DIRECT and outcome.steps:
            reward_guided(self.guide, chain, self.sensed, percepts)
        phase = _phase(self)
        if phase < TERMINAL and not state.is_waiting and (guidance.mode != ALONE or guidance.plans):
            if not steer(self.guide, chain, self.sensed, goal, self.move.allowed):
                phase = TRUNCATED
            outcome.planned = guidance.mode == ROUTE
        for j in range(len(percepts)):
            motion = tip_motion(chain, j, tip)
            store(self.motions[j + 1], times(motion, 1 / (norm(motion) + 1e-9)))
        for j in range(len(percepts)):
            percept = percepts[j]
            percept.phase = phase
            percept.parents[0] = j - 1 if j > 0 else NOBODY
            percept.children[0] = j + 1 if j + 1 < len(percepts) else NOBODY
            look(self, j, tip, percept.sight)
        return phase

    def baseline(self, decisions: Records) -> None:
        """The planner's route, followed exactly; on a line, least squares."""
        guidance, planner = self.guide.state[0], self.guide.planner
        if guidance.mode != LINE and not guidance.is_classical:
            guidance.mode, guidance.plans, guidance.is_classical = ROUTE, True, True
            forget_route(planner, 0.0)
            follow_route(planner, self.chain, self.sensed, goal_of(self), True)
        if guidance.mode == ROUTE:
            guidance.pace = self.outcome[0].planned = 1.0
            self.guide.carried[:] = 0.0
        moves = planner.move if guidance.mode == ROUTE else planner.solver.shares
        for j in range(len(decisions)):
            decisions[j].control[0] = moves[j]

    def actuate(self, decisions: Records) -> None:
        chain, state, move, guidance = self.chain, self.state[0], self.move, self.guide.state[0]
        for j in range(len(decisions)):
            share = decisions[j].control[0]
            share = min(max(share, -1.0), 1.0) if math.isfinite(share) else 0.0
            move.wanted[j] = (
                0.0 if state.is_waiting else self.guide.carried[j] + share * guidance.pace
            )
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
        self.jaw[0].sensed = self.jaw[0].command


@kernel
def goal_of(world: ArmWorld) -> Target:
    state = world.state[0]
    return Target(vector(state.goal), vector(state.goal_x), vector(state.goal_z), state.kind)


@kernel
def restart_clock(world: ArmWorld) -> None:
    """Begin an episode from where the arm is, towards the point that is set."""
    outcome, state = world.outcome[0], world.state[0]
    outcome.steps, outcome.contacts, outcome.planned = -1, 0, 0
    outcome.drill = outcome.trial = 0
    state.room, state.room_is_known, state.kind, state.is_waiting = AMPLE, False, POINT, False
    restart_guide(world.guide, UNDECIDED if world.rules.can_be_guided else ALONE, world.rules.plans)
    for j in range(len(world.sensed)):
        world.blocked[j] = world.move.allowed[j] = 0.0


@kernel
def draw_pose(world: ArmWorld, share: float, stuck: int = NOBODY) -> None:
    """A uniformly random clear pose, within the middle `share` of each joint's range."""
    for _ in range(MOST_DRAWS):
        for j in range(len(world.sensed)):
            if j == stuck:
                continue
            joint = world.chain.joints[j]
            half = share * (joint.upper - joint.lower) / 2
            world.sensed[j] = (joint.lower + joint.upper) / 2 + between(world.stream, -half, half)
        if room(world.chain, world.sensed, 0.0) >= 0:
            return


@kernel
def _is_as_commanded(world: ArmWorld) -> bool:
    is_there = True
    for j in range(len(world.sensed)):
        is_there &= world.sensed[j] == world.command[j]
    return is_there


@kernel
def _phase(world: ArmWorld) -> int:
    outcome, guidance, solver = world.outcome[0], world.guide.state[0], world.guide.planner.solver
    is_due = guidance.via + 1 >= guidance.vias and not world.state[0].is_waiting
    is_near = outcome.distance <= solver.tolerance and outcome.angle <= solver.angle_tolerance
    outcome.success = is_due and is_near
    if outcome.success or (outcome.drill and outcome.steps == DRILL_STEPS):
        return TERMINAL
    if outcome.steps >= world.rules.max_steps + guidance.vias:
        return TRUNCATED
    return FIRST if outcome.steps == 0 else MIDDLE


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
    sight.guided = world.guide.state[0].mode >= DIRECT
    if sight.guided:
        solver = world.guide.planner.solver
        copy(solver.error, sight.error)
        copy(solver.motions[j], sight.motion)
        copy(solver.gains[j], sight.gain)
        copy(solver.gains[min(j + 1, last)], sight.child_gain)
        sight.share = solver.shares[j]


@kernel
def place(world: ArmWorld, j: int) -> float:
    joint = world.chain.joints[j]
    share = (world.sensed[j] - joint.lower) / (joint.upper - joint.lower)
    return share % 1.0 if joint.endless else share


@kernel
def pose_as_sensed(world: ArmWorld) -> Vector:
    """Put the chain's frames where the sensors say, and return the tip."""
    pose(world.chain, world.sensed)
    return tip_in_base(world.chain)
