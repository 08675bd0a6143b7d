"""`navigate_to_pose`, with Nav2's own messages."""

import pytest

pytest.importorskip("nav2_msgs", reason="needs Nav2's messages")

from action_msgs.msg import GoalStatus
from nav2_msgs.action import NavigateToPose
from rclpy.action import ActionClient


def test_a_goal_has_feedback_and_succeeds_or_is_refused_replaced_or_canceled(cli, observer):
    words = "--robots", 3, "--driver", "model", "--speed", 10, "--set", "training_steps=300000"
    cli.start("run", "formation", *words)
    action, feedback = (
        ActionClient(observer.node, NavigateToPose, "/formation/navigate_to_pose"),
        [],
    )
    observer.until(action.server_is_ready)

    def outcome(future):
        observer.until(future.done)
        return future.result()

    def send(x, frame="map"):
        goal = NavigateToPose.Goal()
        goal.pose.header.frame_id, goal.pose.pose.position.x = frame, x
        feedback.clear()
        return outcome(action.send_goal_async(goal, lambda heard: feedback.append(heard.feedback)))

    assert outcome(send(1.0).get_result_async()).status == GoalStatus.STATUS_SUCCEEDED
    assert feedback[-1].distance_remaining < 0.05 < feedback[0].distance_remaining
    assert feedback[-1].current_pose.pose.position.x == pytest.approx(1.0, abs=0.05)

    refused = outcome(send(1.0, "camera").get_result_async())
    assert refused.status == GoalStatus.STATUS_ABORTED
    assert "its frame is 'camera'" in refused.result.error_msg

    first = send(50.0)
    observer.until(lambda: feedback)
    second = send(60.0)
    assert outcome(first.get_result_async()).status == GoalStatus.STATUS_ABORTED
    outcome(second.cancel_goal_async())
    assert outcome(second.get_result_async()).status == GoalStatus.STATUS_CANCELED
    action.destroy()
