"""What a user asks of a fleet: a goal for one robot, or for whichever is free and nearest."""

import math
from functools import partial
from typing import NamedTuple

import numpy as np
from geometry_msgs.msg import PoseStamped
from std_msgs.msg import Header

from marl_ros.arrays import Floats
from marl_ros.compiling import bound, compiled
from marl_ros.coordination.contract_net import Contractor, Manager, settle
from marl_ros.errors import InputError
from marl_ros.robots.bases import QW, QZ, X, Y, position
from marl_ros.robots.maps.roadmap import NO_NODE, lanes_from
from marl_ros.ros.interface import GoalHandler, to_stamp
from marl_ros.ros.nodes.goal_server import GoalServer
from marl_ros.ros.nodes.navigation import serve_navigation
from marl_ros.ros.nodes.state_machine import GoalState, GoalStatus
from marl_ros.ros.nodes.supervisor import SupervisorNode
from marl_ros.ros.transport import qos
from marl_ros.ros.viz.frames import FIXED_FRAME
from marl_ros.scenarios.fleet import goals
from marl_ros.scenarios.fleet.driving import room_to_park
from marl_ros.scenarios.fleet.planner import nearest_node
from marl_ros.scenarios.fleet.state import PARKED, STOPPED, UNREACHABLE
from marl_ros.scenarios.fleet.task import Fleet
from marl_ros.scenarios.fleet.world import FleetWorld, take_over

PATIENCE = 120.0  # s in traffic without coming nearer to a goal
RETURN_WITHIN = 60.0  # s after the last goal's end, for robots that made way


class Target(NamedTuple):
    node: int
    spot: complex
    facing: complex


def _returning(status: GoalStatus) -> None:
    """The channel of a goal that keeps the run moving until parked robots are back in place."""


class FleetGoals(GoalHandler):
    def __init__(self, node: SupervisorNode, task: Fleet, world: FleetWorld) -> None:
        self._node, self._task, self._world, self._traffic = node, task, world, world.traffic
        self._take_over = bound(take_over, world)
        self._send, self._cancel = (bound(f, world.traffic) for f in (goals.send, goals.cancel))
        self._nearest = partial(compiled(nearest_node), world.traffic)
        self._nearest(0j, False)  # compiles now, and not in a callback
        self._in_charge, self._busy_at = False, 0.0
        self._servers: list[GoalServer[Target]] = []
        for robot, name in enumerate(task.agents):
            server = GoalServer[Target](node, f"/{name}/", robot, partial(self._drop, robot))
            on_goal, locate = partial(self._on_goal, robot), partial(self._locate, robot)
            node.create_subscription(PoseStamped, f"/{name}/goal", on_goal, qos.RELIABLE)
            serve_navigation(node, f"/{name}/navigate_to_pose", server, on_goal, locate)
            self._servers.append(server)
        self._auctions = GoalServer[Target](node)
        node.create_subscription(PoseStamped, "goal", self._on_open_goal, qos.RELIABLE)

    def start_episode(self) -> bool:
        new = [(robot, server.take()) for robot, server in enumerate(self._servers)]
        begins = not self._in_charge and any(target for _, target in new)
        if begins:
            self._take_over()
            self._in_charge = True
        for robot, target in new:
            if target:
                self._send(robot, *target)
        return begins

    def review(self) -> None:
        if not self._in_charge:
            return
        robots, clock = self._traffic.robots, self._traffic.episode["clock"][0]
        if any(server.active for server in self._servers):
            self._busy_at = clock
        away = np.flatnonzero((robots["mode"] == PARKED) & ~robots["is_placed"]).tolist()
        if away and clock < self._busy_at + RETURN_WITHIN:
            self._node.run.team.submit(_returning, 0, "")
        elif self._node.run.team.end(_returning, GoalState.SUCCEEDED, ""):
            for robot in away:
                self._cancel(robot)
            self._node.follow_run()
        for robot, server in enumerate(self._servers):
            if server.active and server.target:
                self._judge(robot, server, server.target)

    def withdraw(self) -> None:
        self._in_charge = False

    def _judge(self, robot: int, server: GoalServer[Target], target: Target) -> None:
        robots = self._traffic.robots
        own, clock = robots[robot], self._traffic.episode["clock"][0]
        if own["mode"] == PARKED:
            server.succeed(f"arrived, within {100 * abs(own['at'] - target.spot):.1f} cm; parked")
        elif own["mode"] == STOPPED:
            server.fail("gave up: the robot does not move as commanded, or is off the roadmap")
        elif own["last_distance"] >= UNREACHABLE and not own["detour"]:
            stopped = [self._task.agents[int(k)] for k in np.flatnonzero(robots["mode"] == STOPPED)]
            server.fail(f"gave up: there is no way past {', '.join(stopped)}; parked")
        elif clock > own["progress_at"] + PATIENCE:
            gaps = abs(robots["at"] - own["at"])
            gaps[robot] = math.inf
            nearest = self._task.agents[int(gaps.argmin())]
            server.fail(f"gave up: no progress for {PATIENCE:g} s, beside {nearest}; parked")

    def _drop(self, robot: int) -> None:
        if self._in_charge:
            self._cancel(robot)

    def _on_goal(self, robot: int, goal: PoseStamped) -> None:
        server = self._servers[robot]
        try:
            target = self._target(goal, robot)
            if self._cost(robot, lanes_from(self._task.roadmap, target.node)) is None:
                raise InputError("it is cut off from where the robot stands")
        except InputError as error:
            server.refuse(goal.header.stamp, f"ignored a goal: {error}")
            return
        where = f"({target.spot.real:.4g}, {target.spot.imag:.4g})"
        server.accept(goal.header.stamp, target, f"going to {where}")

    def _on_open_goal(self, goal: PoseStamped) -> None:
        """Hold a contract net's auction among the free robots. A bid is the length of the way."""
        try:
            target = self._target(goal, None)
            lanes = lanes_from(self._task.roadmap, target.node)
            free = [k for k, s in enumerate(self._servers) if s.may_move and not s.active]
            bidders = [Contractor(k, lambda _, k=k: self._cost(k, lanes)) for k in free]  # type: ignore[misc]
            manager = Manager(contractors=free)
            settle(manager, bidders, manager.announce(0, (target.spot.real, target.spot.imag)))
            if not manager.holders:
                raise InputError("no robot is enabled, free and able to reach it")
        except InputError as error:
            self._auctions.refuse(goal.header.stamp, f"ignored a goal: {error}")
            return
        self._on_goal(manager.holders[0], goal)
        if self._auctions.accept(goal.header.stamp, target, "asking for bids"):
            self._auctions.take()
            self._auctions.succeed(f"awarded to {self._task.agents[manager.holders[0]]}")

    def _target(self, goal: PoseStamped, robot: int | None) -> Target:
        at, turned = goal.pose.position, goal.pose.orientation
        if (frame := goal.header.frame_id.lstrip("/")) not in ("", FIXED_FRAME):
            raise InputError(f"its frame is '{frame}', not '{FIXED_FRAME}'")
        if not math.isfinite(at.x + at.y + turned.z + turned.w):
            raise InputError("it is not finite")
        spot, half = complex(at.x, at.y), complex(turned.w, turned.z)
        target = Target(
            self._task.locate(self._traffic, spot), spot, half and (half / abs(half)) ** 2
        )
        for k, server in enumerate(self._servers):
            other = server.target if server.active and k != robot else None
            if other and (
                other.node == target.node
                or abs(other.spot - spot) < room_to_park(self._traffic.rules)
            ):
                raise InputError(f"it is too near the goal of {self._task.agents[k]}")
        return target

    def _cost(self, robot: int, lanes: Floats) -> float | None:
        """A robot's entry among the `lanes` from each node to a target, if there is a way."""
        start = self._nearest(position(self._world.sensed[robot]), False)
        return None if start == NO_NODE or math.isinf(lanes[start]) else float(lanes[start])

    def _locate(self, robot: int) -> tuple[PoseStamped, float]:
        here = PoseStamped(
            header=Header(stamp=to_stamp(self._node.pace.now()), frame_id=FIXED_FRAME)
        )
        at, turned = here.pose.position, here.pose.orientation
        at.x, at.y, turned.z, turned.w = self._world.sensed[robot, [X, Y, QZ, QW]].tolist()
        lanes = self._traffic.robots["least_distance"][robot]
        return here, float(lanes * self._traffic.rules.cell)
