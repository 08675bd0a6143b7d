"""Both ends of soccer's topics: the bases' own, each player's kicker, and the ball.

`/NAME/kick` has the speed to give the ball as its x: 0 leaves the roller holding it. `ball/pose` is
what a camera or motion capture gives. `ball/placement` is where the referee wants the ball put, or
NaN during play. Like `cmd_vel`, the kicks and the placement are sent at every step.
"""

import math
from functools import partial

import numpy as np
from geometry_msgs.msg import PointStamped, PoseStamped, Vector3Stamped
from rclpy.node import Node

from marl_ros.ros.interface import Robots, SimulatorBridge, from_stamp, to_stamp
from marl_ros.ros.robots.bases import Bases, BasesBridge, base_frame
from marl_ros.ros.transport import qos
from marl_ros.ros.viz.frames import FIXED_FRAME
from marl_ros.scenarios.soccer.pitch import BALL_RADIUS, SHOT_SPEED, inside
from marl_ros.scenarios.soccer.task import Soccer
from marl_ros.scenarios.soccer.world import SoccerWorld

BALL, PLACEMENT = "ball/pose", "ball/placement"


def kick_topic(robot: str) -> str:
    return f"/{robot}/kick"


class BallOrders:
    """Publishes the part of a world's command that concerns the ball."""

    def __init__(self, node: Node, task: Soccer, world: SoccerWorld) -> None:
        self._bodies, self._frames = world.game.bodies, [base_frame(n) for n in task.agents]
        self._kickers = [
            node.create_publisher(Vector3Stamped, kick_topic(name), qos.RELIABLE)
            for name in task.agents
        ]
        self._referee = node.create_publisher(PointStamped, PLACEMENT, qos.RELIABLE)
        self._kick, self._placement = Vector3Stamped(), PointStamped()
        self._placement.header.frame_id = FIXED_FRAME

    def send(self, stamp: int) -> None:
        kick, placement = self._kick, self._placement
        kick.header.stamp = placement.header.stamp = to_stamp(stamp)
        speeds = self._bodies.kicks.tolist()
        for kicker, frame, speed in zip(self._kickers, self._frames, speeds, strict=True):
            kick.header.frame_id, kick.vector.x = frame, speed
            kicker.publish(kick)
        wanted, *spot = self._bodies.placement.tolist()
        placement.point.x, placement.point.y = spot if wanted else (math.nan, math.nan)
        self._referee.publish(placement)


class SoccerRobots(Robots):
    """A reading is no newer than the ball's pose, so play stops when the ball is lost."""

    def __init__(self, node: Node, task: Soccer, world: SoccerWorld) -> None:
        self._world, self._bodies = world, world.game.bodies
        self._bases = Bases(node, task.agents, self._bodies.robots, self._bodies.drives)
        self._bases.on_reading = self._on_part
        self._orders = BallOrders(node, task, world)
        self._ball, self._ball_at = (0.0, 0.0), 0
        node.create_subscription(PoseStamped, BALL, self._on_ball, qos.SENSOR)

    def _on_ball(self, message: PoseStamped) -> None:
        stamp, where = from_stamp(message.header.stamp), message.pose.position
        if math.isfinite(where.x + where.y) and stamp >= self._ball_at:
            self._ball, self._ball_at = (where.x, where.y), stamp
            self._on_part()

    def _on_part(self) -> None:
        self.sensed_at = min(self._bases.sensed_at, self._ball_at)
        self.on_reading()

    def read(self) -> None:
        self._bases.read()
        self._bodies.ball[:] = self._ball

    def send(self, stamp: int) -> None:
        self._orders.send(stamp)
        self._bases.send(stamp)

    def halt(self) -> None:
        self._world.command[:] = 0


class SoccerBridge(SimulatorBridge):
    """A command is whole once the wheels, every kicker and the referee have answered."""

    def __init__(self, node: Node, task: Soccer, world: SoccerWorld) -> None:
        self._bodies, self._pitch = world.game.bodies, task.pitch
        self._bases = BasesBridge(node, task.agents, self._bodies.robots, self._bodies.drives)
        self._bases.on_command = partial(self._on_part, "wheels")
        self._kicks, self._placement = np.zeros(len(task.agents)), (0.0, 0.0, 0.0)
        self._now, self._parts = 0, len(task.agents) + 2
        self._answered: set[int | str] = set()
        self._ball = PoseStamped()
        self._ball.header.frame_id, self._ball.pose.position.z = FIXED_FRAME, BALL_RADIUS
        self._camera = node.create_publisher(PoseStamped, BALL, qos.RELIABLE)
        node.create_subscription(PointStamped, PLACEMENT, self._on_placement, qos.RELIABLE)
        for player, name in enumerate(task.agents):
            receive = partial(self._on_kick, player)
            node.create_subscription(Vector3Stamped, kick_topic(name), receive, qos.RELIABLE)

    def _on_kick(self, player: int, message: Vector3Stamped) -> None:
        stamp, speed = from_stamp(message.header.stamp), message.vector.x
        if self._is_current(stamp):
            self._kicks[player] = min(speed, SHOT_SPEED) if speed > 0 else 0.0
            self._on_part(player, stamp)

    def _on_placement(self, message: PointStamped) -> None:
        stamp, asked = from_stamp(message.header.stamp), complex(message.point.x, message.point.y)
        if self._is_current(stamp):
            spot = inside(self._pitch, asked, BALL_RADIUS)
            self._placement = (1.0, spot.real, spot.imag) if np.isfinite(asked) else (0.0, 0.0, 0.0)
            self._on_part("referee", stamp)

    def _is_current(self, stamp: int) -> bool:
        return not 0 < stamp < self._now

    def _on_part(self, part: int | str, stamp: int) -> None:
        self._answered.add(part)
        if len(self._answered) == self._parts:
            self.on_command(self._now)

    def take(self) -> None:
        self._bases.take()
        self._bodies.kicks[:], self._bodies.placement[:] = self._kicks, self._placement

    def publish(self, stamp: int) -> None:
        if stamp != self._now:
            self._now = stamp
            self._answered.clear()
        self._ball.header.stamp = to_stamp(stamp)
        self._ball.pose.position.x, self._ball.pose.position.y = self._bodies.ball.tolist()
        self._camera.publish(self._ball)
        self._bases.publish(stamp)
