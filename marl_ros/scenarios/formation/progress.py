"""The course of an episode: changes to the team, auctions, and when the shape counts as formed.

The error is measured from when every member is within the tolerance of its place, at the start and
after each change. If that takes longer than the way there can explain, it is measured anyway.
"""

import math

from marl_ros.compiling import kernel
from marl_ros.coordination.agent import FIRST, MIDDLE, NOBODY, TRUNCATED
from marl_ros.robots.bases import heading, position
from marl_ros.scenarios.formation import slot_assignment
from marl_ros.scenarios.formation.slot_assignment import (
    AWARDED,
    AWAY,
    CALLED,
    CLOSED,
    LEAVING,
    MEMBER,
    OPEN,
)
from marl_ros.scenarios.formation.state import JOIN, LEAVE, FormationState

PATIENCE = 15.0  # s, and the time for the longest way at half speed
AUCTION_EVERY = 8.0  # s while unformed: robots that block one another can swap places instead
SETTLING = 2.0  # s at rest before setting off, and at the end
STRAGGLING = 0.3  # m from its place, at which the others slow down for a robot
CRUISING, REGROUPING = 0.72, 0.25  # shares of the top speed that places may move at


@kernel
def anchor(world: FormationState) -> None:
    """Put the frame at the leader, and call the first auction."""
    team, slots, episode = world.assignment.team[0], world.assignment.slots, world.episode[0]
    for robot in range(len(slots)):
        slot_assignment.stand_by(slots[robot], slots[robot].role, position(world.sensed[robot]))
        world.robots[robot].velocity, world.robots[robot].readings = 0j, 0
        if team.leader == NOBODY and slots[robot].role == MEMBER:
            team.leader = robot
    frame, leader = world.virtual_leader.frame[0], world.sensed[team.leader]
    frame.origin, frame.axis = position(leader), heading(leader)
    frame.speed = frame.turn = frame.notice = frame.extent = frame.half_width = 0.0
    frame.single_file = False
    episode.anchored, episode.changed, episode.clock = True, False, -1.0
    regroup(world)


@kernel
def close_auction(world: FormationState) -> None:
    """Assign slots to the winners of the auction that the last step opened, if it opened one."""
    team, episode, frame = world.assignment.team[0], world.episode[0], world.virtual_leader.frame[0]
    if team.auction == OPEN and not team.by_contract:
        slot_assignment.award_in_memory(world.assignment, world.near, frame)
        team.auction = AWARDED
    if team.auction == AWARDED:
        longest = slot_assignment.assign_slots(world.assignment, world.near, frame)
        if episode.patience == math.inf or not world.script.fixed_deadline:
            episode.patience = min(episode.patience, PATIENCE + 2 * longest / world.base.max_speed)
        team.auction, episode.since_auction = CLOSED, 0.0
        slot_assignment.list_agents(world.assignment, world.order)


@kernel
def make_changes(world: FormationState) -> None:
    """Let the events that are due happen, and open an auction if one is called for."""
    team, episode = world.assignment.team[0], world.episode[0]
    while episode.events_done < episode.events:
        event = world.events[episode.events_done]
        if event.after > episode.clock:
            break
        episode.events_done, episode.changed = episode.events_done + 1, True
        if event.kind == LEAVE:
            slot_assignment.leave(
                world.assignment, world.near, world.virtual_leader.frame[0], event.subject
            )
        elif event.kind == JOIN:
            slot_assignment.join(world.assignment, world.near, event.subject)
        else:
            team.shape = event.subject
        regroup(world)
    is_stuck = not episode.formed and episode.since_auction > AUCTION_EVERY
    if team.auction == CALLED or (team.auction == CLOSED and is_stuck):
        team.auction, team.round = OPEN, team.round + 1
        slot_assignment.list_agents(world.assignment, world.order)


@kernel
def speed_budget(world: FormationState) -> float:
    """How fast the virtual leader may move any place."""
    episode = world.episode[0]
    if episode.clock < 0:
        return 0.0
    in_order = episode.formed and episode.lag < STRAGGLING
    return world.base.max_speed * (CRUISING if in_order else REGROUPING) * (1 - episode.slowing)


@kernel
def park(world: FormationState, robot: int) -> None:
    world.assignment.slots[robot].role = AWAY
    slot_assignment.list_agents(world.assignment, world.order)


@kernel
def keep_score(world: FormationState, mean_error: float, worst_error: float) -> int:
    """Count a step in which the members were this far from their places. Returns its phase."""
    episode, outcome, frame = world.episode[0], world.outcome[0], world.virtual_leader.frame[0]
    period, is_assigned = world.virtual_leader.period, world.assignment.team[0].auction == CLOSED
    episode.lag = worst_error
    if not episode.formed:
        episode.regrouping += period
        episode.since_auction += period
        episode.formed = is_assigned and worst_error <= world.script.tolerance
        if not episode.changed:
            outcome.forming_time = episode.regrouping
        else:
            outcome.repair_time = max(outcome.repair_time, episode.regrouping)
    is_late = not episode.formed and episode.regrouping > episode.patience
    if is_late:
        outcome.late = 1
    episode.is_measured = is_measured = episode.formed or is_late
    if is_measured and is_assigned:
        outcome.measured_steps += 1
        outcome.error_sum += mean_error
        outcome.worst_error = max(outcome.worst_error, worst_error)
    if episode.clock >= 0:
        episode.clock += period
    elif is_measured:
        episode.clock = min(episode.clock + period / SETTLING, 0.0)
    outcome.arrived = frame.passed == frame.waypoints
    outcome.in_shape = outcome.arrived and episode.formed and not frame.single_file
    outcome.travel_time += period * (episode.clock >= 0 and not outcome.arrived)
    is_done = outcome.arrived and is_measured and episode.events_done == episode.events
    episode.settled = episode.settled + period if is_done else 0.0
    if outcome.steps == 0:
        return FIRST
    if episode.settled < SETTLING and frame.time_left > 0:
        return MIDDLE
    in_order = episode.lag <= world.script.tolerance and not _anyone_leaving(world)
    has_waited = episode.settled > PATIENCE + 2 * frame.extent / world.base.max_speed
    return TRUNCATED if in_order or has_waited or frame.time_left <= 0 else MIDDLE


@kernel
def _anyone_leaving(world: FormationState) -> bool:
    leaving = False
    for robot in range(len(world.robots)):
        leaving |= world.assignment.slots[robot].role == LEAVING
    return leaving


@kernel
def regroup(world: FormationState) -> None:
    """Call an auction. The shape then counts as unformed until every robot is in its new place."""
    episode = world.episode[0]
    episode.is_measured = False
    episode.formed, episode.regrouping, episode.patience = False, 0.0, math.inf
    world.assignment.team[0].auction = CALLED
