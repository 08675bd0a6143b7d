"""A run's results: on `/diagnostics` as it goes, in the checkpoint, and as a summary."""

import time
from collections import deque
from pathlib import Path
from typing import Any

import numpy as np
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue

from marl_ros.ros.nodes.parameters import TeamNode
from marl_ros.ros.transport import qos
from marl_ros.tables import shown
from marl_ros.training import checkpoint
from marl_ros.training.loop import Runner, mean_td_error
from marl_ros.training.policy import blank_header
from marl_ros.training.trainer import log_stretch, stretch_length

RECENT, REMEMBERED = 100, 10_000  # episodes, in the diagnostics and in the summary
ANNOUNCE_EVERY = 5.0  # s


class RunStatistics:
    def __init__(self, node: TeamNode, runner: Runner) -> None:
        self._node, self._task, self._runner = node, node.task, runner
        self.header = blank_header(node.task, node.parameters.seed)
        if node.parameters.learn:
            self.header = checkpoint.load(Path(node.parameters.policy)).header
        self.episodes, self._steps_before = 0, self.header.steps
        self._outcomes: deque[Any] = deque(maxlen=REMEMBERED)
        self._announced_at = time.monotonic()
        self._stretch: list[Any] = []
        self._publisher = node.create_publisher(DiagnosticArray, "/diagnostics", qos.RELIABLE)

    @property
    def steps(self) -> int:
        return self.header.steps - self._steps_before + int(self._runner.tally["steps"][0])

    def add_episode(self) -> None:
        outcome = self._runner.world.outcome[0].copy()
        self.episodes += 1
        self._outcomes.append(outcome)
        self._stretch.append(outcome)
        if self._runner.tally["steps"][0] >= stretch_length(self._task, self.header):
            self._close_stretch()
        self.announce()

    def announce(self, at_once: bool = False) -> None:
        """Log how the run stands, though not too often."""
        if at_once or time.monotonic() - self._announced_at > ANNOUNCE_EVERY:
            self._announced_at = time.monotonic()
            figures = self.summary(REMEMBERED if at_once else RECENT).items()
            self._node.get_logger().info(", ".join(f"{key} {shown(n)}" for key, n in figures))

    def summary(self, episodes: int = REMEMBERED) -> dict[str, Any]:
        """The counts, and the task's figures for the latest `episodes`."""
        latest = list(self._outcomes)[-episodes:]
        figures = self._task.summarise(np.array(latest)) if latest else {}
        return {"episodes": self.episodes, "steps": self.steps, **figures}

    def publish(self, stamp: Any, state: str, trouble: str | None) -> None:
        tally, history = self._runner.tally[0], self.header.history
        td_error = history[-1]["td_error"] if history else mean_td_error(tally)
        values = self.summary(RECENT) | {"td_error": td_error, "state": state}
        level = DiagnosticStatus.WARN if trouble else DiagnosticStatus.OK
        status = DiagnosticStatus(
            level=DiagnosticStatus.ERROR if state == "faulted" else level,
            name=f"marl_ros: {self._task.name}",
            message=trouble
            or ("learning" if self._node.parameters.learn else "following its policy"),
            hardware_id=self._node.parameters.driver,
            values=[KeyValue(key=key, value=shown(value)) for key, value in values.items()],
        )
        message = DiagnosticArray(status=[status])
        message.header.stamp = stamp
        self._publisher.publish(message)

    def save(self) -> None:
        """Bring the header of the checkpoint that agents learn into up to date."""
        self._close_stretch()
        if self._node.parameters.learn:
            self.header.planned_steps = self.header.steps
            with checkpoint.updating(Path(self._node.parameters.policy)) as stored:
                stored.header = self.header

    def _close_stretch(self) -> None:
        if self._stretch:
            log_stretch(self._task, self.header, np.array(self._stretch), self._runner.tally)
            self._stretch.clear()
