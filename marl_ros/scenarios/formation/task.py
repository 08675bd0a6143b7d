"""The formation as a task."""

import cmath
import math
from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import product
from pathlib import Path
from statistics import NormalDist
from typing import Any

import numpy as np

from marl_ros.arrays import Floats, Records
from marl_ros.config import read_yaml
from marl_ros.coordination.agent import NOBODY, AgentSpec
from marl_ros.coordination.solvers.assignment import workspace
from marl_ros.files import shipped
from marl_ros.robots.bases import COMMAND_SIZE, QW, STATE_SIZE, robot_names
from marl_ros.robots.maps.files import map_files
from marl_ros.robots.urdf import read_urdf
from marl_ros.ros.drivers.diff_drive.settings import BASE_DRIVERS
from marl_ros.scenarios.formation import settings as keys
from marl_ros.scenarios.formation import state
from marl_ros.scenarios.formation.baseline import Gains
from marl_ros.scenarios.formation.floor import Floor
from marl_ros.scenarios.formation.member import CONTEXT_SIZE, FEATURES, SIGHT, Member
from marl_ros.scenarios.formation.open_floor import OpenFloor
from marl_ros.scenarios.formation.pacing import PacingCommands, PacingContext
from marl_ros.scenarios.formation.sensing import NORMAL_BITS
from marl_ros.scenarios.formation.shapes import MOST_CHILDREN, PLACE, places
from marl_ros.scenarios.formation.slot_assignment import AWAY, MEMBER, SLOT, TEAM, SlotAssignment
from marl_ros.scenarios.formation.surroundings import RELIST_EVERY, THING, Surroundings
from marl_ros.scenarios.formation.virtual_leader import FRAME, WAYPOINT, VirtualLeader
from marl_ros.scenarios.formation.world import FormationWorld
from marl_ros.tasks.task import Task

USUAL_DELAY = 0.15  # s that the filter allows for, on top of any that the scenario adds
SHORTEST_SIGHT = 0.35  # m
OBSTACLE_HEIGHT = 0.25  # m
# A policy does not depend on these, so one that is trained without them serves any.
CIRCUMSTANCES = (
    *("shape", "shapes", "graph", "absent", "shortlist", "route", "obstacles", "events"),
    *("map", "cell", "start", "people", "boxes", "random_boxes", "lidar", "slow"),
    *("scatter", "tolerance", "disturbance", "baseline", "hardware"),
)
MOST_REQUESTS = 200  # that can wait for the next step


class Formation(Task[keys.FormationSettings]):
    name = "formation"
    defaults = shipped("config", "formation.yaml")
    simulator = "marl_ros.scenarios.formation.simulator:FormationSimulator"
    interface = "marl_ros.scenarios.formation.ros.interface:INTERFACE"
    plugin = "marl_ros.scenarios.formation.ros.auction:Bidder"
    drivers = BASE_DRIVERS
    Settings = keys.FormationSettings
    path_keys = ("map",)
    headline = "mean_error_m"

    def __init__(self, settings: keys.FormationSettings) -> None:
        super().__init__(settings)
        self.agents, self.period = robot_names(settings.team_size), settings.period
        self.base = base = settings.base.base()
        self.floor = None if settings.is_open_floor else Floor(settings)
        if settings.pacing and not (settings.full_graph or settings.learned_graph.enabled):
            pacing = {"commands": PacingCommands, "context": PacingContext}
            self.learners = {**self.learners, **pacing}  # type: ignore[misc]
        self.moves = list(product(_either_way(settings.speeds), _either_way(settings.turns)))
        self.action_names = [f"speed {speed:+g}, turn {turn:+g}" for speed, turn in self.moves]
        lowest_speed = -base.max_speed / 2 if settings.reverse else 0.0
        self.member = Member(np.array(self.moves), base.max_speed, base.max_turn_rate, lowest_speed)
        self.spec = AgentSpec(
            body=self.member,
            sight=SIGHT,
            features=FEATURES,
            actions=len(self.moves),
            control_size=COMMAND_SIZE + settings.pacing,
            context_size=CONTEXT_SIZE,
            child_ports=MOST_CHILDREN,
        )

    @cached_property
    def robot(self) -> Any:
        """The URDF of each robot."""
        return read_urdf(shipped("urdf", "burger.urdf.xacro"))

    @cached_property
    def description(self) -> str:
        return str(self.robot.to_xml_string())

    def files(self) -> Sequence[Path]:
        return map_files(self.settings.map) if self.settings.map else ()

    def world(self) -> FormationWorld:
        count, quantiles = len(self.agents), 2**NORMAL_BITS
        world = FormationWorld(
            sensed=np.zeros((count, STATE_SIZE)),
            command=np.zeros((count, COMMAND_SIZE)),
            order=np.full(count, NOBODY),
            outcome=np.zeros(1, state.OUTCOME),
            episode=np.zeros(1, state.EPISODE),
            events=np.zeros(max(len(self.settings.events), MOST_REQUESTS), state.EVENT),
            robots=np.zeros(count, state.ROBOT),
            pending=np.zeros((int(keys.LONGEST_DELAY / self.period) + 2, count, COMMAND_SIZE)),
            sights=np.zeros(1, SIGHT),
            stream=np.zeros(1, np.uint64),
            normals=np.vectorize(NormalDist().inv_cdf)((np.arange(quantiles) + 0.5) / quantiles),
            base=self.base,
            member=self.member,
            gains=self._gains(),
            script=self._script(),
            virtual_leader=self._virtual_leader(),
            assignment=self._assignment(),
            near=self._surroundings(),
            navigator=self.floor.navigator()
            if self.floor
            else OpenFloor(*self.settings.start_pose),
        )
        world.sensed[:, QW] = 1
        members = np.flatnonzero(world.script.roles == MEMBER)  # for robots that are never reset
        world.assignment.slots["role"] = world.script.roles
        world.assignment.team[["shape", "members", "leader"]] = (
            world.script.shape,
            len(members),
            members[0],
        )
        return world

    def ranges(self, world: Any) -> Floats | None:
        """Where simulators and drivers write the robots' scans, if they have lidars."""
        return world.navigator.lidars.ranges if self.settings.has_lidar else None

    def real_world(self) -> FormationWorld:
        """Real robots bring their own delay and noise: `disturbance` is allowed for, not added."""
        world = self.world()
        own = world.script.disturbance
        script = world.script._replace(is_simulated=False, training_disturbance=own)
        return world._replace(script=script)

    def summarise(self, outcomes: Records) -> dict[str, float | None]:
        measured, repairs = outcomes["measured_steps"].sum(), outcomes["repair_time"]
        figures: dict[str, float | None] = {
            "mean_error_m": float(outcomes["error_sum"].sum() / measured) if measured else None,
            "worst_error_m": float(outcomes["worst_error"].max()),
            "collisions": int(np.count_nonzero(outcomes["contacts"] + outcomes["overlaps"])),
            "success_rate": float(np.mean(outcomes["arrived"] * (1 - outcomes["late"]))),
            "mean_forming_s": float(outcomes["forming_time"].mean()),
            "longest_repair_s": float(repairs.max()) if repairs.any() else None,
        }
        if self.floor:
            path_time = outcomes["path_time"].sum()
            figures["in_shape_rate"] = float(outcomes["in_shape"].mean())
            figures["time_ratio"] = (
                float(outcomes["travel_time"].sum() / path_time) if path_time else None
            )
        return figures

    def signature(self) -> Mapping[str, Any]:
        return {
            "speeds": self.settings.speeds,
            "turns": self.settings.turns,
            "reverse": self.settings.reverse,
            "period": f"{self.period:g} s",
        }

    def teacher(self, agent: str, trained: Sequence[str]) -> str | None:
        """Every robot has learned every part, so a larger team goes round the trained ones."""
        return trained[self.agents.index(agent) % len(trained)]

    def as_trained(self) -> "Formation":
        own, usual = self.settings.model_dump(), read_yaml(shipped("config", "formation.yaml"))
        plain = {key: usual[key] for key in CIRCUMSTANCES}
        plain["spacing"] = round(4.35 * (self.base.radius + self.settings.margin), 2)
        any_team = (
            own["learner"] in ("commands", "context", "independent")
            and not own["commands"]["edges"]
        )
        any_team &= not own["full_graph"]
        plain["robots"] = keys.USUAL_ROBOTS if any_team else len(self.agents)
        return Formation(keys.FormationSettings.model_validate(own | plain))

    def event(self, event: keys.Event) -> tuple[float, int, int]:
        """An event as the world holds it."""
        if event.shape is not None:
            return event.after, state.RESHAPE, self.settings.shape_names.index(event.shape)
        kind = state.LEAVE if event.leave else state.JOIN
        return event.after, kind, self.agents.index(event.leave or event.join)

    def waypoint(self, point: keys.Waypoint) -> tuple[complex, float, float, complex]:
        """A waypoint as the virtual leader holds it."""
        facing = 0j if point.yaw is None else cmath.rect(1, point.yaw)
        return complex(*point.at), point.speed or self.settings.speed, point.wait, facing

    def _gains(self) -> Gains:
        tuned, disturbance = self.settings.baseline, self.settings.disturbance
        gains = tuned.disturbed if disturbance.delay or disturbance.noise else tuned.calm
        return Gains(**gains.model_dump())

    def _script(self) -> state.Script:
        settings = self.settings
        events = sorted(settings.events, key=lambda event: event.after)
        return state.Script(
            shape=settings.shape_names.index(settings.shape),
            roles=np.array([AWAY if name in settings.absent else MEMBER for name in self.agents]),
            route=np.array([self.waypoint(point) for point in settings.route], WAYPOINT),
            events=np.array([self.event(event) for event in events], state.EVENT),
            speed=settings.speed,
            scatter=settings.scatter,
            margin=settings.margin,
            pacing=settings.pacing,
            top_speeds=np.array([settings.slow.get(n, self.base.max_speed) for n in self.agents]),
            slow_share=settings.training_slow,
            prediction=settings.prediction,
            is_simulated=True,
            smoothing=settings.smoothing or math.inf,
            fixed_deadline=settings.fixed_deadline,
            tolerance=settings.tolerance,
            disturbance=state.Disturbance(**settings.disturbance.model_dump()),
            training_disturbance=state.Disturbance(**settings.training_disturbance.model_dump()),
        )

    def _virtual_leader(self) -> VirtualLeader:
        route = np.zeros(keys.MOST_WAYPOINTS, WAYPOINT)
        return VirtualLeader(np.zeros(1, FRAME), route, self.period)

    def _assignment(self) -> SlotAssignment:
        settings, count = self.settings, len(self.agents)
        layouts = np.zeros((len(settings.shape_names), count + 1, count), PLACE)
        for (number, shape), size in product(enumerate(settings.shape_names), range(1, count + 1)):
            edges = settings.graph if (shape, size) == (settings.shape, count) else None
            layouts[number, size, :size] = places(settings.offsets(shape, size), edges)
        return SlotAssignment(
            team=np.zeros(1, TEAM),
            slots=np.zeros(count, SLOT),
            layouts=layouts,
            winners=np.zeros(count, int),
            bids=np.zeros((count, count)),
            workspace=workspace(count),
        )

    def _surroundings(self) -> Surroundings:
        settings, base, count = self.settings, self.base, len(self.agents)
        obstacles = [(complex(*o.at), o.radius, 0) for o in settings.obstacles]
        things = np.array([(0j, base.radius, 0)] * count + obstacles, THING)
        delay = USUAL_DELAY + settings.disturbance.delay
        stopping_time = self.period + delay + base.max_speed / base.acceleration / 2
        noise = max(settings.disturbance.noise, settings.training_disturbance.noise)
        braking = 2 * base.max_speed * stopping_time + settings.margin + keys.NOISE_MARGIN * noise
        return Surroundings(
            things=things,
            nearby=np.zeros((count, len(things)), int),
            sight=max(braking, SHORTEST_SIGHT),
            slack=2 * base.max_speed * self.period * RELIST_EVERY + math.sqrt(2) * 3 * noise,
            stopping_time=stopping_time,
        )


def _either_way(shares: list[float]) -> list[float]:
    return [0.0, *(sign * share for share in shares for sign in (1, -1))]
