"""A crowd's people and boxes in PyBullet, and lidars that see them."""

import numpy as np

from marl_ros.arrays import Floats
from marl_ros.physics.bullet import Bullet, Colour
from marl_ros.robots.bases import QW, QZ, X, Y
from marl_ros.robots.crowd import NOWHERE, PERSON_RADIUS, Crowd
from marl_ros.robots.scans import DIRECTIONS, LONGEST_RANGE, RAYS, SHORTEST_RANGE

LIDAR_HEIGHT = 0.173  # m, a Burger's
BOX_HEIGHT, PERSON_HEIGHT = 0.3, 0.9  # m; a person is drawn short, so as to hide little
CARDBOARD, ORANGE = (0.76, 0.6, 0.38, 1), (0.95, 0.5, 0.2, 1)


class CrowdBodies:
    def __init__(self, bullet: Bullet, crowd: Crowd) -> None:
        self._bullet, self._crowd = bullet, crowd
        self._people = [
            add_cylinder(bullet, PERSON_RADIUS, PERSON_HEIGHT, ORANGE) for _ in crowd.people
        ]
        self._boxes = [
            bullet.add_box((half.real, half.imag, BOX_HEIGHT / 2), (NOWHERE, 0, 0), CARDBOARD)
            for half in crowd.boxes["half_size"]
        ]

    def reset(self) -> None:
        for body, at in zip(self._boxes, self._crowd.boxes["at"], strict=True):
            self._bullet.move(body, (at.real, at.imag, BOX_HEIGHT / 2))
        self.move_people()

    def move_people(self) -> None:
        """Put the bodies where the crowd has its people."""
        for body, person in zip(self._people, self._crowd.people, strict=True):
            at = person["at"] if person["is_out"] else NOWHERE
            self._bullet.move(body, (at.real, at.imag, PERSON_HEIGHT / 2))


def add_cylinder(
    bullet: Bullet, radius: float, height: float, colour: Colour, solid: bool = True
) -> int:
    """Add an upright cylinder that stays where it is put."""
    kind = bullet.GEOM_CYLINDER
    looks = bullet.createVisualShape(kind, radius=radius, length=height, rgbaColor=colour)
    shape = bullet.createCollisionShape(kind, radius=radius, height=height) if solid else -1
    return int(bullet.createMultiBody(0, shape, looks))


def scan(bullet: Bullet, states: Floats, ranges: Floats) -> None:
    """Write a row of ranges for each of the bases in these `states`."""
    for state, row in zip(states, ranges, strict=True):
        rays = complex(state[QW], state[QZ]) ** 2 * DIRECTIONS
        along = np.column_stack([rays.real, rays.imag, np.zeros(RAYS)])
        centre = state[X], state[Y], LIDAR_HEIGHT
        starts, ends = centre + SHORTEST_RANGE * along, centre + LONGEST_RANGE * along
        shares = np.array([hit[2] for hit in bullet.rayTestBatch(starts.tolist(), ends.tolist())])
        distances = SHORTEST_RANGE + shares * (LONGEST_RANGE - SHORTEST_RANGE)
        row[:] = np.where(shares < 1, distances, np.inf)
