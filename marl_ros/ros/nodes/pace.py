"""When the supervisor steps: in lock-step with a simulator, or by the wall clock."""

from abc import ABC, abstractmethod
from collections.abc import Callable

from marl_ros.ros.interface import Robots
from marl_ros.ros.nodes.rounds import Rounds

WATCH_EVERY = 0.5  # s


class Pace(ABC):
    """Calls the supervisor's `step` with `sensed` up to date, and tells its run of any trouble.

    Each step is answered by one of `act`, `stand`, `rest`, `reset` or `finish`.
    """

    robots: Robots
    rounds: Rounds
    waiting_for: str | None = None  # what holds up a step that is under way

    @abstractmethod
    def start(self) -> None: ...

    @abstractmethod
    def now(self) -> int:
        """The robots' time, in nanoseconds."""

    @abstractmethod
    def act(self) -> None:
        """Send the world's `command`."""

    @abstractmethod
    def stand(self) -> None:
        """Let a step pass with the robots still."""

    @abstractmethod
    def rest(self, steps: int) -> None:
        """Pause after an episode."""

    @abstractmethod
    def reset(self) -> None:
        """Take the first step of the random episode that the world has just begun."""

    @abstractmethod
    def finish(self, then: Callable[[], None]) -> None:
        """Call `then` once the run may end."""

    def halt(self) -> None:  # noqa: B027 (a simulator waits for its next command)
        """Stop the robots now, in the middle of a step if need be."""

    def settles(self) -> bool:
        """At an arrival: whether the robots are first given time to settle, and looked at again."""
        return False
