"""The supervisor of real robots: a step each period by the wall clock, and a stop when in doubt.

Robots move only while the switch is on, a goal is open, and every sensor and agent has been heard
from lately. A silence pauses the goal until it ends; the switch drops the goal.

Where the network is too slow for the agents to answer within a period, bases run in slow
motion: steps are longer and speeds lower, so that delays stay as short, in steps, as in training.
An arm needs no such thing, since a joint without a decision stands still.
"""

import time
from typing import Any

from marl_ros.compiling import bound
from marl_ros.coordination.agent import TERMINAL, TRUNCATED
from marl_ros.coordination.scheduler import StepStamp
from marl_ros.ros.drivers.driver import driver_for
from marl_ros.ros.interface import interface_for, to_stamp
from marl_ros.ros.nodes.enable_latch import EnableLatch
from marl_ros.ros.nodes.parameters import TeamNode
from marl_ros.ros.nodes.run_statistics import RunStatistics
from marl_ros.ros.nodes.spinning import steady_timer
from marl_ros.ros.nodes.supervisor import REST, WATCH_EVERY
from marl_ros.ros.nodes.timed_rounds import SLOWEST, TimedRounds
from marl_ros.ros.transport.network import other_publisher
from marl_ros.tasks.scenario import learner_for
from marl_ros.training import loop
from marl_ros.training.trainer import runner

# In periods. A step that is due starts with the next reading, so that it acts on the newest.
BEAT = 0.1
WAIT_FOR_READING = 0.2
SLACK = 0.3  # between the deadline for decisions and the next step
HEADROOM = 1.2  # the deadline, as a multiple of the slowest agent's usual delay
SETTLING = 2  # steps that servos are given, before an arrival is looked at again


class HardwareSupervisor(TeamNode):
    def __init__(self, name: str = "supervisor", **options: Any) -> None:
        super().__init__(name, **options)
        task = self.task
        learner, interface = learner_for(task), interface_for(task)
        self.world, self.period = task.real_world(), task.period
        self.runner = runner(task, learner, self.parameters.commands)._replace(world=self.world)
        driver = driver_for(task, self.parameters.driver)
        self.robots = driver.connect(self, self.world)
        self.robots.on_reading = self._on_reading
        self.rounds = TimedRounds(self, learner, self.runner, self.robots.coasts)
        self.statistics = RunStatistics(self, self.runner)
        self.goal_handler = interface.goal_handler(self, task, self.world)
        self.display = interface.display(self, task, self.runner)
        self._begin = bound(loop.begin, self.world)
        self._begin(self.parameters.seed, 0, False)
        self.goal_handler.withdraw()
        self._own_topics = driver.own_topics()
        self._timeout = task.settings.hardware.silence(task.period)
        self.step_stamp = StepStamp(self.statistics.header.episodes, 0)
        self._has_goal = self._goal_is_random = False
        self._rested = 0  # steps since the last command
        self._settling = False
        self._miswired: str | None = "starting"
        self._trouble: str | None = self._miswired
        self._reported: str | None = None
        self._due = self._deadline = time.monotonic()
        self.latch = EnableLatch(self, on=False, changed=self._on_switch)
        steady_timer(self, BEAT * task.period, self._on_beat)
        steady_timer(self, WATCH_EVERY, self._report)

    def close(self) -> None:
        self.robots.halt()
        self.statistics.save()

    # When to step.

    def _on_reading(self) -> None:
        if time.monotonic() >= self._due:
            self._step()

    def _on_beat(self) -> None:
        now = time.monotonic()
        self._watch()
        if now >= self._deadline:
            self.rounds.cut_short()
        self.robots.keep_up()
        if now >= self._due + WAIT_FOR_READING * self.period:
            self._step()

    def _step(self) -> None:
        self._watch()
        self.rounds.cut_short()
        needed = HEADROOM * max(self.rounds.delays) / self.period + SLACK
        self.robots.stretch = stretch = (
            min(max(needed, 1.0), SLOWEST) if self.robots.coasts else 1.0
        )
        self._deadline = time.monotonic() + (stretch - SLACK) * self.period
        self._due = max(self._due + stretch * self.period, self._deadline)
        sensing = not self.robots.stale(self._timeout)
        if sensing:
            self.robots.read()
        if self.latch.why_off:
            self._drop_request()
        elif not self._trouble:
            self._find_goal()
        self.step_stamp = StepStamp(self.step_stamp.episode, self.step_stamp.step + 1)
        is_settling = self._settling and self._rested < SETTLING
        if self._has_goal and not self._trouble and not is_settling:
            self.rounds.play(self.step_stamp, self._on_decided)
            return
        self._rested += 1
        self.rounds.call_roll(self.step_stamp)
        if sensing:
            self._draw()

    def _on_decided(self, phase: int) -> None:
        if phase < TERMINAL:
            self._rested, self._settling = 0, False
            self.robots.send()
        elif phase == TERMINAL and not self.robots.coasts and self._rested < SETTLING:
            self._settling = True
        else:
            self._has_goal, self._rested, self._settling = False, 0, False
            if phase == TRUNCATED or self.robots.coasts:  # it may be pushing against something
                self.robots.halt()
            if self._goal_is_random:
                self.statistics.add_episode()
            else:
                self.goal_handler.conclude()
        self._draw()

    # What to move for.

    def _find_goal(self) -> None:
        """A user's; or a random one, if a number of episodes or steps was asked for."""
        parameters, statistics, episode = (
            self.parameters,
            self.statistics,
            self.step_stamp.episode + 1,
        )
        draws_goals = (parameters.episodes or parameters.steps) and not self.goal_handler.in_charge
        if self.goal_handler.start_episode():
            self._has_goal, self._goal_is_random, self.step_stamp = (
                True,
                False,
                StepStamp(episode, 0),
            )
        elif draws_goals and not self._has_goal and self._rested >= REST and not self.finished:
            if (
                0 < parameters.episodes <= statistics.episodes
                or 0 < parameters.steps <= statistics.steps
            ):
                statistics.announce(at_once=True)
                self.finished = True
                return
            self._begin(parameters.seed, episode, parameters.learn)
            self.robots.read()  # there is no reset: the episode starts from wherever they are
            self._has_goal, self._goal_is_random, self.step_stamp = (
                True,
                True,
                StepStamp(episode, 0),
            )

    def _drop_request(self) -> None:
        if self.goal_handler.withdraw():
            text = "dropped a goal that came while the robots were disabled: call /enable first"
            self.get_logger().warning(text, throttle_duration_sec=1)

    # When to stop.

    def _on_switch(self) -> None:
        self._halt()
        self._has_goal = False
        self._drop_request()

    def _watch(self) -> None:
        trouble = self.robots.stale(self._timeout) or self._miswired
        if not trouble and (silent := self.rounds.silent(self._timeout)):
            trouble = f"no answer from {', '.join(silent)}"
        if trouble and not self._trouble:
            self._halt()
            if self._has_goal:
                self._reported = trouble
                self.get_logger().warning(f"stopped: {trouble}")
        self._trouble = trouble

    def _halt(self) -> None:
        self.rounds.abandon()
        self.robots.halt()

    def _report(self) -> None:
        self._miswired = other_publisher(self, self._own_topics) or self.robots.miswired()
        self._watch()
        state = self._trouble or self.latch.why_off
        if (news := self._trouble or "ready") != self._reported:
            self._reported = news
            if self._trouble:
                self.get_logger().warning(f"waiting: {news}")
            else:
                self.get_logger().info(f"ready, and {state or 'enabled'}")
        self.statistics.publish(to_stamp(self.get_clock().now().nanoseconds), state)

    def _draw(self) -> None:
        self.display.draw(self.get_clock().now().nanoseconds, self.step_stamp.episode)
