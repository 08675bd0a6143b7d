"""Simulated scans against geometry, and what is made of them. These kernels run as Python."""

import math

import numpy as np
import pytest

from marl_ros.arrays import record
from marl_ros.physics.bullet import Bullet
from marl_ros.physics.crowd import CrowdBodies, scan
from marl_ros.physics.walls import add_walls
from marl_ros.robots import bases, crowd, lidar
from marl_ros.robots.maps.grid import OccupancyGrid
from marl_ros.robots.planner import make_planner
from marl_ros.robots.scans import DIRECTIONS, RAYS, as_row

ROOM = OccupancyGrid.from_free(np.ones((40, 40), bool), 0.1)
MAPPED = make_planner(ROOM.field, True, 0.19)


def test_both_simulators_scan_a_room_with_a_box_as_geometry_has_it():
    boxes = np.array([(3 + 2j, 0.2 + 0.2j)], crowd.BOX).view(np.recarray)
    things = crowd.Crowd(np.zeros(0, crowd.PERSON), boxes, np.zeros(1, np.uint64))
    states, found = np.zeros((1, bases.STATE_SIZE)), np.zeros((2, RAYS))
    bases.put(states[0], 2 + 2j, math.pi / 2)
    bullet = Bullet(0.1)
    add_walls(bullet, ROOM)
    CrowdBodies(bullet, things).reset()
    scan(bullet, states, found[:1])
    bullet.close()
    crowd.cast_rays(things, MAPPED, states, 0, DIRECTIONS, found[1])

    rays = 1j * DIRECTIONS
    wanted = 2 / np.maximum(np.abs(rays.real), np.abs(rays.imag))
    at_box = (rays.real > 0) & (np.abs(rays.imag) < rays.real / 4)
    wanted[at_box] = 0.8 / rays.real[at_box]
    assert np.abs(found - wanted).max() < 0.03


def test_a_return_is_an_obstacle_once_it_stays_and_until_it_is_seen_through():
    lidars = lidar.make_lidars(2)
    lidars = lidars._replace(strangers=lidars.strangers[:8].view(np.recarray))
    team = np.array([(1 + 1j, 0.113), (1.5 + 1j, 0.113)], record(at=complex, radius=float))
    wall, team_mate, stranger = -1 + 0j, 0.43 + 0j, 0.5j

    def see(now, *points):
        lidars.ranges[0] = as_row(np.array(points))
        changed = lidar.take_scan(lidars, MAPPED, team.view(np.recarray), 0, 1 + 0j, now)
        return changed, lidars.strangers.at[lidars.strangers.state != lidar.UNUSED].tolist()

    assert see(0.0, wall, team_mate, stranger) == (False, [pytest.approx(1 + 1.5j)])
    assert lidar.has_passer_by(lidars, 1 + 1j, 0.6)
    assert lidar.free_run(lidars, 0, 1 + 1j, 1j, 0.15) == pytest.approx(0.35)
    assert lidar.free_run(lidars, 0, 1 + 1j, 1 + 0j, 0.15) == math.inf
    became = [now for now in np.arange(0.5, 5, 0.5) if see(now, wall, stranger)[0]]
    assert became == [lidar.STAYING]
    assert not lidar.has_passer_by(lidars, 1 + 1j, 0.6)
    assert see(6.0, wall) == (True, [])
