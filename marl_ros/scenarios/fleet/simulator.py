"""A fleet's robots and walls in PyBullet."""

import numpy as np
from numpy.typing import NDArray

from marl_ros.physics.bases import TIME_STEP, Bases
from marl_ros.physics.bullet import Bullet
from marl_ros.physics.simulator import Simulator
from marl_ros.physics.walls import add_walls
from marl_ros.scenarios.fleet.task import Fleet
from marl_ros.scenarios.fleet.world import FleetWorld


class FleetSimulator(Simulator):
    """Its pictures are plans, which show the commands on a floor of any size."""

    steps_per_frame = 5

    def __init__(self, task: Fleet, world: FleetWorld, gui: bool = False) -> None:
        self.world, self._plan = world, task.sketch(world)
        self.bullet = Bullet(task.period, gui, TIME_STEP)
        descriptions = [model.to_xml_string() for model in task.models().values()]
        self.robots = Bases(self.bullet, descriptions, task.base)
        add_walls(self.bullet, task.grid)

    def reset(self) -> None:
        self.robots.reset(self.world.sensed)
        self.bullet.resetDebugVisualizerCamera(10, 0, -70, (*self.world.sensed[:, :2].mean(0), 0))

    def step(self) -> None:
        self.robots.drive(self.world.command)
        self.touched = False
        for substep in range(self.bullet.substeps):
            self.bullet.stepSimulation()
            if substep % 3 == 2:
                self.touched |= self.robots.collided()
        self.robots.read(self.world.sensed)

    def picture(self, width: int, height: int) -> NDArray[np.uint8]:
        return self._plan.picture(width, height)

    def caption(self) -> str:
        return self._plan.caption()

    def close(self) -> None:
        self.bullet.close()
