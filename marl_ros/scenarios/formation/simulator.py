"""A formation's robots, walls, obstacles and people in PyBullet."""

import numpy as np
from numpy.typing import NDArray

from marl_ros.arrays import Floats
from marl_ros.compiling import bound
from marl_ros.physics.bases import TIME_STEP, Bases
from marl_ros.physics.bullet import Bullet
from marl_ros.physics.crowd import CrowdBodies, add_cylinder, scan
from marl_ros.physics.simulator import Simulator
from marl_ros.physics.walls import add_walls
from marl_ros.robots.bases import X, Y
from marl_ros.robots.crowd import walk
from marl_ros.scenarios.formation.navigator import Navigator
from marl_ros.scenarios.formation.task import OBSTACLE_HEIGHT, Formation
from marl_ros.scenarios.formation.world import FormationWorld

TRAIL_DOTS = 200  # for the whole team
GREEN, GREY, BLUE = (0.45, 0.85, 0.5, 1), (0.55, 0.5, 0.45, 1), (0.55, 0.7, 0.95, 1)


class FormationSimulator(Simulator):
    steps_per_frame = 6

    def __init__(self, task: Formation, world: FormationWorld, gui: bool = False) -> None:
        self.task, self.world = task, world
        self.bullet = bullet = Bullet(task.period, gui, TIME_STEP)
        self.robots = Bases(bullet, [task.description] * len(task.agents), task.base)
        for obstacle in task.settings.obstacles:
            pillar = add_cylinder(bullet, obstacle.radius, OBSTACLE_HEIGHT, GREY)
            bullet.move(pillar, (*obstacle.at, OBSTACLE_HEIGHT / 2))
        if task.floor and task.floor.grid:
            add_walls(bullet, task.floor.grid)
        self._crowd = None
        if isinstance(navigator := world.navigator, Navigator) and task.settings.has_crowd:
            self._crowd = CrowdBodies(bullet, navigator.crowd)
            self._walk = bound(walk, navigator.crowd, navigator.mapped, world.sensed)
        self._marks: list[int] = []  # made for the first picture, since every body slows a step
        self._trail: list[int] = []
        self._dots_shown = 0
        self._distance = 0.0
        bullet.resetDebugVisualizerCamera(4, 0, -55, (0.5, 0, 0))

    def reset(self) -> None:
        self.robots.reset(self.world.sensed)
        if self._crowd:
            self._crowd.reset()
        self._dots_shown, self._distance = 0, 0.0

    def step(self) -> None:
        self.robots.drive(self.world.command)
        self.touched = False
        for substep in range(self.bullet.substeps):
            self.bullet.stepSimulation()
            if substep % 3 == 2 or substep == self.bullet.substeps - 1:
                self.touched |= self.robots.collided()
        self.robots.read(self.world.sensed)
        if self._crowd:
            self._walk(self.task.base.radius, self.task.period)
            self._crowd.move_people()
        if (ranges := self.task.ranges(self.world)) is not None:
            scan(self.bullet, self.world.sensed, ranges)

    def picture(self, width: int, height: int) -> NDArray[np.uint8]:
        positions = self.world.sensed[:, [X, Y]]
        self._mark_places()
        self._extend_trails(positions)
        centre = positions.mean(axis=0)
        wanted = 3.2 * np.linalg.norm(positions - centre, axis=1).max() + 1.6
        self._distance = max(wanted, 0.98 * self._distance)
        return self.bullet.photograph((*centre, 0), self._distance, 0, -60, (width, height))

    def caption(self) -> str:
        """The shape and its error. A simulator node's world has neither, only the robots."""
        episode, team = self.world.episode[0], self.world.assignment.team[0]
        if not episode["anchored"] or not self.world.assignment.slots["placed"].any():
            return f"{len(self.task.agents)} robots"
        shape = self.task.settings.shape_names[team["shape"]]
        if self.world.virtual_leader.frame["single_file"][0]:
            shape = "single file"
        return f"{shape}, all within {100 * episode['lag']:.1f} cm"

    def close(self) -> None:
        self.bullet.close()

    def _mark_places(self) -> None:
        slots, frame = self.world.assignment.slots, self.world.virtual_leader.frame[0]
        if not self._marks:
            radius = 1.3 * self.task.base.radius
            self._marks = [add_cylinder(self.bullet, radius, 0.002, GREEN, False) for _ in slots]
        for mark, slot in zip(self._marks, slots, strict=True):
            place = frame["origin"] + frame["axis"] * slot["offset"]
            self.bullet.move(mark, (place.real, place.imag, 0.001 if slot["placed"] else -1))

    def _extend_trails(self, positions: Floats) -> None:
        if self._dots_shown == 0:
            for dot in self._trail:
                self.bullet.move(dot, (0, 0, -1))
        for x, y in positions:
            if self._dots_shown == len(self._trail) < TRAIL_DOTS:
                self._trail.append(
                    self.bullet.add_box((0.012, 0.012, 0.003), (0, 0, 0), BLUE, False)
                )
            self.bullet.move(self._trail[self._dots_shown % TRAIL_DOTS], (x, y, 0))
            self._dots_shown += 1
