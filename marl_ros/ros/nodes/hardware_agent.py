"""An agent's node on wall time. The agent is the same; it just waits for nobody for long."""

import time
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
from std_msgs.msg import Empty

from marl_ros.arrays import Floats
from marl_ros.coordination.agent import Learner
from marl_ros.coordination.scheduler import DeadlineScheduler, StepStamp
from marl_ros.coordination.topics import agent_topic
from marl_ros.learning.settings import Schedule
from marl_ros.ros.interface import interface_for
from marl_ros.ros.nodes.agent import AgentNode
from marl_ros.ros.nodes.spinning import steady_timer
from marl_ros.ros.nodes.timed_rounds import SLOWEST
from marl_ros.ros.transport import qos
from marl_ros.ros.transport.messages import ROLL_CALL, SITS_OUT
from marl_ros.tasks.scenario import learner_for

PATIENCE = 0.6  # of the last step's length: then it decides without its neighbours
PULSE = 0.25  # periods between its signs of life, in a step that is longer than usual


class HardwareAgent(AgentNode):
    turns: DeadlineScheduler

    def __init__(self, name: str = "agent", **options: Any) -> None:
        super().__init__(name, **options)
        self._patience = steady_timer(self, PATIENCE * self.task.period, self._lose_patience)
        self._patience.cancel()
        self._perceived_at, self._answer_steps = 0.0, interface_for(self.task).answer_steps
        self._played: tuple[int, ...] = ()  # the episode and the step of its last turn
        self._pulse = self.create_publisher(Empty, agent_topic(self.name, "pulse"), qos.PERISHABLE)
        steady_timer(self, PULSE * self.task.period, self._show_life)
        self._saver = ThreadPoolExecutor(1)
        self._saving = self._saver.submit(lambda: None)

    def close(self) -> None:
        self._saver.shutdown()
        super().close()

    def _recruit(self, number: int) -> tuple[Learner, Any, DeadlineScheduler, float]:
        """Exploration is the hardware's own ε, in place of the schedule that training follows."""
        settings, learns = self.task.settings, self.parameters.learn
        epsilon, learner = settings.hardware.exploration, learner_for(self.task)
        bounded = {"exploration": "epsilon_greedy", "epsilon": Schedule(start=epsilon, end=epsilon)}
        learning = settings.learning.model_copy(update=bounded)
        learner.settings = settings.model_copy(update={"learning": learning})
        team = learner.team([number], self.parameters.seed, learns, explores=learns and epsilon > 0)
        return learner, team, DeadlineScheduler(learner, team), settings.hardware.save_every

    def _save_in_passing(self) -> None:
        """On another thread, since a step cannot wait for the disk."""
        if self._saving.done() and (unsaved := self._unsaved()):
            self._saving = self._saver.submit(self._try_to_save, *unsaved)

    def _on_percept(self, step_stamp: StepStamp, percept: Floats) -> None:
        before, self._perceived_at = self._perceived_at, time.monotonic()
        if percept[0] in (ROLL_CALL, SITS_OUT):
            if percept[0] == ROLL_CALL:
                self.turns.start_over()
            elif self.turns.idle and self._played == (step_stamp.episode, percept[1]):
                self.turns.now = self.turns.now._replace(step=step_stamp.step)  # it missed nothing
            self._decide(step_stamp, np.zeros(1, self.learner.spec.decision))
            return
        super()._on_percept(step_stamp, percept)
        self._played = step_stamp[:2]
        if self.turns.undecided:
            step = min(
                max(self._perceived_at - before, self.task.period), SLOWEST * self.task.period
            )
            self._patience.timer_period_ns = round(PATIENCE * self._answer_steps * step * 1e9)
            self._patience.reset()

    def _proceed(self) -> None:
        super()._proceed()
        if not self.turns.undecided:
            self._patience.cancel()

    def _show_life(self) -> None:
        """Pulse for up to two of the longest steps after a percept, so that one may be lost."""
        if 1 + PULSE < (time.monotonic() - self._perceived_at) / self.task.period < 2 * SLOWEST:
            self._pulse.publish(Empty())

    def _lose_patience(self) -> None:
        self.turns.hurry()
        self._proceed()
