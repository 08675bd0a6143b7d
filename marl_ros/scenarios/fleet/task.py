"""The fleet as a task."""

import cmath
import math
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from marl_ros.arrays import Ints, Records
from marl_ros.compiling import compiled
from marl_ros.config import read_yaml
from marl_ros.coordination.agent import NOBODY, AgentSpec
from marl_ros.coordination.learners.requests import REQUEST_LEARNERS
from marl_ros.errors import InputError
from marl_ros.files import shipped
from marl_ros.robots.bases import COMMAND_SIZE, QW, STATE_SIZE, robot_names
from marl_ros.robots.maps.clearance import clearance
from marl_ros.robots.maps.files import map_files, read_map
from marl_ros.robots.maps.grid import OccupancyGrid
from marl_ros.robots.maps.roadmap import MOVES, NO_NODE, Roadmap, roadmap
from marl_ros.ros.robots.bases_task import BasesTask
from marl_ros.scenarios.fleet import state
from marl_ros.scenarios.fleet.body import FEATURES, MOVE_FEATURES, Traveller
from marl_ros.scenarios.fleet.driving import room_to_park
from marl_ros.scenarios.fleet.floors import generated_floors
from marl_ros.scenarios.fleet.graph import PORTS
from marl_ros.scenarios.fleet.planner import nearest_node
from marl_ros.scenarios.fleet.settings import LONGEST_DELAY, FleetSettings, Pose
from marl_ros.scenarios.fleet.sight import LEVELS, SIGHT
from marl_ros.scenarios.fleet.world import PLACE, FleetWorld, Script
from marl_ros.tasks.task import Sketch

LIVE_MAP = "/map"
USUAL_DELAY = 0.15  # s that the filter allows for, on top of any that the scenario adds
LANE_SLACK = 0.02  # m by which a robot may stray from a lane before the filter slows it
NOISE_MARGIN = 3  # standard deviations
SMALLEST_FLOOR = 10  # nodes, to train on
FULLEST = 0.5  # the share of a floor's nodes that robots may take
# A policy does not depend on these, so the default one is trained without them.
CIRCUMSTANCES = (
    *("map", "cell", "starts", "goals", "seconds", "margin", "tolerance", "disturbance"),
    *("base", "hardware"),
)


class Fleet(BasesTask[FleetSettings]):
    name = "fleet"
    Settings = FleetSettings  # type: ignore[assignment]
    defaults = shipped("config", "fleet.yaml")
    headline = "goals_per_minute"
    path_keys = ("map",)
    learners = REQUEST_LEARNERS
    simulator = "marl_ros.scenarios.fleet.simulator:FleetSimulator"
    interface = "marl_ros.scenarios.fleet.ros.interface:INTERFACE"
    pooled = ("values", "influence_values")
    evaluation_episodes = 3  # each has scores of goals
    period = 0.1
    action_names = MOVES

    def __init__(self, settings: FleetSettings) -> None:
        super().__init__(settings)
        self.agents = robot_names(settings.robots)
        self.spec = AgentSpec(
            body=Traveller(np.array(list(LEVELS.values()), float)),  # type: ignore[arg-type]
            sight=SIGHT,
            features=FEATURES,
            actions=len(MOVES),
            control_size=1,
            context_size=0,
            parent_ports=PORTS,
            child_ports=PORTS,
            action_features=MOVE_FEATURES,
        )
        if settings.starts or settings.goals or settings.map not in (None, LIVE_MAP):
            self.script  # noqa: B018 (so that a bad map or place is refused before any training)

    @cached_property
    def grid(self) -> OccupancyGrid:
        settings = self.settings
        if settings.map is None:
            return generated_floors(settings.robots, settings.cell)
        if settings.map == LIVE_MAP:
            from marl_ros.scenarios.fleet.ros.live_map import receive_map

            return receive_map(settings.topic(LIVE_MAP))
        return read_map(Path(settings.map), settings.cell)

    @cached_property
    def roadmap(self) -> Roadmap:
        settings = self.settings
        return roadmap(self.grid, settings.cell, self.base.radius + settings.margin + LANE_SLACK)

    @cached_property
    def script(self) -> Script:
        settings, traffic = self.settings, self._traffic(0.0, 0.0)
        starts, goals = (self._places(key, traffic) for key in ("starts", "goals"))
        floors, region = self._floors(starts), self.roadmap.nodes["region"]
        for name, start, goal in zip(self.agents, starts["node"], goals["node"], strict=True):
            if goal != NO_NODE and region[goal] != (floors[0] if start < 0 else region[start]):
                raise InputError(f"goals.{name}: it is cut off from where the robot starts")
        seconds = float(settings.seconds), float(settings.training_seconds)
        return Script(starts, goals, bool(settings.goals), floors, *seconds)

    def world(self) -> FleetWorld:
        return self._world(self.settings.disturbance.delay, self.settings.disturbance.noise)

    def real_world(self) -> FleetWorld:
        """Real robots bring their own delay and noise."""
        return self._world(0.0, 0.0)

    def locate(self, traffic: state.Traffic, where: complex) -> int:
        """The node by which a point is reached. The error says why there is none."""
        shown = f"({where.real:.4g}, {where.imag:.4g})"
        room = clearance(traffic.field, where)
        if room < traffic.rules.wall_gap:
            place = "too near a wall" if room else "in a wall, or off the map"
            raise InputError(f"{shown} is {place}, on {self.grid.source}")
        if (node := compiled(nearest_node)(traffic, where, False)) == NO_NODE:
            raise InputError(f"{shown} is cut off: no lane leads there, on {self.grid.source}")
        return node

    def summarise(self, outcomes: Records) -> dict[str, float | None]:
        goals, solo = outcomes["goals"].sum(), outcomes["solo_time"].sum()
        figures = {
            "goals_per_minute": float(60 * goals / outcomes["seconds"].sum()),
            "solo_share": float(solo / outcomes["busy_time"].sum()) if solo else None,
            "longest_wait_s": float(outcomes["longest_wait"].max()),
            "collisions": int(np.count_nonzero(outcomes["contacts"] + outcomes["overlaps"])),
            "detours_per_goal": float(outcomes["detours"].sum() / goals) if goals else None,
        }
        if self.settings.goals:
            figures["success_rate"] = float(outcomes["all_arrived"].mean())
        return figures

    def signature(self) -> Mapping[str, Any]:
        return {"features": list(MOVE_FEATURES)}

    def files(self) -> Sequence[Path]:
        return () if self.settings.map in (None, LIVE_MAP) else map_files(str(self.settings.map))

    def sketch(self, world: FleetWorld) -> Sketch:
        from marl_ros.scenarios.fleet.plan_view import PlanView

        return PlanView(self.grid, world)

    def teacher(self, agent: str, trained: Sequence[str]) -> str | None:
        """All robots have learned the same job, so a larger team goes round the trained ones."""
        return trained[self.agents.index(agent) % len(trained)]

    def as_trained(self) -> "Fleet":
        own, usual = self.settings.model_dump(), read_yaml(shipped("config", "fleet.yaml"))
        plain = {key: usual[key] for key in CIRCUMSTANCES}
        plain["robots"] = own["robots"] if own["commands"]["edges"] else usual["robots"]
        return type(self)(self.Settings.model_validate(own | plain))

    def _world(self, delay: float, noise: float) -> FleetWorld:
        count, traffic = len(self.agents), self._traffic(delay, noise)
        world = FleetWorld(
            sensed=np.zeros((count, STATE_SIZE)),
            command=np.zeros((count, COMMAND_SIZE)),
            order=np.full(count, NOBODY),
            outcome=traffic.outcome,
            pending=np.zeros((int(LONGEST_DELAY / self.period) + 2, count, COMMAND_SIZE)),
            script=self.script,
            traffic=traffic,
        )
        world.sensed[:, QW] = 1
        return world

    def _traffic(self, delay: float, noise: float) -> state.Traffic:
        settings, base, count = self.settings, self.base, len(self.agents)
        nodes, regions = self.roadmap
        braking = base.max_speed / base.acceleration / 2
        return state.Traffic(
            rules=state.Rules(
                base=base,
                period=self.period,
                lane_time=settings.cell / base.max_speed,
                cell=settings.cell,
                gap=2 * base.radius + settings.margin + NOISE_MARGIN * math.sqrt(2) * noise,
                wall_gap=base.radius + settings.margin / 2,
                stopping_time=self.period + USUAL_DELAY + delay + braking,
                tolerance=settings.tolerance,
                detour_after=settings.detour_after or 2**62,
                delay=delay,
                noise=noise,
            ),
            field=self.grid.field,
            nodes=nodes,
            regions=regions,
            robots=np.zeros(count, state.ROBOT),
            episode=np.zeros(1, state.EPISODE),
            outcome=np.zeros(1, state.OUTCOME),
            holders=np.full(len(nodes), NOBODY, np.int32),
            claims=np.full(len(nodes), NOBODY, np.int32),
            closed=np.zeros(len(nodes), bool),
            distances=np.zeros((count, len(nodes)), np.int32),
            frontier=np.zeros(len(nodes), np.int32),
            ranking=np.arange(count),
            sequence=np.full(count, NOBODY),
            nearby=np.zeros((count, count), int),
            ghosts=np.zeros((count, STATE_SIZE)),
            stream=np.zeros(1, np.uint64),
        )

    def _places(self, key: str, traffic: state.Traffic) -> Records:
        poses: Mapping[str, Pose] = getattr(self.settings, key)
        places = np.zeros(len(self.agents), PLACE)
        places["node"] = NO_NODE
        for name, (x, y, *yaw) in poses.items():
            try:
                node = self.locate(traffic, complex(x, y))
            except InputError as error:
                raise InputError(f"{key}.{name}: {error}") from error
            near = abs(places["at"] - complex(x, y)) < room_to_park(traffic.rules)
            for other in np.flatnonzero((places["node"] == node) | (near & (places["node"] >= 0))):
                raise InputError(f"{key}.{name}: it is too near that of {self.agents[int(other)]}")
            facing = cmath.rect(1, yaw[0]) if yaw else 0j
            places[self.agents.index(name)] = node, complex(x, y), facing
        return places

    def _floors(self, starts: Records) -> Ints:
        """The regions in which robots are scattered: first that for episodes outside training."""
        nodes, regions = self.roadmap
        sizes, placed = np.diff(regions), starts["node"][starts["node"] != NO_NODE]
        if self.settings.map is None and not self.settings.starts and not self.settings.goals:
            return np.flatnonzero(sizes >= SMALLEST_FLOOR)
        if not len(nodes):
            raise InputError(f"{self.grid.source}: it has no room for a robot to drive")
        floor = nodes["region"][placed[0]] if len(placed) else sizes.argmax()
        if len(placed) < len(self.agents) > (most := int(FULLEST * sizes[floor])):
            raise InputError(f"robots: {self.grid.source} has room for {most} at most")
        return np.array([floor], int)
