import numpy as np
import pytest

from marl_ros.coordination.agent import MIDDLE, NOBODY
from marl_ros.coordination.scheduler import (
    DeadlineScheduler,
    Decided,
    Message,
    StaleError,
    StepStamp,
)
from marl_ros.tasks.scenario import learner_for, load_task


class Elbow:
    """The middle one of the arm's agents."""

    def __init__(self):
        self.learner = learner_for(load_task("arm"))
        self.team = self.learner.team([2], seed=0, learns=True, explores=False)
        self.turns = DeadlineScheduler(self.learner, self.team)

    def perceive(self, episode, step):
        percept = np.zeros(1, self.learner.spec.percept)
        percept["phase"], percept["parents"], percept["children"] = MIDDLE, 1, 3
        self.turns.perceive(StepStamp(episode, step), percept.view(float))

    def decisions(self):
        decided = [sent for sent in self.turns.proceed() if isinstance(sent, Decided)]
        kind = self.learner.spec.decision
        return [(sent.step_stamp.step, sent.body.view(kind)["followed"][0]) for sent in decided]

    def command(self, step):
        command = np.zeros(1, self.learner.command)
        command["heard"] = 1  # as every sender but a silent one sets it
        self.turns.receive(Message(StepStamp(0, step), 1, command.view(float)))


def test_an_agent_follows_a_command_in_time_and_otherwise_acts_alone():
    elbow = Elbow()
    elbow.perceive(0, 0)
    assert elbow.decisions() == []
    elbow.command(0)
    assert elbow.decisions() == [(0, 1)]
    elbow.perceive(0, 1)  # its child's evaluation never came
    assert elbow.decisions() == []
    elbow.turns.hurry()
    assert elbow.decisions() == [(1, NOBODY)]
    elbow.command(1)  # too late, and no matter
    elbow.perceive(0, 2)
    elbow.perceive(0, 3)
    assert elbow.decisions() == [(2, NOBODY)]


def test_nothing_is_learned_across_a_lost_step_and_a_new_supervisor_is_not_stale():
    elbow, updates = Elbow(), []
    for step in (0, 1, 3, 4):
        elbow.perceive(7, step)
        elbow.decisions()
        elbow.turns.hurry()
        elbow.decisions()
        updates.append(int(elbow.team.learner_states["steps"][0]))
    assert updates == [0, 1, 1, 2]
    with pytest.raises(StaleError):
        elbow.perceive(0, 0)
    elbow.turns.start_over()
    elbow.perceive(0, 0)
    elbow.command(0)
    assert elbow.decisions() == [(0, 1)]
