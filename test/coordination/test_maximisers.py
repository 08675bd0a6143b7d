"""Both maximisers against the joint table, written out in full."""

import subprocess
import sys
from itertools import combinations

import numpy as np
import pytest

from marl_ros.compiling import compiled
from marl_ros.coordination import (
    CoordinationGraph,
    max_plus,
    max_plus_message,
    variable_elimination,
)
from marl_ros.coordination.solvers.elimination_plan import plan_elimination
from marl_ros.coordination.solvers.max_plus_plan import plan_messages
from marl_ros.errors import InputError


def joint_table(n_actions, factors):
    grid = np.indices(n_actions, sparse=True)
    total = np.zeros(n_actions)
    for scope, table in factors.items():
        total += table[tuple(grid[agent] for agent in scope)]
    return total


def tables(random, n_actions, scopes, ties):
    def draw(shape):
        return random.integers(-2, 0, shape) if ties else random.normal(-1, 1, shape)

    return {scope: draw([n_actions[agent] for agent in scope]) for scope in scopes}


def any_graph(random, ties):
    n_actions = random.integers(1, 5, random.integers(1, 9)).tolist()
    sizes = random.integers(0, 5, random.integers(0, 12))
    scopes = [tuple(random.permutation(len(n_actions))[:size]) for size in sizes]
    return n_actions, tables(random, n_actions, scopes, ties)


def any_forest(random, ties):
    """Factors of up to three agents without a cycle, and others that fit inside those."""
    n_actions = random.integers(1, 4, random.integers(2, 10)).tolist()
    placed, *waiting = ([agent] for agent in random.permutation(len(n_actions)))
    scopes = []
    while waiting:
        new = waiting.pop() + (waiting.pop() if waiting and random.random() < 0.3 else [])
        scope = new + ([random.choice(placed)] if random.random() < 0.85 else [])
        scopes += [tuple(random.permutation(scope)[:size]) for size in (3, random.integers(1, 4))]
        placed += new
    return n_actions, tables(random, n_actions, scopes, ties)


def degree_four(random):
    """Two rings through the same 15 agents that share no edge."""
    edges = set()
    while len(edges) < 30:
        rings = [random.permutation(15).tolist() for _ in range(2)]
        edges = {tuple(sorted((ring[k - 1], ring[k]))) for ring in rings for k in range(15)}
    return CoordinationGraph([5] * 15, tables(random, [5] * 15, sorted(edges), ties=False))


def assert_optimal(best, n_actions, factors):
    joint = joint_table(n_actions, factors)
    assert best.value == pytest.approx(joint.max())
    assert joint[tuple(best.actions)] == pytest.approx(joint.max())


@pytest.mark.parametrize("ties", [False, True])
def test_elimination_equals_brute_force(ties):
    random = np.random.default_rng(1)
    for _ in range(400):
        problem = any_graph(random, ties)
        assert_optimal(variable_elimination(CoordinationGraph(*problem)), *problem)


@pytest.mark.parametrize("ties", [False, True])
def test_elimination_equals_brute_force_with_large_tables(ties):
    random = np.random.default_rng(2)
    for _ in range(15):
        n_actions = random.integers(3, 7, 8).tolist()
        scopes = [tuple(random.permutation(8)[: random.integers(2, 4)]) for _ in range(22)]
        factors = tables(random, n_actions, scopes, ties)
        best = variable_elimination(CoordinationGraph(n_actions, factors))
        assert_optimal(best, n_actions, factors)


@pytest.mark.parametrize("ties", [False, True])
@pytest.mark.parametrize("iterations", [1, 50])
def test_max_plus_is_exact_on_trees(ties, iterations):
    random = np.random.default_rng(3)
    for _ in range(200):
        problem = any_forest(random, ties)
        assert_optimal(max_plus(CoordinationGraph(*problem), iterations), *problem)


@pytest.mark.parametrize("solve", [variable_elimination, max_plus])
@pytest.mark.parametrize("parent", [lambda agent: agent - 1, lambda _: 0], ids=["chain", "star"])
def test_a_thousand_agents_break_a_tie_alike(solve, parent):
    factors = {(agent, parent(agent)): 1 - np.eye(2) for agent in range(1, 1000)}
    graph = CoordinationGraph([2] * 1000, factors)
    best = solve(graph)
    assert best.value == graph.value(best.actions) == 999


def test_max_plus_reports_a_true_value_that_only_rises():
    random = np.random.default_rng(4)
    for _ in range(150):
        problem = any_graph(random, ties=False)
        graph, joint = CoordinationGraph(*problem), joint_table(*problem)
        answers = [max_plus(graph, iterations) for iterations in (1, 3, 20)]
        values = [best.value for best in answers]
        assert values == sorted(values)
        assert values == pytest.approx([joint[tuple(best.actions)] for best in answers])


def test_max_plus_averages_97_percent_at_degree_four():
    random = np.random.default_rng(5)
    shares = []
    for graph in (degree_four(random) for _ in range(30)):
        # From the mean payoff of a random joint action, so that no offset flatters the share.
        chance = sum(table.mean() for table in graph.factors.values())
        shares.append(
            (max_plus(graph).value - chance) / (variable_elimination(graph).value - chance)
        )
    assert 0.97 <= np.mean(shares) <= 1 + 1e-9


def test_a_time_limit_allows_from_one_iteration_to_all():
    graph = degree_four(np.random.default_rng(6))
    assert max_plus(graph, 1).value < max_plus(graph).value
    assert max_plus(graph, time_limit_s=0).value == max_plus(graph, 1).value
    assert max_plus(graph, time_limit_s=np.inf).value == max_plus(graph).value


def send_back(payoffs, support, message):
    max_plus_message(payoffs.T, support, message)


@pytest.mark.parametrize("send", [send_back, compiled(send_back)], ids=["python", "compiled"])
def test_the_pairwise_message_is_a_centred_maximum(send):
    random = np.random.default_rng(7)
    payoffs, support, message = random.normal(-5, 1, (3, 4)), random.normal(size=4), np.empty(3)
    send(payoffs, support, message)
    expected = (payoffs + support).max(axis=1)
    assert message == pytest.approx(expected - expected.mean())


@pytest.mark.parametrize(
    ("solve", "plan"), [(variable_elimination, plan_elimination), (max_plus, plan_messages)]
)
def test_a_structure_is_planned_once(solve, plan):
    random = np.random.default_rng(8)
    plan.cache_clear()
    for _ in range(3):
        factors = tables(random, [2, 3, 4], [(1, 0), (1, 2)], ties=False)
        assert_optimal(solve(CoordinationGraph([2, 3, 4], factors)), [2, 3, 4], factors)
    assert plan.cache_info().misses == 1


@pytest.mark.parametrize(("n_agents", "size"), [(14, "1,220,703,125"), (100, r"2\^229")])
def test_a_wide_graph_is_refused_with_its_size_and_left_to_max_plus(n_agents, size):
    factors = dict.fromkeys(combinations(range(n_agents), 2), np.eye(5))
    graph = CoordinationGraph([5] * n_agents, factors)
    with pytest.raises(InputError, match=f"{size} entries.*max_plus"):
        variable_elimination(graph)
    assert max_plus(graph).value == len(factors)


def test_the_limit_covers_all_tables_together():
    graph = CoordinationGraph([5] * 100, {(k, k + 1): np.eye(5) for k in range(99)})
    with pytest.raises(InputError, match="max_entries is 50;"):
        variable_elimination(graph, max_entries=50)


@pytest.mark.parametrize(
    ("solve", "option", "value"),
    [
        (variable_elimination, "max_entries", 0),
        (max_plus, "iterations", 0),
        (max_plus, "iterations", 2.5),
        (max_plus, "time_limit_s", np.nan),
    ],
)
def test_bad_options_are_named(solve, option, value):
    with pytest.raises(InputError, match=option):
        solve(CoordinationGraph([2], {}), **{option: value})


def test_the_package_imports_without_numba_or_scipy():
    script = "import sys, marl_ros.coordination.contract_net; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"numba", "scipy"} & set(modules)
