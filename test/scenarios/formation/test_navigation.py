"""Formations among walls, people and boxes, judged from the robots' own poses."""

from pathlib import Path

import numpy as np
import pytest

from marl_ros.compiling import bound
from marl_ros.coordination.agent import TERMINAL
from marl_ros.errors import InputError
from marl_ros.robots.maps.generated import rooms
from marl_ros.scenarios.formation import episodes
from marl_ros.scenarios.formation.shapes import SHAPES
from marl_ros.tasks.scenario import load_task
from marl_ros.training import loop
from marl_ros.training.evaluation import evaluate, play_episodes, rollout

ROOMS = Path(__file__).parent / "rooms"
XY = np.array([1, 1j, 0, 0, 0, 0])  # takes the position from a robot's state
# Two rooms of 3 × 3 m, with two doors between them and a closet that has none.
TWO_ROOMS = """
.....@.....@.
...........@@
.....@.....@@
...........@@
.....@.....@@
"""


def map_file(folder, text):
    rows, path = text.split(), folder / "floor.map"
    header = f"type octile\nheight {len(rows)}\nwidth {len(rows[0])}\nmap\n"
    path.write_text(header + "\n".join(rows))
    return f"map={path}"


def track(task, policy, backend="model"):
    """An episode's outcome, and the robots' positions at each step."""
    steps = []
    (outcome,) = play_episodes(
        task, policy, 1, 3, backend, watch=lambda runner, *_: steps.append(runner.world.sensed @ XY)
    )
    assert outcome["contacts"] == outcome["overlaps"] == 0
    return outcome, np.array(steps)


def is_a_wedge(positions, within=0.05):
    """By the distances between the robots, so facing any way."""
    places = 0.6 * np.array([SHAPES["wedge"](k, len(positions)) for k in range(len(positions))])
    gaps = [np.sort(np.abs(points[:, None] - points), axis=None) for points in (positions, places)]
    return np.abs(gaps[0] - gaps[1]).max() < within


def test_a_wedge_passes_a_corridor_that_is_just_wider_than_itself(policy):
    outcome, positions = track(load_task(str(ROOMS / "corridor.yaml")), policy)
    assert all(map(is_a_wedge, positions[150:]))
    assert abs(positions[-1, 0] - 5) < 0.01
    assert outcome["travel_time"] < 1.2 * 5 / 0.12


@pytest.mark.parametrize(("case", "backend"), [("door", "model"), ("room-with-door", "pybullet")])
def test_it_narrows_for_a_door_and_forms_again_before_its_goal(policy, case, backend):
    outcome, positions = track(load_task(str(ROOMS / f"{case}.yaml")), policy, backend)
    in_the_wall = positions[np.abs(positions.real - 3) < 0.1]
    assert np.abs(in_the_wall.imag).max() < 0.5 - 0.113 - 0.025  # the wider door, less a robot
    assert is_a_wedge(positions[positions.real.max(axis=1) > 5.8][0])
    assert is_a_wedge(positions[-1])
    assert abs(positions[-1, 0] - 6) < 0.01
    assert outcome["travel_time"] < 1.3 * 6 / 0.12


def test_a_goal_that_is_walled_in_is_refused():
    with pytest.raises(InputError, match=r"route.0: \(4, 0\) is cut off"):
        load_task(str(ROOMS / "enclosed-goal.yaml"))


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ("route=[[3.3, 1.5]]", r"route.0: \(3.3, 1.5\) is in a wall"),
        ("route=[[1, 1], [-1, 1]]", r"route.1: \(-1, 1\) .* off the map"),
        ("route=[[7.5, 2.7]]", r"route.0: \(7.5, 2.7\) is cut off"),
        ("start=[3.3, 1.5, 0]", r"start: \(3.3, 1.5\) is in a wall"),
        ("start=[7.5, 2.7, 0]", "too little for 5"),
        ("map=nowhere.map", "nowhere.map"),
        ("slow={robot_5: 0.1}", "slow: unknown robot"),
    ],
)
def test_what_the_map_rules_out_is_refused_by_name(tmp_path, change, cause):
    with pytest.raises(InputError, match=cause):
        load_task("formation", [map_file(tmp_path, TWO_ROOMS), change])


@pytest.mark.parametrize(
    "changes",
    [
        ("robots=5",),
        ("robots=12", "shape=grid"),
        ("disturbance.delay=0.1", "disturbance.noise=0.01"),
    ],
)
def test_random_trips_through_rooms_end_in_shape(tmp_path, policy, changes):
    free = rooms(np.random.default_rng(1), 3, 5)
    text = "\n".join("".join(row) for row in np.where(free, ".", "@"))
    task = load_task("formation", [map_file(tmp_path, text), *changes])
    result = evaluate(task, policy, 30, backend="model")
    assert (result["collisions"], result["success_rate"], result["in_shape_rate"]) == (0, 1, 1)
    assert 0.9 < result["time_ratio"] < 1.3


def test_a_file_in_a_dead_end_turns_about_and_its_last_robot_leads(tmp_path, policy):
    floor = map_file(tmp_path, ".....@@@@@@\n.....@@@@@@\n...........\n.....@@@@@@\n.....@@@@@@")
    route = "route=[{at: [6.2, 1.5], wait: 1}, {at: [0.5, 1.5], yaw: 3.14}]"
    outcome, positions = track(load_task("formation", [floor, "start=[2, 1.5, 0]", route]), policy)
    deepest = positions[positions.real.max(axis=1).argmax()]
    assert deepest.real.argmax() == 0
    assert np.abs(positions[-1] - (0.5 + 1.5j)).argmin() == deepest.real.argmin()
    assert is_a_wedge(positions[-1])
    assert not outcome["late"]


def test_a_robot_that_leaves_parks_clear_of_the_walls(tmp_path, policy):
    scene = "start=[2, 1.5, 0]", "route=[[6, 1.5]]", "events=[{after: 1, leave: robot_2}]"
    outcome, positions = track(
        load_task("formation", [map_file(tmp_path, TWO_ROOMS), *scene]), policy
    )
    assert outcome["in_shape"]
    assert positions[-1, 2] == positions[-50, 2]
    assert is_a_wedge(np.delete(positions[-1], 2))


def test_the_filter_keeps_random_robots_off_the_walls(tmp_path):
    scene = map_file(tmp_path, TWO_ROOMS), "route=[[0.3, 0.3]]", "start=[0.5, 0.5, 0]", "scatter=0"
    assert evaluate(load_task("formation", scene), "random", 3, backend="model")["collisions"] == 0


def test_a_box_that_the_map_lacks_is_driven_round_only_with_lidar(policy):
    scene = "boxes=[{at: [1.5, 0], size: [0.4, 0.6]}]", "route=[[3.5, 0]]", "robots=3"
    outcome, positions = track(load_task("formation", scene), policy, "pybullet")
    beyond = np.abs((positions - 1.5).view(float).reshape(-1, 2)) - (0.2, 0.3)
    assert np.hypot(*beyond.clip(0).T).min() > 0.113
    assert outcome["in_shape"]
    blind = load_task("formation", [*scene, "lidar=false"])
    assert evaluate(blind, policy, 1, backend="model")["collisions"] == 1


def test_a_blocked_door_is_left_for_another_and_with_none_the_route_is_given_up(tmp_path, policy):
    scene = map_file(tmp_path, TWO_ROOMS), "start=[1.5, 0.9, 0]", "route=[[6, 1.2]]", "robots=2"
    lower, upper = (f"{{at: [3.3, {y}], size: [0.4, 0.4]}}" for y in (0.9, 2.1))
    outcome, positions = track(load_task("formation", [*scene, f"boxes=[{lower}]"]), policy)
    assert outcome["in_shape"]
    assert positions[np.abs(positions.real - 3.3) < 0.1].imag.min() > 1.8
    outcome, _ = track(load_task("formation", [*scene, f"boxes=[{lower}, {upper}]"]), policy)
    assert not outcome["arrived"]
    assert outcome["steps"] < 1000


def test_a_door_that_was_blocked_for_one_route_is_tried_again_for_the_next(tmp_path, policy):
    floor = map_file(tmp_path, "......@... .......... ......@...")
    box, route = "boxes=[{at: [3.9, 0.9], size: [0.4, 0.4]}]", "route=[[5.4, 0.9]]"
    task = load_task("formation", [floor, box, route, "start=[2, 0.9, 0]", "robots=2"])
    playing = rollout(task, policy, 0)
    world, step = playing.runner.world, bound(loop.step, playing)
    advance = bound(loop.advance, world)

    def arrives(goal):
        world.virtual_leader.route["at"][0] = goal
        bound(episodes.take_over, world)(1)
        while step() < TERMINAL:
            advance()
        return world.outcome["arrived"][0]

    bound(loop.begin, world)(0, 0, False)
    assert not arrives(5.4 + 0.9j)
    assert arrives(0.4 + 0.9j)  # from where the door is out of sight
    world.navigator.crowd.boxes["at"] = 100
    assert arrives(5.4 + 0.9j)


def test_people_are_waited_for(policy):
    alone, among = (
        evaluate(
            load_task("formation", ["route=[[2, 0]]", "lidar=true", f"people={n}"]),
            policy,
            3,
            backend="model",
        )
        for n in (0, 3)
    )
    assert (among["collisions"], among["success_rate"]) == (0, 1)
    assert among["time_ratio"] > 1.2 * alone["time_ratio"]
