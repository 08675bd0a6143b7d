"""Obstacles over ROS: users' markers on `obstacles`, and all that the arm avoids on `scene`."""

from collections.abc import Callable, Sequence

import numpy as np
from builtin_interfaces.msg import Time
from geometry_msgs.msg import Pose
from rclpy.node import Node
from transforms3d.euler import mat2euler
from transforms3d.quaternions import quat2mat
from visualization_msgs.msg import Marker, MarkerArray

from marl_ros.arrays import Floats
from marl_ros.config import validate
from marl_ros.errors import InputError
from marl_ros.robots.arm.obstacles import Obstacle, write_obstacles
from marl_ros.ros.robots.obstacles import SHAPES, obstacle_markers
from marl_ros.ros.transport import qos
from marl_ros.ros.viz.frames import FIXED_FRAME
from marl_ros.scenarios.arm.task import Arm
from marl_ros.scenarios.arm.world import ArmWorld

SCENE = "scene"


class Scene:
    """Markers are added, changed and deleted as in RViz. The scenario's obstacles stay."""

    def __init__(
        self, node: Node, task: Arm, world: ArmWorld, refuse: Callable[[Time, str], None]
    ) -> None:
        self._task, self._world, self._refuse = task, world, refuse
        self._added: dict[tuple[str, int], Obstacle] = {}
        self._publisher = node.create_publisher(MarkerArray, SCENE, qos.LATCHED)
        self._publisher.publish(obstacle_markers(task.settings.obstacles, Time()))
        node.create_subscription(MarkerArray, "obstacles", self._on_markers, qos.RELIABLE)

    def _on_markers(self, message: MarkerArray) -> None:
        added = dict(self._added)
        stamp = message.markers[0].header.stamp if message.markers else Time()
        try:
            for marker in message.markers:
                if marker.action == Marker.DELETEALL:
                    added.clear()
                elif marker.action == Marker.DELETE:
                    added.pop((marker.ns, marker.id), None)
                else:
                    check_frame(marker.header.frame_id, self._task)
                    added[marker.ns, marker.id] = obstacle_of(marker)
            obstacles = [*self._task.settings.obstacles, *added.values()]
            place(self._world, obstacles)
        except InputError as error:
            self._refuse(stamp, f"ignored these obstacles, and keeps the earlier ones: {error}")
            return
        self._added = added
        self._publisher.publish(obstacle_markers(obstacles, stamp))


def follow_scene(node: Node, world: ArmWorld) -> None:
    """Keep a simulator's world among the supervisor's obstacles."""

    def on_scene(scene: MarkerArray) -> None:
        place(world, [obstacle_of(m) for m in scene.markers if m.action == Marker.ADD])

    node.create_subscription(MarkerArray, SCENE, on_scene, qos.LATCHED)


def place(world: ArmWorld, obstacles: Sequence[Obstacle]) -> None:
    write_obstacles(world.chain.obstacles, obstacles)
    world.chain.obstacle_slack[:] = 0
    world.state["has_slack"] = True  # so that the next step looks at how near they are


def obstacle_of(marker: Marker) -> Obstacle:
    named, rotation = f"marker {marker.id} of '{marker.ns}'", rotation_of(marker.pose)
    shapes = {kind: shape for shape, kind in SHAPES.items()}
    if marker.type not in shapes:
        raise InputError(f"{named} is not a cube, a sphere or a cylinder")
    at, size = marker.pose.position, marker.scale
    given = {
        "at": (at.x, at.y, at.z),
        "size": (size.x, size.y, size.z),
        "shape": shapes[marker.type],
    }
    rpy = (0, 0, 0) if rotation is None else mat2euler(rotation)
    return validate(Obstacle, {**given, "rpy": rpy}, named)


def rotation_of(pose: Pose) -> Floats | None:
    """None for a quaternion of zeros."""
    turn = pose.orientation
    quaternion = np.array([turn.w, turn.x, turn.y, turn.z])
    if not np.isfinite(quaternion).all():
        return np.full((3, 3), np.nan)
    return quat2mat(quaternion / np.abs(quaternion).max()) if quaternion.any() else None


def check_frame(frame: str, task: Arm) -> None:
    if frame.lstrip("/") not in ("", FIXED_FRAME, task.model.root):
        raise InputError(
            f"its frame is '{frame.lstrip('/')}', not '{task.model.root}' or '{FIXED_FRAME}'"
        )
