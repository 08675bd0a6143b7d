"""The way round discs, against sampling."""

import numpy as np
import pytest

from marl_ros.robots.plane import angle
from marl_ros.scenarios.formation.directions import detour, quarter_turns


@pytest.mark.parametrize("seed", range(30))
def test_a_detour_is_clear_and_the_least_turn_that_is(seed):
    random = np.random.default_rng(seed)
    centres = random.uniform(0.6, 1.5, 3) * np.exp(1j * random.uniform(-1, 1, 3))
    radii = random.uniform(0.1, 0.4, 3)

    def is_clear(turn):
        path = np.linspace(0, 3, 600)[:, None] * np.exp(1j * turn)
        return (np.abs(path - centres) > radii - 1e-4).all()

    way = detour(3 + 0j, np.column_stack([centres.real, centres.imag, radii]), 0j)
    least = min(abs(turn) for turn in np.linspace(-2, 2, 401) if is_clear(turn))
    assert abs(way) == pytest.approx(3)
    assert is_clear(angle(way))
    assert abs(angle(way)) == pytest.approx(least, abs=0.011)


def test_momentum_keeps_the_side_and_a_disc_is_left_outwards():
    ahead = np.array([[1, 0.01, 0.3]])
    assert detour(2 + 0j, ahead, 0j).imag < 0 < detour(2 + 0j, ahead, 0.5j).imag
    assert detour(2 + 0j, np.array([[0.25, 0, 0.3]]), 0j).real < 0


def test_quarter_turns_follow_the_angle():
    angles = np.linspace(-3.14, 3.14, 500)
    found = np.array([quarter_turns(np.exp(1j * a)) for a in angles]) * np.pi / 2
    assert np.abs(found - angles).max() < np.radians(4.1)
