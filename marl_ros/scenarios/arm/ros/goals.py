"""Goals from a user: the arm goes there and holds."""

import math

import numpy as np
from geometry_msgs.msg import PointStamped
from rclpy.node import Node

from marl_ros.compiling import bound
from marl_ros.ros.interface import GoalHandler
from marl_ros.ros.transport import qos
from marl_ros.ros.viz.frames import FIXED_FRAME
from marl_ros.scenarios.arm.reachability import miss
from marl_ros.scenarios.arm.task import Arm
from marl_ros.scenarios.arm.world import ArmWorld, restart_clock

HOVER = 0.05  # of the reach: RViz can only pick surfaces, so a click on the table means above it


class ArmGoals(GoalHandler):
    def __init__(self, node: Node, task: Arm, world: ArmWorld) -> None:
        self._log, self._task, self._world = node.get_logger(), task, world
        self._miss, self._restart = bound(miss, task.world()), bound(restart_clock, world)
        self._pending: tuple[float, float, float] | None = None
        node.create_subscription(PointStamped, "goal", self._on_goal, qos.RELIABLE)
        node.create_subscription(PointStamped, "/clicked_point", self._on_click, qos.RELIABLE)

    def start_episode(self) -> bool:
        if self._pending is None:
            return False
        self._world.state["goal"], self._pending = self._pending, None
        self._restart()
        return True

    def withdraw(self) -> bool:
        pending, self._pending = self._pending, None
        self._world.outcome["success"] = self._world.state["goal"] = 0
        return pending is not None

    def conclude(self) -> None:
        outcome = self._world.outcome[0]
        if self._pending:
            return
        if outcome["success"]:
            self._log.info(f"reached the goal in {outcome['steps']:.0f} steps; holding")
        else:
            self._log.warning(f"gave up {1000 * outcome['distance']:.0f} mm from the goal; holding")

    def _on_click(self, click: PointStamped) -> None:
        hover = HOVER * self._task.model.reach
        if abs(click.point.z) < hover:  # RViz's picks can be half a centimetre off the surface
            click.point.z = hover
        self._on_goal(click)

    def _on_goal(self, message: PointStamped) -> None:
        goal = message.point.x, message.point.y, message.point.z
        named = f"the goal ({', '.join(f'{value:.4g}' for value in goal)})"
        if fault := self._fault(goal, message.header.frame_id.lstrip("/")):
            self._log.warning(f"ignored {named}: {fault}")
            return
        held = self.in_charge and np.array_equal(goal, self._world.state["goal"][0])
        if held and self._world.outcome["success"][0]:  # `ros2 topic pub` repeats itself
            return
        self._log.info(f"going to {named}")
        self._pending, self.in_charge = goal, True

    def _fault(self, goal: tuple[float, float, float], frame: str) -> str | None:
        root = self._task.model.root
        if frame not in ("", FIXED_FRAME, root):
            return f"its frame is '{frame}', not '{root}' or '{FIXED_FRAME}'"
        if not all(map(math.isfinite, goal)):
            return "it is not finite"
        if math.dist(goal, self._world.chain.joints["origin"][0]) > 10 * self._task.model.reach:
            return f"it is unreachable; the arm's reach is {self._task.model.reach:.2f} m"
        if shortfall := self._miss(*goal):
            return f"it is unreachable; no clear pose comes within {1000 * shortfall:.0f} mm of it"
        return None
