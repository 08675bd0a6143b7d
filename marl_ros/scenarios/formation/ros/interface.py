"""A formation's parts over ROS, gathered."""

from typing import Any

from rclpy.node import Node

from marl_ros.config import read_yaml
from marl_ros.files import shipped
from marl_ros.ros.interface import Interface
from marl_ros.ros.robots.bases import Bases, BasesBridge, odom_topic
from marl_ros.ros.robots.occupancy import publish_map
from marl_ros.ros.robots.scans import ScanningBases, ScanningBridge
from marl_ros.ros.viz.base_frames import description_topics, list_models
from marl_ros.scenarios.formation.ros.display import FormationDisplay
from marl_ros.scenarios.formation.ros.requests import FormationRequests
from marl_ros.scenarios.formation.task import Formation
from marl_ros.scenarios.formation.world import FormationWorld


def rviz(task: Formation) -> dict[str, Any]:
    """The shipped configuration, with a robot model for each of this team, and room for it."""
    config, settings = read_yaml(shipped("config", "formation.rviz")), task.settings
    manager = config["Visualization Manager"]
    floor, markers, robots = manager["Displays"]
    list_models(robots, task, description_topics(task.agents))
    markers["Topic"]["Value"] = settings.topic("markers")
    manager["Tools"][-1]["Topic"]["Value"] = settings.topic("goal")
    extent = max(map(abs, settings.offsets(settings.shape, len(task.agents))))
    manager["Views"]["Current"]["Distance"] = 4 + 2.5 * extent
    floor["Plane Cell Count"] = 2 * round(8 + extent)
    if task.floor and (grid := task.floor.grid):
        latched = {
            "Value": settings.topic("map"),
            "Durability Policy": "Transient Local",
            "Depth": 1,
        }
        walls = {"Class": "rviz_default_plugins/Map", "Name": "Map", "Enabled": True}
        manager["Displays"].insert(1, {**walls, "Draw Behind": True, "Topic": latched})
        view = manager["Views"]["Current"]
        view["Focal Point"] = {"X": grid.centre.real, "Y": grid.centre.imag, "Z": 0}
        view["Distance"] = abs(grid.size)
    return config


def robots(node: Node, task: Formation, world: FormationWorld) -> Bases:
    parts, ranges = (node, task.agents, world.sensed, world.command), task.ranges(world)
    return Bases(*parts) if ranges is None else ScanningBases(*parts, ranges)


def bridge(node: Node, task: Formation, world: FormationWorld) -> BasesBridge:
    """The simulator is the map's server too. Beside real robots, Nav2's is."""
    if task.floor and task.floor.grid:
        publish_map(node, task.floor.grid)
    parts, ranges = (node, task.agents, world.sensed, world.command), task.ranges(world)
    return BasesBridge(*parts) if ranges is None else ScanningBridge(*parts, ranges)


INTERFACE = Interface(
    sensor_topic=lambda task: odom_topic(task.agents[0]),
    robots=robots,
    bridge=bridge,
    goal_handler=FormationRequests,
    display=FormationDisplay,
    rviz=rviz,
)
