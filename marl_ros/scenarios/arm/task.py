"""The arm as a task."""

import logging
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field

from marl_ros.arrays import Floats, Records
from marl_ros.compiling import compiled
from marl_ros.config import Settings
from marl_ros.coordination.agent import NOBODY, AgentSpec
from marl_ros.errors import InputError, suggest
from marl_ros.files import shipped
from marl_ros.robots.arm.chain import Chain, room
from marl_ros.robots.arm.gripper import GripperSettings
from marl_ros.robots.arm.inverse import POINT, POSE, Tuning, blank_solver
from marl_ros.robots.arm.model import ArmModel
from marl_ros.robots.arm.obstacles import MOST_OBSTACLES, Obstacle, write_obstacles
from marl_ros.robots.arm.safety import Move
from marl_ros.ros.drivers.arms import ARM_DRIVERS, ArmHardware
from marl_ros.scenarios.arm.guide import MOST_VIAS, blank_guide
from marl_ros.scenarios.arm.reachability import miss
from marl_ros.scenarios.arm.segment import CONTEXT_SIZE, FEATURES, SIGHT, Segment
from marl_ros.scenarios.arm.world import JAW, OUTCOME, STATE, ArmWorld, Jam, Rules
from marl_ros.tasks.task import Task, TaskSettings

SHIPPED_TOLERANCE = 0.005  # m
OTHER_TOLERANCE = 0.015  # of the reach
REAL_MARGIN = 0.025  # of the reach: servos have backlash, and calibration is not exact
PAST_LIMIT = 2  # steps by which a parked joint may lie outside its range
SHIPPED_GRIPPER = GripperSettings(
    joint="gripper",
    closed=-0.1745,
    open=0.55,
    effort=0.4,
    payload_at=(-0.0125, 0, 0),
    payload_radius=0.023,
)


class BaselineSettings(Settings):
    damping: float = Field(gt=0)
    damping_per_metre: float = Field(ge=0)
    overdrive: float = Field(ge=1)


class JamSettings(Settings):
    """A joint that seizes at this step of this episode, and stays stuck in all later ones."""

    joint: str
    episode: int = Field(default=0, ge=0, le=10**12)
    step: int = Field(default=0, ge=0, le=100_000)


class ArmSettings(TaskSettings):
    urdf: Path | None = None
    xacro: dict[str, str] = Field(default={})
    tip: str | None = None
    never_touch: list[tuple[str, str]] = Field(default=[], max_length=1000)
    period: float = Field(ge=0.01, le=1)
    max_turn: float = Field(gt=0, le=0.3)
    moves: list[Annotated[float, Field(gt=0, le=1)]] = Field(min_length=1, max_length=16)
    tolerance: float | None = Field(default=None, gt=0)
    angle_tolerance: float = Field(default=0.0873, gt=0, le=1)
    max_steps: int = Field(ge=1, le=100_000)
    goals: Literal["position", "pose"] = "position"
    start: Literal["random", "last"] | list[float] = "random"
    goal: tuple[float, float, float] | None = None
    jam: JamSettings | None = None
    planner: bool = True
    click: Literal["point", "down"] = "point"
    obstacles: list[Obstacle] = Field(default=[], max_length=MOST_OBSTACLES)
    line_speed: float = Field(default=0.05, ge=0.001, le=2)
    max_acceleration: float = Field(default=4.0, ge=0.01, le=1000)
    gripper: GripperSettings | None = None
    baseline: BaselineSettings
    hardware: ArmHardware = ArmHardware()


class Arm(Task[ArmSettings]):
    name = "arm"
    defaults = shipped("config", "arm.yaml")
    simulator = "marl_ros.scenarios.arm.simulator:ArmSimulator"
    interface = "marl_ros.scenarios.arm.ros.interface:INTERFACE"
    drivers = ARM_DRIVERS
    Settings = ArmSettings
    headline = "success_rate"
    path_keys = ("urdf",)
    team_reward = True  # but for guided steps
    adaptable = ("joints", "joint limits", "dimensions", "max_turn")

    def __init__(self, settings: ArmSettings) -> None:
        super().__init__(settings)
        path = settings.urdf or shipped("urdf", "arm.urdf.xacro")
        # Tables that cannot tell guided steps from others only reach points, and need no gripper.
        self.can_be_guided = all("guided" in grid.bins for grid in settings.grids)
        xacro, gripper = settings.xacro, settings.gripper
        if not settings.urdf:
            xacro = {"gripper": str(self.can_be_guided)} | xacro
            gripper = gripper or (SHIPPED_GRIPPER if xacro["gripper"].lower() == "true" else None)
        self.model = ArmModel(
            path,
            settings.tip,
            settings.max_turn,
            settings.period,
            xacro,
            gripper,
            settings.never_touch,
        )
        usual = OTHER_TOLERANCE * self.model.reach if settings.urdf else SHIPPED_TOLERANCE
        self.tolerance = settings.tolerance or usual
        self.period = settings.period
        self.agents = _agent_names(self.model.names)
        self.moves = [0.0, *(sign * move for move in settings.moves for sign in (1, -1))]
        self.action_names = [f"{move:+g}" if move else "stay" for move in self.moves]
        self.spec = AgentSpec(
            body=Segment(np.array(self.moves)),
            sight=SIGHT,
            features=FEATURES,
            actions=len(self.moves),
            control_size=1,
            context_size=CONTEXT_SIZE,
        )
        self.jam, self._has_warned = self._jam(), False
        self._start = self._checked_start()
        if settings.goals == "pose" and not self.can_be_guided:
            raise InputError("goals: a pose needs a policy with the feature `guided` in every grid")
        if settings.obstacles and not self._has_room():
            raise InputError("obstacles: they leave the arm no clear pose near mid-range")
        if settings.goal and (gap := miss(self.world(), *settings.goal)):
            raise InputError(f"goal: {list(settings.goal)} is out of reach by {gap:.3f} m")

    def _checked_start(self) -> Floats:
        start, limits = self.settings.start, self.model.limits
        if isinstance(start, str):
            return np.full(len(limits), np.nan)
        if len(start) != len(limits):
            raise InputError(
                f"start: it needs a position for each of {', '.join(self.model.names)}"
            )
        for name, position, joint in zip(self.model.names, start, limits, strict=True):
            lower, upper, past = joint["lower"], joint["upper"], PAST_LIMIT * joint["step"]
            if not (joint["endless"] or lower - past <= position <= upper + past):
                raise InputError(
                    f"start: {name} is at {position}, outside {lower:.3g} to {upper:.3g}"
                )
        return np.array(start)

    def _has_room(self) -> bool:
        chain, limits = self.world().chain, self.model.limits
        shares = np.random.default_rng(0).uniform(0.25, 0.75, (500, len(limits)))
        poses = limits["lower"] + shares * (limits["upper"] - limits["lower"])
        return any(compiled(room)(chain, positions, 0.0) >= 0 for positions in poses)

    def _jam(self) -> Jam:
        jam, joints = self.settings.jam, self.model.names
        if jam is None:
            return Jam(NOBODY, 0, 0)
        if jam.joint not in joints:
            raise InputError(f"jam.joint: no joint '{jam.joint}'; {suggest(jam.joint, joints)}")
        return Jam(joints.index(jam.joint), jam.episode, jam.step)

    def files(self) -> Sequence[Path]:
        return self.model.files

    def world(self) -> ArmWorld:
        if self.model.unknown_shapes and not self._has_warned:
            self._has_warned = True
            logging.getLogger(__name__).warning(
                f"{self._unknown_shapes()}. Rods stand in, so true contacts may go unseen"
            )
        return self._world(self.model.hull.chain())

    def _world(self, chain: Chain) -> ArmWorld:
        settings, joints, reach = self.settings, len(self.agents), self.model.reach
        write_obstacles(chain.obstacles, settings.obstacles)
        tuning = Tuning(**settings.baseline.model_dump())
        solver = blank_solver(joints, reach, (self.tolerance, settings.angle_tolerance), tuning)
        sharpest = min(settings.max_acceleration * self.period**2 / settings.max_turn, 1.0)
        return ArmWorld(
            chain=chain,
            rules=Rules(
                reach=reach,
                max_steps=settings.max_steps,
                goal=settings.goal or (np.nan,) * 3,
                kind=POSE if settings.goals == "pose" else POINT,
                start=self._start,
                starts_from_last=settings.start == "last",
                can_be_guided=self.can_be_guided,
                plans=settings.planner and self.can_be_guided and not settings.jam,
                jam=self.jam,
            ),
            sensed=np.zeros(joints),
            command=np.zeros(joints),
            order=np.arange(joints),
            outcome=np.zeros(1, OUTCOME),
            state=np.zeros(1, STATE),
            stream=np.zeros(1, np.uint64),
            blocked=np.zeros(joints),
            move=Move(*np.zeros((3, joints))),
            motions=np.zeros((joints + 2, 3)),
            guide=blank_guide(solver, sharpest, MOST_VIAS * self.can_be_guided),
            jaw=np.zeros(1, JAW),
        )

    def real_world(self) -> ArmWorld:
        if self.model.unknown_shapes:
            raise InputError(
                f"{self._unknown_shapes()}. The safety filter cannot guard a real arm so: source "
                "the meshes' package or put it beside this one, or give each link a <collision>"
            )
        margin = self.settings.hardware.margin
        wanted = REAL_MARGIN * self.model.reach if margin is None else margin
        return self._world(self.model.hull.padded_chain(wanted))

    def _unknown_shapes(self) -> str:
        links = ", ".join(f"'{link}' ({why})" for link, why in self.model.unknown_shapes.items())
        return f"{self.model.files[0]}: the shape is unknown of {links}"

    def summarise(self, outcomes: Records) -> dict[str, float | None]:
        if not outcomes["drill"].all():
            outcomes = outcomes[outcomes["drill"] == 0]
        reached = outcomes["success"] > 0
        return {
            "success_rate": float(reached.mean()),
            "mean_steps": float(outcomes["steps"][reached].mean()) if reached.any() else None,
            "contacts": int(np.count_nonzero(outcomes["contacts"])),
            "planned_share": float(outcomes["planned"].mean()),
        }

    def as_trained(self) -> "Arm":
        """Less what training does not read, and less obstacles, which are the planner's."""
        keys = "goals", "start", "planner", "click", "obstacles", "line_speed", "max_acceleration"
        usual = {key: ArmSettings.model_fields[key].default for key in keys}
        settings = self.settings.model_copy(update=usual)
        return self if settings == self.settings else type(self)(settings)

    def signature(self) -> Mapping[str, Any]:
        model, limits = self.model, self.model.limits
        return {
            "joints": model.names,
            "joint limits": [*limits["lower"].tolist(), *limits["upper"].tolist()],
            "dimensions": [model.reach, *(model.hull.landmarks / model.reach).ravel().tolist()],
            "moves": self.moves,
            "max_turn": (10 * limits["step"]).tolist(),
        }


def _agent_names(joints: list[str]) -> list[str]:
    """The joints' names, made fit for nodes and topics."""
    names = ["_".join(re.findall("[A-Za-z0-9]+", joint)) for joint in joints]
    names = [name if name[:1].isalpha() else f"joint_{name or j}" for j, name in enumerate(names)]
    return [f"{name}_{j}" if names.count(name) > 1 else name for j, name in enumerate(names)]
