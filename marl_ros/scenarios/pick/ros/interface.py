"""The arm's parts over ROS, with the simulated block's pose, and a program that keeps moving it."""

import atexit
import subprocess
import sys
from collections.abc import Callable
from typing import Any

from geometry_msgs.msg import PoseStamped, Quaternion
from visualization_msgs.msg import Marker

from marl_ros.ros.interface import to_stamp
from marl_ros.ros.transport import qos
from marl_ros.ros.viz.frames import FIXED_FRAME
from marl_ros.ros.viz.markers import RED, marker, point
from marl_ros.scenarios.arm.ros import interface as arm
from marl_ros.scenarios.arm.ros.display import ArmDisplay
from marl_ros.scenarios.arm.ros.goals import ArmGoals
from marl_ros.scenarios.arm.ros.gripper import ArmBridge
from marl_ros.scenarios.arm.world import ArmWorld
from marl_ros.scenarios.pick.program import BLOCK
from marl_ros.scenarios.pick.task import Pick
from marl_ros.training.loop import Runner


class PickGoals(ArmGoals):
    """A PyBullet run with no set length starts the program. On hardware, the user does."""

    _has_begun = False

    def prepare(self, then: Callable[[], None]) -> None:
        asked = self._node.parameters
        is_a_show = asked.driver == "pybullet" and not (asked.episodes or asked.steps)
        if is_a_show and not (self._has_begun or self._node.user_is_in_charge):
            self._node.user_is_in_charge, self._world.state["is_waiting"] = True, True
            words = "-m", "marl_ros.client.pick", "--namespace", self._task.settings.namespace
            atexit.register(subprocess.Popen([sys.executable, *words]).terminate)
        self._has_begun = True
        then()


class PickBridge(ArmBridge):
    def __init__(self, node: Any, task: Pick, world: ArmWorld) -> None:
        super().__init__(node, task, world)
        self._block_pose = getattr(node.simulator, "block_pose", None)  # the fast model has none
        self._block = node.create_publisher(PoseStamped, "block", qos.RELIABLE)

    def publish(self, stamp: int) -> None:
        if self._block_pose:
            position, (x, y, z, w) = self._block_pose()
            block = PoseStamped()
            block.header.stamp, block.header.frame_id = to_stamp(stamp), FIXED_FRAME
            block.pose.position = point(position)
            block.pose.orientation = Quaternion(x=x, y=y, z=z, w=w)
            self._block.publish(block)
        super().publish(stamp)


class PickDisplay(ArmDisplay):
    def __init__(self, node: Any, task: Pick, runner: Runner) -> None:
        super().__init__(node, task, runner)
        self._block: PoseStamped | None = None
        node.create_subscription(PoseStamped, "block", self._on_block, qos.SENSOR)

    def more_markers(self) -> list[Marker]:
        if self._block is None:
            return []
        block = marker("block", Marker.CUBE, (BLOCK,) * 3, RED)
        block.pose = self._block.pose
        return [block]

    def _on_block(self, block: PoseStamped) -> None:
        self._block = block


INTERFACE = arm.INTERFACE._replace(bridge=PickBridge, goal_handler=PickGoals, display=PickDisplay)
