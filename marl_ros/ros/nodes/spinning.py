"""Spinning nodes until one has finished, or a signal comes."""

import gc
from collections.abc import Callable, Sequence
from contextlib import ExitStack

import rclpy
from rclpy.clock import Clock, ClockType
from rclpy.experimental import EventsExecutor
from rclpy.node import Node
from rclpy.task import Future
from rclpy.timer import Timer

from marl_ros.interrupts import polite_interrupts
from marl_ros.ros.transport.network import join_network

LOOK_UP_EVERY = 0.1  # s
SPIN_FOR = 1.0  # s at a time; without a time-out, rclpy 7.1.6 fires no timers


class ClosingNode(Node):  # type: ignore[misc]
    """A node that has work to finish before it goes."""

    finished = False  # set to end the process

    def close(self) -> None:
        """Called once spinning has stopped, for whatever reason."""


def steady_timer(node: Node, seconds: float, callback: Callable[[], None]) -> Timer:
    """One that neither `/clock` nor a change of the computer's time disturbs."""
    return node.create_timer(seconds, callback, clock=Clock(clock_type=ClockType.STEADY_TIME))


def spin(builders: Sequence[Callable[[], ClosingNode]], arguments: list[str]) -> ClosingNode | None:
    """Returns the last node, unless a signal came before it was built.

    It is closed first, and all are closed before any is destroyed.
    """
    with polite_interrupts() as interrupted, ExitStack() as teardown, ExitStack() as closing:
        join_network(arguments)
        teardown.callback(rclpy.shutdown)
        executor, nodes, over = EventsExecutor(), [], Future()
        for build in builders:
            if interrupted.is_set():
                return None
            nodes.append(build())
            teardown.callback(nodes[-1].destroy_node)
            closing.callback(nodes[-1].close)
            executor.add_node(nodes[-1])
        closing.callback(executor.shutdown)
        gc.freeze()  # a full collection of all that is loaded would hold up a step

        def look_up() -> None:
            """On a timer, since the executor's own time-out never comes during a flood."""
            if not over.done() and (interrupted.is_set() or any(node.finished for node in nodes)):
                over.set_result(None)

        steady_timer(nodes[-1], LOOK_UP_EVERY, look_up)
        while not over.done():
            executor.spin_until_future_complete(over, timeout_sec=SPIN_FOR)
        return nodes[-1]
