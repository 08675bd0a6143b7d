"""Real players: the bases' own driver, with their kickers and a tracked ball."""

import time
from collections.abc import Iterator
from types import SimpleNamespace
from typing import Any

from geometry_msgs.msg import PoseStamped

from marl_ros.errors import InputError
from marl_ros.ros.drivers.diff_drive.driver import DiffDrive, RealBases
from marl_ros.ros.drivers.plausibility.bases import Locator
from marl_ros.ros.drivers.preflight import Finding, Preflight
from marl_ros.ros.nodes.state_machine import Trouble
from marl_ros.ros.transport import qos
from marl_ros.scenarios.soccer.ros.topics import BALL, BallOrders
from marl_ros.scenarios.soccer.task import Soccer
from marl_ros.scenarios.soccer.world import SoccerWorld


class SoccerDrive(DiffDrive):
    may_be_blocked = True

    def __init__(self, task: Soccer) -> None:
        if task.settings.game != "match":
            raise InputError(f"game: real robots play only a match, not {task.settings.game}")
        super().__init__(task)
        self.ball_topic = task.settings.topic(BALL)

    def connect(self, node: Any, world: SoccerWorld) -> "RealPlayers":
        if node.parameters.learn:
            raise InputError("learn: soccer's lessons are set up in a simulator; use --no-learn")
        return RealPlayers(node, self, world)

    def examine(self, preflight: Preflight) -> Iterator[Finding]:
        yield from super().examine(preflight)
        yield from preflight.sensors({self.ball_topic: PoseStamped})


class RealPlayers(RealBases):
    """Play stops when the ball is lost, just as when a robot is."""

    def __init__(self, node: Any, driver: SoccerDrive, world: SoccerWorld) -> None:
        self._bodies = bodies = world.game.bodies
        super().__init__(node, driver, SimpleNamespace(sensed=bodies.robots, command=bodies.drives))
        self._orders, self._ball_topic = BallOrders(node, driver.task, world), driver.ball_topic
        self._timeout = driver.settings.silence(driver.task.period)
        self._ball = Locator("ball", self._timeout)
        node.create_subscription(PoseStamped, self._ball_topic, self._on_ball, qos.SENSOR)

    def _on_ball(self, message: PoseStamped) -> None:
        self._on_sensor(self._ball, message)

    def troubles(self) -> list[Trouble]:
        if self._ball.freshness.sensed_at < time.monotonic() - self._timeout:
            return [Trouble(f"no fresh pose of the ball on {self._ball_topic}")]
        return super().troubles()

    def read(self) -> None:
        super().read()
        self._bodies.ball[:] = self._ball.where.real, self._ball.where.imag

    def send(self, stamp: int) -> None:
        super().send(stamp)
        self._orders.send(stamp)

    def halt(self) -> None:
        self._bodies.kicks[:] = 0
        super().halt()
