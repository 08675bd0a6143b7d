"""The ROS side of a `BasesTask`. Add to it with `INTERFACE._replace(goal_handler=...)`."""

from marl_ros.ros.interface import Interface
from marl_ros.ros.robots.bases import Bases, BasesBridge, odom_topic, tracked
from marl_ros.ros.viz.bases import BasesDisplay, bases_rviz

INTERFACE = Interface(
    sensor_topic=lambda task: odom_topic(task.agents[0]),
    robots=lambda node, task, world: Bases(node, tracked(task), world.sensed, world.command),
    bridge=lambda node, task, world: BasesBridge(node, tracked(task), world.sensed, world.command),
    display=BasesDisplay,
    rviz=bases_rviz,
)
