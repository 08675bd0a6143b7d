"""Machine vectors, and the loops that other arrays get, against NumPy."""

import numpy as np
import pytest

from marl_ros.arrays import record
from marl_ros.compiling import compiled
from marl_ros.learning import rows


def survey(minds, row):
    values = minds[0].values
    rows.add_row(values, row)
    return rows.highest(values), rows.lowest(values), rows.greedy(values), rows.count_best(values)


@pytest.mark.parametrize("size", [1, 2, 7, 15, rows.LONGEST_VECTOR, rows.LONGEST_VECTOR + 1])
def test_a_row_of_any_length_and_its_neighbours(size):
    random = np.random.default_rng(size)
    minds = np.zeros(1, record(before=np.float32, values=(np.float32, (size,)), after=np.float32))
    minds["before"], minds["after"] = 9, -9
    for _ in range(200):
        minds["values"], row = random.integers(-2, 3, (2, size)).astype(np.float32)
        total = minds["values"][0] + row
        expected = total.max(), total.min(), total.argmax(), (total == total.max()).sum()
        assert compiled(survey)(minds, row) == expected
        assert (minds["values"] == total).all()
    assert (minds["before"], minds["after"]) == (9, -9)

    assert compiled(survey)(minds, np.full(size, np.nan, np.float32))[2] in range(size)
