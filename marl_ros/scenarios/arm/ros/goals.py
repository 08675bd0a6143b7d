"""Goals from a user: points, poses, paths and the gripper. The arm does each, and then holds."""

import math

from geometry_msgs.msg import PointStamped, Pose, PoseStamped
from nav_msgs.msg import Path
from rcl_interfaces.msg import ParameterDescriptor
from sensor_msgs.msg import JointState
from std_msgs.msg import Bool, Float64, Header

from marl_ros.errors import InputError
from marl_ros.robots.arm.inverse import DIRECTION, LEVER, Target, target_at
from marl_ros.robots.arm.poses import pointing
from marl_ros.ros.interface import GoalHandler
from marl_ros.ros.nodes.goal_server import GoalServer
from marl_ros.ros.nodes.supervisor import SupervisorNode
from marl_ros.ros.transport import qos
from marl_ros.scenarios.arm.requests import Follow, Open, Reach, Request, Requests
from marl_ros.scenarios.arm.ros.gripper import GripperTopics
from marl_ros.scenarios.arm.ros.scene import Scene, check_frame, rotation_of
from marl_ros.scenarios.arm.task import Arm
from marl_ros.scenarios.arm.world import ArmWorld

HOVER = 0.05  # of the reach: RViz can only pick surfaces, so a click on the table means above it


class ArmGoals(GoalHandler):
    def __init__(self, node: SupervisorNode, task: Arm, world: ArmWorld) -> None:
        self._node, self._task, self._world = node, task, world
        self._requests = Requests(task, world)
        self._requests.compile()
        self._goals: GoalServer[Request] = GoalServer(node, on_drop=self._stop_jaw)
        self._scene = Scene(node, task, world, self._goals.refuse)
        self._gripper = GripperTopics(node, task, world)
        self._holding = node.create_publisher(Bool, "holding", qos.LATCHED)
        self._holding.publish(Bool(data=False))
        self._was_holding, self._refusal = False, ""
        described = ParameterDescriptor(description="m/s along the next paths; 0 is the scenario's")
        node.declare_parameter("line_speed", 0.0, described)
        for kind, topic, callback in (
            (PointStamped, "goal", self._on_goal),
            (PointStamped, "/clicked_point", self._on_click),
            (PoseStamped, "goal_pose", self._on_pose),
            (Path, "path", self._on_path),
            (Float64, "gripper", lambda opening: self._submit(Header(), Open(opening.data))),
            (JointState, "gripper_goal", self._on_stamped_opening),
        ):
            node.create_subscription(kind, topic, callback, qos.RELIABLE)

    def start_episode(self) -> bool:
        if (request := self._goals.take()) is None:
            return False
        self._stop_jaw()
        self._refusal = ""
        try:
            self._requests.start(request)
        except InputError as error:  # the arm has moved on since the check; it waits, and fails
            self._refusal = str(error)
        return True

    def review(self) -> None:
        outcome, guidance = self._world.outcome[0], self._world.guide.state[0]
        is_gripping, has_gripped = self._requests.is_gripping, self._requests.review()
        if is_gripping:
            self._gripper.send()
        if self._was_holding != self._requests.is_holding:
            self._was_holding = self._requests.is_holding
            self._holding.publish(Bool(data=self._was_holding))
        if self._refusal:
            self._goals.fail(f"gave up, as {self._refusal}; holding")
        elif has_gripped is not None:
            (self._goals.succeed if has_gripped else self._goals.fail)(self._requests.ending())
        elif not is_gripping:
            away = outcome["distance"] + outcome["angle"] * LEVER * self._task.model.reach
            remaining = guidance["vias"] - guidance["via"] if guidance["vias"] else away
            self._goals.watch(float(remaining), self._task.tolerance / 5, self._requests.ending)

    def conclude(self) -> None:
        if self._world.outcome["success"][0]:
            self._goals.succeed(self._requests.ending())
        else:
            self._goals.fail(f"gave up, as {self._requests.ending()}; holding")

    def withdraw(self) -> None:
        self._world.state["goal"] = 0

    def _stop_jaw(self) -> None:
        if self._requests.stop():
            self._gripper.send()

    def _on_goal(self, message: PointStamped) -> None:
        point = message.point
        self._submit(message.header, Reach(target_at((point.x, point.y, point.z))))

    def _on_click(self, click: PointStamped) -> None:
        hover, point = HOVER * self._task.model.reach, click.point
        if abs(point.z) < hover:  # RViz's picks can be half a centimetre off the surface
            point.z = hover
        position = point.x, point.y, point.z
        down = target_at(position, pointing(position, (0, 0, -1)))._replace(kind=DIRECTION)
        points_down = self._task.settings.click == "down"
        self._submit(click.header, Reach(down if points_down else target_at(position)))

    def _on_pose(self, message: PoseStamped) -> None:
        self._submit(message.header, Reach(_target(message.pose)))

    def _on_path(self, path: Path) -> None:
        speed = self._node.get_parameter("line_speed").value or self._task.settings.line_speed
        frames = [pose.header.frame_id for pose in path.poses]
        self._submit(
            path.header, Follow(tuple(_target(p.pose) for p in path.poses), speed), *frames
        )

    def _on_stamped_opening(self, message: JointState) -> None:
        opening = message.position[0] if len(message.position) == 1 else math.nan
        self._submit(message.header, Open(opening))

    def _submit(self, header: Header, request: Request, *frames: str) -> None:
        verb, named = _named(request)
        try:
            for frame in (header.frame_id, *frames):
                check_frame(frame, self._task)
            request = self._requests.check(request)
            if isinstance(request, Open):
                self._gripper.check()
        except InputError as error:
            self._goals.refuse(header.stamp, f"ignored {named}: {error}")
            return
        self._goals.accept(header.stamp, request, f"{verb} {named}")


def _target(pose: Pose) -> Target:
    """A quaternion of zeros asks for no orientation."""
    return target_at((pose.position.x, pose.position.y, pose.position.z), rotation_of(pose))


def _named(request: Request) -> tuple[str, str]:
    if isinstance(request, Open):
        return "gripping to", f"the opening {request.opening:.2g}"
    if isinstance(request, Follow):
        return "following", f"the path of {len(request.path)} pose{'s' * (len(request.path) != 1)}"
    return "going to", f"the goal ({', '.join(f'{value:.4g}' for value in request.goal.position)})"
