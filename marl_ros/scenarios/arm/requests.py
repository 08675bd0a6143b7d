"""What a user asks of the arm: checked, written into its world, and told how it ended. No ROS."""

import math
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from marl_ros.arrays import Floats
from marl_ros.compiling import bound, compiled
from marl_ros.errors import InputError
from marl_ros.robots.arm.chain import height, place_capsules
from marl_ros.robots.arm.collision_model import NOTHING_HELD
from marl_ros.robots.arm.gripper import ARRIVED, HOLDS, Grip
from marl_ros.robots.arm.inverse import DIRECTION, POINT, POSE, Target, tool_pose
from marl_ros.robots.arm.safety import grant_slack, revoke_slack
from marl_ros.scenarios.arm.guide import ALONE, LINE, ROUTE
from marl_ros.scenarios.arm.lines import line_vias
from marl_ros.scenarios.arm.reachability import in_the_way, tolerances_missed
from marl_ros.scenarios.arm.task import Arm
from marl_ros.scenarios.arm.world import ArmWorld, pose_as_sensed, restart_clock

MOST_POSES = 1000  # in a path


class Reach(NamedTuple):
    goal: Target


class Follow(NamedTuple):
    """Straight lines from where the tool is."""

    path: tuple[Target, ...]
    speed: float  # m/s


class Open(NamedTuple):
    opening: float  # 0 closes the gripper, and 1 opens it


Request = Reach | Follow | Open


class Requests:
    """`check` a request when it comes, `start` it before a step, and `review` after each."""

    def __init__(self, task: Arm, world: ArmWorld) -> None:
        self._task, self._world, self._scratch = task, world, task.world()
        self._restart, self._tool = bound(restart_clock, world), bound(_sensed_tool, world)
        self._grip: Grip | None = None
        self._held_height = bound(_held_height, world)
        self._table_padding = float(world.chain.capsules["padding"][-1])
        self.is_holding = self.is_gripping = False

    def compile(self) -> None:
        """Run each check once, so that none is compiled while a robot waits for an answer."""
        tool = self._tool()
        self._copy_scene()
        tolerances_missed(self._scratch, tool)
        in_the_way(self._task.model.hull, self._scratch.chain, self._scratch.sensed)
        with suppress(InputError):
            line_vias(
                self._task, self._scratch, [tool, tool._replace(position=(0.0, 0.0, 0.0))], 1.0
            )

    def check(self, request: Request) -> Request:
        """The request, less any roll that the arm cannot give; or InputError, with the reason."""
        if isinstance(request, Open):
            if not self._task.model.jaws:
                raise InputError("the arm has no gripper; name its joint in `gripper`")
            if not 0 <= request.opening <= 1:
                raise InputError("an opening is from 0, closed, to 1")
            return request
        goals = request.path if isinstance(request, Follow) else (request.goal,)
        self._check_form(goals, needs_guide=isinstance(request, Follow) or goals[0].kind != POINT)
        if goals[0].kind == POSE:
            with suppress(InputError):
                return self._check_as(request, POSE)
        return self._check_as(request, min(goals[0].kind, DIRECTION))

    def start(self, request: Request) -> None:
        """Begin an episode. If a line has become impossible, raise InputError; the arm waits."""
        world, state, guidance = self._world, self._world.state, self._world.guide.state
        self._restart()
        self._grip, goal = None, self._tool()._replace(kind=POINT)
        state["goal"], state["is_waiting"], guidance["mode"] = goal.position, True, ALONE
        if isinstance(request, Open):
            self._grip = Grip(float(world.jaw["sensed"][0]), request.opening, self._task.period)
            self.is_gripping = True
        elif isinstance(request, Reach):
            self._restart()
            state["goal"], state["goal_x"], state["goal_z"], state["kind"] = request.goal
        else:
            vias = self._vias(request)
            world.guide.line[: len(vias)] = vias
            state["is_waiting"], guidance["mode"], guidance["vias"] = False, LINE, len(vias)
            state["goal"], state["goal_x"], state["goal_z"], state["kind"] = request.path[-1]

    def review(self) -> bool | None:
        """Move the jaw on. Returns whether a gripper's request succeeded, once it has ended."""
        grip, jaw = self._grip, self._world.jaw
        if not (grip and self.is_gripping):
            if self.is_holding and jaw["sensed"][0] - jaw["command"][0] < ARRIVED / 4:
                self.hold(False)  # it has slipped out
            return None
        jaw["command"] = grip.step(float(jaw["sensed"][0]))
        if not (grip.has_arrived or grip.is_stopped):
            return None
        if grip.has_arrived:
            jaw["command"] = grip.wanted
        self.is_gripping = False
        self.hold(grip.is_holding)
        return grip.has_arrived or grip.is_holding

    def stop(self) -> bool:
        """Leave a moving jaw where it is, unless it presses on something. True if it was moving."""
        was_moving, self.is_gripping = self.is_gripping and not self.is_holding, False
        if was_moving:
            self._world.jaw["command"] = self._world.jaw["sensed"]
        return was_moving

    def hold(self, is_holding: bool) -> None:
        """Count what is held as part of the arm. It may be put down as low as it was picked up."""
        jaws, chain = self._task.model.jaws, self._world.chain
        if jaws and is_holding != self.is_holding:
            self.is_holding, payload = is_holding, chain.capsules[-1:]
            payload["radius"] = jaws.settings.payload_radius if is_holding else NOTHING_HELD
            payload["padding"] = self._table_padding
            if is_holding:
                spare = self._held_height() - chain.margin - self._task.tolerance
                payload["padding"] += min(spare, 0.0)

    def ending(self) -> str:
        """How the request in hand has ended, or why it makes no progress."""
        world, outcome = self._world, self._world.outcome[0]
        if self._grip:
            opening = f"{world.jaw['sensed'][0]:.2f}"
            if self._grip.has_arrived:
                return f"the gripper is at {opening}, with nothing in it"
            return f"{HOLDS if self._grip.is_holding else 'the gripper is stuck'}, at {opening}"
        if outcome["success"]:
            return f"reached the goal in {outcome['steps']:.0f} steps; holding"
        away = f"{1000 * outcome['distance']:.0f} mm"
        if world.state["kind"][0] != POINT:
            away += f" and {math.degrees(outcome['angle']):.0f}°"
        self._copy_scene()
        distance, cause = in_the_way(self._task.model.hull, self._scratch.chain, world.sensed)
        if world.guide.state["mode"][0] == ROUTE and not world.guide.planner.search["waypoints"][0]:
            cause = f"the planner finds no clear route; nearest, {cause}"
        elif distance > 5 * world.chain.margin:
            cause = "the joints find no way on"
        return f"{cause}, {away} from the goal"

    def _check_form(self, goals: Sequence[Target], needs_guide: bool) -> None:
        reach, shoulder = self._task.model.reach, self._world.chain.joints["origin"][0]
        if not 1 <= len(goals) <= MOST_POSES:
            raise InputError(f"a path has 1 to {MOST_POSES} poses")
        if not np.isfinite([goal[:3] for goal in goals]).all():
            raise InputError("it is not finite")
        if any(math.dist(goal.position, shoulder) > 10 * reach for goal in goals):
            raise InputError(f"it is unreachable; the arm's reach is {reach:.2f} m")
        if len({goal.kind for goal in goals}) > 1:
            raise InputError("some of its poses have an orientation, and some have none")
        if needs_guide and not self._task.can_be_guided:
            raise InputError("this policy only reaches points; train one with the default grids")

    def _check_as(self, request: Reach | Follow, kind: int) -> Request:
        if isinstance(request, Reach):
            return self._check_reach(request.goal._replace(kind=kind))
        eased = Follow(tuple(goal._replace(kind=kind) for goal in request.path), request.speed)
        self._vias(eased)
        return eased

    def _check_reach(self, goal: Target) -> Reach:
        scratch = self._copy_scene()
        compiled(revoke_slack)(scratch.chain)
        nearest, nearest_clear = tolerances_missed(scratch, goal)
        if nearest_clear == 0:
            return Reach(goal)
        if nearest == 0:
            cause = in_the_way(self._task.model.hull, scratch.chain, scratch.guide.planner.trial)[1]
        elif goal.kind == POINT:
            cause = f"no pose comes within {1000 * nearest * self._task.tolerance:.0f} mm of it"
        else:
            self._check_reach(goal._replace(kind=POINT))
            cause = "the tip can get there, but the joints cannot point the tool that way"
        raise InputError(f"it is unreachable; {cause}")

    def _vias(self, request: Follow) -> Floats:
        if not 0.001 <= request.speed <= 2:
            raise InputError("a speed is from 0.001 to 2 m/s")
        return line_vias(
            self._task, self._copy_scene(), [self._tool(), *request.path], request.speed
        )

    def _copy_scene(self) -> ArmWorld:
        """The scratch world, with the arm, its margins, its load and its obstacles as they are."""
        chain, scratch = self._world.chain, self._scratch
        own = chain._replace(
            frames=scratch.chain.frames,
            capsules=chain.capsules.copy(),
            pairs=chain.pairs.copy(),
            obstacle_slack=scratch.chain.obstacle_slack,
        )
        self._scratch = scratch._replace(chain=own)
        scratch.sensed[:] = self._world.sensed
        compiled(grant_slack)(self._scratch.chain, scratch.sensed, True)
        return self._scratch


def _sensed_tool(world: ArmWorld) -> Target:
    pose_as_sensed(world)
    return tool_pose(world.chain)


def _held_height(world: ArmWorld) -> float:
    pose_as_sensed(world)
    place_capsules(world.chain)
    return height(world.chain, len(world.chain.capsules) - 1)
