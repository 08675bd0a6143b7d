"""The node between the agents and the robots: episodes, rewards and the safety filter.

It decides nothing. It turns each sensor reading into what each agent may see of it, and passes
their decisions through the task's safety filter as one command. In simulation it waits for every
reading and every decision, however long they take.
"""

import time
from collections.abc import Callable
from typing import Any

import numpy as np

from marl_ros.arrays import Floats
from marl_ros.compiling import bound
from marl_ros.coordination.agent import TERMINAL
from marl_ros.coordination.scheduler import StepStamp
from marl_ros.ros.interface import interface_for, to_stamp
from marl_ros.ros.nodes.enable_latch import EnableLatch
from marl_ros.ros.nodes.parameters import TeamNode
from marl_ros.ros.nodes.rounds import Rounds
from marl_ros.ros.nodes.run_statistics import RunStatistics
from marl_ros.ros.transport.exclusivity import only_simulated
from marl_ros.ros.transport.messages import CONTACTS, RESET
from marl_ros.tasks.scenario import learner_for
from marl_ros.training import loop
from marl_ros.training.trainer import runner

WATCH_EVERY = 0.5  # s
SILENCE_TO_REPORT = 30.0  # s; a first start may have to compile
DRAW_EVERY = 1 / 30  # s at least
REST = 5  # steps between episodes, at a speed that someone may be watching


class SupervisorNode(TeamNode):
    def __init__(self, name: str = "supervisor", **options: Any) -> None:
        super().__init__(name, **options)
        learner, interface = learner_for(self.task), interface_for(self.task)
        self.runner = runner(self.task, learner, self.parameters.commands)
        self.world = self.runner.world
        self.rounds, self.statistics = (
            Rounds(self, learner, self.runner),
            RunStatistics(self, self.runner),
        )
        self.link = interface.link(self, self.task, self.world)
        self.link.on_reading = self._on_reading
        self._sensor_topic = self.task.settings.topic(interface.sensor_topic(self.task))
        self.goal_handler = interface.goal_handler(self, self.task, self.world)
        self.display = interface.display(self, self.task, self.runner)
        self._begin = bound(loop.begin, self.world)
        self.latch = EnableLatch(self, on=True)
        self._reset = RESET.sender(self, "reset")
        CONTACTS.listen(self, "contacts", self._on_contacts)
        self.step_stamp = StepStamp(self.statistics.header.episodes - 1, 0)
        self._read_at = 0
        self._after_reading: Callable[[], None] | None = None
        self._when_due: Callable[[], None] | None = None
        self._ticks_to_wait = 0
        self._drawn_at, self._progress_at = 0.0, time.monotonic()
        self._in_flight: int | None = None  # the stamp of a command that is not yet answered
        self.create_timer(self.task.period / (self.parameters.speed or 1), self._on_tick)
        self.create_timer(WATCH_EVERY, self._watch)
        self._next_episode()

    def close(self) -> None:
        self.statistics.save()

    # An episode, as a chain of callbacks.

    def _next_episode(self) -> None:
        if self.latch.why_off:
            self._stand(self._next_episode)
            return
        parameters, statistics = self.parameters, self.statistics
        self.step_stamp = StepStamp(self.step_stamp.episode + 1, 0)
        if (
            0 < parameters.episodes <= statistics.episodes
            or 0 < parameters.steps <= statistics.steps
        ):
            self.rounds.dismiss(self.step_stamp, self._finish)
            return
        self._begin(parameters.seed, self.step_stamp.episode, parameters.learn)
        self._after_reading = self._step
        self._reset(self.step_stamp, np.array([parameters.seed, parameters.learn], float))

    def _step(self) -> None:
        if self.latch.why_off:
            self._stand(self._step)
            return
        if self.goal_handler.start_episode():
            self.step_stamp = StepStamp(self.step_stamp.episode + 1, 0)
        self.goal_handler.prepare(lambda: self.rounds.play(self.step_stamp, self._on_decided))

    def _on_decided(self, phase: int) -> None:
        self.step_stamp = StepStamp(self.step_stamp.episode, self.step_stamp.step + 1)
        self._draw(surely=phase >= TERMINAL and self.parameters.speed > 0)
        if phase < TERMINAL:
            self._pace(lambda: self._send(self._step))
        elif self.goal_handler.in_charge:
            self.goal_handler.conclude()
            self._hold()
        else:
            self.statistics.add_episode()
            self._pace(
                lambda: self._hold() if self.goal_handler.in_charge else self._next_episode(), REST
            )

    def _hold(self) -> None:
        """Keep the robots still, and time going, until the user wants something."""
        if self.goal_handler.start_episode():
            self.step_stamp = StepStamp(self.step_stamp.episode + 1, 0)
            self._step()
            return
        self._stand(self._hold)

    def _stand(self, then: Callable[[], None]) -> None:
        self._draw()
        self.link.hold()
        self._when_due, self._ticks_to_wait = lambda: self._send(then), 1

    def _finish(self) -> None:
        self.statistics.announce(at_once=True)
        self.finished = True

    # Waiting for the simulator, and for the wall clock.

    def _send(self, then: Callable[[], None]) -> None:
        if self.latch.why_off:
            self.link.hold()
        self._after_reading, self._in_flight = then, self._read_at
        self._command(self._read_at)

    def _command(self, stamp: int) -> None:
        """Never beside another driver, which may be a real robot's. The simulator will give way."""
        if only_simulated(self, self._sensor_topic):
            self.link.send(stamp)

    def _on_reading(self) -> None:
        if self._after_reading and self.link.sensed_at > self._read_at:
            then, self._after_reading, self._in_flight = self._after_reading, None, None
            self._read_at, self._progress_at = self.link.sensed_at, time.monotonic()
            self.link.read()
            then()

    def _pace(self, action: Callable[[], None], rest: int = 0) -> None:
        if self.parameters.speed == 0 or (
            self._ticks_to_wait < 0 and not rest
        ):  # no limit, or late
            self._ticks_to_wait = 0
            action()
        else:
            self._when_due, self._ticks_to_wait = action, max(rest, 1)

    def _on_tick(self) -> None:
        self._ticks_to_wait -= 1
        if self._when_due and self._ticks_to_wait <= 0:
            action, self._when_due = self._when_due, None
            action()

    def _watch(self) -> None:
        silence, trouble = time.monotonic() - self._progress_at, self.latch.why_off
        if self._in_flight is not None and silence > WATCH_EVERY:
            self._command(self._in_flight)  # DDS drops what is sent before two ends have met
        if silence > SILENCE_TO_REPORT and not self._when_due:
            trouble = f"waiting for {', '.join(self.rounds.awaited) or 'the simulator'}"
            self.get_logger().warning(trouble, throttle_duration_sec=SILENCE_TO_REPORT)
        self.statistics.publish(to_stamp(self._read_at), trouble)

    def _on_contacts(self, step_stamp: StepStamp, body: Floats) -> None:
        self.world.outcome["contacts"] += body[0]

    def _draw(self, surely: bool = False) -> None:
        now = time.monotonic()
        if surely or now - self._drawn_at >= DRAW_EVERY:
            self._drawn_at = now
            self.display.draw(self._read_at, self.step_stamp.episode)
