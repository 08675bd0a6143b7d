"""For tasks that exist only as a fast model: `sensed` and `command` travel as they are."""

from typing import Any

import numpy as np
from rclpy.node import Node

from marl_ros.arrays import Floats, record
from marl_ros.coordination.scheduler import StepStamp
from marl_ros.ros.interface import Interface, Robots, SimulatorBridge
from marl_ros.ros.transport.wire import Format
from marl_ros.tasks.task import Task, World


class _Channel:
    """One array in each direction. The step stamp's episode and step carry a stamp's two halves."""

    def __init__(self, node: Node, world: World, sends: str, hears: str) -> None:
        self._sent, self._heard = getattr(world, sends), getattr(world, hears)
        self._latest = np.zeros(self._heard.size)
        self._send = _format(sends, self._sent).sender(node, sends)
        _format(hears, self._heard).listen(node, hears, self._receive)

    def _receive(self, step_stamp: StepStamp, body: Floats) -> None:
        self._latest = body
        self.arrived(step_stamp.episode * 10**9 + step_stamp.step)

    def arrived(self, stamp: int) -> None:
        raise NotImplementedError

    def read(self) -> None:
        self._heard.flat = self._latest

    def send(self, stamp: int) -> None:
        self._send(StepStamp(*divmod(stamp, 10**9)), self._sent.astype(float))


def _format(kind: str, array: Floats) -> Format:
    return Format(kind, record(values=(float, array.shape)))


class PlainRobots(_Channel, Robots):
    def __init__(self, node: Node, task: Task[Any], world: World) -> None:
        super().__init__(node, world, sends="command", hears="sensed")

    def arrived(self, stamp: int) -> None:
        self.sensed_at = max(stamp, self.sensed_at)
        self.on_reading()

    def halt(self) -> None:
        self._sent[...] = 0


class PlainBridge(_Channel, SimulatorBridge):
    take, publish = _Channel.read, _Channel.send

    def __init__(self, node: Node, task: Task[Any], world: World) -> None:
        super().__init__(node, world, sends="sensed", hears="command")

    def arrived(self, stamp: int) -> None:
        self.on_command(stamp)


INTERFACE = Interface(lambda task: "sensed", PlainRobots, PlainBridge)
