"""Differential-drive bases and their scenery, as RViz needs them: descriptions and transforms."""

from collections.abc import Iterable, Iterator, Mapping
from copy import deepcopy
from functools import partial
from importlib.util import find_spec
from typing import Any

import numpy as np
from nav_msgs.msg import Odometry
from std_msgs.msg import String
from transforms3d.affines import compose
from transforms3d.euler import euler2mat
from transforms3d.quaternions import quat2mat

from marl_ros.arrays import Floats
from marl_ros.robots.bases import QW, QZ, X, Y
from marl_ros.robots.urdf import placement
from marl_ros.ros.drivers.diff_drive.presets import Model
from marl_ros.ros.nodes.spinning import steady_timer
from marl_ros.ros.nodes.state_machine import State
from marl_ros.ros.robots.bases import base_frame, odom_frame, planar_state
from marl_ros.ros.transport import qos
from marl_ros.ros.viz.frames import FIXED_FRAME, Edge, Frames

LOOK_EVERY = 1.0  # s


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


class BaseFrames:
    """The URDFs of a task's agents and of any scenery, with every joint at rest, and their frames.

    A real robot that publishes its own description has its own frames too. It is given only the
    one that it lacks, from `map` to its odometry, as a localiser would (REP 105).
    """

    def __init__(self, node: Any, task: Any, models: Mapping[str, Any], fixed: Iterable[Edge] = ()):
        self.available = find_spec("tf2_msgs") is not None
        self._node, self._task, self._models, self._fixed = node, task, models, list(fixed)
        self._frames: Frames | None = None
        self._map_in_odom: dict[str, Floats] = {}  # of the robots that are described here
        self._base_in_odom: dict[str, Floats] = {}  # of the others
        if node.parameters.on_hardware:
            self._timer = steady_timer(node, LOOK_EVERY, self._describe_once_found)
        else:
            self._describe()

    def publish(self, stamp: int, moving: Iterable[Edge]) -> None:
        if self._frames:
            self._frames.publish(stamp, moving)

    def edges(self, states: Floats) -> Iterator[Edge]:
        """One for each agent, which puts its base at its row of `states`."""
        for name, state in zip(self._task.agents, states, strict=True):
            if name in self._map_in_odom:
                yield odom_frame(name), base_frame(name), self._map_in_odom[name] @ in_map(state)
            elif name in self._base_in_odom:
                odom_in_base = np.linalg.inv(self._base_in_odom[name])
                yield FIXED_FRAME, odom_frame(name), in_map(state) @ odom_in_base

    def _describe_once_found(self) -> None:
        if self._node.run.team.state != State.STARTING:
            self._timer.cancel()
            self._describe()

    def _describe(self) -> None:
        node, task, static = self._node, self._task, self._fixed
        real = node.parameters.on_hardware
        scenery = (name for name in self._models if name not in task.agents)
        for name, topic in description_topics(task.agents, scenery).items():
            if real and name in task.agents and node.count_publishers(task.settings.topic(topic)):
                odometry = Model(task.settings, task.base).odometry(name)
                node.create_subscription(Odometry, odometry, partial(self._hear, name), qos.SENSOR)
                continue
            model = self._models[name]
            text = String(data=model.to_xml_string())
            node.create_publisher(String, topic, qos.LATCHED).publish(text)
            for j in model.joints:
                static.append((f"{name}/{j.parent}", f"{name}/{j.child}", placement(j.origin)))
            if name in task.agents:
                x, y, yaw = (task.settings.hardware.starts if real else {}).get(name, (0, 0, 0))
                odom_in_map = compose((x, y, 0), euler2mat(0, 0, yaw), (1, 1, 1))
                static.append((FIXED_FRAME, odom_frame(name), odom_in_map))
                self._map_in_odom[name] = np.linalg.inv(odom_in_map)
        self._frames = Frames(node, static)

    def _hear(self, name: str, odometry: Odometry) -> None:
        if state := planar_state(odometry):
            self._base_in_odom[name] = in_map(np.array(state))


def in_map(state: Floats) -> Floats:
    """A row of `robots.bases` as a 4×4 transform."""
    return compose((state[X], state[Y], 0), quat2mat((state[QW], 0, 0, state[QZ])), (1, 1, 1))
