"""The node that runs on a robot, between the team and the base's own `cmd_vel`.

It passes on fresh commands, within the base's limits, while the supervisor is enabled and no
`/estop` has come since. Otherwise it stops the base, which needs nothing from the network. With
`lidar: true` it also lets the base only turn while a return is in its way or the scan is silent.
"""

import os
import pickle
import sys
import tempfile
import time
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple, NoReturn

from geometry_msgs.msg import TwistStamped
from rclpy.duration import Duration
from sensor_msgs.msg import LaserScan

from marl_ros.ros.drivers.diff_drive.limits import VelocityLimits
from marl_ros.ros.drivers.diff_drive.scanner import Scanner
from marl_ros.ros.drivers.plausibility.freshness import Freshness
from marl_ros.ros.interface import from_stamp
from marl_ros.ros.nodes.enable_latch import Interlock
from marl_ros.ros.nodes.spinning import ClosingNode, spin, steady_timer
from marl_ros.ros.robots.bases import VelocityOutlet
from marl_ros.ros.transport import qos
from marl_ros.ros.transport.network import unheard

WATCH_EVERY = 0.025  # s
REPORT_EVERY = 1.0  # s
STOPS = 10  # sent in a row; then the topic is left to others, such as a joystick
LINGER = 8.0  # s that a guard stays, at its end, for a base that is slow to take the stop


class Orders(NamedTuple):
    """All that one guard needs of the scenario."""

    robot: str
    namespace: str
    remap: dict[str, str]
    commands: str  # the topic that it listens to
    cmd_vel: str
    kind: type  # of the messages on `cmd_vel`
    limits: VelocityLimits
    timeout: float
    scanner: Scanner | None


def become_guards(orders: Sequence[Orders]) -> NoReturn:
    """Replace this process with one that runs the guards, and has loaded nothing else.

    What read the scenario is a fifth of this one's memory, which a robot's computer is short of.
    """
    with tempfile.TemporaryFile() as carried:
        pickle.dump(orders, carried)
        carried.seek(0)
        os.dup2(carried.fileno(), 0)
        program = f"from {__name__} import _guard; _guard()"
        os.execv(sys.executable, [sys.executable, "-c", program, *sys.argv[1:]])


def _guard() -> None:
    orders: Sequence[Orders] = pickle.load(sys.stdin.buffer)
    remaps = [word for old, new in orders[0].remap.items() for word in ("-r", f"{old}:={new}")]
    spin([partial(GuardNode, own) for own in orders], ["--ros-args", *remaps])


class GuardNode(ClosingNode):
    def __init__(self, orders: Orders) -> None:
        super().__init__(f"{orders.robot}_guard", namespace=orders.namespace)
        self._orders, self._topic, self._timeout = orders, orders.cmd_vel, orders.timeout
        self._freshness, self._moving = Freshness(), False
        self._stops_to_send = STOPS  # a guard before this one may have left the base moving
        self._reported = ""
        self._base = VelocityOutlet(self, self._topic, orders.kind)
        self._interlock = Interlock(self, self._stop)
        self.create_subscription(TwistStamped, orders.commands, self._on_command, qos.PERISHABLE)
        self._scanner = orders.scanner
        if self._scanner:
            self.create_subscription(LaserScan, self._scanner.topic, self._on_scan, qos.SENSOR)
        steady_timer(self, WATCH_EVERY, self._watch)
        steady_timer(self, REPORT_EVERY, self._report)

    def close(self) -> None:
        self._stop()

    def destroy_node(self) -> None:
        """A subscriber drops what it has yet to receive from a publisher that has gone."""
        if not self._stop_is_taken(within=REPORT_EVERY):
            self.get_logger().warning(f"waiting for the base to take its stop on {self._topic}")
            if not self._stop_is_taken(within=LINGER):
                self.get_logger().error("the stop was not acknowledged; the base may drive on")
        super().destroy_node()

    def _stop_is_taken(self, within: float) -> bool:
        """It is repeated, as Fast DDS asks for a receipt every 3 s, or when its history is full."""
        deadline = time.monotonic() + within
        while not self._base.publisher.wait_for_all_acked(Duration(seconds=WATCH_EVERY)):
            if time.monotonic() > deadline:
                return False
            self._drive(0.0, 0.0)
        return True

    def _on_command(self, command: TwistStamped) -> None:
        stamp, twist = from_stamp(command.header.stamp) / 1e9, command.twist
        is_news = self._freshness.accept(stamp, time.monotonic())
        if is_news and self._interlock.enabled and not self._is_stale():
            speed, turn = self._orders.limits.apply(twist.linear.x, twist.angular.z)
            if cause := self._scanner and self._scanner.objection(speed, time.monotonic()):
                self.get_logger().warning(f"held back: {cause}", throttle_duration_sec=5)
                speed = 0.0
            self._moving, self._stops_to_send = bool(speed or turn), 0
            self._drive(speed, turn)

    def _on_scan(self, scan: LaserScan) -> None:
        assert self._scanner
        self._scanner.take(scan, time.monotonic())

    def _is_stale(self) -> bool:
        return time.monotonic() - self._freshness.sensed_at > self._timeout

    def _watch(self) -> None:
        if self._moving and self._is_stale():
            self._stop()
            self.get_logger().warning(f"stopped: no command for {self._timeout:g} s")
        elif self._stops_to_send and self._base.publisher.get_subscription_count():
            self._stops_to_send -= 1
            self._drive(0.0, 0.0)

    def _stop(self) -> None:
        self._moving, self._stops_to_send = False, STOPS
        self._drive(0.0, 0.0)

    def _drive(self, speed: float, turn: float) -> None:
        self._base.send(speed, turn, self.get_clock().now().nanoseconds)

    def _report(self) -> None:
        fault = unheard(self, self._topic, self._orders.kind)
        if (news := fault or f"guarding {self._topic}") != self._reported:
            self._reported = news
            if fault:
                self.get_logger().warning(news)
            else:
                self.get_logger().info(news)
