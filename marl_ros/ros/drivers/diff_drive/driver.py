"""Real differential-drive bases, for any task whose world has a row for each of them."""

import time
from collections.abc import Iterator
from functools import partial
from itertools import combinations
from typing import Any

from geometry_msgs.msg import PoseStamped, TwistStamped
from nav_msgs.msg import Odometry
from rclpy.node import Node

from marl_ros.errors import InputError, suggest
from marl_ros.robots.bases import SPEED, TURN
from marl_ros.ros.drivers.diff_drive.locators import Odometer, Tracker
from marl_ros.ros.drivers.diff_drive.presets import Fleet, velocity
from marl_ros.ros.drivers.driver import Driver
from marl_ros.ros.drivers.preflight import Finding, Preflight
from marl_ros.ros.interface import Robots, to_stamp
from marl_ros.ros.nodes.state_machine import Trouble
from marl_ros.ros.robots.bases import tracked
from marl_ros.ros.transport import qos
from marl_ros.ros.transport.messages import COPIES
from marl_ros.ros.transport.network import unheard

OTHER_TYPE = "set hardware.stamped: true for TwistStamped, or false for Twist"


class DiffDrive(Driver):
    def __init__(self, task: Any) -> None:
        super().__init__(task)
        self.fleet = Fleet(task)
        settings = self.fleet.settings
        for key in ("starts", "mocap"):
            for robot in getattr(settings, key):
                if robot not in tracked(task):
                    hint = suggest(robot, tracked(task))
                    raise InputError(f"hardware.{key}: no robot '{robot}'; {hint}")
        for robot in tracked(task):
            if (robot in settings.starts) == (robot in settings.mocap):
                raise InputError(
                    f"hardware.starts: {robot} needs either [x, y, yaw] here, where it stood when "
                    "its odometry began, or a topic in hardware.mocap"
                )

    def sensor(self, robot: str) -> tuple[str, type]:
        if topic := self.fleet.settings.mocap.get(robot):
            return self.task.settings.topic(topic), PoseStamped
        return self.fleet.odom(robot), Odometry

    def locator(self, robot: str) -> Odometer | Tracker:
        settings = self.fleet.settings
        if robot in settings.mocap:
            return Tracker(settings.mocap_up == "y")
        return Odometer(settings.starts[robot], self.fleet.base.max_speed)

    def own_topics(self) -> list[str]:
        topic = self.fleet.guarded if self.fleet.settings.guard else self.fleet.cmd_vel
        return list(map(topic, self.task.agents))

    def connect(self, node: Node, world: Any) -> Robots:
        return RealBases(node, self, world)

    def unguarded(self, node: Node, robot: str) -> str | None:
        if self.fleet.settings.guard and not node.count_subscribers(self.fleet.guarded(robot)):
            return f"{robot} has no guard; run on it: marl-ros guard SCENARIO {robot}"
        return None

    def examine(self, preflight: Preflight) -> Iterator[Finding]:
        fleet, places = self.fleet, {}
        yield from preflight.sensors(dict(map(self.sensor, self.task.agents)))
        preflight.seek(lambda: not any(self.unguarded(preflight.node, r) for r in self.task.agents))
        for robot in self.task.agents:
            yield preflight.commands(fleet.cmd_vel(robot), fleet.command_type, OTHER_TYPE)
            if fault := self.unguarded(preflight.node, robot):
                yield Finding(robot, *fault.split("; "))
            locator, messages = self.locator(robot), preflight.heard[self.sensor(robot)[0]]
            news = sum(locator.take(message, time.monotonic()) for message in messages)
            if news > 1:
                places[robot] = where = locator.where
                yield Finding(robot, f"at ({where.real:.2f}, {where.imag:.2f}) on the map")
            elif len(messages) > 1:
                yield Finding(
                    robot, "its pose is frozen or invalid", "see that it is being tracked"
                )
        for one, other in combinations(places, 2):
            if abs(places[one] - places[other]) < 2 * fleet.base.radius:
                yield Finding(f"{one}, {other}", "they overlap on the map", "mend hardware.starts")


class RealBases(Robots):
    coasts = True

    def __init__(self, node: Node, driver: DiffDrive, world: Any) -> None:
        self._node, self._driver, self._world, self._fleet = node, driver, world, driver.fleet
        self._locators = {robot: driver.locator(robot) for robot in tracked(driver.task)}
        self._timeout = self._fleet.settings.silence(driver.task.period)
        self._guarded, self._moving = self._fleet.settings.guard, False
        self._sent_at = 0.0
        self._kind = TwistStamped if self._guarded else self._fleet.command_type
        profile = qos.PERISHABLE if self._guarded else qos.RELIABLE
        self._publishers = [
            node.create_publisher(self._kind, topic, profile) for topic in driver.own_topics()
        ]
        for robot, locator in self._locators.items():
            topic, kind = driver.sensor(robot)
            node.create_subscription(kind, topic, partial(self._on_sensor, locator), qos.SENSOR)

    def _on_sensor(self, locator: Odometer | Tracker, message: Any) -> None:
        if locator.take(message, time.monotonic()):
            self.on_reading()

    def troubles(self) -> list[Trouble]:
        since, found = time.monotonic() - self._timeout, []
        for row, (robot, locator) in enumerate(self._locators.items()):
            if locator.lost:
                cause = f"the odometry of {robot} jumped; mend its hardware.starts and run again"
                found.append(Trouble(cause, is_fault=True))
            elif locator.freshness.sensed_at < since:
                cause = f"no fresh pose of {robot} on {self._driver.sensor(robot)[0]}"
                is_placed = row < len(self._publishers) and locator.freshness.sensed_at > 0
                found.append(Trouble(cause, robot=row if is_placed else None))
        return found

    def miswired(self) -> list[Trouble]:
        node, fleet = self._node, self._fleet
        return [
            Trouble(cause, robot=row)
            for row, robot in enumerate(self._driver.task.agents)
            if (
                cause := unheard(node, fleet.cmd_vel(robot), fleet.command_type)
                or self._driver.unguarded(node, robot)
            )
        ]

    def read(self) -> None:
        now = time.monotonic()
        for row, locator in enumerate(self._locators.values()):
            self._world.sensed[row] = locator.state(
                min(now, locator.freshness.sensed_at + self._timeout)
            )
        self._world.sensed[:, [SPEED, TURN]] *= self.stretch

    def send(self, stamp: int) -> None:
        self._moving, self._sent_at = True, time.monotonic()
        now = to_stamp(stamp) if self._guarded else None
        self._world.command[list(self.stopped)] = 0
        commands = (self._world.command / self.stretch).tolist()
        for publisher, command in zip(self._publishers, commands, strict=True):
            message = velocity(self._kind, *self._fleet.limited(*command), now)
            for _ in range(COPIES if self._guarded else 1):
                publisher.publish(message)

    def keep_up(self, stamp: int) -> None:
        is_old = time.monotonic() - self._sent_at > self._driver.task.period
        if self._moving and self.stretch > 1 and is_old:
            self.send(stamp)

    def halt(self) -> None:
        if self._moving:
            self._world.command[:] = 0
            self.send(self._node.get_clock().now().nanoseconds)
            self._moving = False
