"""The client of a running formation."""

from collections.abc import Iterable, Sequence

from nav_msgs.msg import Path
from std_msgs.msg import String

from marl_ros.client.connection import Connection, Goals, Result, floor_pose


class Formation(Connection):
    def __init__(self, namespace: str = "formation", patience: float = 30.0) -> None:
        super().__init__(patience)
        self._goals = Goals(self, namespace)

    def move_to(
        self,
        position: Sequence[float],
        yaw: float | None = None,
        *,
        wait: bool = True,
        timeout: float | None = None,
    ) -> Result:
        """Take the leader to x and y, in metres in `map`, and face the formation along `yaw`."""
        return self._goals.send("goal", floor_pose(position, yaw), wait, timeout)

    def follow(
        self, route: Iterable[Sequence[float]], *, wait: bool = True, timeout: float | None = None
    ) -> Result:
        """Pass through each x and y in turn."""
        return self._goals.send("route", Path(poses=list(map(floor_pose, route))), wait, timeout)

    def form(self, shape: str) -> None:
        """Ask for another shape, which the robots take on their way. It does not wait."""
        self._goals.publish("shape", String(data=shape))

    def cancel(self) -> bool:
        """Stop and hold. False if no goal was active."""
        return self._goals.cancel()
