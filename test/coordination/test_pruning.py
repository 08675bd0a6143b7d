from itertools import combinations

import numpy as np

from marl_ros.coordination.learners.pruning import COUNT
from marl_ros.tasks.scenario import load_task
from marl_ros.training.edges import edges_in_play
from marl_ros.training.trainer import train

PRUNED = "learned_graph.enabled=true"


def edges(task, policy):
    number = task.agents.index
    return {(number(e["sender"]), number(e["receiver"])) for e in edges_in_play(task, policy, 1, 0)}


def test_planted_dependencies_are_found_and_found_again_when_they_change():
    policy, graphs = None, []
    for layout in (11, 12):
        task = load_task("planted", [PRUNED, f"layout={layout}"])
        policy = train(task, 250_000, start=policy)
        graphs.append(edges(task, policy))
        assert task.planted <= graphs[-1]
        assert len(graphs[-1] - task.planted) <= 1
    assert len(graphs[1] - graphs[0]) >= 4


def test_a_resumed_run_prunes_as_an_unbroken_one():
    task = load_task("planted", [PRUNED, "learned_graph.trials=50"])
    whole, halves = train(task, 3000), train(task, 1700, start=train(task, 1300))
    assert not whole.agents["player_7"]["kept"].all()
    np.testing.assert_equal(halves.agents, whole.agents)


def test_a_policy_that_never_pruned_starts_with_every_edge():
    task = load_task("planted", [PRUNED])
    policy = train(task, 50)
    for known in policy.agents.values():
        del known["kept"], known["evidence"]
    assert len(edges(task, policy)) == 28


def test_a_full_graph_adds_the_edges_that_the_task_lacks():
    task = load_task("pursuit", ["learner=commands", "hunters=4", "full_graph=true"])
    assert edges(task, "random") == set(combinations(range(4), 2))


def test_an_edge_that_surely_matters_is_left_out_less_often():
    task = load_task("planted", [PRUNED, "layout=11"])
    policy, shares = train(task, 158_000), []
    for sender, receiver in task.planted:
        without, within = policy.agents[task.agents[receiver]]["evidence"][sender, :, COUNT]
        shares.append(without / (without + within))
    assert 0 < np.mean(shares) < task.settings.learned_graph.probing / 2
