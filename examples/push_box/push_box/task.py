"""Three Burgers push a box to the map's origin. Points in the plane are complex numbers."""

import cmath
import math
from pathlib import Path
from typing import NamedTuple

import numpy as np

import marl_ros as marl
from marl_ros import NOBODY, between, heading, kernel, kernels, position, put, yaw

PERIOD, TIME_LIMIT = 0.2, 300  # seconds in a step, and steps in an episode
HALF, TOLERANCE = 0.2, 0.15  # m: half of the box's side, and the goal's radius
APART = 0.28  # m between robots, below which neither may drive towards the other
DISCS = (
    (-0.03, 0.069),
    (0.08j, 0.033),
    (-0.08j, 0.033),
)  # a Burger's body and wheels: place, radius
DIRECTIONS = 12  # to drive in; action 0 stands still
# An agent sees in the frame of the box, with x towards the goal.
SIGHT = marl.record(place=(float, 2), mate=(float, 2), facing=float, box_yaw=float, way=float)
FEATURES = ("x", "y", "box_yaw", "facing", "mate_x", "mate_y", "way")


@kernels
class Pusher(NamedTuple):
    base: marl.Base

    def describe(self, sight, commands, features):
        for axis in range(2):  # finest near the box
            features[axis] = 0.5 + 0.75 * sight.place[axis] / (abs(sight.place[axis]) + 0.5)
            features[4 + axis] = min(max(0.5 + sight.mate[axis], 0), 1)
        features[2], features[3] = sight.box_yaw / (math.pi / 2) % 1, sight.facing / math.tau % 1
        features[6] = min(sight.way, 1)

    def act(self, sight, commands, action, control):
        """Turn towards the action's direction, and drive as far as the robot faces it."""
        error = cmath.phase(cmath.rect(1.0, action * math.tau / DIRECTIONS - sight.facing))
        control[0] = self.base.max_speed * max(math.cos(error), 0) ** 2 if action else 0
        control[1] = min(max(3 * error, -2.5), 2.5) if action else 0


@kernels
class Floor(NamedTuple):
    base: marl.Base
    sensed: np.ndarray  # a row for each robot, and last the box's
    command: np.ndarray  # each robot's speed and turn rate
    order: np.ndarray
    outcome: np.ndarray
    potentials: np.ndarray  # a step earns an agent the rise in its potential
    stream: np.ndarray

    def begin(self, seed, episode, training):
        stream, count = self.stream, len(self.order)
        marl.restart(stream, seed, 2 * episode + training)
        box = cmath.rect(between(stream, 0.8, 1.5), between(stream, 0, math.tau))
        put(self.sensed[-1], box, between(stream, 0, math.tau))
        first = between(stream, 0, math.tau)
        for k in range(count):  # on all sides of the box
            offset = cmath.rect(between(stream, 0.5, 0.9), first + k * math.tau / count)
            put(self.sensed[k], box + offset, between(stream, 0, math.tau))
        self.outcome[0].steps, self.outcome[0].contacts = -1, 0

    def perceive(self, percepts):
        outcome, box = self.outcome[0], position(self.sensed[-1])
        outcome.steps, outcome.success = outcome.steps + 1, abs(box) < TOLERANCE
        phase = marl.FIRST if outcome.steps == 0 else marl.MIDDLE
        if outcome.success or outcome.steps >= TIME_LIMIT:
            phase = marl.TERMINAL if outcome.success else marl.TRUNCATED
        to_goal = cmath.phase(-box)
        turn = cmath.rect(1.0, -to_goal)
        for k in range(len(percepts)):
            percept, robot, sight = percepts[k], self.sensed[k], percepts[k].sight
            place, mate = (position(robot) - box) * turn, nearest_mate(self.sensed, k) * turn
            sight.place[0], sight.place[1] = place.real, place.imag
            sight.mate[0], sight.mate[1], sight.way = mate.real, mate.imag, abs(box)
            sight.facing, sight.box_yaw = yaw(robot) - to_goal, yaw(self.sensed[-1]) - to_goal
            # Bring the box home, and get round behind it. Do not stand, crowd or be in its way.
            potential = -10 * abs(box) - 2 * abs(place) - 2 * abs(cmath.phase(-place))
            is_in_way = place.real > -0.05 and abs(place) < 0.42
            cost = 0.2 * (self.command[k, 0] < 0.03) + 0.2 * (abs(mate) < 0.3) + 0.4 * is_in_way
            percept.reward = potential - self.potentials[k] - cost if outcome.steps else 0
            percept.phase, self.potentials[k] = phase, potential
            percept.parents[0] = percept.children[0] = NOBODY
        return phase

    def actuate(self, decisions):
        """The safety filter: a robot may always turn, but not drive at a team-mate who is near."""
        for k in range(len(decisions)):
            self.command[k, 0], self.command[k, 1] = (
                decisions[k].control[0],
                decisions[k].control[1],
            )
            for other in range(len(decisions)):
                gap = position(self.sensed[other]) - position(self.sensed[k])
                if abs(gap) < APART and (gap / heading(self.sensed[k])).real > 0:
                    self.command[k, 0] = 0

    def advance(self):
        """The box slides off the robots. Any that it then still overlaps has jammed it."""
        stream, box = self.stream, self.sensed[-1]
        for _ in range(2):
            for k in range(len(self.command)):
                robot, speed, turn = self.sensed[k], self.command[k, 0], self.command[k, 1]
                grip = between(stream, 0.85, 1.1), between(stream, 0.85, 1.1)
                marl.drive(self.base, robot, speed, turn, PERIOD / 2, grip)
                for disc in DISCS:
                    depth, lever = overlap(box, robot, *disc)
                    if depth:  # the further off centre, the more it turns; friction is noise
                        slide = depth / (1 + lever**2 / HALF**2)
                        moved = position(box) + slide * complex(1, between(stream, -0.8, 0.8))
                        put(box, moved, yaw(box) + abs(slide) * lever / HALF**2)
            for robot in self.sensed[:-1]:
                for disc in DISCS:
                    depth, _ = overlap(box, robot, *disc)
                    robot[0], robot[1] = robot[0] - depth.real, robot[1] - depth.imag


@kernel
def nearest_mate(states, k):
    nearest = 100 + 0j
    for other in range(len(states) - 1):
        gap = position(states[other]) - position(states[k])
        nearest = gap if other != k and abs(gap) < abs(nearest) else nearest
    return nearest


@kernel
def overlap(box, robot, place, radius):
    """How far one of a robot's discs is inside the box, as a vector, and that push's lever arm."""
    if abs(box[0] - robot[0]) > 0.4 or abs(box[1] - robot[1]) > 0.4:
        return 0j, 0.0
    local = (position(robot) + place * heading(robot) - position(box)) / heading(box)
    contact = complex(min(max(local.real, -HALF), HALF), min(max(local.imag, -HALF), HALF))
    if not 0 < abs(contact - local) < radius:
        return 0j, 0.0
    normal, depth = (contact - local) / abs(contact - local), radius - abs(contact - local)
    return depth * normal * heading(box), (contact.conjugate() * normal).imag


class PushBox(marl.BasesTask):
    name, headline, period = "push_box", "success_rate", PERIOD
    action_names = ("stay", *(f"{360 * k // DIRECTIONS}°" for k in range(1, DIRECTIONS + 1)))
    agents, objects = tuple(marl.robot_names(3)), ("box",)

    def __init__(self, settings):
        super().__init__(settings)
        self.spec = marl.AgentSpec(Pusher(self.base), SIGHT, FEATURES, 1 + DIRECTIONS, 2, 1)

    def world(self):
        sensed, command = np.zeros((4, marl.STATE_SIZE)), np.zeros((3, marl.COMMAND_SIZE))
        outcome = np.zeros(1, marl.record(steps=float, success=float, contacts=float))
        stream = np.zeros(1, np.uint64)
        return Floor(self.base, sensed, command, np.arange(3), outcome, np.zeros(3), stream)

    def summarise(self, outcomes):
        return {
            "success_rate": float(outcomes["success"].mean()),
            "mean_seconds": float(outcomes["steps"].mean() * PERIOD),
            "contacts": int(outcomes["contacts"].sum()),
        }

    def signature(self):
        return {"box": 2 * HALF}

    def models(self):
        return {**super().models(), "box": marl.read_urdf(Path(__file__).with_name("box.urdf"))}

    def circles(self, world):
        return [(0j, TOLERANCE)]
