"""The pace of a simulation, which waits for every reading and every decision."""

import time
from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from marl_ros.arrays import Floats
from marl_ros.coordination.agent import Learner
from marl_ros.coordination.scheduler import StepStamp
from marl_ros.ros.interface import interface_for
from marl_ros.ros.nodes.pace import WATCH_EVERY, Pace
from marl_ros.ros.nodes.rounds import Rounds
from marl_ros.ros.nodes.state_machine import Progress
from marl_ros.ros.transport.exclusivity import only_simulated
from marl_ros.ros.transport.messages import CONTACTS, RESET

if TYPE_CHECKING:
    from marl_ros.ros.nodes.supervisor import SupervisorNode

SILENCE_TO_REPORT = 3.0  # s
REPORT_AGAIN = 30.0  # s


class LockStep(Pace):
    def __init__(self, node: "SupervisorNode", learner: Learner) -> None:
        self._node, task, interface = node, node.task, interface_for(node.task)
        self.rounds = Rounds(node, learner, node.runner)
        others = set(node.subscriptions)
        self.robots = interface.robots(node, task, node.world)
        self._sensor_topics = [one.topic_name for one in node.subscriptions if one not in others]
        self.robots.on_reading = self._on_reading
        self._reset = RESET.sender(node, "reset")
        CONTACTS.listen(node, "contacts", self._on_contacts)
        self._read_at, self._progress_at = 0, time.monotonic()
        self._awaits_reading = self._in_flight = False
        self._when_due: Callable[[], None] | None = None
        self._ticks_to_wait = 0
        node.create_timer(task.period / (node.parameters.speed or 1), self._on_tick)
        node.create_timer(WATCH_EVERY, self._watch)

    def start(self) -> None:
        self._node.run.observe([], 0.0)
        self._node.run.enable()
        self._progress_at = time.monotonic()
        self._node.step()

    def now(self) -> int:
        return self._read_at

    def act(self) -> None:
        self._after_ticks(0, self._send)

    def stand(self) -> None:
        self.robots.halt()
        self._when_due, self._ticks_to_wait = self._send, 1

    def rest(self, steps: int) -> None:
        self._after_ticks(steps, self._node.step)

    def reset(self) -> None:
        parameters, self._awaits_reading = self._node.parameters, True
        self._reset(self._node.step_stamp, np.array([parameters.seed, parameters.learn], float))

    def finish(self, then: Callable[[], None]) -> None:
        self.rounds.dismiss(StepStamp(self._node.step_stamp.episode + 1, 0), then)

    def _send(self) -> None:
        if not self._node.run.moving:
            self.robots.halt()
        self._awaits_reading = self._in_flight = True
        self._progress_at = time.monotonic()
        self._command()

    def _command(self) -> None:
        """Never beside another driver, which may be a real robot's. The simulator will give way."""
        if only_simulated(self._node, self._sensor_topics):
            self.robots.send(self._read_at)

    def _on_reading(self) -> None:
        if self._awaits_reading and self.robots.sensed_at > self._read_at:
            self._awaits_reading = self._in_flight = False
            self._read_at, self._progress_at = self.robots.sensed_at, time.monotonic()
            self.robots.read()
            self._node.step()

    def _after_ticks(self, ticks: int, action: Callable[[], None]) -> None:
        is_late = self._ticks_to_wait < 0 and not ticks
        if self._node.parameters.speed == 0 or is_late:
            self._ticks_to_wait = 0
            action()
        else:
            self._when_due, self._ticks_to_wait = action, max(ticks, 1)

    def _on_tick(self) -> None:
        self._ticks_to_wait -= 1
        if self._when_due and self._ticks_to_wait <= 0:
            action, self._when_due, self._progress_at = self._when_due, None, time.monotonic()
            action()

    def _watch(self) -> None:
        silence = 0.0 if self._when_due else time.monotonic() - self._progress_at
        if self._in_flight and silence > WATCH_EVERY:
            self._command()  # DDS drops what is sent before two ends have met
        self.waiting_for = None
        if silence > SILENCE_TO_REPORT:
            self.waiting_for = f"waiting for {', '.join(self.rounds.awaited) or 'the simulator'}"
            self._node.get_logger().warning(self.waiting_for, throttle_duration_sec=REPORT_AGAIN)
            if silence > Progress.PATIENCE and self.rounds.has_been_answered:
                self._node.fail_users_goals(f"gave up {self.waiting_for}")

    def _on_contacts(self, step_stamp: StepStamp, body: Floats) -> None:
        self._node.world.outcome["contacts"] += body[0]
