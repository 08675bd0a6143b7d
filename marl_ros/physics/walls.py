"""A map's walls in PyBullet."""

import math

from marl_ros.physics.bullet import Bullet
from marl_ros.robots.maps.grid import WALL_HEIGHT, OccupancyGrid

WALL_COLOUR = (0.5, 0.52, 0.56, 1)


def add_walls(bullet: Bullet, grid: OccupancyGrid) -> list[int]:
    """Stand a box on each of the map's walls, and return the bodies."""
    bodies = []
    for x, y, along, across in grid.wall_boxes().tolist():
        centre = (x, y, WALL_HEIGHT / 2)
        body = bullet.add_box((along / 2, across / 2, WALL_HEIGHT / 2), centre, WALL_COLOUR)
        if not math.isclose(grid.yaw, 0):
            bullet.move(body, centre, grid.yaw)
        bodies.append(body)
    return bodies
