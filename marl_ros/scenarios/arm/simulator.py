"""The arm on a table, among its obstacles, with gravity and torque-limited position motors."""

from itertools import combinations

import numpy as np
from numpy.typing import NDArray
from transforms3d.quaternions import mat2quat

from marl_ros.arrays import Record
from marl_ros.physics.bullet import Bullet
from marl_ros.physics.simulator import Simulator
from marl_ros.robots.arm.model import held_position
from marl_ros.robots.arm.obstacles import ABSENT, BOX, SPHERE
from marl_ros.robots.urdf import MOVING
from marl_ros.scenarios.arm.task import Arm
from marl_ros.scenarios.arm.world import ArmWorld

UNLIMITED_EFFORT = 1e5  # for joints whose URDF gives none
SOLVER_ITERATIONS = 2000  # at most: long chains need them, and short ones converge early
TRAIL_DOTS = 30
BODIES, LINKS, DISTANCE = slice(1, 3), slice(3, 5), 8  # their places in a contact point
GREY = 0.55, 0.6, 0.68, 1.0


class ArmSimulator(Simulator):
    def __init__(self, task: Arm, world: ArmWorld, gui: bool = False) -> None:
        self.model, self.world, self.period = task.model, world, task.period
        self.bullet = bullet = Bullet(task.period, gui)
        bullet.setPhysicsEngineParameter(numSolverIterations=SOLVER_ITERATIONS)
        reach, (x, y, _) = self.model.reach, self.model.foot
        half_size, centre = (1.25 * reach, 1.25 * reach, 0.04 * reach), (x, y, -0.04 * reach)
        self.table = bullet.add_box(half_size, centre, (0.8, 0.74, 0.64, 1))
        self.arm = bullet.load(
            self.model.description, bullet.URDF_USE_SELF_COLLISION, useFixedBase=True
        )
        infos = [bullet.getJointInfo(self.arm, j) for j in range(bullet.getNumJoints(self.arm))]
        self.links = {self.model.root: -1} | {info[12].decode(): info[0] for info in infos}
        self._joints = {info[1].decode(): info[0] for info in infos}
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
        self.obstacles: list[int] = []
        self._scene, self._last_reading = b"", np.full(len(self.motors), np.nan)
        bullet.resetDebugVisualizerCamera(
            2 * reach, 50, -25, self.model.foot + np.array([0, 0, 0.3 * reach])
        )

    def reset(self) -> None:
        """An arm that starts where it last was is not touched."""
        if not np.array_equal(self.world.sensed, self._last_reading):
            starts = dict(zip(self.motors, self.world.sensed, strict=True))
            self.world.jaw[0] = 0, 0
            for motor, position in (self.held | self._jaw_positions(0.0) | starts).items():
                self.bullet.resetJointState(self.arm, motor, position, 0.0)
        self._place_obstacles()
        self.bullet.move(self.goal, self.world.state["goal"][0])
        self.dots_shown = 0

    def step(self) -> None:
        """Like a trajectory controller, move each joint just fast enough to arrive in time."""
        bullet, world, jaws = self.bullet, self.world, self.model.jaws
        self._place_obstacles()
        speeds = np.abs(world.command - world.sensed) / self.period + 1e-4
        for motor, target, effort, speed in zip(
            self.motors, world.command.tolist(), self.efforts, speeds.tolist(), strict=True
        ):
            self._drive(motor, target, effort, speed)
        if jaws:
            now = self._jaw_positions(world.jaw["sensed"][0])
            for motor, target in self._jaw_positions(world.jaw["command"][0]).items():
                speed = abs(target - now[motor]) / self.period + 1e-3
                self._drive(motor, target, jaws.settings.effort, speed)
        self.touched = False
        for _ in range(bullet.substeps):
            bullet.stepSimulation()
            for point in bullet.getContactPoints():
                self.touched |= point[DISTANCE] < 0 and self.is_forbidden(
                    point[BODIES], point[LINKS]
                )
        world.sensed[:] = [state[0] for state in bullet.getJointStates(self.arm, self.motors)]
        self._last_reading[:] = world.sensed
        if jaws:
            position = bullet.getJointState(self.arm, self._joints[jaws.settings.joint])[0]
            world.jaw["sensed"] = jaws.opening(position)

    def is_forbidden(self, bodies: tuple[int, int], links: tuple[int, int]) -> bool:
        """Whether a contact counts as one."""
        return self.arm in bodies

    def picture(self, width: int, height: int) -> NDArray[np.uint8]:
        bullet, reach = self.bullet, self.model.reach
        if self.dots_shown == 0:
            for dot in self.trail:
                bullet.move(dot, (0, 0, -100 * reach))
        if self.dots_shown == len(self.trail) < TRAIL_DOTS:
            self.trail.append(bullet.add_dot(0.009 * reach, (0.15, 0.4, 0.9, 1)))
        bullet.move(self.trail[self.dots_shown % TRAIL_DOTS], self._tip())
        self.dots_shown += 1
        middle = self.model.foot + reach * np.array([0.1, 0, 0.42])
        return bullet.photograph(middle.tolist(), 2.2 * reach, 35, -20, (width, height))

    def caption(self) -> str:
        distance = np.linalg.norm(self.world.state["goal"][0] - self._tip())
        return f"{1000 * distance:.0f} mm from the goal"

    def close(self) -> None:
        self.bullet.close()

    def _drive(self, motor: int, target: float, effort: float, speed: float) -> None:
        self.bullet.setJointMotorControl2(
            self.arm, motor, self.bullet.POSITION_CONTROL, target, 0, effort, 1.0, 1.0, speed
        )

    def _jaw_positions(self, opening: float) -> dict[int, float]:
        positions = self.model.jaws.positions(opening) if self.model.jaws else {}
        return {self._joints[name]: position for name, position in positions.items()}

    def _tip(self) -> tuple[float, float, float]:
        tip = self.links[self.model.tip]
        x, y, z = self.bullet.getLinkState(self.arm, tip, computeForwardKinematics=True)[4]
        return x, y, z

    def _place_obstacles(self) -> None:
        """Those of the world, whenever they have changed."""
        obstacles = self.world.chain.obstacles
        if obstacles.tobytes() != self._scene:
            self._scene = obstacles.tobytes()
            for body in self.obstacles:
                self.bullet.removeBody(body)
            self.obstacles = [self._add(each) for each in obstacles[obstacles["shape"] != ABSENT]]

    def _add(self, obstacle: Record) -> int:
        bullet, half = self.bullet, obstacle["half_size"].tolist()
        kind = {BOX: bullet.GEOM_BOX, SPHERE: bullet.GEOM_SPHERE}.get(
            obstacle["shape"], bullet.GEOM_CYLINDER
        )
        size = {"radius": half[0], "halfExtents": half}
        shape = bullet.createCollisionShape(kind, height=2 * half[2], **size)
        looks = bullet.createVisualShape(kind, length=2 * half[2], rgbaColor=GREY, **size)
        turn = np.roll(mat2quat(obstacle["axes"].T), -1)
        body = int(bullet.createMultiBody(0, shape, looks, obstacle["centre"], turn))
        for link, carrier in self.model.body_of.items():
            if carrier == 0:  # the base cannot avoid it
                bullet.setCollisionFilterPair(self.arm, body, self.links[link], -1, False)
        return body

    def _ignore_contacts_by_design(self) -> None:
        """Of links that one joint joins, or that always touch each other or the table."""
        model, body_of = self.model, self.model.body_of
        for one, other in combinations(self.links, 2):
            if abs(body_of[one] - body_of[other]) <= 1 or {one, other} in model.hull.touching_links:
                pair = self.links[one], self.links[other]
                self.bullet.setCollisionFilterPair(self.arm, self.arm, *pair, False)
        for link in model.hull.table_links:
            self.bullet.setCollisionFilterPair(self.arm, self.table, self.links[link], -1, False)
