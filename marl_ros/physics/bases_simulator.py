"""The PyBullet world of a `BasesTask`: its robots, its objects and its goals, on a floor."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from marl_ros.errors import InputError
from marl_ros.physics.bases import TIME_STEP, Bases
from marl_ros.physics.bullet import Bullet
from marl_ros.physics.simulator import Simulator
from marl_ros.robots.bases import QW, QZ, X, Y, heading, yaw

GREEN = (0.45, 0.85, 0.5, 1)


class BasesSimulator(Simulator):
    """Robots may push objects. If the outcome has `contacts`, any other touch counts as one.

    An object's URDF has its root link on the floor, under its centre of mass.
    """

    steps_per_frame = 2

    def __init__(self, task: Any, world: Any, gui: bool = False) -> None:
        self.task, self.world, self._count = task, world, len(task.agents)
        models = {name: model.to_xml_string() for name, model in task.models().items()}
        if missing := [name for name in (*task.agents, *task.objects) if name not in models]:
            raise InputError(f"{task.name}: PyBullet needs a URDF of {missing[0]} from `models`")
        self.bullet = bullet = Bullet(task.period, gui, TIME_STEP)
        self.robots = Bases(bullet, [models[name] for name in task.agents], task.base)
        self.objects = [bullet.load(models[name]) for name in task.objects]
        self._discs: dict[tuple[int, float], int] = {}  # made for a picture: bodies slow a step
        self._view: tuple[Any, float] | None = None
        bullet.resetDebugVisualizerCamera(3, 0, -55, (0, 0, 0))

    def reset(self) -> None:
        self._view = None
        for body, state in zip(self.objects, self.world.sensed[self._count :], strict=True):
            height = self.bullet.getDynamicsInfo(body, -1)[3][2]
            self.bullet.move(body, (state[X], state[Y], height), yaw(state))
        self.robots.reset(self.world.sensed[: self._count])

    def step(self) -> None:
        self.robots.drive(self.world.command)
        for _ in range(self.bullet.substeps):
            self.bullet.stepSimulation()
        counts = "contacts" in self.world.outcome.dtype.names
        self.touched = counts and self.robots.collided(harmless=self.objects)
        self.robots.read(self.world.sensed[: self._count])
        for body, state in zip(self.objects, self.world.sensed[self._count :], strict=True):
            (x, y, _), (_, _, z, w) = self.bullet.getBasePositionAndOrientation(body)
            (along_x, along_y, _), (_, _, turn) = self.bullet.getBaseVelocity(body)
            state[[X, Y, QZ, QW]] = x, y, z / math.hypot(z, w), w / math.hypot(z, w)
            state[QW + 1 :] = (complex(along_x, along_y) / heading(state)).real, turn

    def picture(self, width: int, height: int) -> NDArray[np.uint8]:
        bullet, circles = self.bullet, self.task.circles(self.world)
        for disc in self._discs.values():
            bullet.move(disc, (0, 0, -1))
        for k, (centre, radius) in enumerate(circles):
            if (k, radius) not in self._discs:
                looks = bullet.createVisualShape(
                    bullet.GEOM_CYLINDER, radius=radius, length=0.002, rgbaColor=GREEN
                )
                self._discs[k, radius] = bullet.createMultiBody(0, -1, looks)
            bullet.move(self._discs[k, radius], (centre.real, centre.imag, 0.001))
        if self._view is None:  # the whole of the episode's first scene
            goals = [(centre.real, centre.imag) for centre, _ in circles]
            places = np.array([*self.world.sensed[:, [X, Y]], *goals])
            middle = (places.min(axis=0) + places.max(axis=0)) / 2
            self._view = (*middle, 0), 2.8 * np.linalg.norm(places - middle, axis=1).max() + 1.2
        target, distance = self._view
        return bullet.photograph(target, distance, 0, -60, (width, height))

    def caption(self) -> str:
        return str(self.task.name)

    def close(self) -> None:
        self.bullet.close()
