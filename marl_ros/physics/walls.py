"""A map's walls in PyBullet."""

import numpy as np

from marl_ros.physics.bullet import Bullet
from marl_ros.robots.maps.grid import WALL_HEIGHT, OccupancyGrid

WALL_COLOUR = (0.5, 0.52, 0.56, 1)
BOXES_IN_A_BODY = 4000  # PyBullet limits the size of a mesh
# A box's corners are its four on the floor, anticlockwise, and then the four above them.
CORNERS = np.array([-1 - 1j, 1 - 1j, 1 + 1j, -1 + 1j] * 2) / 2
FACES = [(4, 5, 6, 7), *((k, (k + 1) % 4, (k + 1) % 4 + 4, k + 4) for k in range(4))]
TRIANGLES = np.array(FACES)[:, [0, 1, 2, 0, 2, 3]].ravel()


def add_walls(bullet: Bullet, grid: OccupancyGrid) -> list[int]:
    """Stand the map's walls on the floor, as a few meshes, and return their bodies."""
    boxes, bodies = grid.wall_boxes(), []
    for first in range(0, len(boxes), BOXES_IN_A_BODY):
        x, y, along, across = boxes[first : first + BOXES_IN_A_BODY].T[..., None]
        flat = x + 1j * y + grid.axis * (along * CORNERS.real + 1j * across * CORNERS.imag)
        heights = np.broadcast_to(WALL_HEIGHT * (np.arange(8) >= 4), flat.shape)
        mesh = {
            "vertices": np.dstack([flat.real, flat.imag, heights]).reshape(-1, 3).tolist(),
            "indices": (TRIANGLES + 8 * np.arange(len(x))[:, None]).ravel().tolist(),
        }
        shape = bullet.createCollisionShape(bullet.GEOM_MESH, **mesh)
        looks = bullet.createVisualShape(bullet.GEOM_MESH, rgbaColor=WALL_COLOUR, **mesh)
        bodies.append(int(bullet.createMultiBody(0, shape, looks)))
    return bodies
