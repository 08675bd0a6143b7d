"""A fleet for RViz: the map, each robot's way and goal, and each command with its answer."""

from typing import Any

from rclpy.node import Node
from std_msgs.msg import ColorRGBA
from visualization_msgs.msg import Marker

from marl_ros.robots.bases import position
from marl_ros.ros.robots.occupancy import MAP_TOPIC, publish_map
from marl_ros.ros.viz.bases import GRAPH_HEIGHT, BasesDisplay, bases_rviz
from marl_ros.ros.viz.markers import GREEN, RED, label, marker, point
from marl_ros.scenarios.fleet import scene
from marl_ros.scenarios.fleet.task import LIVE_MAP, Fleet
from marl_ros.training.loop import Runner


class FleetDisplay(BasesDisplay):
    def __init__(self, node: Node, task: Fleet, runner: Runner) -> None:
        super().__init__(node, task, runner)
        if task.settings.map != LIVE_MAP:
            publish_map(node, task.grid, "map")

    def markers(self) -> list[Marker]:
        traffic, places = self.world.traffic, [position(row) for row in self.world.sensed]
        markers = []
        for k, (name, at) in enumerate(zip(self.task.agents, places, strict=True)):
            tint = ColorRGBA(**dict(zip("rgb", scene.colour(k), strict=True)), a=1.0)
            way = [point((p.real, p.imag, 0.01)) for p in scene.path(traffic, k)]
            markers += [
                label("names", name.removeprefix("robot_"), 0.25, (at.real, at.imag, 0.5), k),
                marker("paths", Marker.LINE_STRIP, (0.025, 0, 0), tint, points=way, number=k),
                marker("goals", Marker.SPHERE_LIST, (0.2,) * 3, tint, points=way[-1:], number=k),
            ]
        commands = scene.commands(traffic)
        for k in range(len(places)):  # each gives way to one other at most
            ends, tint = [], GREEN
            if k < len(commands):
                tint = GREEN if commands[k].accepted else RED
                ends = [
                    point((places[r].real, places[r].imag, GRAPH_HEIGHT)) for r in commands[k][:2]
                ]
            size = (0.06, 0.18, 0.2)
            markers.append(marker("commands", Marker.ARROW, size, tint, points=ends, number=k))
        return markers


def rviz(task: Fleet) -> dict[str, Any]:
    """The bases' configuration, with the map for a floor, and a view of all of it."""
    config, settings = bases_rviz(task), task.settings
    manager = config["Visualization Manager"]
    topic = settings.topic(MAP_TOPIC if settings.map == LIVE_MAP else "map")
    manager["Displays"][0] = {
        "Class": "rviz_default_plugins/Map",
        "Name": "Map",
        "Enabled": True,
        "Value": True,
        "Alpha": 1,
        "Draw Behind": True,
        "Topic": {"Value": topic, "Depth": 1, "Durability Policy": "Transient Local"},
    }
    low, high = scene.floor_extent(task.world().traffic, int(task.script.floors[0]))
    centre, view = (low + high) / 2, manager["Views"]["Current"]
    view["Focal Point"] = {"X": centre.real, "Y": centre.imag, "Z": 0}
    view["Distance"], view["Pitch"] = 1.1 * abs(high - low), 1.25
    return config
