"""Soccer's parts over ROS, gathered."""

from typing import Any

from marl_ros.config import read_yaml
from marl_ros.files import shipped
from marl_ros.ros.interface import Interface
from marl_ros.ros.robots.bases import odom_topic
from marl_ros.ros.viz.base_frames import description_topics, list_models
from marl_ros.scenarios.soccer.ros.display import SoccerDisplay
from marl_ros.scenarios.soccer.ros.topics import SoccerBridge, SoccerRobots
from marl_ros.scenarios.soccer.task import Soccer


def rviz(task: Soccer) -> dict[str, Any]:
    """The shipped configuration, with a model for the pitch, the ball and each player."""
    config, topic = read_yaml(shipped("config", "soccer.rviz")), task.settings.topic
    manager = config["Visualization Manager"]
    markers, models = manager["Displays"]
    list_models(models, task, description_topics(task.agents, ("pitch", "ball")))
    markers["Topic"]["Value"] = topic("markers")
    manager["Views"]["Current"]["Distance"] = 1.4 * task.settings.pitch.length
    return config


INTERFACE = Interface(
    sensor_topic=lambda task: odom_topic(task.agents[0]),
    robots=SoccerRobots,
    bridge=SoccerBridge,
    display=SoccerDisplay,
    rviz=rviz,
)
