"""The client of a running arm."""

from collections.abc import Sequence

from geometry_msgs.msg import PointStamped

from marl_ros.client.connection import Connection, Goals, Result


class Arm(Connection):
    def __init__(self, namespace: str = "arm", patience: float = 30.0) -> None:
        super().__init__(patience)
        self._goals = Goals(self, namespace)

    def move_to(
        self, position: Sequence[float], *, wait: bool = True, timeout: float | None = None
    ) -> Result:
        """Put the tip at x, y and z, in metres in the arm's base."""
        goal = PointStamped()
        goal.point.x, goal.point.y, goal.point.z = map(float, position)
        return self._goals.send("goal", goal, wait, timeout)

    def cancel(self) -> bool:
        """Stop and hold. False if no goal was active."""
        return self._goals.cancel()
