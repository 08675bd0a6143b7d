"""The supervisor's exchange with agents whose answers may be late, or lost."""

import math
import time
from collections import deque
from collections.abc import Callable
from functools import partial

import numpy as np
from std_msgs.msg import Empty

from marl_ros.arrays import Floats
from marl_ros.coordination.agent import Learner
from marl_ros.coordination.scheduler import StepStamp
from marl_ros.coordination.topics import agent_topic
from marl_ros.ros.interface import interface_for
from marl_ros.ros.nodes.parameters import TeamNode
from marl_ros.ros.nodes.rounds import Rounds
from marl_ros.ros.nodes.state_machine import Trouble
from marl_ros.ros.transport import qos
from marl_ros.ros.transport.messages import ROLL_CALL, SITS_OUT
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
        self._answer_steps = interface_for(node.task).answer_steps
        self._remembered = max(OLDEST_ANSWER, self._answer_steps) + 1
        self._heard_at = [-math.inf] * len(self._names)
        self._answered_at = self._heard_at.copy()
        self.delays = [0.0] * len(self._names)  # s that each agent usually takes to answer
        self._asked_at: deque[tuple[tuple[int, ...], float]] = deque(maxlen=self._remembered)
        self._played: dict[int, deque[StepStamp]] = {}  # each agent's steps since the roll call
        self._sits_out = np.zeros(1, learner.spec.percept)
        self._sits_out["phase"] = SITS_OUT
        for agent, name in enumerate(self._names):
            on_pulse = partial(self._on_pulse, agent)
            node.create_subscription(Empty, agent_topic(name, "pulse"), on_pulse, qos.PERISHABLE)

    def silent(self, timeout: float) -> list[Trouble]:
        since = time.monotonic() - timeout
        agents = [agent for agent, at in enumerate(self._heard_at) if at < since]
        cause = f"no answer from {', '.join(self._names[agent] for agent in agents)}"
        return [Trouble(cause, robot=agent) for agent in agents]

    def call_roll(self, step_stamp: StepStamp) -> None:
        """Ask who is there. This stands in for a step whenever the robots stand still."""
        self._controls[:] = 0
        self._played.clear()
        self._runner.mailboxes.percepts["phase"] = ROLL_CALL
        self._ask(step_stamp, list(range(len(self._names))), lambda: None)

    def play(self, step_stamp: StepStamp, then: Callable[[int], None]) -> None:
        def close(phase: int) -> None:
            if not self._coasts:
                self._controls[:] = 0
            then(phase)

        if self._step_stamp.episode != step_stamp.episode:
            self._played.clear()
        super().play(step_stamp, close)

    def cut_short(self) -> None:
        """End the round with the decisions that are in."""
        if self._awaited:
            self._awaited.clear()
            self._then()

    def abandon(self) -> None:
        self._awaited.clear()

    def _ask(self, step_stamp: StepStamp, agents: list[int], then: Callable[[], None]) -> None:
        self._asked_at.append((step_stamp[:2], time.monotonic()))
        for agent, tell in enumerate(self._tell):
            played = self._played.setdefault(agent, deque(maxlen=self._remembered))
            if agent not in agents:
                self._sits_out["reward"] = played[-1].step if played else -1
                tell(step_stamp, self._sits_out.view(float))
            elif self._percepts[agent][0] != ROLL_CALL:
                played.append(step_stamp)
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
        was_decision = StepStamp(*step_stamp[:2]) in self._played.get(agent, ())
        allowed = self._answer_steps if was_decision else 1
        delay = min((self._heard_at[agent] - asked_at) / allowed, LONGEST_DELAY)
        self.delays[agent] += SMOOTHING * (delay - self.delays[agent])
        if step_stamp[:2] == self._step_stamp[:2] and agent in self._awaited:
            super()._on_decision(agent, step_stamp, decision)
        elif was_decision:
            self._decisions[agent] = decision
