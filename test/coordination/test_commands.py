"""Kabysh's protocol between two agents with one state each, their mail carried by hand."""

from typing import NamedTuple

import numpy as np
import pytest

from marl_ros.arrays import record
from marl_ros.compiling import kernels
from marl_ros.coordination.agent import FIRST, MIDDLE, NOBODY, TERMINAL, TRUNCATED, AgentSpec
from marl_ros.coordination.learners.commands import Commands, Context
from marl_ros.coordination.scheduler import Message, Scheduler, StaleError, StepStamp
from marl_ros.coordination.settings import TeamSettings

ALPHA, GAMMA = 0.5, 0.9
OWN_VALUES = [4.0, 3.0, 0.0]  # the receiver's: action 1 is a quarter of the way from best to worst


@kernels
class Still(NamedTuple):
    feature: float

    def describe(self, sight, commands, features):
        features[0] = self.feature

    def act(self, sight, commands, action, control):
        control[0] = action

    def brief(self, sight, commands, action, port, context, features):
        context[0] = action


class Pair:
    def __init__(self, beta, proposal, kind=Commands, evaluations=True):
        grids = [{"bins": {"only": 1}}]
        edges = [{"sender": "boss", "receiver": "hand", "beta": beta}]
        settings = TeamSettings(
            learning={"discount": GAMMA, "step_size": ALPHA, "trace_decay": 1},
            grids=grids,
            commands={
                "beta": 0.7,
                "edges": edges,
                "grids": grids,
                "evaluations": evaluations,
                "influence": True,
            },
        )
        spec = AgentSpec(Still(0.0), record(nothing=float), ["only"], 3, 1, 1)
        self.learner = kind(spec, ["boss", "hand"], settings)
        self.boss, self.hand = (self.learner.team([n], 0, True, False) for n in (0, 1))
        self.boss.command_tables[0, 0, 0, proposal] = 1
        self.hand.tables[0, 0] = OWN_VALUES
        self.turns = [Scheduler(self.learner, team) for team in (self.boss, self.hand)]
        self.steps = 0

    def command(self, phase, reward=0.0):
        """Returns the command, the receiver's decision, and what else it sends."""
        percepts = self.learner.mailboxes(2).percepts
        percepts["phase"], percepts["reward"] = phase, reward
        percepts["parents"][:, 0], percepts["children"][:, 0] = (NOBODY, 0), (1, NOBODY)
        boss, hand = self.turns
        for turns, percept in zip(self.turns, percepts.view(float).reshape(2, -1), strict=True):
            turns.perceive(StepStamp(0, self.steps), percept)
        self.steps += 1
        assert not list(hand.proceed()), "the receiver waits for its command"
        command, _ = boss.proceed()
        hand.receive(Message(command.step_stamp, 0, command.body))
        decided, *others = hand.proceed()
        return command, decided.body.view(self.learner.spec.decision)[0], others

    def step(self, phase, reward=0.0):
        """Returns the receiver's decision and its evaluation."""
        _, decision, (evaluation,) = self.command(phase, reward)
        self.turns[0].receive(Message(evaluation.step_stamp, 1, evaluation.body))
        assert not list(self.turns[0].proceed())
        return decision, evaluation.body.view(self.learner.evaluation)[0]


@pytest.mark.parametrize(
    ("beta", "proposal", "action", "followed"),
    [(0.3, 1, 1, 0), (0.2, 1, 0, NOBODY), (1, 2, 2, 0), (0.9, 2, 0, NOBODY), (0, 0, 0, NOBODY)],
)
def test_a_command_is_accepted_within_its_edges_beta(beta, proposal, action, followed):
    decision, _ = Pair(beta, proposal).step(FIRST)
    assert (decision["action"], decision["followed"]) == (action, followed)


@pytest.mark.parametrize(
    ("phase", "opinion"), [(MIDDLE, 2 + GAMMA * 4), (TRUNCATED, 2 + GAMMA * 4), (TERMINAL, 2)]
)
def test_the_sender_learns_the_receivers_opinion(phase, opinion):
    pair = Pair(beta=0.3, proposal=1)
    assert not pair.step(FIRST)[1]["valid"]
    _, evaluation = pair.step(phase, reward=2)
    assert (evaluation["accepted"], evaluation["opinion"]) == (1, pytest.approx(opinion))
    assert pair.boss.command_tables[0, 0, 0] == pytest.approx([0, 1 + ALPHA * (opinion - 1), 0])


def test_a_refusal_is_marked_and_costs_the_command_its_regret():
    pair = Pair(beta=0.3, proposal=2)
    pair.step(FIRST)
    _, evaluation = pair.step(TERMINAL, reward=2)
    assert (evaluation["accepted"], evaluation["regret"]) == (0, 4)
    assert pair.boss.command_tables[0, 0, 0, 2] == pytest.approx(1 + ALPHA * (2 - 4 - 1))


@pytest.mark.parametrize(("proposal", "traces"), [(0, 3), (1, 1)])
def test_following_a_command_that_is_not_greedy_cuts_the_traces(proposal, traces):
    pair = Pair(beta=1, proposal=proposal)
    for phase in (FIRST, MIDDLE, MIDDLE):
        pair.step(phase)
    assert pair.hand.learner_states["visits"][0] == traces


def test_an_evaluation_enters_the_senders_own_choice_through_beta():
    pair = Pair(beta=0.3, proposal=1)
    pair.step(FIRST)
    pair.step(TERMINAL, reward=-2)
    assert pair.boss.influence_tables[0, 0] == pytest.approx([ALPHA * 0.3 * (-2 - 1), 0, 0])
    pair.boss.tables[0, 0] = [0.4, 0, 0]
    pair.step(FIRST)
    assert pair.boss.learner_states["acted"][0, 1, 1] == 1


def test_without_evaluations_commands_are_obeyed_and_teach_nothing():
    pair = Pair(beta=0.3, proposal=1, evaluations=False)
    assert pair.step(FIRST)[0]["followed"] == 0
    pair.step(TERMINAL, reward=2)
    assert pair.boss.command_tables[0, 0, 0].tolist() == [0, 1, 0]
    assert not pair.boss.influence_tables.any()


def test_the_context_learner_tells_its_action_and_commands_nothing():
    pair = Pair(beta=1, proposal=2, kind=Context)
    pair.boss.tables[0, 0, 1] = 1
    command, decision, others = pair.command(FIRST)
    assert command.body.view(pair.learner.command)[0]["context"] == [1]
    assert (decision["action"], decision["followed"], others) == (0, NOBODY, [])


def test_mail_for_a_past_step_is_stale():
    pair = Pair(beta=1, proposal=0)
    pair.step(FIRST)
    with pytest.raises(StaleError, match="episode 0 step 0"):
        pair.turns[1].receive(Message(StepStamp(0, 0), 0, np.zeros(3)))
