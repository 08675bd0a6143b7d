"""Machine vectors, and the loops that other arrays get, against NumPy."""

import numpy as np
import pytest

from marl_ros.arrays import record
from marl_ros.compiling import compiled
from marl_ros.compiling.vectors import LONGEST_VECTOR
from marl_ros.learning import simd


def survey(learner_states, row):
    values = learner_states[0].values
    simd.add_row(values, row)
    return simd.highest(values), simd.lowest(values), simd.greedy(values), simd.count_best(values)


@pytest.mark.parametrize("size", [1, 2, 7, 15, LONGEST_VECTOR, LONGEST_VECTOR + 1])
def test_a_row_of_any_length_and_its_neighbours(size):
    random = np.random.default_rng(size)
    learner_states = np.zeros(
        1, record(before=np.float32, values=(np.float32, (size,)), after=np.float32)
    )
    learner_states["before"], learner_states["after"] = 9, -9
    for _ in range(200):
        learner_states["values"], row = random.integers(-2, 3, (2, size)).astype(np.float32)
        total = learner_states["values"][0] + row
        expected = total.max(), total.min(), total.argmax(), (total == total.max()).sum()
        assert compiled(survey)(learner_states, row) == expected
        assert (learner_states["values"] == total).all()
    assert (learner_states["before"], learner_states["after"]) == (9, -9)

    assert compiled(survey)(learner_states, np.full(size, np.nan, np.float32))[2] in range(size)
