"""The supervisor's exchange with agents whose answers may be late, or lost."""

import math
import time
from collections import deque
from collections.abc import Callable
from functools import partial

from std_msgs.msg import Empty

from marl_ros.arrays import Floats
from marl_ros.coordination.agent import Learner
from marl_ros.coordination.scheduler import StepStamp
from marl_ros.coordination.topics import agent_topic
from marl_ros.ros.nodes.parameters import TeamNode
from marl_ros.ros.nodes.rounds import Rounds
from marl_ros.ros.transport import qos
from marl_ros.ros.transport.messages import ROLL_CALL
from marl_ros.training import loop

SLOWEST = 3.0  # periods in the longest step
OLDEST_ANSWER = 5  # steps
SMOOTHING = 0.05  # the weight of one answer in an agent's usual delay
LONGEST_DELAY = 0.3  # s that one answer counts for


class TimedRounds(Rounds):
    """A round ends with its last decision or at `cut_short`. A late one serves the next round."""

    def __init__(self, node: TeamNode, learner: Learner, runner: loop.Runner, coasts: bool):
        super().__init__(node, learner, runner)
        self._coasts, self._controls = coasts, runner.mailboxes.decisions["control"]
        self._period = node.task.period
        self._heard_at = [-math.inf] * len(self._names)
        self._answered_at = self._heard_at.copy()
        self.delays = [0.0] * len(self._names)  # s that each agent usually takes to answer
        self._asked_at: deque[tuple[tuple[int, ...], float]] = deque(maxlen=OLDEST_ANSWER + 1)
        self._first_played: StepStamp | None = None  # since the last roll call
        for agent, name in enumerate(self._names):
            on_pulse = partial(self._on_pulse, agent)
            node.create_subscription(Empty, agent_topic(name, "pulse"), on_pulse, qos.PERISHABLE)

    def silent(self, timeout: float) -> list[str]:
        since = time.monotonic() - timeout
        return [name for name, at in zip(self._names, self._heard_at, strict=True) if at < since]

    def call_roll(self, step_stamp: StepStamp) -> None:
        """Ask who is there. This stands in for a step whenever the robots stand still."""
        self._first_played, self._controls[:] = None, 0
        self._runner.mailboxes.percepts["phase"] = ROLL_CALL
        self._ask(step_stamp, list(range(len(self._names))), lambda: None)

    def play(self, step_stamp: StepStamp, then: Callable[[int], None]) -> None:
        def close(phase: int) -> None:
            if not self._coasts:
                self._controls[:] = 0
            then(phase)

        if not self._first_played or self._first_played.episode != step_stamp.episode:
            self._first_played = step_stamp
        super().play(step_stamp, close)
        for agent in set(range(len(self._names))) - set(self._present()):  # they may yet join
            self._runner.mailboxes.percepts["phase"][agent] = ROLL_CALL
            self._tell[agent](step_stamp, self._percepts[agent])

    def cut_short(self) -> None:
        """End the round with the decisions that are in."""
        if self._awaited:
            self._awaited.clear()
            self._then()

    def abandon(self) -> None:
        self._awaited.clear()

    def _ask(self, step_stamp: StepStamp, agents: list[int], then: Callable[[], None]) -> None:
        self._asked_at.append((step_stamp[:2], time.monotonic()))
        super()._ask(step_stamp, agents, then)

    def _on_pulse(self, agent: int, pulse: Empty) -> None:
        """It counts only from an agent whose answers arrive too."""
        if time.monotonic() < self._answered_at[agent] + 3 * SLOWEST * self._period:
            self._heard_at[agent] = time.monotonic()

    def _on_decision(self, agent: int, step_stamp: StepStamp, decision: Floats) -> None:
        asked_at = dict(self._asked_at).get(step_stamp[:2])
        if asked_at is None:
            return
        self._heard_at[agent] = self._answered_at[agent] = time.monotonic()
        delay = min(self._heard_at[agent] - asked_at, LONGEST_DELAY)
        self.delays[agent] += SMOOTHING * (delay - self.delays[agent])
        if step_stamp[:2] == self._step_stamp[:2] and agent in self._awaited:
            super()._on_decision(agent, step_stamp, decision)
        elif self._first_played and step_stamp >= self._first_played:
            self._decisions[agent] = decision
