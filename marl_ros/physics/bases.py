"""Differential-drive robots on a floor, moved by the torque-limited motors of their wheels.

A robot's URDF has its root link on the floor under the middle of the axle, and the two `WHEELS`
joints, which turn about y. Only the wheels grip: every other link slides, as a caster does.
Give every link a mass, if only 0, or PyBullet gives it a kilogram.
"""

import math
from collections.abc import Sequence

from marl_ros.arrays import Floats
from marl_ros.physics.bullet import Bullet
from marl_ros.robots.bases import QW, QZ, Base, within_limits, yaw

WHEELS = ("wheel_left_joint", "wheel_right_joint")
TIME_STEP = 1 / 60  # s, for `Bullet`: slow wheels on a flat floor need no finer one
FLOOR_COLOUR = (0.93, 0.92, 0.89, 1)
FLOOR_HALF_WIDTH = 100.0  # m, of what is seen of it


class Bases:
    """A robot for each URDF text in `descriptions`. Rows are those of `robots.bases`.

    A simulator calls `drive`, steps the simulation, and calls `read`.
    """

    def __init__(self, bullet: Bullet, descriptions: Sequence[str], base: Base) -> None:
        self.bullet, self.base = bullet, base
        self.floor = bullet.createMultiBody(0, bullet.createCollisionShape(bullet.GEOM_PLANE))
        bullet.changeVisualShape(self.floor, -1, rgbaColor=(0, 0, 0, 0))
        bullet.changeDynamics(self.floor, -1, lateralFriction=1.0)
        half_size = (FLOOR_HALF_WIDTH, FLOOR_HALF_WIDTH, 0.01)
        bullet.add_box(half_size, (0, 0, -0.011), FLOOR_COLOUR, solid=False)
        self.bodies = [bullet.load(text, bullet.URDF_MERGE_FIXED_LINKS) for text in descriptions]
        first = self.bodies[0]
        joints = [bullet.getJointInfo(first, j) for j in range(bullet.getNumJoints(first))]
        by_name = {joint[1].decode(): joint for joint in joints}
        self._motors = [by_name[name][0] for name in WHEELS]
        self._efforts = [by_name[name][10] for name in WHEELS]
        left, right = (bullet.getLinkState(first, motor)[4] for motor in self._motors)
        self._wheel_radius, self._half_track = left[2], (left[1] - right[1]) / 2
        self._centre_in_root = bullet.getDynamicsInfo(first, -1)[3:5]
        self._root_in_centre = bullet.invertTransform(*self._centre_in_root)
        # m from the axle to the centre of mass, which is the point that PyBullet reports.
        self.centre_ahead = self._centre_in_root[0][0]
        for body in self.bodies:
            # In a call of its own: one that sets damping changes the root, whatever link it names.
            bullet.changeDynamics(body, -1, linearDamping=0, angularDamping=0)
            for link in range(-1, len(joints)):
                bullet.changeDynamics(body, link, lateralFriction=float(link in self._motors))

    def reset(self, states: Floats) -> None:
        """Stand the robots still at these poses."""
        bullet = self.bullet
        for height in (10.0, 0.0):  # first in the air, so that no contact is remembered
            for body, state in zip(self.bodies, states, strict=True):
                root = (*state[:2], height), bullet.getQuaternionFromEuler((0, 0, yaw(state)))
                centre = bullet.multiplyTransforms(*root, *self._centre_in_root)
                bullet.resetBasePositionAndOrientation(body, *centre)
                for motor in self._motors:
                    bullet.resetJointState(body, motor, 0.0, 0.0)
            bullet.performCollisionDetection()

    def drive(self, commands: Floats) -> None:
        """Set the wheels' speeds for these commands."""
        bullet, radius = self.bullet, self._wheel_radius
        for body, command in zip(self.bodies, commands.tolist(), strict=True):
            speed, turn = within_limits(self.base, *command)
            spin = turn * self._half_track
            bullet.setJointMotorControlArray(
                body,
                self._motors,
                bullet.VELOCITY_CONTROL,
                targetVelocities=((speed - spin) / radius, (speed + spin) / radius),
                forces=self._efforts,
            )

    def read(self, states: Floats) -> None:
        """Write where the robots are and how they move."""
        bullet = self.bullet
        for row, body in enumerate(self.bodies):
            centre = bullet.getBasePositionAndOrientation(body)
            (x, y, _), (_, _, z, w) = bullet.multiplyTransforms(*centre, *self._root_in_centre)
            (along_x, along_y, _), (_, _, turn) = bullet.getBaseVelocity(body)
            size = math.copysign(math.hypot(z, w), z * states[row, QZ] + w * states[row, QW])
            z, w = z / size, w / size
            speed = along_x * (w * w - z * z) + along_y * 2 * w * z
            states[row] = x, y, z, w, speed, turn

    def collided(self, harmless: Sequence[int] = ()) -> bool:
        """Whether a robot is touching anything but the floor and the `harmless` bodies."""
        allowed = {self.floor, *harmless}
        return any(
            point[8] < 0 and point[1] not in allowed and point[2] not in allowed
            for point in self.bullet.getContactPoints()
        )
