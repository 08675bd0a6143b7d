"""A formation for RViz: the robots, their places and trails, the route and the live graph."""

from collections import deque
from typing import Any

import numpy as np
from geometry_msgs.msg import Point
from rclpy.node import Node
from visualization_msgs.msg import Marker, MarkerArray

from marl_ros.robots.bases import X, Y
from marl_ros.robots.lidar import UNUSED
from marl_ros.ros.interface import Display
from marl_ros.ros.robots.occupancy import publish_map
from marl_ros.ros.transport import qos
from marl_ros.ros.viz.base_frames import BaseFrames
from marl_ros.ros.viz.markers import (
    BLUE,
    GREEN,
    RED,
    WHITE,
    WOOD,
    graph_markers,
    label,
    marker,
    point,
)
from marl_ros.scenarios.formation.task import OBSTACLE_HEIGHT, Formation
from marl_ros.training.loop import Runner

TRAIL_POINTS, TRAIL_STEP = 100, 0.05  # for each robot; m between them
GRAPH_HEIGHT = 0.26  # m
MARKERS_EVERY = 200_000_000  # ns


class FormationDisplay(Display):
    def __init__(self, node: Node, task: Formation, runner: Runner) -> None:
        self._task, self._mailboxes = task, runner.mailboxes
        self._world: Any = runner.world
        self._frames = BaseFrames(node, task, dict.fromkeys(task.agents, task.robot))
        self._markers = node.create_publisher(MarkerArray, "markers", qos.RELIABLE)
        if task.floor and task.floor.grid:  # not on /map, which real robots' AMCL may be using
            publish_map(node, task.floor.grid, "map")
        self._trails: list[deque[Point]] = [deque(maxlen=TRAIL_POINTS) for _ in task.agents]
        self._marked_at = -MARKERS_EVERY

    def draw(self, stamp: int, episode: int) -> None:
        self._frames.publish(stamp, self._frames.edges(self._world.sensed))
        if self._markers.get_subscription_count() and stamp - self._marked_at >= MARKERS_EVERY:
            self._marked_at = stamp
            markers = [*self._scenery(), *self._places(), *self._robots()]
            self._markers.publish(MarkerArray(markers=markers))

    def _scenery(self) -> list[Marker]:
        leader = self._world.virtual_leader
        frame = leader.frame[0]
        ahead = [frame["origin"], *leader.route["at"][frame["passed"] : frame["waypoints"]]]
        if self._task.floor and len(ahead) > 1:
            plan = self._world.navigator.plan[0]
            ahead[:1] = self._world.navigator.path["at"][: plan["points"]]
        route = [point((at.real, at.imag, 0.005)) for at in ahead]
        markers = [marker("route", Marker.LINE_STRIP, (0.015, 0, 0), WHITE, points=route)]
        for k, obstacle in enumerate(self._task.settings.obstacles):
            (x, y), radius = obstacle.at, obstacle.radius
            size, at = (2 * radius, 2 * radius, OBSTACLE_HEIGHT), (x, y, OBSTACLE_HEIGHT / 2)
            markers.append(marker("obstacles", Marker.CYLINDER, size, WOOD, at, number=k))
        if self._task.settings.has_lidar:
            strangers = self._world.navigator.lidars.strangers
            seen = [
                point((at.real, at.imag, 0.1))
                for at in strangers["at"][strangers["state"] != UNUSED]
            ]
            markers.append(marker("strangers", Marker.SPHERE_LIST, (0.06,) * 3, RED, points=seen))
            markers[-1].action = Marker.ADD if seen else Marker.DELETE
        return markers

    def _places(self) -> list[Marker]:
        frame, width = self._world.virtual_leader.frame[0], 2.6 * self._task.base.radius
        markers = []
        for robot, slot in enumerate(self._world.assignment.slots):
            place = frame["origin"] + frame["axis"] * slot["offset"]
            at, size = (place.real, place.imag, 0), (width, width, 0.004)
            markers.append(marker("places", Marker.CYLINDER, size, GREEN, at, number=robot))
            markers[-1].action = Marker.ADD if slot["placed"] else Marker.DELETE
        return markers

    def _robots(self) -> list[Marker]:
        world, names = self._world, self._task.agents
        above = np.column_stack([world.sensed[:, [X, Y]], np.full(len(names), GRAPH_HEIGHT)])
        markers = graph_markers(self._mailboxes, world.order, above, 0.05)
        for k, (name, trail, (x, y, z)) in enumerate(zip(names, self._trails, above, strict=True)):
            moved = np.hypot(x - trail[-1].x, y - trail[-1].y) if trail else TRAIL_STEP
            if moved > 10 * TRAIL_STEP:  # a reset
                trail.clear()
            if moved >= TRAIL_STEP:
                trail.append(point((x, y, 0.006)))
            line, over = (0.012, 0, 0), (x, y, z + 0.2)
            markers += [
                marker("trails", Marker.LINE_STRIP, line, BLUE, points=trail, number=k),
                label("names", name, 0.12, over, k),
            ]
        return markers
