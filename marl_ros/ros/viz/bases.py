"""What RViz shows of a `BasesTask`: its robots, objects, goals and coordination graph."""

from typing import Any

import numpy as np
from rclpy.node import Node
from visualization_msgs.msg import Marker, MarkerArray

from marl_ros.config import read_yaml
from marl_ros.files import shipped
from marl_ros.robots.bases import X, Y
from marl_ros.ros.interface import Display
from marl_ros.ros.transport import qos
from marl_ros.ros.viz.base_frames import BaseFrames, description_topics, in_map, list_models
from marl_ros.ros.viz.frames import FIXED_FRAME, Edge
from marl_ros.ros.viz.markers import GREEN, graph_markers, label, marker
from marl_ros.training.loop import Runner

GRAPH_HEIGHT = 0.26  # m
MARKERS_EVERY = 200_000_000  # ns


class BasesDisplay(Display):
    """To show more, extend `markers`."""

    def __init__(self, node: Node, task: Any, runner: Runner) -> None:
        self.task, self._mailboxes, models = task, runner.mailboxes, task.models()
        self.world: Any = runner.world
        self._frames = BaseFrames(node, task, models)
        self._object_frames = {
            row: f"{name}/{models[name].get_root()}"
            for row, name in enumerate(task.objects, len(task.agents))
            if name in models
        }
        self._markers = node.create_publisher(MarkerArray, "markers", qos.RELIABLE)
        self._marked_at = -MARKERS_EVERY

    def draw(self, stamp: int, episode: int) -> None:
        if self._frames.available:
            robots = self._frames.edges(self.world.sensed[: len(self.task.agents)])
            self._frames.publish(stamp, [*robots, *map(self._object_edge, self._object_frames)])
        if self._markers.get_subscription_count() and stamp - self._marked_at >= MARKERS_EVERY:
            self._marked_at = stamp
            self._markers.publish(MarkerArray(markers=self.markers()))

    def markers(self) -> list[Marker]:
        names = self.task.agents
        places = self.world.sensed[: len(names), [X, Y]]
        above = np.column_stack([places, np.full(len(names), GRAPH_HEIGHT)])
        markers = graph_markers(self._mailboxes, self.world.order, above, 0.05)
        for k, (name, (x, y, z)) in enumerate(zip(names, above, strict=True)):
            markers.append(label("names", name, 0.12, (x, y, z + 0.2), k))
        for k, (centre, radius) in enumerate(self.task.circles(self.world)):
            size, at = (2 * radius, 2 * radius, 0.004), (centre.real, centre.imag, 0)
            markers.append(marker("goals", Marker.CYLINDER, size, GREEN, at, number=k))
        return markers

    def _object_edge(self, row: int) -> Edge:
        return FIXED_FRAME, self._object_frames[row], in_map(self.world.sensed[row])


def bases_rviz(task: Any) -> dict[str, Any]:
    """A floor, the markers and each of the task's models. 2D Goal Pose publishes on `goal`."""
    config = read_yaml(shipped("config", "bases.rviz"))
    manager = config["Visualization Manager"]
    _, markers, models = manager["Displays"]
    scenery = [name for name in task.models() if name not in task.agents]
    list_models(models, task, description_topics(task.agents, scenery))
    markers["Topic"]["Value"] = task.settings.topic("markers")
    manager["Tools"][-1]["Topic"]["Value"] = task.settings.topic("goal")
    return config
