"""The client of a running arm. Positions are in metres in its base, and angles in radians."""

import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from geometry_msgs.msg import PointStamped, PoseStamped, Quaternion
from nav_msgs.msg import Path
from rcl_interfaces.srv import SetParameters
from rclpy.parameter import Parameter
from sensor_msgs.msg import JointState
from transforms3d.quaternions import mat2quat
from visualization_msgs.msg import MarkerArray

from marl_ros.client.connection import RESEND_AFTER, Connection, Goals, Result
from marl_ros.config import validate
from marl_ros.robots.arm.gripper import HOLDS
from marl_ros.robots.arm.obstacles import Obstacle
from marl_ros.robots.arm.poses import pointing
from marl_ros.ros.interface import from_stamp, to_stamp
from marl_ros.ros.robots.obstacles import obstacle_markers
from marl_ros.ros.transport import qos


class Arm(Connection):
    def __init__(self, namespace: str = "arm", patience: float = 30.0) -> None:
        super().__init__(patience)
        self._goals, namespace = Goals(self, namespace), f"/{namespace.strip('/')}"
        self._parameters = self.node.create_client(
            SetParameters, f"{namespace}/supervisor/set_parameters"
        )
        self._scene_stamp = 0
        self._last_grip: Result | None = None
        self.node.create_subscription(
            MarkerArray, f"{namespace}/scene", self._on_scene, qos.LATCHED
        )

    def move_to(
        self,
        position: Sequence[float],
        direction: Sequence[float] | None = None,
        *,
        roll: float = 0.0,
        straight: bool = False,
        speed: float | None = None,
        wait: bool = True,
        timeout: float | None = None,
    ) -> Result:
        """Put the tip at a position, with the tool along `direction` if one is given.

        `roll` is that of `pointing`, and counts where the arm can give it. A `straight` move
        follows a line, at `speed` in m/s or else at the scenario's `line_speed`.
        """
        if straight:
            return self.follow(
                [position], direction, roll=roll, speed=speed, wait=wait, timeout=timeout
            )
        pose = _pose(position, direction, roll)
        if direction is None:
            return self._goals.send("goal", PointStamped(point=pose.pose.position), wait, timeout)
        return self._goals.send("goal_pose", pose, wait, timeout)

    def follow(
        self,
        positions: Sequence[Sequence[float]],
        direction: Sequence[float] | None = None,
        *,
        roll: float = 0.0,
        speed: float | None = None,
        wait: bool = True,
        timeout: float | None = None,
    ) -> Result:
        """Move in straight lines from where the tip is through these positions."""
        path = Path(poses=[_pose(position, direction, roll) for position in positions])
        with self._at_speed(speed):
            result = self._goals.send("path", path, False, None)
        return result.wait(timeout) if wait else result

    def grip(
        self, opening: float = 0.0, *, wait: bool = True, timeout: float | None = None
    ) -> Result:
        """Close the gripper, or open it as far as 1. Closing on something succeeds too."""
        message = JointState(position=[float(opening)])
        self._last_grip = self._goals.send("gripper_goal", message, wait, timeout)
        return self._last_grip

    @property
    def is_holding(self) -> bool:
        """Whether the last `grip` closed on something."""
        return self._last_grip is not None and HOLDS in self._last_grip.reason

    def set_obstacles(self, obstacles: Sequence[Mapping[str, Any]]) -> None:
        """Avoid these, given as in YAML, in place of any sent before. Returns once the arm does."""
        stamp, deadline = time.time_ns(), time.monotonic() + self.patience
        checked = [validate(Obstacle, each, "an obstacle") for each in obstacles]
        while self._scene_stamp != stamp:
            if time.monotonic() > deadline:
                raise TimeoutError("the arm did not take the obstacles; its log says why")
            self._goals.publish("obstacles", obstacle_markers(checked, to_stamp(stamp)))
            self.wait_until(lambda: self._scene_stamp == stamp, RESEND_AFTER)

    def cancel(self) -> bool:
        """Stop and hold. False if no goal was active."""
        return self._goals.cancel()

    def _on_scene(self, scene: MarkerArray) -> None:
        self._scene_stamp = from_stamp(scene.markers[0].header.stamp)
        self.changed.set()

    @contextmanager
    def _at_speed(self, speed: float | None) -> Iterator[None]:
        def ask_for(value: float) -> None:
            if speed is not None:
                parameter = Parameter("line_speed", value=value).to_parameter_msg()
                self.call(self._parameters, SetParameters.Request(parameters=[parameter]))

        ask_for(float(speed or 0))
        try:
            yield
        finally:
            ask_for(0.0)


def _pose(position: Sequence[float], direction: Sequence[float] | None, roll: float) -> PoseStamped:
    message = PoseStamped()
    at = message.pose.position
    at.x, at.y, at.z = map(float, position)
    turn = (0,) * 4 if direction is None else mat2quat(pointing(position, direction, roll))
    w, x, y, z = map(float, turn)
    message.pose.orientation = Quaternion(x=x, y=y, z=z, w=w)
    return message
