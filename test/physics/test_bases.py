"""The fast model against geometry, and PyBullet against the fast model."""

import cmath

import numpy as np
import pytest

from marl_ros.files import shipped
from marl_ros.physics.bases import TIME_STEP, Bases
from marl_ros.physics.bullet import Bullet
from marl_ros.robots import bases
from marl_ros.robots.urdf import read_urdf

BASE, PERIOD, FULL_GRIP = bases.BaseSettings().base(), 0.1, (1.0, 1.0)


def standing(*poses):
    states = np.zeros((len(poses), bases.STATE_SIZE))
    for state, pose in zip(states, poses, strict=True):
        bases.put(state, *pose)
    return states


@pytest.fixture
def pair():
    bullet = Bullet(PERIOD, time_step=TIME_STEP)
    description = read_urdf(shipped("urdf", "burger.urdf.xacro")).to_xml_string()
    yield Bases(bullet, [description] * 2, BASE)
    bullet.disconnect()


def follow(robots, states, commands):
    robots.drive(np.asarray(commands, float))
    for _ in range(robots.bullet.substeps):
        robots.bullet.stepSimulation()
    robots.read(states)


def test_a_steady_command_draws_a_circle():
    (state,) = standing((1 + 2j, 0.5))
    state[bases.SPEED], state[bases.TURN] = 0.1, 0.8
    for _ in range(50):
        bases.drive(BASE, state, 0.1, 0.8, PERIOD, FULL_GRIP)
    centre = 1 + 2j + 0.125j * cmath.exp(0.5j)
    assert bases.heading(state) == pytest.approx(cmath.exp(4.5j), abs=1e-6)
    assert bases.position(state) == pytest.approx(centre - 0.125j * cmath.exp(4.5j), abs=1e-6)


def test_limits_keep_the_arc():
    speed, turn = bases.within_limits(BASE, 1.0, -4.0)
    assert turn / speed == pytest.approx(-4.0)
    assert speed - turn * BASE.track / 2 == pytest.approx(BASE.max_speed)


def test_pybullet_follows_the_fast_model(pair):
    real = standing((0, 1.0), (3, -2.0))
    model = real.copy()
    pair.reset(real)
    for commands in np.random.default_rng(0).uniform((-0.2, -1.5), (0.2, 1.5), (8, 2, 2)):
        for _ in range(5):
            follow(pair, real, commands)
            for state, command in zip(model, commands, strict=True):
                bases.drive(BASE, state, *command, PERIOD, FULL_GRIP)
    assert np.abs(real - model).max() < 0.03
    assert not pair.collided()


def test_a_run_is_the_same_whatever_came_before(pair):
    ends = []
    for _ in range(2):
        states = standing((0, 0.0), (0.4, 3.0))
        pair.reset(states)
        collided = False
        for _ in range(20):
            follow(pair, states, [(0.2, 0), (0.2, 0)])
            collided |= pair.collided()
        assert collided
        ends.append(states)
    np.testing.assert_array_equal(*ends)
