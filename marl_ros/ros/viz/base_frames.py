"""Differential-drive bases and their scenery, as RViz needs them: descriptions and transforms."""

from collections.abc import Iterable, Iterator, Mapping
from copy import deepcopy
from typing import Any

import numpy as np
from std_msgs.msg import String
from transforms3d.affines import compose
from transforms3d.euler import euler2mat
from transforms3d.quaternions import quat2mat

from marl_ros.arrays import Floats
from marl_ros.robots.bases import QW, QZ, X, Y
from marl_ros.robots.urdf import placement
from marl_ros.ros.robots.bases import base_frame, odom_frame
from marl_ros.ros.transport import qos
from marl_ros.ros.viz.frames import FIXED_FRAME, Edge, Frames


def description_topics(robots: Iterable[str], scenery: Iterable[str] = ()) -> dict[str, str]:
    """The topic of each URDF, by the prefix of its frames."""
    topics = {part: f"{part}/robot_description" for part in scenery}
    return topics | {robot: f"/{robot}/robot_description" for robot in robots}


def list_models(group: dict[str, Any], task: Any, topics: Mapping[str, str]) -> None:
    """Make a group of RViz's displays show each of these URDFs, as it shows its first."""
    first, group["Displays"] = group["Displays"][0], []
    for name, topic in topics.items():
        model = deepcopy(first) | {"Name": name, "TF Prefix": name}
        model["Description Topic"]["Value"] = task.settings.topic(topic)
        group["Displays"].append(model)


class BaseFrames(Frames):
    """A real robot's odometry frame is at its start, so the robot's own transforms agree."""

    def __init__(self, node: Any, task: Any, models: Mapping[str, Any], fixed: Iterable[Edge] = ()):
        """Publishes the URDFs of the task's agents and of any scenery, with every joint at rest."""
        static = list(fixed)
        starts = task.settings.hardware.starts if node.parameters.on_hardware else {}
        scenery = (name for name in models if name not in task.agents)
        for name, topic in description_topics(task.agents, scenery).items():
            text = String(data=models[name].to_xml_string())
            node.create_publisher(String, topic, qos.LATCHED).publish(text)
            for j in models[name].joints:
                static.append((f"{name}/{j.parent}", f"{name}/{j.child}", placement(j.origin)))
        self._map_in_odom = {}
        for name in task.agents:
            x, y, yaw = starts.get(name, (0, 0, 0))
            odom_in_map = compose((x, y, 0), euler2mat(0, 0, yaw), (1, 1, 1))
            static.append((FIXED_FRAME, odom_frame(name), odom_in_map))
            self._map_in_odom[name] = np.linalg.inv(odom_in_map)
        super().__init__(node, static)

    def edges(self, states: Floats) -> Iterator[Edge]:
        """From each robot's odometry frame to its base."""
        for (name, map_in_odom), state in zip(self._map_in_odom.items(), states, strict=True):
            turned = quat2mat((state[QW], 0, 0, state[QZ]))
            base_in_map = compose((state[X], state[Y], 0), turned, (1, 1, 1))
            yield odom_frame(name), base_frame(name), map_in_odom @ base_in_map
