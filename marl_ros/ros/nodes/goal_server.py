"""One stream of goals, such as an arm's or one robot's, with its `status` and its `cancel`."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Generic, TypeVar

from builtin_interfaces.msg import Time
from diagnostic_msgs.msg import DiagnosticStatus, KeyValue
from std_srvs.srv import Trigger

from marl_ros.ros.interface import from_stamp
from marl_ros.ros.nodes.state_machine import Channel, GoalState, GoalStatus, Progress
from marl_ros.ros.transport import qos

if TYPE_CHECKING:
    from marl_ros.ros.nodes.supervisor import SupervisorNode

Target = TypeVar("Target")

LEVELS = {
    GoalState.REFUSED: DiagnosticStatus.WARN,
    GoalState.FAILED: DiagnosticStatus.ERROR,
}


class GoalServer(Generic[Target]):
    """A `GoalHandler` has one or more of these. The run moves while any has an active goal.

    The handler calls `accept` or `refuse` for each request, `take` in its `start_episode`, and
    `succeed`, `fail` or `watch` after a step. A goal is known by the stamp of its header.
    """

    def __init__(
        self,
        node: "SupervisorNode",
        prefix: str = "",
        robot: int | None = None,
        on_drop: Callable[[], None] = lambda: None,
    ) -> None:
        """The topic is `prefix` + `status`, and `robot` is the base whose goals these are.

        `on_drop` is called when a goal fails or is canceled with no other to follow it.
        """
        self._node, self._machine, self._on_drop = node, node.run.machine(robot), on_drop
        self._log_prefix = f"{prefix.strip('/')}: " if prefix else ""
        self.target: Target | None = None  # of the active goal
        self.listeners: list[Channel] = []  # which get every status
        self._is_new, self._progress = False, Progress()
        self._status = node.create_publisher(DiagnosticStatus, f"{prefix}status", qos.LATCHED)
        node.create_service(Trigger, f"{prefix}cancel", self._on_cancel)

    @property
    def active(self) -> bool:
        return self._report in self._machine.goals

    @property
    def may_move(self) -> bool:
        """False while its robots are stopped: disabled, silent or faulted."""
        return self._machine.may_move

    def accept(self, stamp: Time, target: Target, reason: str) -> bool:
        """Make this the active goal, unless the run is not enabled. `reason` describes it.

        A target that equals the active one, as when `ros2 topic pub` repeats itself, goes on
        undisturbed. So targets must compare with `==`: use tuples, not arrays.
        """
        goal, is_repeat = from_stamp(stamp), self.active and target == self.target
        if is_repeat and self._machine.goals[self._report] == goal:
            return True
        if not self._machine.submit(self._report, goal, reason):
            return False
        if not is_repeat:
            self.target, self._is_new, self._progress = target, True, Progress()
        self._node.user_is_in_charge = True
        return True

    def refuse(self, stamp: Time, reason: str) -> None:
        """Turn a request down. An active goal goes on."""
        self._report(GoalStatus(from_stamp(stamp), GoalState.REFUSED, reason))

    def take(self) -> Target | None:
        """The target of a newly accepted goal, once. Until then no step can end that goal."""
        is_new, self._is_new = self._is_new, False
        return self.target if is_new else None

    def succeed(self, reason: str) -> None:
        if not self._is_new:
            self._end(GoalState.SUCCEEDED, reason)

    def fail(self, reason: str) -> None:
        if not self._is_new:
            self._end(GoalState.FAILED, reason)

    def cancel(self) -> bool:
        """False if no goal was active."""
        return self._end(GoalState.CANCELED, "canceled; holding")

    def watch(self, remaining: float, least: float, why: Callable[[], str]) -> None:
        """Call it after each step: the goal fails once `remaining` has long not fallen by `least`.

        `why` then says what is in the way. Time is counted in steps, so it slows in slow motion.
        """
        is_under_way = self.active and self.may_move and not self._is_new
        if is_under_way and self._progress.has_stalled(remaining, least, self._node.task.period):
            self.fail(f"gave up: no progress for {Progress.PATIENCE:g} s, as {why()}; holding")

    def restart_watch(self) -> None:
        """For when `remaining` changes its meaning, as at a new route or a wait that is planned."""
        self._progress = Progress()

    def _end(self, state: GoalState, reason: str) -> bool:
        ended = self._machine.end(self._report, state, reason)
        self._node.follow_run()
        return ended

    def _on_cancel(self, _: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        response.success = self.cancel()
        response.message = "canceled" if response.success else "no goal is active"
        return response

    def _report(self, status: GoalStatus) -> None:
        goal, state, reason = status
        values = {"state": state.value, "goal": str(goal)}
        self._status.publish(
            DiagnosticStatus(
                level=LEVELS.get(state, DiagnosticStatus.OK),
                name=self._status.topic_name.removesuffix("status") + "goal",
                message=reason,
                hardware_id=self._node.parameters.driver,
                values=[KeyValue(key=key, value=value) for key, value in values.items()],
            )
        )
        if state in LEVELS:
            self._node.get_logger().warning(self._log_prefix + reason)
        else:
            self._node.get_logger().info(self._log_prefix + reason)
        if state != GoalState.REFUSED and not self.active:
            self.target, self._is_new = None, False
            if state != GoalState.SUCCEEDED:
                self._on_drop()
        for listener in list(self.listeners):
            listener(status)
