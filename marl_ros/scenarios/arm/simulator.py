"""The arm on a table, with gravity and torque-limited position motors."""

from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from marl_ros.physics.bullet import Bullet
from marl_ros.physics.simulator import Simulator
from marl_ros.robots.arm.model import held_position
from marl_ros.robots.urdf import MOVING
from marl_ros.scenarios.arm.task import Arm
from marl_ros.scenarios.arm.world import ArmWorld

UNLIMITED_EFFORT = 1e5  # for joints whose URDF gives none
SOLVER_ITERATIONS = 2000  # at most: long chains need them, and short ones converge early
TRAIL_DOTS = 30
DISTANCE = 8  # its place in a contact point


class ArmSimulator(Simulator):
    def __init__(self, task: Arm, world: ArmWorld, gui: bool = False) -> None:
        self.model, self.world, self.period = task.model, world, task.period
        self.bullet = bullet = Bullet(task.period, gui)
        bullet.setPhysicsEngineParameter(numSolverIterations=SOLVER_ITERATIONS)
        reach = self.model.reach
        x, y, _ = self.foot = self.model.foot
        half_size, centre = (1.25 * reach, 1.25 * reach, 0.04 * reach), (x, y, -0.04 * reach)
        self.table = bullet.add_box(half_size, centre, (0.8, 0.74, 0.64, 1))
        self.arm = bullet.load(
            self.model.description, bullet.URDF_USE_SELF_COLLISION, useFixedBase=True
        )
        infos = [bullet.getJointInfo(self.arm, j) for j in range(bullet.getNumJoints(self.arm))]
        self.links = {self.model.root: -1} | {info[12].decode(): info[0] for info in infos}
        self.motors = [self.links[joint.child] for joint in self.model.joints]
        self.efforts = [(j.limit and j.limit.effort) or UNLIMITED_EFFORT for j in self.model.joints]
        self.held = {
            self.links[joint.child]: held_position(joint)
            for joint in self.model.robot.joints
            if joint.type in MOVING and joint not in self.model.joints
        }
        for motor, position in self.held.items():
            bullet.setJointMotorControl2(self.arm, motor, bullet.POSITION_CONTROL, position)
        self._ignore_contacts_by_design()
        self.goal = bullet.add_dot(0.03 * reach, (0.1, 0.75, 0.3, 1))
        self.trail: list[int] = []
        self.dots_shown = 0
        bullet.resetDebugVisualizerCamera(
            2 * reach, 50, -25, np.add(self.foot, (0, 0, 0.3 * reach))
        )

    def reset(self) -> None:
        starts = dict(zip(self.motors, self.world.sensed, strict=True))
        for motor, position in (self.held | starts).items():
            self.bullet.resetJointState(self.arm, motor, position, 0.0)
        self.bullet.move(self.goal, self.world.state["goal"][0])
        self.dots_shown = 0

    def step(self) -> None:
        """Like a trajectory controller, move each joint just fast enough to arrive in time."""
        bullet, world = self.bullet, self.world
        speeds = np.abs(world.command - world.sensed) / self.period + 1e-4
        targets = zip(
            self.motors, world.command.tolist(), self.efforts, speeds.tolist(), strict=True
        )
        for motor, target, effort, speed in targets:
            bullet.setJointMotorControl2(
                self.arm, motor, bullet.POSITION_CONTROL, target, 0, effort, 1.0, 1.0, speed
            )
        self.touched = False
        for _ in range(bullet.substeps):
            bullet.stepSimulation()
            for point in bullet.getContactPoints():
                self.touched |= point[DISTANCE] < 0
        world.sensed[:] = [state[0] for state in bullet.getJointStates(self.arm, self.motors)]

    def picture(self, width: int, height: int) -> NDArray[np.uint8]:
        bullet, reach = self.bullet, self.model.reach
        if self.dots_shown == 0:
            for dot in self.trail:
                bullet.move(dot, (0, 0, -100 * reach))
        if self.dots_shown == len(self.trail) < TRAIL_DOTS:
            self.trail.append(bullet.add_dot(0.009 * reach, (0.15, 0.4, 0.9, 1)))
        bullet.move(self.trail[self.dots_shown % TRAIL_DOTS], self._tip())
        self.dots_shown += 1
        return bullet.photograph(
            np.add(self.foot, (0.1 * reach, 0, 0.42 * reach)).tolist(),
            2.2 * reach,
            35,
            -20,
            (width, height),
        )

    def caption(self) -> str:
        distance = np.linalg.norm(self.world.state["goal"][0] - self._tip())
        return f"{1000 * distance:.0f} mm from the goal"

    def close(self) -> None:
        self.bullet.close()

    def _tip(self) -> tuple[float, float, float]:
        tip = self.links[self.model.tip]
        x, y, z = self.bullet.getLinkState(self.arm, tip, computeForwardKinematics=True)[4]
        return x, y, z

    def _ignore_contacts_by_design(self) -> None:
        """Of links that one joint joins, or that always touch each other or the table."""
        model, body_of = self.model, self.model.body_of
        for one, other in combinations(self.links, 2):
            if abs(body_of[one] - body_of[other]) <= 1 or {one, other} in model.hull.touching_links:
                pair = self.links[one], self.links[other]
                self.bullet.setCollisionFilterPair(self.arm, self.arm, *pair, False)
        for link in model.hull.table_links:
            self.bullet.setCollisionFilterPair(self.arm, self.table, self.links[link], -1, False)
