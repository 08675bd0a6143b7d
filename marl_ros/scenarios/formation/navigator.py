"""The formation among walls, obstacles and people: trips on a map, and what each robot meets."""

import cmath
import math

from marl_ros.arrays import Record
from marl_ros.compiling import kernel, kernels
from marl_ros.learning.randomness import below, next_bits
from marl_ros.robots import crowd, lidar
from marl_ros.robots.bases import position
from marl_ros.robots.maps.clearance import clearance_and_slope
from marl_ros.robots.plane import length, seen_along, square, unit, write
from marl_ros.robots.planner import find_path, is_open, node_position, space_at
from marl_ros.scenarios.formation.fitting import FACINGS, facing_number, fits
from marl_ros.scenarios.formation.guidance import CHECK_EVERY, Guidance, guide
from marl_ros.scenarios.formation.slot_assignment import AWAY, LEAVING, present_places
from marl_ros.scenarios.formation.state import FormationState
from marl_ros.scenarios.formation.surroundings import BERTH, add_disc
from marl_ros.scenarios.formation.virtual_leader import in_map, set_route

DRAWS = 200_000  # of a pose in which the shape fits, before one without room for it will do
BOX_DRAWS = 200  # of a place for a box, before it is left out
DRAWN_SPARE = 0.02  # m
SHORTEST_TRIP = 3.0  # m, as the crow flies, on a map that is large enough
BOX_SPACE = 0.85  # m from a random box's centre to any wall, which leaves a way round it
STRAYED = 0.1  # m from its place, at which a robot looks for walls between
WAY_AHEAD = 0.3  # m
VEERING = 0.5  # the slope at which a robot that is against a wall steers off it


@kernels
class Navigator(Guidance):
    def draw_start(self, world: FormationState) -> tuple[complex, complex]:
        lidar.forget_all(self.lidars)
        if self.has_lidar:
            lidar.draw_obstacles(self.lidars, self.mapped, self.planner)
        self.plan[0].points, self.plan[0].held, self.plan[0].now = 0, 0.0, 0.0
        self.crowd.stream[0] = next_bits(world.stream)
        for person in range(len(self.crowd.people)):
            crowd.send_away(self.crowd, person)
        for box in range(len(self.crowd.boxes) * self.random_boxes):
            self.crowd.boxes[box].at = crowd.NOWHERE
        if len(self.start):
            return self.start[0], self.start[1]
        return _draw_pose(self, world, crowd.NOWHERE + 0j)

    def may_start_at(self, beside: complex, spot: complex, clearance: float) -> bool:
        space = min(space_at(self.mapped, spot), crowd.crowd_clearance(self.crowd, spot))
        return space >= clearance and is_open(self.mapped, beside, spot, clearance / 2)

    def draw_goal(self, world: FormationState, start: complex) -> bool:
        if len(self.nodes) == 0:
            return False
        waypoint = world.virtual_leader.route[0]
        waypoint.at, waypoint.facing = _draw_pose(self, world, start)[0], 0j
        waypoint.speed, waypoint.wait = world.script.speed, 0.0
        set_route(world.virtual_leader.frame[0], 1)
        return True

    def draw_boxes(self, world: FormationState) -> None:
        leader, boxes = world.virtual_leader, self.crowd.boxes
        places = present_places(world.assignment)
        reach = BOX_SPACE
        for k in range(len(places)):
            reach = max(reach, BOX_SPACE + length(places[k].offset))
        for box in range(len(boxes) * self.random_boxes):
            for _ in range(BOX_DRAWS):
                at = node_position(self.mapped, self.nodes[below(world.stream, len(self.nodes))])
                space = min(space_at(self.mapped, at), crowd.crowd_clearance(self.crowd, at))
                for robot in range(len(world.robots)):
                    space = min(space, length(world.near.things[robot].at - at))
                for k in range(leader.frame[0].waypoints):
                    space = min(space, length(leader.route[k].at - at) - reach + BOX_SPACE)
                if space >= BOX_SPACE:
                    boxes[box].at = at
                    break

    def lead(self, world: FormationState, budget: float) -> None:
        guide(self, world, budget)
        slots = world.assignment.slots
        for robot in range(len(slots)):
            slot, here = slots[robot], position(world.sensed[robot])
            if slot.role == LEAVING and slot.is_new:
                slot.spot = _parking_spot(self, world, robot)
            if slot.is_new or (int(world.outcome[0].steps) + robot) % CHECK_EVERY == 0:
                self.ways[robot] = 0j if slot.role == AWAY else _way_round(self, world, robot)
            space = min(space_at(self.mapped, here), crowd.crowd_clearance(self.crowd, here))
            world.outcome[0].overlaps += space < world.base.radius

    def look_for_walls(self, world: FormationState, robot: int, sight: Record) -> None:
        here, frame = world.near.things[robot].at, world.virtual_leader.frame[0]
        radius, way = world.base.radius + world.episode[0].margin + BERTH, 0j
        space, slope = clearance_and_slope(self.planner.field, here)
        if self.ways[robot] != 0:
            way = unit(self.ways[robot] - here)
        if slope != 0 and space < world.base.radius + world.near.sight:
            add_disc(sight.discs, seen_along(-unit(slope) * space, frame.axis), radius)
            error = _place(world, robot) - here
            if space < radius and length(error) > STRAYED:  # the filter would hold it at the wall
                way = unit(error) if way == 0 else way
                way = unit(way + unit(slope) * VEERING * min((radius - space) / BERTH, 1.0))
        write(sight.way, seen_along(way, frame.axis) * WAY_AHEAD)

    def braked(self, world: FormationState, robot: int, speed: float, turn: float) -> float:
        here, near = world.near.things[robot].at, world.near
        travel = world.robots[robot].heading * math.copysign(1.0, speed)
        radius, run = world.base.radius + world.episode[0].margin, abs(speed) * near.stopping_time
        least = min(radius, space_at(self.mapped, here) - 1e-6)
        for k in range(3):  # the headings that the turn passes through
            direction = travel * cmath.rect(1.0, turn * near.stopping_time * k / 2)
            run = min(run, lidar.free_run(self.lidars, robot, here, direction, radius))
            for tenths in range(1, 11):
                if space_at(self.mapped, here + direction * (run * tenths / 10)) < least:
                    run *= (tenths - 1) / 10
                    break
        return math.copysign(run / near.stopping_time, speed)

    def move_and_scan(self, world: FormationState) -> None:
        states = world.sensed
        crowd.walk(self.crowd, self.mapped, states, world.base.radius, world.virtual_leader.period)
        if self.has_lidar:
            for robot in range(len(states)):
                rays, ranges = self.lidars.directions, self.lidars.ranges[robot]
                crowd.cast_rays(self.crowd, self.mapped, states, robot, rays, ranges)


@kernel
def _place(world: FormationState, robot: int) -> complex:
    """Where a robot should be, in the map."""
    frame, slot = world.virtual_leader.frame[0], world.assignment.slots[robot]
    return in_map(frame, slot.offset) if slot.placed and not frame.single_file else slot.spot


@kernel
def _draw_pose(
    guidance: Guidance, world: FormationState, far_from: complex
) -> tuple[complex, complex]:
    """A random position and heading in the map's largest region, with room for the shape if any."""
    places, stream, at, axis = present_places(world.assignment), world.stream, 0j, 0j
    for draw in range(3 * DRAWS):
        at = node_position(guidance.mapped, guidance.nodes[below(stream, len(guidance.nodes))])
        axis = facing_number(below(stream, FACINGS))
        needed = places if draw < 2 * DRAWS else places[:1]
        is_far = draw % (2 * DRAWS) >= DRAWS // 2 or length(at - far_from) >= SHORTEST_TRIP
        if is_far and fits(guidance.mapped, needed, at, axis, DRAWN_SPARE):
            break
    return at, axis


@kernel
def _way_round(guidance: Guidance, world: FormationState, robot: int) -> complex:
    """The farthest point in view on the path from a robot to its place, or 0 if that is in view."""
    planner, here, path = guidance.planner, world.near.things[robot].at, guidance.scratch
    place = _place(world, robot)
    if square(place - here) < STRAYED * STRAYED:
        return 0j
    radius = min(planner.least, min(space_at(planner, here), space_at(planner, place)) - 0.01)
    if is_open(planner, here, place, radius):
        return 0j
    way = 0j
    for k in range(1, find_path(planner, here, place, 0.0, path)):
        is_far_enough = way != 0 and length(way - here) > STRAYED
        if is_far_enough and not is_open(planner, here, path[k].at, radius):
            break
        way = path[k].at
    return way


@kernel
def _parking_spot(guidance: Guidance, world: FormationState, robot: int) -> complex:
    """The robot's spot if no wall is in the way; else the one in view farthest from the rest."""
    planner, things, spot = guidance.planner, world.near.things, world.assignment.slots[robot].spot
    here, best, most = things[robot].at, things[robot].at, 0.0
    if is_open(planner, here, spot, planner.least):
        return spot
    radius = min(planner.least, space_at(planner, here))
    for k in range(3 * FACINGS):
        spot, space = here + facing_number(k) * (0.5 * (1 + k // FACINGS)), math.inf
        for other in range(len(world.robots)):
            space = min(space, math.inf if other == robot else length(things[other].at - spot))
        for point in range(guidance.plan[0].points):
            space = min(space, length(guidance.path[point].at - spot))
        if space > most and is_open(planner, here, spot, radius):
            best, most = spot, space
    return best
