"""A match for RViz: the pitch, players and ball, with roles and commands, and the score."""

from typing import Any

import numpy as np
from rclpy.node import Node
from std_msgs.msg import String
from transforms3d.affines import compose
from visualization_msgs.msg import Marker, MarkerArray

from marl_ros.robots.bases import X, Y
from marl_ros.ros.interface import Display
from marl_ros.ros.transport import qos
from marl_ros.ros.viz.base_frames import BaseFrames
from marl_ros.ros.viz.frames import FIXED_FRAME
from marl_ros.ros.viz.markers import graph_markers, label
from marl_ros.scenarios.soccer.pitch import BALL_RADIUS
from marl_ros.scenarios.soccer.sight import ROLES
from marl_ros.scenarios.soccer.task import Soccer, scoreline
from marl_ros.training.loop import Runner

GRAPH_HEIGHT = 0.16  # m


class SoccerDisplay(Display):
    def __init__(self, node: Node, task: Soccer, runner: Runner) -> None:
        self._task, self._mailboxes = task, runner.mailboxes
        self._world: Any = runner.world
        pitch = FIXED_FRAME, "pitch/pitch", np.eye(4)
        self._frames = BaseFrames(node, task, task.models(), [pitch])
        self._markers = node.create_publisher(MarkerArray, "markers", qos.RELIABLE)
        self._scoreboard = node.create_publisher(String, "score", qos.LATCHED)
        self._score = ""

    def draw(self, stamp: int, episode: int) -> None:
        bodies = self._world.game.bodies
        if self._frames.available:
            ball = compose((*bodies.ball, BALL_RADIUS), np.eye(3), (1, 1, 1))
            players = self._frames.edges(bodies.robots)
            self._frames.publish(stamp, [(FIXED_FRAME, "ball/ball", ball), *players])
        if (score := scoreline(self._world)) != self._score:
            self._score = score
            self._scoreboard.publish(String(data=score))
        if self._markers.get_subscription_count():
            self._markers.publish(MarkerArray(markers=self._marks()))

    def _marks(self) -> list[Marker]:
        world, robots = self._world, self._world.game.bodies.robots
        above = np.column_stack([robots[:, [X, Y]], np.full(len(robots), GRAPH_HEIGHT)])
        board = (0, self._task.pitch.half_width + 0.3, 0.3)
        markers = graph_markers(self._mailboxes, world.order, above, 0.04)
        markers.append(label("score", self._score, 0.25, board))
        for player, (x, y, z) in enumerate(above):
            role = ROLES[int(world.game.state["roles"][0, player]) % len(ROLES)]
            markers.append(label("roles", role, 0.12, (x, y, z + 0.2), player))
            markers[-1].action = Marker.ADD if player in world.order else Marker.DELETE
        return markers
