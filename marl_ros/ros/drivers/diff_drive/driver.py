"""Real differential-drive bases, for any task whose world has a row for each of them."""

import math
import time
from collections.abc import Iterator
from functools import partial
from typing import Any

from geometry_msgs.msg import PoseWithCovarianceStamped, TwistStamped
from rclpy.node import Node
from sensor_msgs.msg import LaserScan

from marl_ros.ros.drivers.diff_drive.localised import LocalisedBase
from marl_ros.ros.drivers.diff_drive.team import Team
from marl_ros.ros.drivers.driver import Driver
from marl_ros.ros.drivers.plausibility.bases import Locator
from marl_ros.ros.drivers.preflight import Finding, Preflight
from marl_ros.ros.interface import Robots, from_stamp
from marl_ros.ros.nodes.state_machine import Trouble
from marl_ros.ros.robots.bases import VelocityOutlet, planar_state, tracked
from marl_ros.ros.transport import qos
from marl_ros.ros.transport.messages import COPIES
from marl_ros.ros.transport.network import unheard
from marl_ros.ros.viz.frames import FIXED_FRAME

OTHER_TYPE = "set hardware.stamped: true for TwistStamped, or false for Twist"
RENEW_AFTER = 0.12  # s: in a longer step the command is sent again, or the guard would stop
OVERLAP = "they overlap on the map", "mend hardware.starts"


class DiffDrive(Driver):
    may_be_blocked = False  # see `Team`

    def __init__(self, task: Any) -> None:
        super().__init__(task)
        self.team = Team(task, tracked(task), self.may_be_blocked)
        self.model, self.settings = self.team.model, task.settings.hardware

    def own_topics(self) -> list[str]:
        topic = self.model.guarded if self.settings.guard else self.model.cmd_vel
        return list(map(topic, self.task.agents))

    def connect(self, node: Node, world: Any) -> Robots:
        return RealBases(node, self, world)

    def take(self, locator: Locator, message: Any, now: float, enabled: bool) -> bool:
        """Whether a message of odometry or motion capture is news, and believed."""
        y_is_up = self.settings.mocap_up == "y" and locator.name in self.settings.mocap
        state, stamp = planar_state(message, y_is_up), from_stamp(message.header.stamp) / 1e9
        return state is not None and locator.take(state, stamp, now, enabled)

    def unguarded(self, node: Node, robot: str) -> str | None:
        if self.settings.guard and not node.count_subscribers(self.model.guarded(robot)):
            return f"{robot} has no guard; run on it: marl-ros guard SCENARIO {robot}"
        return None

    def examine(self, preflight: Preflight) -> Iterator[Finding]:
        model, robots = self.model, self.task.agents
        listen_to_lidars_and_localisers(preflight.node, self.team, self.task.settings)
        yield from preflight.sensors(dict(model.sensor(one.name) for one in self.team.locators))
        preflight.seek(lambda: not any(self.unguarded(preflight.node, r) for r in robots))
        for robot in robots:
            yield preflight.commands(model.cmd_vel(robot), model.command_type, OTHER_TYPE)
            if fault := self.unguarded(preflight.node, robot):
                yield Finding(robot, *fault.split("; "))
        for locator in self.team.locators:
            yield from self._examine_pose(preflight, locator)
        for scanner in self.team.scanners:
            if scanner.freshness.sensed_at > 0:
                yield Finding(scanner.topic, f"{len(scanner.points)} returns")
            else:
                yield Finding(scanner.topic, "no scan", "start its lidar, or set lidar: false")
        for pair in self.team.overlaps():
            yield Finding(", ".join(pair), *OVERLAP)

    def _examine_pose(self, preflight: Preflight, locator: Locator) -> Iterator[Finding]:
        topic, _ = self.model.sensor(locator.name)
        messages, news, fault = preflight.heard[topic], 0, None
        for message, now in zip(messages, preflight.arrivals[topic], strict=True):
            news += self.take(locator, message, now, enabled=False)
            fault = fault or locator.misread.cause(now)
        if news and isinstance(locator, LocalisedBase):
            fault = fault or locator.lost
        if fault := fault or locator.suspicion:
            yield Finding(locator.name, *fault.split("; ", 1))
        if news > 1:
            yield Finding(locator.name, locator.describe())
        elif len(messages) > 1 and not fault:
            remedy = "see that it is being tracked"
            yield Finding(locator.name, "its pose is frozen or invalid", remedy)


def listen_to_lidars_and_localisers(node: Node, team: Team, scenario: Any) -> None:
    def on_scan(row: int, scan: LaserScan) -> None:
        team.take_scan(row, scan, time.monotonic())

    def on_fix(base: LocalisedBase, fix: PoseWithCovarianceStamped) -> None:
        pose, frame = fix.pose.pose, fix.header.frame_id.lstrip("/")
        if frame not in ("", FIXED_FRAME):
            base.lost = f"{base.name} is localised in '{frame}'; set its localiser's frame to 'map'"
            return
        where, yaw = (
            complex(pose.position.x, pose.position.y),
            2 * math.atan2(pose.orientation.z, pose.orientation.w),
        )
        stamp = from_stamp(fix.header.stamp) / 1e9
        base.fix(where, yaw, fix.pose.covariance[[0, 7, 35]], stamp, time.monotonic())

    for row, base in enumerate(team.bases):
        if team.scanners:
            topic = team.scanners[row].topic
            node.create_subscription(LaserScan, topic, partial(on_scan, row), qos.SENSOR)
        if isinstance(base, LocalisedBase):
            for profile in (qos.LATCHED, qos.SENSOR):  # AMCL keeps its last fix; others may not
                topic, take = scenario.topic(f"/{base.name}/amcl_pose"), partial(on_fix, base)
                node.create_subscription(PoseWithCovarianceStamped, topic, take, profile)


class RealBases(Robots):
    """Carries a `Team`'s messages."""

    coasts = True

    def __init__(self, node: Node, driver: DiffDrive, world: Any) -> None:
        self._node, self._driver, self._world, self.team = node, driver, world, driver.team
        self._guarded, self._moving, self._sent_at = driver.settings.guard, False, 0.0
        self._outlets = [
            VelocityOutlet(node, topic, TwistStamped, qos.PERISHABLE, COPIES)
            if self._guarded
            else VelocityOutlet(node, topic, driver.model.command_type)
            for topic in driver.own_topics()
        ]
        for locator in self.team.locators:
            topic, kind = driver.model.sensor(locator.name)
            node.create_subscription(kind, topic, partial(self._on_sensor, locator), qos.SENSOR)
        listen_to_lidars_and_localisers(node, self.team, driver.task.settings)

    def read(self) -> None:
        self.team.read(self._world.sensed, time.monotonic(), self.stretch)
        if self.team.scanners:
            self.team.read_scans(self._driver.task.ranges(self._world), time.monotonic())

    def send(self, stamp: int) -> None:
        """A base itself gets no stamp, which means now by its own clock."""
        self._moving, self._sent_at = True, time.monotonic()
        command = self._world.command / self.stretch
        velocities = self.team.drive(command, self._sent_at, self.stopped)
        for outlet, velocity in zip(self._outlets, velocities, strict=True):
            outlet.send(*velocity, stamp if self._guarded else 0)

    def keep_up(self, stamp: int) -> None:
        if self._moving and time.monotonic() - self._sent_at > RENEW_AFTER:
            self.send(stamp)

    def halt(self) -> None:
        if self._moving:
            self._world.command[:] = 0
            self.send(self._node.get_clock().now().nanoseconds)
            self._moving = False

    def troubles(self) -> list[Trouble]:
        return list(self.team.troubles(time.monotonic()))

    def miswired(self) -> list[Trouble]:
        node, model = self._node, self._driver.model
        overlaps = (Finding(" and ".join(pair), *OVERLAP) for pair in self.team.overlaps())
        found = [Trouble(str(overlap), is_fault=True) for overlap in overlaps]
        for row, robot in enumerate(self._driver.task.agents):
            deaf = unheard(node, model.cmd_vel(robot), model.command_type)
            if cause := deaf or self._driver.unguarded(node, robot):
                found.append(Trouble(cause, robot=row))
        return found

    def whereabouts(self) -> list[str]:
        places = [f"{locator.name} is {locator.describe()}" for locator in self.team.locators]
        return places + [f"CHECK: {one.suspicion}" for one in self.team.bases if one.suspicion]

    def _on_sensor(self, locator: Locator, message: Any) -> None:
        if self._driver.take(locator, message, time.monotonic(), self.enabled):
            self.on_reading()
