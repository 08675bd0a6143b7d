"""A formation's rules and fast model: a step's percepts and rewards, and the filtered commands.

Delay is added here, between the agents and the robots, so it is the same on every back end.
"""

import math

from marl_ros.arrays import Floats, Record, Records
from marl_ros.compiling import kernel, kernels
from marl_ros.coordination.agent import FIRST, NOBODY
from marl_ros.learning.randomness import restart
from marl_ros.robots.bases import drive, heading, position, within_limits
from marl_ros.robots.plane import length, point, seen_along
from marl_ros.scenarios.formation import progress
from marl_ros.scenarios.formation.baseline import follow, slowing
from marl_ros.scenarios.formation.directions import quarter_turns
from marl_ros.scenarios.formation.episodes import draw_episode
from marl_ros.scenarios.formation.member import SLOWING, clear_way, course
from marl_ros.scenarios.formation.sensing import (
    look_about,
    look_along_edges,
    measure,
    planned_target,
    predict,
)
from marl_ros.scenarios.formation.slot_assignment import AWAY, LEAVING
from marl_ros.scenarios.formation.state import FormationState
from marl_ros.scenarios.formation.surroundings import safe_speed
from marl_ros.scenarios.formation.virtual_leader import move_frame

MOST_SLOWING = 0.84  # which leaves the plan a little over the speed at which it gives up
FORESIGHT = 0.6  # s
NEAR = 0.0002  # m


@kernels
class FormationWorld(FormationState):
    def begin(self, seed: int, episode: int, training: bool) -> None:
        restart(self.stream, seed, 2 * episode + training)
        draw_episode(self, training)

    def perceive(self, percepts: Records) -> int:
        frame, slots = self.virtual_leader.frame[0], self.assignment.slots
        self.outcome[0].steps += 1
        progress.close_auction(self)
        if not self.episode[0].anchored:
            progress.anchor(self)
        move_frame(frame, self.virtual_leader.period)
        measure(self)
        progress.make_changes(self)
        self.navigator.lead(self, progress.speed_budget(self))
        predict(self)
        total = worst = 0.0
        for robot in range(len(slots)):
            look_about(self, robot, percepts[robot].sight)
            look_along_edges(self, robot, percepts[robot].sight)
            distance = _reward(self, robot, percepts[robot])
            if slots[robot].placed:
                total, worst = total + distance, max(worst, distance)
            elif slots[robot].role == LEAVING and distance < self.script.tolerance:
                progress.park(self, robot)
        phase = progress.keep_score(self, total / self.assignment.team[0].members, worst)
        for robot in range(len(slots)):
            slot, percept = slots[robot], percepts[robot]
            percept.phase, slot.is_new = FIRST if slot.is_new else phase, False
            percept.parents[0] = slot.parent
            for port in range(len(slot.children)):
                percept.children[port] = slot.children[port]
        return phase

    def baseline(self, decisions: Records) -> None:
        sight, episode = self.sights[0], self.episode[0]
        for robot in range(len(decisions)):
            look_about(self, robot, sight)
            target = clear_way(sight, planned_target(self, robot, self.robots[robot].expected))
            follow(self.gains, self.member, target, point(sight.heading), decisions[robot].control)
            if self.script.pacing:
                decisions[robot].control[SLOWING] = episode.is_measured * slowing(episode.lag)

    def actuate(self, decisions: Records) -> None:
        episode, pending, now = self.episode[0], self.pending, int(self.outcome[0].steps)
        lag = self.script.is_simulated * episode.delay / self.virtual_leader.period
        latest, share = now % len(pending), lag - int(lag)
        due, overdue = (now - int(lag)) % len(pending), (now - int(lag) - 1) % len(pending)
        # A slow robot that is far from its place gains next to nothing by any action, and would
        # unlearn the way there. So in training it is slow only while the team is in order.
        is_in_order = episode.formed and episode.lag < progress.STRAGGLING
        may_be_slow = self.script.is_simulated and (is_in_order or not episode.is_training)
        for robot in range(len(decisions)):
            speed, turn = decisions[robot].control[0], decisions[robot].control[1]
            if self.assignment.slots[robot].role == AWAY:
                speed = turn = 0.0
            speed, turn = within_limits(self.base, max(speed, self.member.lowest_speed), turn)
            facing = self.robots[robot].heading
            speed = safe_speed(self.near, robot, facing, speed, turn, episode.margin)
            speed = self.navigator.braked(self, robot, speed, turn)
            pending[latest, robot, 0], pending[latest, robot, 1] = speed, turn
            for k in range(2):
                newer, older = pending[due, robot, k], pending[overdue, robot, k]
                self.command[robot, k] = newer + share * (older - newer)
            top_speed = self.robots[robot].top_speed
            if may_be_slow and 0 < top_speed < self.base.max_speed:
                _hold_back(self.command[robot], top_speed, self.base.track)
        leader = self.assignment.team[0].leader
        if self.script.pacing and leader != NOBODY:
            episode.slowing = min(max(decisions[leader].control[SLOWING], 0.0), MOST_SLOWING)

    def advance(self) -> None:
        for robot in range(len(self.robots)):
            speed, turn = self.command[robot, 0], self.command[robot, 1]
            grip = self.robots[robot].grip[0], self.robots[robot].grip[1]
            drive(self.base, self.sensed[robot], speed, turn, self.virtual_leader.period, grip)
        self.navigator.move_and_scan(self)


@kernel
def _hold_back(command: Floats, top_speed: float, track: float) -> None:
    """What a slow robot's wheels make of a command: the same arc, at their own top speed."""
    excess = max((abs(command[0]) + abs(command[1]) * track / 2) / top_speed, 1.0)
    command[0], command[1] = command[0] / excess, command[1] / excess


@kernel
def _reward(world: FormationState, robot: int, percept: Record) -> float:
    """Write a robot's reward, and return its distance d from its place.

    The reward is the rise in the potential -√(d + FORESIGHT·v·θ + NEAR). Here v is the speed that
    would close on the place, and θ the angle from the robot's heading to that course, in right
    angles. The root makes millimetres count near the place.
    """
    state, own, axis = world.sensed[robot], world.robots[robot], world.virtual_leader.frame[0].axis
    target = planned_target(world, robot, position(state))
    distance, wanted = length(target.error), course(clear_way(percept.sight, target))
    off_course = abs(quarter_turns(seen_along(wanted * axis, heading(state))))
    astray = FORESIGHT * min(length(wanted), world.base.max_speed) * off_course
    potential = -math.sqrt(distance + astray + NEAR)
    is_first = world.assignment.slots[robot].is_new or world.outcome[0].steps == 0
    percept.reward, own.potential = 0.0 if is_first else potential - own.potential, potential
    return distance
