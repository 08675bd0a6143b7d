import itertools
import subprocess
import sys

import numpy as np
import pytest
from scipy import sparse

from marl_ros.errors import InputError
from marl_ros.learning import policy_iteration, value_iteration
from marl_ros.learning.gridworld import MOVES, GridWorld
from marl_ros.learning.mdp_q_learning import q_learning

TEXTBOOK = {
    (1, 3): (0.812, "right"),
    (2, 3): (0.868, "right"),
    (3, 3): (0.918, "right"),
    (1, 2): (0.762, "up"),
    (3, 2): (0.660, "up"),
    (1, 1): (0.705, "up"),
    (2, 1): (0.655, "left"),
    (3, 1): (0.611, "left"),
    (4, 1): (0.388, "left"),
}
STAY, SWAP, END = np.eye(2), np.eye(2)[::-1], np.array([[0.0, 1], [0, 1]])


def as_sparse(transitions):
    return [sparse.csr_matrix(matrix) for matrix in transitions]


@pytest.fixture(
    params=itertools.product([value_iteration, policy_iteration], [np.array, as_sparse]),
    ids=["value-dense", "value-sparse", "policy-dense", "policy-sparse"],
)
def solve(request):
    solver, layout = request.param
    return lambda transitions, *rest: solver(layout(transitions), *rest)


def random_mdp(seed, states=4, actions=3):
    random = np.random.default_rng(seed)
    transitions = random.integers(3, size=(actions, states, states)) // 2 * 1.0
    transitions += np.eye(states)[random.integers(states, size=(actions, states))]
    rewards = random.integers(-2, 3, size=(states, actions)) * 1.0
    return transitions / transitions.sum(axis=2, keepdims=True), rewards


def worth(transitions, rewards, discount, policy):
    states = np.arange(len(rewards))
    system = np.eye(len(states)) - discount * transitions[policy, states]
    return np.linalg.solve(system, rewards[states, policy])


def brute_force(transitions, rewards, discount):
    policies = itertools.product(range(len(transitions)), repeat=len(rewards))
    return np.max([worth(transitions, rewards, discount, list(p)) for p in policies], axis=0)


@pytest.mark.parametrize("discount", [0, 0.5, 0.95, 0.9999])
def test_solvers_match_the_best_of_all_policies(solve, discount):
    for seed in range(10):
        problem = (*random_mdp(seed), discount)
        solved, best = solve(*problem), brute_force(*problem)
        assert solved.values == pytest.approx(best, abs=1e-7)
        assert worth(*problem, solved.policy) == pytest.approx(best, abs=1e-7)


def test_undiscounted_values_are_the_limit_of_discounted_ones_or_refused(solve):
    outcomes = set()
    for seed in range(40):
        transitions, rewards = random_mdp(seed, actions=2)
        transitions[:, 0], rewards[0] = np.eye(4)[0], 0
        rewards[rewards > 0] = np.pi / 3  # so that no cycle's gains and losses cancel
        limit = brute_force(transitions, rewards, 1 - 1e-8)
        outcomes.add(bounded := np.abs(limit).max() < 1e4)
        if bounded:
            solved = solve(transitions, rewards, 1)
            assert solved.values == pytest.approx(limit, abs=1e-3)
            assert worth(transitions, rewards, 1 - 1e-8, solved.policy) == pytest.approx(
                limit, abs=1e-3
            )
        else:
            with pytest.raises(InputError, match="cannot converge"):
                solve(transitions, rewards, 1)
    assert outcomes == {True, False}


def test_a_slow_ending_is_not_mistaken_for_none(solve):
    assert solve([[[1 - 1e-6, 1e-6], [0, 1]]], [1, 0], 1).values == pytest.approx([1e6, 0])


def test_a_reward_that_must_be_paid_back_does_not_count(solve):
    onward = np.eye(3)[[1, 2, 2]]
    solved = solve([np.eye(3)[[0, 2, 2]], onward], [[0, 1], [-2, -2], [0, 0]], 1)
    assert solved.values.tolist() == [0, -2, 0]
    assert solved.policy[0] == 0


@pytest.mark.parametrize(
    ("transitions", "rewards"),
    [([STAY], [-1, 0]), ([SWAP], [1, -1]), ([STAY, END], [[1e-6, 5], [0, 0]])],
)
def test_endless_rewards_are_refused(solve, transitions, rewards):
    with pytest.raises(InputError, match=r"cannot converge.*state 0"):
        solve(transitions, rewards, 1)


@pytest.mark.parametrize("policy_sweeps", [0, 5])
@pytest.mark.parametrize("tolerance", [1e-1, 1e-4])
def test_the_tolerance_bounds_the_error(tolerance, policy_sweeps):
    model = GridWorld(30, 20).model()
    solved = value_iteration(*model, 0.97, tolerance, policy_sweeps)
    assert np.abs(solved.values - policy_iteration(*model, 0.97).values).max() <= tolerance


def test_a_large_well_mixed_problem_agrees_in_both_layouts():
    transitions, rewards = random_mdp(0, states=600, actions=2)
    expected = policy_iteration(transitions, rewards).values
    assert policy_iteration(as_sparse(transitions), rewards).values == pytest.approx(
        expected, abs=1e-9
    )


def test_rewards_may_depend_on_the_state_or_the_transition(solve):
    transitions, rewards = random_mdp(1)
    by_transition = np.random.default_rng(0).normal(size=transitions.shape)
    for given, expected in (
        (rewards[:, 0], rewards[:, [0, 0, 0]]),
        (by_transition, (transitions * by_transition).sum(axis=2).T),
        (as_sparse(by_transition), (transitions * by_transition).sum(axis=2).T),
        (sparse.csr_array(rewards), rewards),
    ):
        assert solve(transitions, given, 0.9).values == pytest.approx(
            brute_force(transitions, expected, 0.9)
        )


def test_single_precision_is_accepted_and_left_unchanged():
    transitions, rewards = random_mdp(2)
    given = as_sparse(transitions.astype(np.float32).astype(float))
    solved = value_iteration(given, rewards, 0.999)
    assert solved.values == pytest.approx(brute_force(transitions, rewards, 0.999), abs=1e-4)
    assert np.array_equal([matrix.toarray() for matrix in given], transitions.astype(np.float32))


@pytest.mark.parametrize(
    ("transitions", "rewards", "discount", "message"),
    [
        ([STAY, [[1, 0], [0.5, 0.4]]], [0, 0], 0.9, "action 1 in state 1 sum to 0.9,"),
        ([[[1.5, -0.5], [0, 1]]], [0, 0], 0.9, "state 0 has a negative"),
        ([[[1, 0], [np.nan, 1]]], [0, 0], 0.9, "state 1 sum to nan"),
        ([[[1, 0], [0, 0]]], [0, 0], 0.9, "terminal state lead to itself"),
        ([[[1, 0]]], [0], 0.9, r"expected \[action, state, next state\]"),
        ([STAY], [0, np.inf], 0.9, r"entry \[1\] is not finite"),
        ([STAY], as_sparse([[[0, 0], [np.nan, 1]]]), 0.9, r"entry \[0, 1, 0\] is not finite"),
        ([STAY], as_sparse([STAY, STAY]), 0.9, r"got shape \(2, 2, 2\)"),
        ([STAY], [[0, 0]], 0.9, r"expected \[state, action\]"),
        ([STAY], [[0], [0, 1]], 0.9, "rows of one length"),
        ([STAY], [0, 0], 1.1, "discount"),
    ],
)
def test_bad_input_is_named(solve, transitions, rewards, discount, message):
    with pytest.raises(InputError, match=message):
        solve(transitions, rewards, discount)


def test_the_four_by_three_world_has_the_textbooks_solution(solve):
    world = GridWorld()
    transitions, rewards = world.model()
    solved = solve([matrix.toarray() for matrix in transitions], rewards, 1)
    for cell, expected in TEXTBOOK.items():
        state = world.cells.index(cell)
        assert (round(solved.values[state], 3), list(MOVES)[solved.policy[state]]) == expected


@pytest.mark.parametrize("seed", [100, 101])
def test_q_learning_finds_the_textbooks_policy(seed):
    world = GridWorld()
    learned = q_learning(*world.model(), discount=1, steps=3_000_000, seed=seed)
    for cell, (utility, move) in TEXTBOOK.items():
        state = world.cells.index(cell)
        assert list(MOVES)[learned.policy[state]] == move
        assert learned.values[state] == pytest.approx(utility, abs=0.02)


def test_q_learning_bootstraps_through_its_time_limit():
    problem = (*random_mdp(3), 0.9)
    assert q_learning(*problem).values == pytest.approx(brute_force(*problem), abs=0.1)


def test_a_learner_does_not_import_the_solvers():
    code = "import sys, marl_ros.learning.td; sys.exit('scipy.sparse' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
