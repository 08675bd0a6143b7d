"""Requests among agents on a line of cells, their mail carried by hand, against brute force."""

from itertools import product
from typing import NamedTuple

import numpy as np
import pytest

from marl_ros.arrays import record
from marl_ros.compiling import kernels
from marl_ros.coordination.agent import FIRST, MIDDLE, NOBODY, AgentSpec
from marl_ros.coordination.learners.requests import INFLUENCE, OWN, Announcements, Requests
from marl_ros.coordination.scheduler import DeadlineScheduler, Message, StepStamp
from marl_ros.coordination.settings import TeamSettings

STAY, ADVANCE, ASIDE = range(3)
ALPHA, GAMMA = 0.5, 0.9


@kernels
class Walker(NamedTuple):
    """To advance it needs its child's cell. It can step aside only where there is a bay."""

    actions: int

    def describe(self, sight, commands, features):
        for action in range(self.actions):
            features[action] = (action + 0.5) / self.actions

    def allows(self, sight, action):
        return action != ASIDE or sight.bay > 0

    def conflicts(self, sight, port, own, theirs):
        behind, ahead = (theirs, own) if port == 0 else (own, theirs)
        return behind == ADVANCE and ahead == STAY

    def act(self, sight, commands, action, control):
        control[0] = action


class Queue:
    def __init__(self, values, kind=Requests, bays=True, **commands):
        settings = TeamSettings(
            learning={"discount": GAMMA, "step_size": ALPHA, "trace_decay": 0},
            grids=[{"bins": {"move": 3}}],
            commands={"beta": 1, "influence": True, **commands},
        )
        spec = AgentSpec(Walker(3), record(bay=float), "abc", 3, 1, 0, action_features=["move"])
        self.learner = kind(spec, [f"agent_{k}" for k in range(len(values))], settings)
        self.teams = [self.learner.team([k], 0, True, False) for k in range(len(values))]
        for team, own in zip(self.teams, values, strict=True):
            team.tables[0, OWN, :, 0] = own
        self.schedulers = [DeadlineScheduler(self.learner, team) for team in self.teams]
        self.bays, self.steps, self.messages = bays, 0, 0

    def step(self, rewards=0.0, mute=None):
        """The agents' decisions. Nothing that `mute` sends arrives."""
        count, decisions = len(self.teams), {}
        percepts = self.learner.mailboxes(count).percepts
        percepts["phase"], percepts["reward"] = MIDDLE if self.steps else FIRST, rewards
        percepts["sight"]["bay"] = self.bays
        percepts["parents"][:, 0] = np.arange(count) - 1
        percepts["children"][:, 0] = [*range(1, count), NOBODY]
        for k, numbers in enumerate(percepts.view(float).reshape(count, -1)):
            self.schedulers[k].perceive(StepStamp(0, self.steps), numbers)
        self.steps += 1
        while len(decisions) < count:
            sent = [(k, out) for k, s in enumerate(self.schedulers) for out in s.proceed()]
            for k, out in sent:
                if not isinstance(out, Message):
                    decisions[k] = out.body.view(self.learner.spec.decision)[0]
                elif k != mute:
                    self.schedulers[out.neighbour].receive(out._replace(neighbour=k))
                    self.messages += 1
            if not sent:
                self.schedulers[min(set(range(count)) - set(decisions))].hurry()
        return np.array([decisions[k] for k in range(count)])


@pytest.mark.parametrize(
    ("worth", "beta", "actions", "followed"),
    [
        (3, 1, [ADVANCE, ASIDE], [NOBODY, 0]),
        (1, 1, [STAY, STAY], [1, NOBODY]),
        (3, 0, [ADVANCE, STAY], [NOBODY, NOBODY]),
    ],
)
def test_a_request_is_accepted_if_it_is_worth_its_cost(worth, beta, actions, followed):
    decisions = Queue([[0, worth, -9], [0, -9, -2]], beta=beta).step()
    assert (decisions["action"].tolist(), decisions["followed"].tolist()) == (actions, followed)


def test_a_refused_sender_takes_its_next_best_action_within_the_step():
    assert Queue([[0, 3, 2], [0, -9, -2]]).step()["action"].tolist() == [ASIDE, STAY]


def test_an_answer_that_is_lost_is_a_refusal():
    assert Queue([[0, 9, 2], [0, -9, -2]]).step(mute=1)["action"][0] == ASIDE


@pytest.mark.parametrize("seed", range(30))
def test_a_queue_finds_the_best_joint_action_with_six_messages_an_edge(seed):
    random = np.random.default_rng(seed)
    values, bays = random.normal(size=(6, 3)), random.random(6) < 0.5
    queue = Queue(values, bays=bays)

    def total(actions):
        blocked = any(actions[k : k + 2] == (ADVANCE, STAY) for k in range(5))
        walled = any(action == ASIDE and not bay for action, bay in zip(actions, bays, strict=True))
        return -np.inf if blocked or walled else values[range(6), actions].sum()

    assert tuple(queue.step()["action"]) == max(product(range(3), repeat=6), key=total)
    assert queue.messages == 6 * 5


@pytest.mark.parametrize("evaluations", [True, False])
def test_each_learns_its_own_return_and_what_its_action_brought_the_other(evaluations):
    queue = Queue([[0, 3, -9], [0, -9, -2]], evaluations=evaluations)
    queue.step()
    queue.step(rewards=[1, -4])
    errors = 1 + GAMMA * 3 - 3, -4 + GAMMA * -2 + 2  # each goes on as it was allowed to
    first, second = (team.tables[0, :, :, 0] for team in queue.teams)
    assert first[OWN] == pytest.approx([0, 3 + ALPHA * errors[0], -9])
    assert first[INFLUENCE] == pytest.approx([0, evaluations * ALPHA * errors[1], 0])
    assert second[INFLUENCE] == pytest.approx([0, 0, evaluations * ALPHA * errors[0]])


def test_what_an_action_costs_others_enters_the_choice():
    queue = Queue([[0, 3, -9], [0, -9, -2]])
    queue.teams[0].tables[0, INFLUENCE, ADVANCE] = -1.5
    assert queue.step()["action"].tolist() == [STAY, STAY]


def test_the_context_learner_asks_for_nothing():
    queue = Queue([[0, 9, -9], [0, -9, -2]], Announcements)
    assert (queue.step()["action"].tolist(), queue.messages) == ([ADVANCE, STAY], 1)
