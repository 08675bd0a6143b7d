"""The client's `move_to` and `grip` on a simulator in this process, for programs under `eval`."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from marl_ros.errors import InputError
from marl_ros.robots.arm.inverse import target_at
from marl_ros.robots.arm.poses import pointing
from marl_ros.scenarios.arm.requests import Follow, Open, Reach, Request, Requests
from marl_ros.scenarios.arm.task import Arm
from marl_ros.scenarios.arm.world import ArmWorld


class Ending(NamedTuple):
    succeeded: bool
    reason: str


class LocalArm:
    """It sums `steps` and `contacts` over its goals."""

    def __init__(self, task: Arm, world: ArmWorld) -> None:
        self._requests, self._world, self._speed = (
            Requests(task, world),
            world,
            task.settings.line_speed,
        )
        self.begin(lambda: False)

    def begin(self, take_step: Callable[[], bool]) -> None:
        """Start a program with an empty hand. `take_step` is that of `Simulator.play`."""
        self._take_step, self.steps, self.contacts = take_step, 0.0, 0.0
        self._requests.hold(False)

    @property
    def is_holding(self) -> bool:
        return self._requests.is_holding

    def move_to(
        self,
        position: Sequence[float],
        direction: Sequence[float] | None = None,
        *,
        roll: float = 0.0,
        straight: bool = False,
        speed: float | None = None,
    ) -> Ending:
        goal = target_at(
            position, None if direction is None else pointing(position, direction, roll)
        )
        return self.request(Follow((goal,), speed or self._speed) if straight else Reach(goal))

    def grip(self, opening: float = 0.0) -> Ending:
        return self.request(Open(opening))

    def request(self, request: Request) -> Ending:
        requests, outcome, ended = self._requests, self._world.outcome[0], None
        try:
            requests.start(requests.check(request))
        except InputError as refusal:
            return Ending(False, str(refusal))
        while ended is None and self._take_step():
            ended = requests.review()
        self.steps, self.contacts = (
            self.steps + outcome["steps"],
            self.contacts + outcome["contacts"],
        )
        return Ending(bool(outcome["success"] if ended is None else ended), requests.ending())
