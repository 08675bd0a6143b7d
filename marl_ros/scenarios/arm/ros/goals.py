"""Goals from a user: the arm goes there and holds."""

import math

from geometry_msgs.msg import PointStamped

from marl_ros.compiling import bound
from marl_ros.ros.interface import GoalHandler
from marl_ros.ros.nodes.goal_server import GoalServer
from marl_ros.ros.nodes.supervisor import SupervisorNode
from marl_ros.ros.transport import qos
from marl_ros.ros.viz.frames import FIXED_FRAME
from marl_ros.scenarios.arm.reachability import miss
from marl_ros.scenarios.arm.task import Arm
from marl_ros.scenarios.arm.world import ArmWorld, restart_clock

HOVER = 0.05  # of the reach: RViz can only pick surfaces, so a click on the table means above it


class ArmGoals(GoalHandler):
    def __init__(self, node: SupervisorNode, task: Arm, world: ArmWorld) -> None:
        self._task, self._world = task, world
        self._miss, self._restart = bound(miss, task.world()), bound(restart_clock, world)
        self._goals: GoalServer[tuple[float, float, float]] = GoalServer(node)
        node.create_subscription(PointStamped, "goal", self._on_goal, qos.RELIABLE)
        node.create_subscription(PointStamped, "/clicked_point", self._on_click, qos.RELIABLE)

    def start_episode(self) -> bool:
        if (goal := self._goals.take()) is None:
            return False
        self._world.state["goal"] = goal
        self._restart()
        return True

    def review(self) -> None:
        distance = float(self._world.outcome["distance"][0])
        self._goals.watch(distance, self._task.tolerance / 5, self._obstruction)

    def conclude(self) -> None:
        outcome = self._world.outcome[0]
        if outcome["success"]:
            self._goals.succeed(f"reached the goal in {outcome['steps']:.0f} steps; holding")
        else:
            self._goals.fail(f"gave up, as {self._obstruction()}; holding")

    def withdraw(self) -> None:
        self._world.state["goal"] = 0

    def _obstruction(self) -> str:
        world, names = self._world, self._task.model.names
        away = f"{1000 * world.outcome['distance'][0]:.0f} mm from the goal"
        if blocked := [name for name, sign in zip(names, world.blocked, strict=True) if sign]:
            return f"a limit, the table or the arm itself stops {', '.join(blocked)}, {away}"
        return f"the policy finds no way on, {away}"

    def _on_click(self, click: PointStamped) -> None:
        hover = HOVER * self._task.model.reach
        if abs(click.point.z) < hover:  # RViz's picks can be half a centimetre off the surface
            click.point.z = hover
        self._on_goal(click)

    def _on_goal(self, message: PointStamped) -> None:
        goal = message.point.x, message.point.y, message.point.z
        named = f"the goal ({', '.join(f'{value:.4g}' for value in goal)})"
        if fault := self._fault(goal, message.header.frame_id.lstrip("/")):
            self._goals.refuse(message.header.stamp, f"ignored {named}: {fault}")
        else:
            self._goals.accept(message.header.stamp, goal, f"going to {named}")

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
