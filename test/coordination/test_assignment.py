"""Both ways of allotting a lot of tasks, against brute force."""

from itertools import permutations

import numpy as np
import pytest

from marl_ros.compiling import compiled
from marl_ros.coordination.addressees import AddresseeLearner
from marl_ros.coordination.agent import NOBODY
from marl_ros.coordination.contract_events import Announce, Unallotted
from marl_ros.coordination.contract_net import Contractor, settle
from marl_ros.coordination.joint_award import JointManager
from marl_ros.coordination.solvers.assignment import FORBIDDEN, assign, workspace


def random_costs(seed):
    random = np.random.default_rng(seed)
    tasks = random.integers(1, 6)
    return random.uniform(0, 9, (tasks, random.integers(tasks, 7))).round(seed % 3)


def least_total(costs):
    tasks, contractors = costs.shape
    return min(costs[range(tasks), each].sum() for each in permutations(range(contractors), tasks))


def contractors_for(costs):
    return [Contractor(c, lambda task, c=c: costs[int(task[0]), c]) for c in range(costs.shape[1])]


@pytest.mark.parametrize("seed", range(40))
def test_both_find_the_least_total_cost(seed):
    costs = random_costs(seed)
    tasks, count = costs.shape
    winners, manager = np.zeros(tasks, int), JointManager(range(count))
    compiled(assign)(costs, winners, workspace(count))
    settle(manager, contractors_for(costs), manager.announce_lot({t: [t] for t in range(tasks)}))
    for found in (winners.tolist(), [manager.holders[task] for task in range(tasks)]):
        assert len(set(found)) == tasks
        assert costs[range(tasks), found].sum() == pytest.approx(least_total(costs))


def test_a_task_that_nobody_can_take_goes_to_nobody():
    winners = np.zeros(2, int)
    compiled(assign)(np.array([[1, FORBIDDEN], [0, FORBIDDEN]]), winners, workspace(2))
    assert winners.tolist() == [0, NOBODY]

    manager = JointManager(range(2))
    lot = manager.announce_lot({0: [0], 1: [1]}, among={0: [0], 1: [0]})
    assert Unallotted(0) in settle(manager, contractors_for(np.array([[1, 5], [0, 5]])), lot)
    assert manager.holders == {1: 0}


def test_with_too_few_contractors_the_cheapest_tasks_are_allotted():
    manager, costs = JointManager(range(2)), np.array([[9, 9], [2, 1], [1, 3]])
    settle(manager, contractors_for(costs), manager.announce_lot({t: [t] for t in range(3)}))
    assert manager.holders == {1: 1, 2: 0}


@pytest.mark.parametrize("shortlist", [1, 2])
def test_shortlists_save_announcements_and_still_fill_every_task(shortlist):
    costs = np.random.default_rng(0).uniform(1, 2, (6, 6))
    costs[:, 0] = 0.5  # everybody's favourite, who can take only one
    manager = JointManager(range(6), AddresseeLearner([1], shortlist))
    contractors, sent = contractors_for(costs), []
    for _ in range(2):
        log = settle(manager, contractors, manager.announce_lot({t: [t] for t in range(6)}))
        sent.append(sum(isinstance(event, Announce) for event in log))
        assert sorted(manager.holders.values()) == list(range(6))
    assert sent[1] < sent[0] == 36


def test_a_silent_contractor_does_not_hold_up_the_lot():
    costs = np.array([[0, 1, 5], [0, 2, 3]])
    manager = JointManager(range(3))
    settle(manager, contractors_for(costs)[1:], manager.announce_lot({0: [0], 1: [1]}))
    assert manager.holders == {0: 1, 1: 2}
