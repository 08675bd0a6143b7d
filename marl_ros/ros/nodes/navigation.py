"""Nav2's `navigate_to_pose` action, as another way to a `GoalServer`. It needs `nav2_msgs`."""

import time
from collections.abc import Callable
from importlib.util import find_spec
from typing import Any

from geometry_msgs.msg import PoseStamped
from rclpy.action import ActionServer, CancelResponse
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.node import Node
from rclpy.task import Future

from marl_ros.ros.interface import from_stamp, to_stamp
from marl_ros.ros.nodes.goal_server import GoalServer
from marl_ros.ros.nodes.spinning import steady_timer
from marl_ros.ros.nodes.state_machine import GoalState, GoalStatus

FEEDBACK_EVERY = 0.1  # s


def serve_navigation(
    node: Node,
    name: str,
    goals: GoalServer[Any],
    on_goal: Callable[[PoseStamped], None],
    locate: Callable[[], tuple[PoseStamped, float]],
) -> None:
    """Serve the action `name`, if `nav2_msgs` is installed.

    `on_goal` is the callback of the goal topic, which has `goals` accept or refuse the pose.
    `locate` gives the feedback: the present pose, and the metres that remain.
    """
    if find_spec("nav2_msgs"):
        _Navigation(node, name, goals, on_goal, locate)


class _Navigation:
    def __init__(
        self,
        node: Node,
        name: str,
        goals: GoalServer[Any],
        on_goal: Callable[[PoseStamped], None],
        locate: Callable[[], tuple[PoseStamped, float]],
    ) -> None:
        from nav2_msgs.action import NavigateToPose

        self._action, self._goals, self._on_goal = NavigateToPose, goals, on_goal
        self._node, self._locate = node, locate
        self._open: dict[int, tuple[Any, Future]] = {}  # each goal's handle, and its end
        goals.listeners.append(self._on_status)
        ActionServer(
            node,
            NavigateToPose,
            name,
            self._execute,
            cancel_callback=lambda handle: CancelResponse.ACCEPT,
            callback_group=ReentrantCallbackGroup(),
        )
        self._timer = steady_timer(node, FEEDBACK_EVERY, self._attend)
        self._timer.cancel()

    async def _execute(self, handle: Any) -> Any:
        pose, end = handle.request.pose, Future(executor=self._node.executor)
        if not (goal := from_stamp(pose.header.stamp)) or goal in self._open:
            pose.header.stamp = to_stamp(goal := time.time_ns())
        self._open[goal] = handle, end
        self._timer.reset()
        self._on_goal(pose)
        status, result = await end, self._action.Result()
        if status.state == GoalState.SUCCEEDED:
            handle.succeed()
        elif handle.is_cancel_requested:
            handle.canceled()
        else:
            handle.abort()
            result.error_msg = status.reason
        return result

    def _on_status(self, status: GoalStatus) -> None:
        if status.state != GoalState.ACTIVE and status.goal in self._open:
            self._open.pop(status.goal)[1].set_result(status)

    def _attend(self) -> None:
        if not self._open:
            self._timer.cancel()
        for handle, _ in list(self._open.values()):
            if handle.is_cancel_requested:
                self._goals.cancel()
            else:
                feedback = self._action.Feedback()
                feedback.current_pose, feedback.distance_remaining = self._locate()
                handle.publish_feedback(feedback)
