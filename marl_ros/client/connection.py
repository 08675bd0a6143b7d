"""What every client has: a node of its own, `/enable`, `/estop`, and goals that it follows."""

import math
import threading
import time
import uuid
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from typing import Any, TypeVar

import rclpy
from diagnostic_msgs.msg import DiagnosticStatus
from geometry_msgs.msg import PoseStamped
from rclpy.event_handler import PublisherEventCallbacks
from rclpy.executors import SingleThreadedExecutor
from rclpy.qos import QoSProfile
from std_msgs.msg import Bool
from std_srvs.srv import SetBool, Trigger

from marl_ros.ros.interface import to_stamp
from marl_ros.ros.nodes.enable_latch import ENABLE, ESTOP, MISSED_REPEATS
from marl_ros.ros.transport import qos
from marl_ros.ros.transport.network import join_network

LOOK_EVERY = 0.05  # s
RESEND_AFTER = 1.0  # s: DDS drops what is sent before two ends have met
PRESSES, PRESS_EVERY = 3, 0.02  # s
STATUSES = QoSProfile(
    depth=100, reliability=qos.LATCHED.reliability, durability=qos.LATCHED.durability
)

Self = TypeVar("Self", bound="Connection")


class Result:
    """How a goal stands. It changes until it is `done`."""

    def __init__(self, goals: "Goals") -> None:
        self.state = "sent"  # then active; and succeeded, refused, failed or canceled
        self.reason = ""
        self._goals = goals

    @property
    def done(self) -> bool:
        return self.state not in ("sent", "active")

    @property
    def succeeded(self) -> bool:
        return self.state == "succeeded"

    def wait(self, timeout: float | None = None) -> "Result":
        """Block until the goal has ended. It is canceled at Ctrl-C, or after `timeout` seconds."""
        connection = self._goals.connection
        try:
            ended = connection.wait_until(lambda: self._goals.has_ended(self), timeout)
        finally:
            if not self.done:
                self._goals.cancel()
        if not ended:
            connection.expect(lambda: self._goals.has_ended(self), "the goal to be canceled")
        return self

    def __repr__(self) -> str:
        return f"Result({self.state}: {self.reason})"


class Goals:
    """The goals of one arm, formation or robot, whose topics are in `namespace`."""

    def __init__(self, connection: "Connection", namespace: str) -> None:
        self.connection, self._namespace = connection, f"/{namespace.strip('/')}"
        self._open: dict[int, Result] = {}
        self._status = f"{self._namespace}/status"
        connection.node.create_subscription(DiagnosticStatus, self._status, self._hear, STATUSES)
        self._cancel = connection.node.create_client(Trigger, f"{self._namespace}/cancel")

    def send(self, topic: str, message: Any, wait: bool, timeout: float | None) -> Result:
        """Stamp and publish a goal. Returns once the run has answered or, with `wait`, ended it."""
        goal, result = time.time_ns(), Result(self)
        message.header.stamp, self._open[goal] = to_stamp(goal), result
        deadline = time.monotonic() + self.connection.patience
        while result.state == "sent":
            if time.monotonic() > deadline:
                raise TimeoutError(f"the goal got no answer on {self._status}")
            self.publish(topic, message)
            self.connection.wait_until(lambda: result.state != "sent", RESEND_AFTER)
        return result.wait(timeout) if wait else result

    def publish(self, topic: str, message: Any) -> None:
        self.connection.expect(self._is_served, f"a run that publishes {self._status}")
        self.connection.publish(f"{self._namespace}/{topic}", message)

    def cancel(self) -> bool:
        return bool(self.connection.call(self._cancel, Trigger.Request()).success)

    def has_ended(self, result: Result) -> bool:
        if not result.done and not self._is_served():
            result.reason, result.state = "the run has gone", "failed"
        return result.done

    def _is_served(self) -> bool:
        return bool(self.connection.node.count_publishers(self._status))

    def _hear(self, status: DiagnosticStatus) -> None:
        values = {pair.key: pair.value for pair in status.values}
        goal, state = int(values["goal"]), values["state"]
        for other, result in list(self._open.items()):
            if other == goal:
                result.reason, result.state = status.message, state
            elif result.state == "active" and state != "refused":  # its own end was overwritten
                result.reason, result.state = "a new goal replaced it", "canceled"
            if result.done:
                del self._open[other]
        self.connection.changed.set()


class Connection:
    """Use it in a `with` block, or call `close`. It leaves a program's own rclpy context alone."""

    def __init__(self, patience: float) -> None:
        """`patience` is how many seconds a run may take to be found, or to answer."""
        self.patience, self.changed = patience, threading.Event()
        self._publishers: dict[str, Any] = {}
        self._teardown, context, closing = ExitStack(), rclpy.Context(), threading.Event()
        join_network([], context)
        name = f"marl_ros_client_{uuid.uuid4().hex[:8]}"
        self.node = rclpy.create_node(name, context=context, start_parameter_services=False)
        self._enable = self.node.create_client(SetBool, ENABLE)
        quiet = PublisherEventCallbacks(use_default_callbacks=False)  # it need not match all QoS
        self._publishers[ESTOP] = self.node.create_publisher(
            Bool, ESTOP, qos.RELIABLE, event_callbacks=quiet
        )
        executor = SingleThreadedExecutor(context=context)
        executor.add_node(self.node)

        def spin() -> None:
            while not closing.is_set():
                executor.spin_once(LOOK_EVERY)

        spinner = threading.Thread(target=spin, daemon=True)
        spinner.start()
        for undo in (context.shutdown, self.node.destroy_node, executor.shutdown, spinner.join):
            self._teardown.callback(undo)
        self._teardown.callback(closing.set)

    def __enter__(self: Self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._teardown.close()

    def enable(self, on: bool = True) -> None:
        """Let real robots move, or stop them. Raises RuntimeError, with the reason, if refused."""
        answer = self.call(self._enable, SetBool.Request(data=on))
        if not answer.success:
            raise RuntimeError(answer.message)

    def estop(self) -> None:
        """Stop until `enable`. It is repeated, since DDS can take 3 s to resend a lost message."""
        for _ in range(PRESSES):
            self.publish(ESTOP, Bool(data=True))
            time.sleep(PRESS_EVERY)
        time.sleep(MISSED_REPEATS * PRESS_EVERY)  # after which it no longer counts as held

    def publish(self, topic: str, message: Any) -> None:
        if topic not in self._publishers:
            self._publishers[topic] = self.node.create_publisher(type(message), topic, qos.RELIABLE)
        self.expect(self._publishers[topic].get_subscription_count, f"a subscriber to {topic}")
        self._publishers[topic].publish(message)

    def call(self, service: Any, request: Any) -> Any:
        self.expect(service.service_is_ready, f"the service {service.srv_name}")
        answers: list[Any] = []
        servers = 0

        def is_answered() -> bool:
            """A run that was killed stays in the graph a while, so its successor is asked too."""
            nonlocal servers
            before, servers = servers, self.node.count_services(service.srv_name)
            if servers > before and not any(answer.done() for answer in answers):
                answers.append(service.call_async(request))
                answers[-1].add_done_callback(lambda _: self.changed.set())
            return any(answer.done() for answer in answers)

        self.expect(is_answered, f"an answer from {service.srv_name}")
        return next(answer.result() for answer in answers if answer.done())

    def expect(self, condition: Callable[[], object], what: str) -> None:
        if not self.wait_until(condition, self.patience):
            raise TimeoutError(
                f"waited {self.patience:g} s for {what}: is it running, in this ROS_DOMAIN_ID?"
            )

    def wait_until(self, condition: Callable[[], object], timeout: float | None) -> bool:
        deadline = math.inf if timeout is None else time.monotonic() + timeout
        while not condition():
            if time.monotonic() > deadline:
                return False
            self.changed.wait(LOOK_EVERY)
            self.changed.clear()
        return True


def floor_pose(position: Sequence[float], yaw: float | None = None) -> PoseStamped:
    """A pose in `map`. Without a yaw its quaternion is all zeros, which means any heading."""
    message = PoseStamped()
    message.header.frame_id, pose = "map", message.pose
    pose.position.x, pose.position.y = map(float, position)
    pose.orientation.z = 0.0 if yaw is None else math.sin(yaw / 2)
    pose.orientation.w = 0.0 if yaw is None else math.cos(yaw / 2)
    return message
