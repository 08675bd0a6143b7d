"""The arm for RViz: its description, transforms, goal, trail and coordination graph."""

from collections import deque
from typing import Any

import numpy as np
from geometry_msgs.msg import Point
from rclpy.node import Node
from std_msgs.msg import String
from visualization_msgs.msg import Marker, MarkerArray

from marl_ros.compiling import bound
from marl_ros.ros.interface import Display
from marl_ros.ros.transport import qos
from marl_ros.ros.viz.frames import FIXED_FRAME, Frames
from marl_ros.ros.viz.markers import BLUE, GREEN, WOOD, graph_markers, marker, point
from marl_ros.scenarios.arm.task import Arm
from marl_ros.scenarios.arm.world import pose_as_sensed
from marl_ros.training.loop import Runner

TRAIL_POINTS = 200


class ArmDisplay(Display):
    def __init__(self, node: Node, task: Arm, runner: Runner) -> None:
        self._model, self._mailboxes = task.model, runner.mailboxes
        self._world: Any = runner.world
        self._pose = bound(pose_as_sensed, self._world)
        model = self._model
        self._description = node.create_publisher(String, "robot_description", qos.LATCHED)
        self._description.publish(String(data=model.description))
        jaws = [model.robot.joint_map[name] for name in self._jaw_positions()]
        self._moving = [*model.joints, *jaws]
        held = [joint for joint in model.robot.joints if joint not in self._moving]
        static = [(joint.parent, joint.child, model.link_in_parent(joint)) for joint in held]
        if model.root != FIXED_FRAME:
            static.append((FIXED_FRAME, model.root, np.eye(4)))
        self._frames = Frames(node, static)
        self._markers = node.create_publisher(MarkerArray, "markers", qos.RELIABLE)
        self._trail: deque[Point] = deque(maxlen=TRAIL_POINTS)
        self._episode = -1

    def draw(self, stamp: int, episode: int) -> None:
        model, world, reach = self._model, self._world, self._model.reach
        sensed = [*world.sensed.tolist(), *self._jaw_positions().values()]
        positions = zip(self._moving, sensed, strict=True)
        self._frames.publish(
            stamp, ((j.parent, j.child, model.link_in_parent(j, q)) for j, q in positions)
        )
        if not self._markers.get_subscription_count():
            return
        if episode != self._episode:
            self._episode = episode
            self._trail.clear()
        tip = point(self._pose())
        if not self._trail or tip != self._trail[-1]:
            self._trail.append(tip)
        table = (2.5 * reach, 2.5 * reach, 0.04 * reach)
        above_joints = np.add(world.chain.frames["origin"][1:], (0, 0, 0.15 * reach))
        markers = [
            marker("table", Marker.CUBE, table, WOOD, (*model.foot[:2], -table[2] / 2)),
            marker("goal", Marker.SPHERE, (0.05 * reach,) * 3, GREEN, world.state["goal"][0]),
            marker("trail", Marker.LINE_STRIP, (0.006 * reach, 0, 0), BLUE, points=self._trail),
            *graph_markers(self._mailboxes, world.order, above_joints, 0.03 * reach),
            *self.more_markers(),
        ]
        self._markers.publish(MarkerArray(markers=markers))

    def more_markers(self) -> list[Marker]:
        """Those of a task that adds to the arm's scene."""
        return []

    def _jaw_positions(self) -> dict[str, float]:
        jaws = self._model.jaws
        return jaws.positions(float(self._world.jaw["sensed"][0])) if jaws else {}
