"""The client of a running fleet, in which each robot has a goal of its own."""

from collections.abc import Sequence

from marl_ros.client.connection import Connection, Goals, Result, floor_pose


class Fleet(Connection):
    """A robot is given by its name, or by K for `robot_K`."""

    def __init__(self, namespace: str = "fleet", patience: float = 30.0) -> None:
        super().__init__(patience)
        self._robots: dict[str, Goals] = {}
        self._auctions = Goals(self, namespace)

    def move_to(
        self,
        robot: str | int,
        position: Sequence[float],
        yaw: float | None = None,
        *,
        wait: bool = True,
        timeout: float | None = None,
    ) -> Result:
        """Send a robot to x and y, in metres in `map`.

        To move several at once, give `wait=False`, and then call each result's `wait`.
        """
        return self._goals(robot).send("goal", floor_pose(position, yaw), wait, timeout)

    def dispatch(
        self,
        position: Sequence[float],
        yaw: float | None = None,
        *,
        wait: bool = True,
        timeout: float | None = None,
    ) -> tuple[str | None, Result]:
        """Send whichever free robot has the shortest way. Returns its name too, if there is one."""
        auction = self._auctions.send("goal", floor_pose(position, yaw), True, self.patience)
        if not auction.succeeded:
            return None, auction
        robot = auction.reason.split()[-1]
        return robot, self.move_to(robot, position, yaw, wait=wait, timeout=timeout)

    def cancel(self, robot: str | int | None = None) -> bool:
        """Cancel a robot's goal, or that of each that this client has sent one. False if none."""
        chosen = self._robots.values() if robot is None else [self._goals(robot)]
        return sum(goals.cancel() for goals in chosen) > 0

    def _goals(self, robot: str | int) -> Goals:
        name = robot if isinstance(robot, str) else f"robot_{robot}"
        if name not in self._robots:
            self._robots[name] = Goals(self, name)
        return self._robots[name]
