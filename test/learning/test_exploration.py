import numpy as np
from scipy import special, stats

from marl_ros.compiling import compiled
from marl_ros.learning.exploration import boltzmann, epsilon_greedy
from marl_ros.learning.randomness import next_bits, normal, streams

VALUES = np.array([1, 3, -2, 3, 2.5], np.float32)


def assert_drawn_from(choose, amount, probabilities):
    stream = streams(0, 1)[0]
    draws = [compiled(choose)(VALUES, amount, stream) for _ in range(20_000)]
    counts = np.bincount(draws, minlength=len(VALUES))
    assert stats.chisquare(counts, np.multiply(probabilities, len(draws))).pvalue > 0.01


def test_epsilon_greedy_shares_the_rest_among_ties():
    assert_drawn_from(epsilon_greedy, 0.25, [0.05, 0.425, 0.05, 0.425, 0.05])


def test_boltzmann_follows_the_softmax():
    assert_drawn_from(boltzmann, 1.5, special.softmax(VALUES.astype(float) / 1.5))


def test_a_cold_boltzmann_does_not_overflow():
    assert compiled(boltzmann)(VALUES * 1e6, 1e-6, streams(0, 1)[0]) in (1, 3)


def test_the_generator_gives_the_published_splitmix64_sequence():
    stream = np.array([1234567], np.uint64)
    found = [compiled(next_bits)(stream) for _ in range(3)]
    assert found == [6457827717110365317, 3203168211198807973, 9817491932198370423]


def test_normal_draws_are_normal():
    stream = streams(1, 1)[0]
    assert stats.kstest([compiled(normal)(stream) for _ in range(5000)], "norm").pvalue > 0.01
