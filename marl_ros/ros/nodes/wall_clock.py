"""The pace of real robots: a step each period, whoever has answered.

Where the network is too slow for the agents to answer within a period, bases run in slow
motion: steps are longer and speeds lower, so that delays stay as short, in steps, as in training.
An arm needs no such thing, since a joint without a decision stands still.
"""

import time
from collections.abc import Callable
from typing import TYPE_CHECKING

from marl_ros.coordination.agent import Learner
from marl_ros.ros.drivers.driver import driver_for
from marl_ros.ros.nodes.pace import WATCH_EVERY, Pace
from marl_ros.ros.nodes.spinning import steady_timer
from marl_ros.ros.nodes.state_machine import Trouble
from marl_ros.ros.nodes.timed_rounds import SLOWEST, TimedRounds
from marl_ros.ros.transport.exclusivity import simulation_nearby
from marl_ros.ros.transport.network import other_publisher

if TYPE_CHECKING:
    from marl_ros.ros.nodes.supervisor import SupervisorNode

# In periods. A step that is due starts with the next reading, so that it acts on the newest.
BEAT = 0.1
WAIT_FOR_READING = 0.2
SLACK = 0.3  # between the deadline for decisions and the next step
HEADROOM = 1.2  # the deadline, as a multiple of the slowest agent's usual delay
SETTLING = 2  # steps that servos are given, before an arrival is looked at again


class WallClock(Pace):
    rounds: TimedRounds

    def __init__(self, node: "SupervisorNode", learner: Learner) -> None:
        self._node, task, driver = node, node.task, driver_for(node.task, node.parameters.driver)
        self._period = task.period
        self.robots = driver.connect(node, node.world)
        self.robots.on_reading = self._on_reading
        self.rounds = TimedRounds(node, learner, node.runner, self.robots.coasts)
        self._own_topics, self._settings = driver.own_topics(), task.settings.hardware
        self._timeout = self._settings.silence(task.period)
        self._miswired = [Trouble("starting")]
        self._steps_to_rest, self._has_settled, self._is_under_way = 0, False, False
        self._due = self._deadline = self._watched_at = time.monotonic()
        steady_timer(node, BEAT * task.period, self._on_beat)
        steady_timer(node, WATCH_EVERY, self._check_wiring)

    def start(self) -> None:
        self._node.begin_episode()
        self._node.goal_handler.withdraw()

    def now(self) -> int:
        return int(self._node.get_clock().now().nanoseconds)

    def act(self) -> None:
        self._watch()
        if self._node.run.moving:
            self._has_settled, self._is_under_way = False, True
            self.robots.send(self.now())

    def stand(self) -> None:
        self.rounds.call_roll(self._node.next_step_stamp())

    def rest(self, steps: int) -> None:
        self._steps_to_rest = steps

    def reset(self) -> None:
        """Real robots are not reset: the episode starts from wherever they are."""
        self.robots.read()
        self._node.step()

    def finish(self, then: Callable[[], None]) -> None:
        then()

    def halt(self) -> None:
        self._is_under_way = False
        self.rounds.abandon()
        self.robots.halt()

    def settles(self) -> bool:
        if self.robots.coasts or self._has_settled:
            return False
        self._steps_to_rest, self._has_settled = SETTLING, True
        return True

    def _on_reading(self) -> None:
        if time.monotonic() >= self._due:
            self._step()

    def _on_beat(self) -> None:
        now = time.monotonic()
        self._watch()
        if now >= self._deadline:
            self.rounds.cut_short()
        self.robots.keep_up(self.now())
        if now >= self._due + WAIT_FOR_READING * self._period:
            self._step()

    def _step(self) -> None:
        self._watch()
        self.rounds.cut_short()
        needed = HEADROOM * max(self.rounds.delays) / self._period + SLACK
        self.robots.stretch = min(max(needed, 1.0), SLOWEST) if self.robots.coasts else 1.0
        seconds = self.robots.stretch * self._period
        self._deadline = time.monotonic() + seconds - SLACK * self._period
        self._due = max(self._due + seconds, self._deadline)
        self.robots.read()
        if self._steps_to_rest:
            self._steps_to_rest -= 1
            self.stand()
        else:
            self._node.step()

    def _watch(self) -> None:
        now = time.monotonic()
        troubles = [*self.robots.troubles(), *self._miswired, *self.rounds.silent(self._timeout)]
        if self._is_under_way and (gap := now - self._watched_at) > self._settings.resume_within:
            troubles.append(Trouble(f"the supervisor was held up for {gap:.1f} s", is_fault=True))
        self._watched_at = now
        self._node.run.observe(troubles, now)
        self._node.follow_run()

    def _check_wiring(self) -> None:
        intruder = other_publisher(self._node, self._own_topics) or simulation_nearby(self._node)
        self._miswired = [Trouble(intruder, is_fault=True)] if intruder else self.robots.miswired()
