"""The fast model's ball and players against PyBullet's, from the same starts and commands."""

from contextlib import closing
from types import SimpleNamespace

import numpy as np
import pytest

from marl_ros.robots import bases
from marl_ros.scenarios.soccer.pitch import SHOT_SPEED, TOUCH
from marl_ros.tasks.scenario import load_task
from marl_ros.training.simulators import open_simulator

FAR = -2 + 1.4j


@pytest.fixture(scope="module")
def simulators():
    task = load_task("soccer", ["players=1"])
    worlds = task.world(), task.world()
    with closing(open_simulator(task, worlds[1], "pybullet")) as bullet:
        yield list(zip(worlds, (open_simulator(task, worlds[0], "model"), bullet), strict=True))


def follow(world, simulator, steps, ball, rolling=0j, player=FAR, other=-FAR, drive=(0, 0), kick=0):
    """Where the ball and the first player are after each step. The players face along x."""
    bodies = world.game.bodies
    for robot, where in zip(bodies.robots, (player, other), strict=True):
        bases.put(robot, complex(where), 0.0)
    bodies.ball[:], bodies.rolling[:] = (ball.real, ball.imag), (rolling.real, rolling.imag)
    world.command[:] = 0
    simulator.reset()
    path = []
    for step in range(steps):
        bodies.drives[0], bodies.kicks[0] = drive, kick * (step == 0)
        simulator.step()
        path.append((complex(*bodies.ball), bases.position(bodies.robots[0])))
    return np.array(path)


@pytest.mark.parametrize(
    ("scene", "metres"),
    [
        pytest.param({"steps": 20, "ball": -1, "rolling": 2 + 0.3j}, 0.04, id="roll"),
        pytest.param({"steps": 15, "ball": 0.8j, "rolling": 0.5 + 2j}, 0.12, id="wall"),
        pytest.param(
            {"steps": 10, "ball": 1, "rolling": -2 + 0.05j, "player": 0}, 0.04, id="catch"
        ),
        pytest.param({"steps": 6, "ball": -0.8, "rolling": 1.5, "player": 0}, 0.05, id="block"),
        pytest.param({"steps": 8, "ball": TOUCH, "player": 0, "kick": SHOT_SPEED}, 0.05, id="kick"),
        pytest.param(
            {"steps": 15, "ball": TOUCH, "player": 0, "drive": (0.35, 3)}, 0.04, id="turn"
        ),
        pytest.param({"steps": 15, "ball": 1j, "player": -1, "drive": (1, 0)}, 0.08, id="sprint"),
        pytest.param(
            {"steps": 8, "ball": 1j, "player": 0, "other": 0.3 + 0.05j, "drive": (0.2, 0)},
            0.04,
            id="bump",
        ),
    ],
)
def test_the_fast_model_follows_pybullet(simulators, scene, metres):
    """The model's wheels slip at random, so it is its mean path that should agree."""
    model = np.mean([follow(*simulators[0], **scene) for _ in range(50)], axis=0)
    bullet = follow(*simulators[1], **scene)
    assert np.abs(bullet[-1] - bullet[0]).max() > 0.1
    assert np.abs(model - bullet).max() < metres


@pytest.mark.parametrize(("player", "other"), [(0, 0.4), (2.2 + 1j, -FAR)], ids=["rival", "wall"])
def test_a_ball_that_is_pushed_into_something_squeezes_out_sideways(simulators, player, other):
    scene = {"ball": player + TOUCH, "player": player, "other": other, "drive": (0.25, 0)}
    model, bullet = (follow(*pair, 9, **scene)[:, 0] - player for pair in simulators)
    assert np.abs(model.real - bullet.real).max() < 0.04
    assert 0.02 < abs(model[-1].imag) < 0.3
    assert 0.02 < abs(bullet[-1].imag) < 0.3


@pytest.mark.parametrize(("across", "scores"), [(0.3, True), (0.5, False)])
def test_only_a_shot_between_the_posts_crosses_the_line(simulators, across, scores):
    for world, simulator in simulators:
        ball = follow(world, simulator, 10, complex(1.5, across), complex(SHOT_SPEED))[:, 0]
        assert (ball.real.max() > world.game.pitch.half_length) == scores


def test_filming_changes_nothing(simulators):
    world, simulator = simulators[1]
    scene = {"ball": 0.6, "rolling": -1 + 0.1j, "player": 0, "other": 0.3, "drive": (0.3, 1)}
    unseen = follow(world, simulator, 6, **scene)
    filmed = SimpleNamespace(
        reset=simulator.reset, step=lambda: (simulator.picture(8, 6), simulator.step())
    )
    np.testing.assert_array_equal(follow(world, filmed, 6, **scene), unseen)


def test_a_run_is_the_same_whatever_came_before(simulators):
    scene = {"steps": 12, "ball": 0.6, "rolling": -1 + 0.1j, "player": 0, "drive": (0.3, 1)}
    first = follow(*simulators[1], **scene)
    follow(*simulators[1], 9, TOUCH, player=0, other=0.25, drive=(1, 0))
    np.testing.assert_allclose(follow(*simulators[1], **scene), first, atol=1e-9)
