"""The arm's parts over ROS, gathered."""

from typing import Any

from marl_ros.config import read_yaml
from marl_ros.files import shipped
from marl_ros.ros.interface import Interface
from marl_ros.ros.robots.joints import STATES, Joints
from marl_ros.scenarios.arm.ros.display import ArmDisplay
from marl_ros.scenarios.arm.ros.goals import ArmGoals
from marl_ros.scenarios.arm.ros.gripper import ArmBridge
from marl_ros.scenarios.arm.ros.scene import SCENE
from marl_ros.scenarios.arm.task import Arm


def rviz(task: Arm) -> dict[str, Any]:
    """The shipped configuration, for this arm's namespace and size."""
    config = read_yaml(shipped("config", "arm.rviz"))
    manager, reach = config["Visualization Manager"], task.model.reach
    robot, markers, scene = manager["Displays"]
    robot["Description Topic"]["Value"] = task.settings.topic("robot_description")
    markers["Topic"]["Value"] = task.settings.topic("markers")
    scene["Topic"]["Value"] = task.settings.topic(SCENE)
    manager["Views"]["Current"]["Distance"] = 3 * reach
    manager["Views"]["Current"]["Focal Point"]["Z"] = 0.3 * reach
    return config


INTERFACE = Interface(lambda task: STATES, Joints, ArmBridge, ArmGoals, ArmDisplay, rviz)
