"""What a user asks of a formation: a goal or a route, a shape, and that a robot leave or join."""

import math
import time
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, cast

import numpy as np
from geometry_msgs.msg import PoseStamped
from nav_msgs.msg import Path
from std_msgs.msg import Header, String

from marl_ros.compiling import bound
from marl_ros.robots.bases import X, Y
from marl_ros.ros.interface import GoalHandler, to_stamp
from marl_ros.ros.nodes.goal_server import GoalServer
from marl_ros.ros.nodes.navigation import serve_navigation
from marl_ros.ros.nodes.supervisor import SupervisorNode
from marl_ros.ros.transport import qos
from marl_ros.ros.viz.frames import FIXED_FRAME
from marl_ros.scenarios.formation import episodes
from marl_ros.scenarios.formation.ros.auction import Auctioneer
from marl_ros.scenarios.formation.settings import FARTHEST, MOST_WAYPOINTS, Event, Waypoint
from marl_ros.scenarios.formation.slot_assignment import AWAY, MEMBER
from marl_ros.scenarios.formation.task import MOST_REQUESTS, Formation
from marl_ros.scenarios.formation.world import FormationWorld

KEEP_ROUTE = -1
REPEATED_WITHIN = 2.5  # s between the copies that `ros2 topic pub` sends
MOVED = 0.04  # m by some robot, which counts as progress


class FormationRequests(GoalHandler):
    def __init__(self, node: SupervisorNode, task: Formation, world: FormationWorld) -> None:
        self._log, self._task, self._world = node.get_logger(), task, world
        self._auctioneer = Auctioneer(node, task, world)
        self._take_over = bound(episodes.take_over, world)
        self._stop = bound(episodes.stop, world)
        self._changes: list[Event] = []
        self._heard: tuple[object, float] = None, 0.0  # the latest route, and when
        # A goal is a route, or None for a change of the team where it stands.
        self._goals: GoalServer[list[Waypoint] | None] = GoalServer(node, on_drop=self._drop)
        self._node, self._stood = node, world.sensed[:, [X, Y]]
        serve_navigation(node, "navigate_to_pose", self._goals, self._on_goal, self._locate)
        node.create_subscription(PoseStamped, "goal", self._on_goal, qos.RELIABLE)
        node.create_subscription(Path, "route", self._on_path, qos.RELIABLE)
        for kind in ("shape", "leave", "join"):
            node.create_subscription(String, kind, partial(self._on_change, kind), qos.RELIABLE)

    def start_episode(self) -> bool:
        self._auctioneer.attend()
        world, route, changes = self._world, self._goals.take(), self._changes
        if route is None and not changes:
            return False
        self._changes = []
        for k, waypoint in enumerate(route or ()):
            world.virtual_leader.route[k] = self._task.waypoint(waypoint)
        self._take_over(KEEP_ROUTE if route is None else len(route))
        members, count = self._members(), 0
        for change in changes:  # again, since the scenario's own events may have come between
            if self._is_possible(change, members):
                _, kind, subject = self._task.event(change)
                world.events[count], count = (-math.inf, kind, subject), count + 1
        world.episode["events"] = count
        return True

    def prepare(self, then: Callable[[], None]) -> None:
        self._auctioneer.when_idle(then)

    def withdraw(self) -> None:
        self._stop(True)

    def review(self) -> None:
        """Give up when every robot has long stood still, unless the plan has them wait."""
        world, frame = self._world, self._world.virtual_leader.frame[0]
        is_done = frame["arrived"] or frame["passed"] == frame["waypoints"]
        is_held = self._task.floor and cast(Any, world.navigator).plan["held"][0] > 0
        here = world.sensed[:, [X, Y]]
        has_moved = np.hypot(*(here - self._stood).T).max() > MOVED
        if has_moved or is_held or (is_done and world.episode["formed"][0]):
            self._stood = here
            self._goals.restart_watch()
        self._goals.watch(0.0, MOVED, self._hindrance)

    def _hindrance(self) -> str:
        world, frame = self._world, self._world.virtual_leader.frame[0]
        slots, things = world.assignment.slots, world.near.things
        places = np.where(
            slots["placed"], frame["origin"] + frame["axis"] * slots["offset"], slots["spot"]
        )
        robot = int(
            (np.abs(places - things["at"][: len(slots)]) * (slots["role"] != AWAY)).argmax()
        )
        gaps = np.abs(things["at"] - things["at"][robot]) - things["radius"]
        gaps[robot] = math.inf
        nearest, names = int(gaps.argmin()), self._task.agents
        name = names[nearest] if nearest < len(names) else f"obstacles.{nearest - len(names)}"
        beside = f", beside {name}" if gaps[nearest] < 2 * self._task.base.radius else ""
        distance = abs(places[robot] - things["at"][robot])
        return f"{names[robot]} is stuck {distance:.2f} m from its place{beside}"

    def conclude(self) -> None:
        if self._changes:  # they begin another episode, in the same goal
            return
        outcome, episode = self._world.outcome[0], self._world.episode[0]
        furthest = f"{100 * episode['lag']:.1f} cm"
        if not outcome["arrived"]:
            self._goals.fail("gave up: the way to the waypoint is blocked; holding")
        elif episode["lag"] > self._task.settings.tolerance:
            self._goals.fail(f"gave up: a robot is still {furthest} from its place; holding")
        elif self._world.virtual_leader.frame["single_file"][0]:
            self._goals.succeed("arrived in single file, as the shape has no room here; holding")
        else:
            self._goals.succeed(
                f"in formation, every robot within {furthest} of its place; holding"
            )
        self._stop(False)

    def _drop(self) -> None:
        self._changes = []
        self._stop(False)

    def _locate(self) -> tuple[PoseStamped, float]:
        """The formation's frame, and its distance from the end of the route."""
        frame, here = self._world.virtual_leader.frame[0], PoseStamped()
        origin, half_turn = complex(frame["origin"]), complex(frame["axis"]) ** 0.5
        here.header = Header(stamp=to_stamp(self._node.pace.now()), frame_id=FIXED_FRAME)
        here.pose.position.x, here.pose.position.y = origin.real, origin.imag
        here.pose.orientation.z, here.pose.orientation.w = half_turn.imag, half_turn.real
        route = self._goals.target
        return here, abs(complex(*route[-1].at) - origin) if route else 0.0

    def _on_goal(self, goal: PoseStamped) -> None:
        z, w = goal.pose.orientation.z, goal.pose.orientation.w
        yaw = math.remainder(2 * math.atan2(z, w), math.tau) if z or w else None
        self._follow("goal", goal.header, [goal], yaw)

    def _on_path(self, path: Path) -> None:
        self._follow("route", path.header, path.poses, None)

    def _follow(self, kind: str, header: Header, poses: Sequence[Any], yaw: float | None) -> None:
        points = [(pose.pose.position.x, pose.pose.position.y) for pose in poses]
        frames = {header.frame_id, *(pose.header.frame_id for pose in poses)}
        if fault := self._fault(points, frames, yaw):
            self._goals.refuse(header.stamp, f"ignored a {kind}: {fault}")
            return
        route = [Waypoint(at=point, yaw=yaw) for point in points]
        (last, then), now = self._heard, time.monotonic()
        self._heard = (header.stamp, route), now
        if len(route) > 1 and (header.stamp, route) == last and now < then + REPEATED_WITHIN:
            return  # or a route that has just ended would be driven again
        where = ", ".join(f"({x:.4g}, {y:.4g})" for x, y in points[:5])
        news = f"going to {where}{', …' * (len(points) > 5)}" if route else "stopping"
        self._goals.accept(header.stamp, route, news)

    def _fault(
        self, points: list[tuple[float, float]], frames: set[str], yaw: float | None
    ) -> str | None:
        if others := {frame.lstrip("/") for frame in frames} - {"", FIXED_FRAME}:
            return f"its frame is '{min(others)}', not '{FIXED_FRAME}'"
        if len(points) > MOST_WAYPOINTS:
            return f"it has {len(points)} waypoints, and {MOST_WAYPOINTS} is the most"
        floor = self._task.floor
        for x, y in points:
            if not math.isfinite(x + y + (yaw or 0)):
                return "it is not finite"
            if max(abs(x), abs(y)) > FARTHEST:
                return f"({x:.4g}, {y:.4g}) is over {FARTHEST:g} m from the map's origin"
            if floor and (fault := floor.fault(complex(x, y), self._leaders_position())):
                return fault
        return None

    def _leaders_position(self) -> complex | None:
        """None until the robots have been located."""
        world = self._world
        x, y = world.sensed[max(world.assignment.team["leader"][0], 0), [X, Y]].tolist()
        return complex(x, y) if x or y or world.episode["anchored"][0] else None

    def _on_change(self, kind: str, message: String) -> None:
        name, members = message.data.strip(), self._members()
        if kind != "shape" and name.isdecimal():
            name = f"robot_{name}"
        change = Event.model_validate({"after": 0, kind: name})
        for earlier in self._changes:
            members ^= earlier.robots
        if len(self._changes) < MOST_REQUESTS and self._is_possible(change, members):
            news = f"forming a {name}" if change.shape else f"{name} {kind}s"
            if self._is_repeat(change):
                return
            if self._goals.active:
                self._log.info(news)
            if self._goals.active or self._goals.accept(to_stamp(0), None, news):
                self._changes.append(change)

    def _is_repeat(self, change: Event) -> bool:
        """Whether this is the shape that the robots have just been asked for, and are taking."""
        world, names = self._world, self._task.settings.shape_names
        is_current = change.shape == names[world.assignment.team["shape"][0]] and not self._changes
        return bool(is_current and self._node.user_is_in_charge and world.episode["anchored"][0])

    def _is_possible(self, change: Event, members: set[str]) -> bool:
        """If so, `members` becomes those that it leaves."""
        try:
            self._task.settings.check_event(change, members)
        except ValueError as error:
            self._log.warning(f"ignored a request: {error}")
            return False
        members ^= change.robots
        return True

    def _members(self) -> set[str]:
        roles = self._world.assignment.slots["role"].tolist()
        return {name for name, role in zip(self._task.agents, roles, strict=True) if role == MEMBER}
