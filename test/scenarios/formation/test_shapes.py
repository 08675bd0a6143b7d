"""Shapes, their graphs, and the scenarios that are refused."""

import numpy as np
import pytest

from marl_ros.errors import InputError
from marl_ros.files import shipped
from marl_ros.scenarios.formation.shapes import MOST_CHILDREN, SHAPES, places
from marl_ros.tasks.scenario import load_task


@pytest.mark.parametrize("shape", SHAPES)
def test_every_place_follows_an_earlier_neighbour_one_unit_away(shape):
    for count in range(2, 51):
        laid = places([SHAPES[shape](k, count) for k in range(count)])
        offsets, parents, order = laid["offset"], laid["parent"], laid["next"].tolist()
        apart = np.abs(offsets[:, None] - offsets) + np.diag(np.full(count, np.inf))
        np.testing.assert_allclose(apart.min(axis=1), 1)
        np.testing.assert_allclose(apart[range(1, count), parents[1:]], 1)
        assert all(order.index(parents[k]) < order.index(k) for k in range(1, count))
        assert np.bincount(parents[1:]).max() <= MOST_CHILDREN


def test_ones_own_offsets_set_the_team_and_start_from_the_leader(tmp_path):
    path = tmp_path / "own.yaml"
    path.write_text("task: formation\nshape: [[1, 1], [0, 1], [1, 2]]\ngraph: [[0, 2], [2, 1]]\n")
    task = load_task(str(path))
    laid = task.world().assignment.layouts[-1, 3]
    assert task.agents == ["robot_0", "robot_1", "robot_2"]
    assert laid["offset"].tolist() == [0, -1, 1j]
    assert laid["parent"].tolist() == [-1, 2, 0]


def test_one_default_policy_serves_every_team_shape_and_route():
    tour = load_task(str(shipped("config", "formation_tour.yaml")), ["disturbance.noise=0.01"])
    assert tour.as_trained().settings == load_task("formation").as_trained().settings
    assert not load_task("formation", ["reverse=false"]).as_trained().settings.reverse


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ("shape=wedg", "shape: unknown shape 'wedg'; did you mean 'wedge'"),
        ("robots=51", "robots: too many robots"),
        ("robots=1", "robots: too few robots"),
        ("shape=[[0, 0], [1, 0], [1, 0.1]]", "shape: places 1 and 2 overlap"),
        ("spacing=0.2", "spacing: places 0 and 1 overlap"),
        ("shapes={pair: [[0, 0], [1, 0]]}", "shapes.pair: too many robots: 5, for 2 places"),
        ("graph=[[0, 1], [1, 2], [3, 4], [4, 3]]", "graph: the robot at place 3 is unreachable"),
        ("graph=[[0, 1], [0, 2], [2, 1]]", "place 1 follows both 0 and 2"),
        ("graph=[[0, 7]]", "numbered 0 to 4"),
        ("events=[{after: 1, leave: robot_9}]", "events.0: unknown robot 'robot_9'"),
        ("events=[{after: 1, join: robot_1}]", "robot_1 is already in the formation"),
        ("events=[{after: 1}]", "one of shape, leave and join"),
        ("speed=0.2", "speed: at most 0.132 m/s"),
        ("route=[[1, .nan]]", "route.0.at.1"),
    ],
)
def test_a_bad_scenario_is_refused_by_name(change, cause):
    with pytest.raises(InputError) as refusal:
        load_task("formation", [change])
    assert cause in str(refusal.value)
