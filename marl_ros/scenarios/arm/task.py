"""The arm as a task."""

import logging
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from marl_ros.arrays import Records
from marl_ros.compiling import bound
from marl_ros.config import Settings
from marl_ros.coordination.agent import NOBODY, AgentSpec
from marl_ros.errors import InputError, suggest
from marl_ros.files import shipped
from marl_ros.robots.arm.model import ArmModel
from marl_ros.robots.arm.safety import Move
from marl_ros.ros.drivers.arms import ARM_DRIVERS, ArmHardware
from marl_ros.scenarios.arm.baseline import Tuning
from marl_ros.scenarios.arm.reachability import miss
from marl_ros.scenarios.arm.segment import FEATURES, SIGHT, Segment
from marl_ros.scenarios.arm.world import OUTCOME, STATE, ArmWorld, Jam, Rules
from marl_ros.tasks.task import Task, TaskSettings

SHIPPED_TOLERANCE = 0.005  # m
OTHER_TOLERANCE = 0.015  # of the reach
REAL_MARGIN = 0.025  # of the reach: servos have backlash, and calibration is not exact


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
    period: float = Field(ge=0.01, le=1)
    max_turn: float = Field(gt=0, le=0.3)
    moves: list[Annotated[float, Field(gt=0, le=1)]] = Field(min_length=1, max_length=16)
    tolerance: float | None = Field(default=None, gt=0)
    max_steps: int = Field(ge=1, le=100_000)
    goal: tuple[float, float, float] | None = None
    jam: JamSettings | None = None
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
    team_reward = True
    adaptable = ("joints", "joint limits", "dimensions", "max_turn")

    def __init__(self, settings: ArmSettings) -> None:
        super().__init__(settings)
        path = settings.urdf or shipped("urdf", "arm.urdf.xacro")
        self.model = ArmModel(
            path, settings.tip, settings.max_turn, settings.period, settings.xacro
        )
        usual = OTHER_TOLERANCE * self.model.reach if settings.urdf else SHIPPED_TOLERANCE
        self.tolerance = settings.tolerance or usual
        self.period = settings.period
        self.agents = _agent_names(self.model.names)
        self.moves = [0.0, *(sign * move for move in settings.moves for sign in (1, -1))]
        self.spec = AgentSpec(
            body=Segment(np.array(self.moves)),
            sight=SIGHT,
            features=FEATURES,
            actions=len(self.moves),
            control_size=1,
            context_size=3,
        )
        self.jam, self._has_warned = self._jam(), False
        if settings.goal and (gap := bound(miss, self.world())(*settings.goal)):
            raise InputError(f"goal: {list(settings.goal)} is out of reach by {gap:.3f} m")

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
        joints, tuning = len(self.agents), Tuning(**self.settings.baseline.model_dump())
        goal = self.settings.goal or (np.nan,) * 3
        return ArmWorld(
            chain=self.model.hull.chain(),
            rules=Rules(
                self.model.reach, self.tolerance, self.settings.max_steps, tuning, goal, self.jam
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
        )

    def real_world(self) -> ArmWorld:
        if self.model.unknown_shapes:
            raise InputError(
                f"{self._unknown_shapes()}. The safety filter cannot guard a real arm so: source "
                "the meshes' package or put it beside this one, or give each link a <collision>"
            )
        margin = self.settings.hardware.margin
        wanted = REAL_MARGIN * self.model.reach if margin is None else margin
        return self.world()._replace(chain=self.model.hull.padded_chain(wanted))

    def _unknown_shapes(self) -> str:
        links = ", ".join(f"'{link}' ({why})" for link, why in self.model.unknown_shapes.items())
        return f"{self.model.files[0]}: the shape is unknown of {links}"

    def summarise(self, outcomes: Records) -> dict[str, float | None]:
        reached = outcomes["success"] > 0
        return {
            "success_rate": float(reached.mean()),
            "mean_steps": float(outcomes["steps"][reached].mean()) if reached.any() else None,
            "contacts": int(np.count_nonzero(outcomes["contacts"])),
        }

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
