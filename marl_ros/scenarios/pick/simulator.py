"""The arm's PyBullet world with a block in it, which the fingers hold by friction alone."""

import math
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from marl_ros.scenarios.arm.local import LocalArm
from marl_ros.scenarios.arm.simulator import ArmSimulator
from marl_ros.scenarios.arm.world import ArmWorld
from marl_ros.scenarios.pick.places import random_place
from marl_ros.scenarios.pick.program import BLOCK, pick_and_place
from marl_ros.scenarios.pick.task import PLACED_WITHIN, Pick

MASS = 0.012  # kg, of wood
FINGER_FRICTION, BLOCK_FRICTION = 1.0, 0.6  # PyBullet multiplies them
PAD_RADIUS = 0.004  # m: a finger touches over a patch, which resists twisting, and not at a point
SOLVER_ITERATIONS = 100  # contacts never converge early


class PickSimulator(ArmSimulator):
    def __init__(self, task: Pick, world: ArmWorld, gui: bool = False) -> None:
        super().__init__(task, world, gui)
        self._task, bullet, half = task, self.bullet, (BLOCK / 2,) * 3
        bullet.setPhysicsEngineParameter(numSolverIterations=SOLVER_ITERATIONS)
        looks = bullet.createVisualShape(
            bullet.GEOM_BOX, halfExtents=half, rgbaColor=(0.85, 0.2, 0.2, 1)
        )
        shape = bullet.createCollisionShape(bullet.GEOM_BOX, halfExtents=half)
        self.block = bullet.createMultiBody(MASS, shape, looks)
        bullet.changeDynamics(self.block, -1, lateralFriction=BLOCK_FRICTION)
        last = len(self.motors)
        self._hand = {self.links[link] for link, body in self.model.body_of.items() if body == last}
        for link in self._hand:
            spin = FINGER_FRICTION * PAD_RADIUS
            bullet.changeDynamics(
                self.arm,
                link,
                lateralFriction=FINGER_FRICTION,
                spinningFriction=spin,
                frictionAnchor=1,
            )
        self._mark = bullet.add_box(
            (0.02, 0.02, 0.0003), (0, 0, 0), (0.1, 0.75, 0.3, 1), solid=False
        )
        self._target = 0.0, 0.0

    def reset(self) -> None:
        super().reset()
        rng = np.random.default_rng(self.world.stream)
        side = rng.choice([-1, 1])
        self.bullet.move(
            self.block, (*random_place(rng, side), BLOCK / 2), rng.uniform(0, math.tau)
        )
        self._target = random_place(rng, -side)
        self.bullet.move(self._mark, (*self._target, 0))
        self.bullet.move(self.goal, (0, 0, -100))

    def play(self, take_step: Callable[[], bool]) -> None:
        """Run the program, which is told where the block lies."""
        self._arm.begin(take_step)
        (x, y, _), turn = self.block_pose()
        with suppress(RuntimeError):  # where the block ends up is what counts
            pick_and_place(
                self._arm, (x, y), self._target, self.bullet.getEulerFromQuaternion(turn)[2]
            )
        outcome, error = self.world.outcome[0], self._error()
        outcome["success"] = error <= PLACED_WITHIN and not self._arm.is_holding
        outcome["steps"], outcome["contacts"] = self._arm.steps, self._arm.contacts
        outcome["distance"], outcome["trial"] = error, 1

    def block_pose(self) -> tuple[tuple[float, float, float], tuple[float, float, float, float]]:
        position, turn = self.bullet.getBasePositionAndOrientation(self.block)
        return position, turn

    def is_forbidden(self, bodies: tuple[int, int], links: tuple[int, int]) -> bool:
        """The block may touch the table and the hand."""
        if self.block not in bodies:
            return super().is_forbidden(bodies, links)
        other = 1 - bodies.index(self.block)
        return bodies[other] != self.table and (
            bodies[other] != self.arm or links[other] not in self._hand
        )

    def picture(self, width: int, height: int) -> NDArray[np.uint8]:
        return self.bullet.photograph((0.13, 0, 0.1), 0.68, 68, -27, (width, height))

    def caption(self) -> str:
        return f"the block is {1000 * self._error():.0f} mm from its place"

    @cached_property
    def _arm(self) -> LocalArm:
        return LocalArm(self._task, self.world)

    def _error(self) -> float:
        return math.dist(self.block_pose()[0], (*self._target, BLOCK / 2))
