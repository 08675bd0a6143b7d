"""The compiler's cache, what kernels may do, and what a user reads when they do more."""

import math
import runpy
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import numba
import numpy as np
import pytest
from numba.core.runtime import _nrt_python, rtsys

from marl_ros.arrays import record
from marl_ros.compiling import (
    bound,
    code_digest,
    compiled,
    kernel,
    kernels,
    uncompiled,
    units,
    with_defaults,
)
from marl_ros.errors import InputError

SOURCE = """
from typing import NamedTuple
import numpy as np
from marl_ros.compiling import apart, kernel, kernels
from marl_ros.scenarios.soccer import pitch

GAIN = 2

@kernel
def scale(x):
    "Scaled."
    return GAIN * x + pitch.MOST_PLAYERS * 0

@kernels
class Pair(NamedTuple):
    values: np.ndarray
    shift: int

    def first(self):
        return scale(self.values[0])

    def second(self):
        return self.values[1] + self.shift

@apart
def first(pair):
    return pair.first()

@apart
def second(pair):
    return pair.second()

def both(pair):
    return first(pair) + second(pair)
"""


@pytest.fixture
def session(tmp_path, monkeypatch):
    """Runs SOURCE with one edit as if in a new process. Returns the result, and what compiled."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    made, compile_unit = [], units._compile
    monkeypatch.setattr(units, "_compile", lambda f, *a: made.append(f) or compile_unit(f, *a))

    def run(old="", new=""):
        made.clear()
        scope = {"__name__": "users"}
        exec(SOURCE.replace(old, new), scope)
        result = bound(scope["both"], scope["Pair"](np.array([1, 10]), 100))()
        return result, {function.__name__ for function in made}

    return run


def test_an_edit_recompiles_only_the_units_that_it_changes(session, monkeypatch):
    assert session() == (112, {"both", "first", "second"})
    assert session() == (112, set())
    assert session('"Scaled."', '"Other words."  # and a comment') == (112, set())
    assert session("GAIN = 2", "GAIN = 3") == (113, {"first"})
    assert session("+ self.shift", "- self.shift") == (-88, {"second"})
    assert session("GAIN = 2", "GAIN = 2.5") == (112.5, {"both", "first"})  # another return type
    monkeypatch.setattr("marl_ros.scenarios.soccer.pitch.MOST_PLAYERS", 99)
    assert session() == (112, {"both", "first"})


@pytest.mark.parametrize("damage", [lambda _: b"", lambda b: b[:-9], lambda b: b[:-1] + b"x"])
def test_a_damaged_cache_is_made_again(session, tmp_path, damage):
    session()
    for file in tmp_path.glob("cache/*/compiled/*"):
        file.write_bytes(damage(file.read_bytes()))
    assert session() == (112, {"both", "first", "second"})
    assert session() == (112, set())


def test_a_cache_that_cannot_be_written_is_used(session, monkeypatch):
    session()
    usual = Path.open

    def read_only(path, mode="r", *more, **options):  # permissions would not stop root
        if "r" not in mode:
            raise PermissionError(13, "Permission denied")
        return usual(path, mode, *more, **options)

    monkeypatch.setattr(Path, "open", read_only)
    assert session() == (112, set())
    assert session("GAIN = 2", "GAIN = 3") == (113, {"first"})


def test_a_tasks_digest_is_the_same_in_any_process_and_follows_its_constants(monkeypatch):
    from marl_ros.scenarios.soccer.task import Soccer
    from marl_ros.training.trainer import Trainer

    script = (
        "from marl_ros.compiling import code_digest\n"
        "from marl_ros.training.trainer import Trainer\n"
        "from marl_ros.scenarios.soccer.task import Soccer\n"
        "print(code_digest(Soccer, Trainer))"
    )
    elsewhere = subprocess.check_output([sys.executable, "-c", script], text=True).strip()
    assert code_digest(Soccer, Trainer) == elsewhere
    monkeypatch.setattr("marl_ros.scenarios.soccer.world.PASS_SPEED", 0.123)
    assert code_digest(Soccer, Trainer) != elsewhere


class Inner(NamedTuple):
    flag: bool
    cells: np.ndarray


@kernels
class Outer(NamedTuple):
    small: np.float32
    turn: complex
    pair: tuple
    inner: Inner
    rows: np.ndarray
    nothing: None = None

    def total(self, extra=1.0):
        flag, cells = self.inner
        return self.small + self.turn.imag + self.pair[1][1] + flag + cells[1, 2] + extra


def read_all(outer, extra: float):
    outer.rows[1].x += 1
    return outer.total() + outer.total(extra=extra)


def test_compiled_code_reads_every_kind_of_field_as_python_does():
    cells, rows = np.arange(24.0).reshape(4, 6)[::2, ::-2], np.zeros(2, record(n=bool, x=float))
    outer = Outer(np.float32(0.5), 2 + 3j, (1, np.array([5, 7])), Inner(True, cells), rows)
    with uncompiled():
        assert bound(read_all, outer)(4.0) == 54.0
    assert bound(read_all, outer)(4.0) == compiled(read_all)(outer, 4.0) == 54.0
    assert rows["x"].tolist() == [0, 3]


def test_a_default_method_stands_in_only_for_a_missing_one():
    @kernels
    class Defaults:
        def total(self):
            return -1.0

    def total(value):
        return value.total()

    assert bound(total, with_defaults(Inner(True, np.zeros(1)), Defaults))() == -1
    outer = Outer(0, 0, (), None, None)
    assert type(with_defaults(outer, Defaults)) is Outer


MOVES = ((0, 0), (0.2, 0), (0, -0.2))


@kernel
def row(cells, k):
    return cells[k]


@kernel
def same(cells):
    return cells


@kernel
def gap(cells):
    return row(cells, 0) - same(cells)[1]


@kernel
def numpy_habits(cells, k):
    cells[2] = cells[0]
    cells[1, :2] += 0.5 * cells[2, :2]
    cells[0, 0], cells[0, 1] = MOVES[k]
    total = np.linalg.norm(gap(cells)) + same(cells.sum(axis=0))[1]
    for step in (0, 0.2):
        total += step
    return total


def test_numpy_habits_compile_and_leak_nothing():
    def call(cells, k: int):
        return numpy_habits(cells, k)

    ours, theirs = np.arange(9.0).reshape(3, 3), np.arange(9.0).reshape(3, 3)
    habits = bound(call, ours)
    _nrt_python.memsys_enable_stats()
    before = rtsys.get_allocation_stats()
    for k in range(3):
        assert math.isclose(habits(k), numpy_habits(theirs, k))
    after = rtsys.get_allocation_stats()
    _nrt_python.memsys_disable_stats()
    assert after.alloc - before.alloc == after.free - before.free > 0
    assert (ours == theirs).all()


@numba.njit
def numbas_own(cells):
    return gap(cells)[0]


def test_kernels_and_numbas_own_functions_call_each_other_and_print(capfd):
    @kernel
    def talk(cells):
        print("gap", numbas_own(cells))

    compiled(lambda cells: talk(cells))(np.eye(2))
    assert capfd.readouterr().out == "gap 1.0\n"


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("np.linalg.norm(box.cells, axis=1)", "axis=) here.\nLoop over the rows"),
        ("box.cells.mean(axis=0)", "axis=) here.\nLoop over the rows"),
        ("box.cels", "Box has no field or method 'cels'"),
        ("box.rows[0].y", "no field 'y'"),
        ("plain(1)", "plain is a plain Python function.\nMark it @kernel"),
        ("TABLE[1]", "TABLE is a dict"),
        ("faulty(box)", "calls itself"),
        ("below(1)", "below(stream, count) is given 1"),
        ("below(1.5, 3)", "Numba has no"),
    ],
)
def test_a_compile_error_is_the_users_line_with_a_cause_and_a_remedy(tmp_path, line, said):
    file = tmp_path / "mine.py"
    file.write_text(
        "import collections, numpy as np\n"
        "from marl_ros.compiling import kernel\n"
        "from marl_ros.learning.randomness import below\n"
        "Box, TABLE, plain = collections.namedtuple('Box', 'cells rows'), {1: 2}, lambda x: x\n"
        "@kernel\n"
        "def faulty(box):\n"
        f"    return {line}\n"
        "def outer(box):\n"
        "    return faulty(box)\n"
    )
    scope = runpy.run_path(str(file))
    with pytest.raises(InputError) as caught:
        bound(scope["outer"], scope["Box"](np.eye(2), np.zeros(1, record(x=float))))
    message = str(caught.value)
    assert message.startswith(f"{file}:7: ")
    assert line in message
    assert said in message
    assert len(message.splitlines()) == 4


def test_a_field_that_cannot_be_compiled_is_named():
    with pytest.raises(InputError, match=r"Inner\.cells is a dict"):
        bound(read_all, Outer(0, 0, (), Inner(True, {1: 2}), None))


def test_a_users_compiled_code_checks_its_bounds():
    def write(inner, k: int):
        inner.cells[k] = 1

    cells = np.zeros(4)
    with pytest.raises(IndexError, match="index is out of bounds"):
        bound(write, Inner(True, cells[:2]))(2)
    assert not cells.any()


def test_compiled_and_bound_share_their_units(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    scope = {"__name__": "users"}
    exec(SOURCE, scope)
    pair = scope["Pair"](np.array([1, 10]), 100)
    assert bound(scope["both"], pair)() == 112
    monkeypatch.delattr(units, "_compile")
    assert compiled(scope["second"])(pair) == 110
