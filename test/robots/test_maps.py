"""Maps as Nav2 and Moving AI write them, and clearances against brute force."""

import cmath

import numpy as np
import pytest
from PIL import Image
from scipy.ndimage import label

from marl_ros.errors import InputError
from marl_ros.robots.maps import generated
from marl_ros.robots.maps.clearance import clearance, clearance_and_slope, is_clear
from marl_ros.robots.maps.files import map_files, read_map
from marl_ros.robots.maps.grid import OccupancyGrid

GREYS = np.array([[0, 89, 90], [191, 205, 254]], np.uint8)  # the top row first
BENCHMARK = "type octile\nheight 2\nwidth 3\nmap\n@..\n..T\n"


def nav2_map(folder, picture=GREYS, name="room.pgm", **changes):
    keys = {"image": name, "resolution": 0.05, "origin": [1, 2, 0.5], "negate": 0}
    keys |= {"occupied_thresh": 0.65, "free_thresh": 0.25, **changes}
    Image.fromarray(picture).save(folder / name)
    lines = (f"{key}: {value}\n" for key, value in keys.items() if value is not None)
    (folder / "room.yaml").write_text("".join(lines))
    return folder / "room.yaml"


@pytest.mark.parametrize(
    ("changes", "cells"),
    [
        ({}, [[-1, 0, 0], [100, 100, -1]]),
        ({"free_thresh": 0.196, "mode": "Trinary"}, [[-1, -1, 0], [100, 100, -1]]),
        ({"negate": "true"}, [[100, 100, 100], [0, -1, -1]]),
        ({"mode": "scale"}, [[0, 0, 0], [100, 100, 99]]),
        ({"mode": "raw"}, [[-1, -1, -1], [0, 89, 90]]),
    ],
)
def test_greys_mean_what_they_do_to_nav2(tmp_path, changes, cells):
    grid = read_map(nav2_map(tmp_path, **changes))
    assert grid.cells.tolist() == cells
    assert (grid.resolution, grid.origin, grid.yaw) == (0.05, 1 + 2j, 0.5)


@pytest.mark.parametrize(
    ("name", "picture"),
    [
        ("a.bmp", GREYS),
        ("a.png", np.dstack([GREYS] * 3)),
        ("a.png", np.dstack([GREYS] * 3 + [np.full_like(GREYS, 255)])),
        ("a.png", GREYS.astype(np.uint16) * 257),
    ],
)
def test_any_kind_of_image_gives_the_same_map(tmp_path, name, picture):
    path = nav2_map(tmp_path, picture, name)
    assert read_map(path).cells.tolist() == [[-1, 0, 0], [100, 100, -1]]
    assert map_files(path) == [path, tmp_path / name]


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"image": "gone.pgm"}, "image: .*gone.pgm: No such file"),
        ({"image": "room.yaml"}, "not a whole PGM"),
        ({"resolution": 0}, "resolution: should be greater"),
        ({"resolution": None}, "resolution: Field required"),
        ({"origin": [0, 0]}, "origin"),
        ({"free_thresh": 0.7}, "free_thresh is above"),
        ({"free_thresh": 0, "negate": 0}, "no free cell"),
        ({"picture": np.zeros((100, 100), np.uint8), "resolution": 10}, "too many"),
    ],
)
def test_a_broken_nav2_map_is_refused_by_name(tmp_path, changes, cause):
    with pytest.raises(InputError, match=f"room.yaml: .*{cause}"):
        read_map(nav2_map(tmp_path, **changes))


@pytest.mark.parametrize("text", [BENCHMARK, "\ufeff" + BENCHMARK.replace("\n", " \r\n") + "\r\n"])
def test_a_benchmark_has_its_first_row_on_top(tmp_path, text):
    (tmp_path / "a.map").write_bytes(text.encode())
    grid = read_map(tmp_path / "a.map")
    assert (grid.free.tolist(), grid.resolution) == ([[1, 1, 0], [0, 1, 1]], 0.6)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("..T\n", "", "has 1 rows"),
        ("..T", "..", "row 2 has 2 cells"),
        ("T", "#", "row 2: '#'"),
        ("height 2\n", "", "expected the lines"),
        ("height 2", "height 99999999", "too many"),
    ],
)
def test_a_broken_benchmark_is_refused_by_name(tmp_path, old, new, cause):
    (tmp_path / "a.map").write_text(BENCHMARK.replace(old, new))
    with pytest.raises(InputError, match=f"a.map: .*{cause}"):
        read_map(tmp_path / "a.map")


@pytest.fixture
def turned():
    free = generated.clutter(np.random.default_rng(0), 8, 0.25)
    return OccupancyGrid(OccupancyGrid.from_free(free, 0.6).cells, 0.6, 3 - 1j, 0.7)


def distance_to_boxes(grid, where):
    x, y, along, across = grid.wall_boxes().T
    offset = (where - (x + 1j * y)) * cmath.rect(1, -grid.yaw)
    outside = abs(offset.real) - along / 2, abs(offset.imag) - across / 2
    return np.hypot(*np.maximum(outside, 0)).min()


def test_clearance_is_the_distance_to_the_walls_that_are_simulated(turned):
    for x, y in np.random.default_rng(1).uniform(0, 8, (400, 2)):
        where = turned.origin + turned.axis * complex(x, y) * 0.6
        true = distance_to_boxes(turned, where) if turned.free[int(y), int(x)] else 0
        found, slope = clearance_and_slope(turned.field, where)
        assert -0.03 < found - true < (0.007 if true > 0.1 else 0.02)
        rise = clearance(turned.field, where + 1e-7 * slope) - found
        assert rise == pytest.approx(1e-7 * abs(slope) ** 2, abs=1e-11)
    assert clearance(turned.field, turned.origin - 1) == 0


def test_a_disc_slides_only_where_it_fits():
    field = OccupancyGrid.from_free(np.array([[1, 1, 1], [1, 0, 1]], bool), 0.6).field
    assert is_clear(field, 0.3 + 0.3j, 1.5 + 0.3j, 0.29)
    assert not is_clear(field, 0.3 + 0.3j, 1.5 + 0.3j, 0.31)
    assert not is_clear(field, 0.3 + 0.9j, 1.5 + 0.9j, 0.01)


@pytest.mark.parametrize("seed", range(5))
def test_generated_floors_are_all_of_a_piece(seed):
    random = np.random.default_rng(seed)
    plans = generated.rooms(random, 4, 3), generated.maze(random, 5, 2, 0)
    for free in (*plans, generated.clutter(random, 12, 0.3), generated.office(random).free):
        assert label(free)[1] == 1
