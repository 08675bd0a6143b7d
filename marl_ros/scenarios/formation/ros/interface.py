"""A formation's parts over ROS, gathered."""

from typing import Any

from marl_ros.config import read_yaml
from marl_ros.files import shipped
from marl_ros.ros.interface import Interface
from marl_ros.ros.robots.bases import Bases, BasesBridge, odom_topic
from marl_ros.ros.viz.base_frames import description_topics, list_models
from marl_ros.scenarios.formation.ros.display import FormationDisplay
from marl_ros.scenarios.formation.ros.requests import FormationRequests
from marl_ros.scenarios.formation.task import Formation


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
    return config


INTERFACE = Interface(
    sensor_topic=lambda task: odom_topic(task.agents[0]),
    robots=lambda node, task, world: Bases(node, task.agents, world.sensed, world.command),
    bridge=lambda node, task, world: BasesBridge(node, task.agents, world.sensed, world.command),
    goal_handler=FormationRequests,
    display=FormationDisplay,
    rviz=rviz,
)
