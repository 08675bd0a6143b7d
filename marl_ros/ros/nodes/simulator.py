"""The lock-step driver: it takes one step for each command, and keeps `/clock`.

A command is stamped with the time of the reading that it answers, so one that is sent twice moves
the robots once. An unstamped command means now. Time moves on across resets too.
"""

from pathlib import Path
from typing import Any

import numpy as np
from rosgraph_msgs.msg import Clock

from marl_ros.arrays import Floats
from marl_ros.compiling import bound
from marl_ros.coordination.scheduler import StaleError, StepStamp
from marl_ros.physics.gif import GifRecorder
from marl_ros.ros.interface import interface_for, to_stamp
from marl_ros.ros.nodes.parameters import TeamNode
from marl_ros.ros.transport import qos
from marl_ros.ros.transport.exclusivity import ExclusivityCheck
from marl_ros.ros.transport.messages import CONTACTS, RESET
from marl_ros.training import loop
from marl_ros.training.simulators import open_simulator

REPEAT_EVERY = 0.25  # s: while nothing moves, for whoever has only just subscribed


class SimulatorNode(TeamNode):
    def __init__(self, name: str = "simulator", **options: Any) -> None:
        super().__init__(name, **options)
        self.world = self.task.world()
        self.simulator = open_simulator(
            self.task, self.world, self.parameters.driver, self.parameters.gui
        )
        self.recorder = GifRecorder(self.task.period) if self.parameters.gif else None
        self._begin = bound(loop.begin, self.world)
        self._step_stamp, self._time, self._time_last_seen = StepStamp(-1, 0), 0, 0
        self._clock_topic = self.create_publisher(Clock, "/clock", qos.RELIABLE)
        self._tell_contacts = CONTACTS.sender(self, "contacts")
        others = set(self.publishers)
        self.bridge = interface_for(self.task).bridge(self, self.task, self.world)
        sensors = [one.topic_name for one in self.publishers if one not in others]
        self._exclusivity = ExclusivityCheck(self, [*sensors, self._clock_topic.topic_name])
        self.bridge.on_command = self._on_command
        RESET.listen(self, "reset", self._on_reset)
        self.create_timer(REPEAT_EVERY, self._repeat)

    def close(self) -> None:
        if self.recorder and self.recorder.frames:
            self.recorder.save(Path(self.parameters.gif))
        self.simulator.close()

    def _on_reset(self, step_stamp: StepStamp, body: Floats) -> None:
        if step_stamp <= self._step_stamp:
            raise StaleError(step_stamp, self._step_stamp)
        seed, training = body
        self._step_stamp = step_stamp
        self._begin(int(seed), step_stamp.episode, bool(training))
        self.simulator.reset()
        self._tick()

    def _on_command(self, stamp: int) -> None:
        if self._time == 0 or 0 < stamp < self._time:
            return
        self.bridge.take()
        self.simulator.step()
        self._step_stamp = StepStamp(self._step_stamp.episode, self._step_stamp.step + 1)
        if self.simulator.touched:
            self._tell_contacts(self._step_stamp, np.ones(1))
        self._tick()

    def _tick(self) -> None:
        self._time += round(self.task.period * 1e9)
        if self.recorder:
            self.recorder.shoot(self.simulator, self._step_stamp.episode)
        self._publish()

    def _repeat(self) -> None:
        if self._time == self._time_last_seen > 0:
            self._publish()
        self._time_last_seen = self._time

    def _publish(self) -> None:
        self._clock_topic.publish(Clock(clock=to_stamp(self._time)))
        self.bridge.publish(self._time)
