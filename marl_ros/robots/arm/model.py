"""From a URDF to the chain that moves its tip."""

import math
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from transforms3d.axangles import axangle2aff
from urdf_parser_py import urdf

from marl_ros.arrays import Floats
from marl_ros.errors import InputError, suggest
from marl_ros.robots.arm.chain import JOINT
from marl_ros.robots.arm.collision_model import CollisionModel
from marl_ros.robots.arm.gripper import GripperSettings, Jaws
from marl_ros.robots.arm.shapes import axes_about
from marl_ros.robots.urdf import MOVING, joint_axis, placement, read_description

FEWEST_JOINTS, MOST_JOINTS = 2, 12


class ArmModel:
    """The joints from a URDF's root to `tip`. Others but a gripper's are held nearest to zero."""

    def __init__(
        self,
        path: Path,
        tip: str | None,
        max_turn: float,
        period: float,
        xacro: Mapping[str, str] = {},
        gripper: GripperSettings | None = None,
        never_touch: Sequence[tuple[str, str]] = (),
    ) -> None:
        self._never_touch = never_touch
        self.robot, self.files, lost = read_description(path, **xacro)
        # The links whose true shape is not known, and why.
        self.unknown_shapes = {link: f"{mesh} is not found" for link, mesh in lost.items()}
        self.root: str = self.robot.get_root()
        try:
            self.tip = tip or self._only_leaf()
            self.joints = self._moving_joints()
            self.jaws = Jaws(self.robot, gripper, self.joints) if gripper else None
            self._build(max_turn, period)
        except InputError as error:
            raise InputError(f"{path}: {error}") from error
        self.names: list[str] = [joint.name for joint in self.joints]
        self.description: str = self.robot.to_xml_string()

    def link_in_parent(self, joint: urdf.Joint, position: float | None = None) -> Floats:
        """Where a joint puts its child; with no `position`, where it is held."""
        if position is None:
            position = held_position(joint)
        motion = np.eye(4)
        if joint.type == "prismatic":
            motion[:3, 3] = joint_axis(joint) * position
        elif joint.type in MOVING:
            motion = axangle2aff(joint_axis(joint), position)
        return placement(joint.origin) @ motion

    def _only_leaf(self) -> str:
        leaves = [link.name for link in self.robot.links if link.name not in self.robot.child_map]
        if "tool0" not in leaves and len(leaves) > 1:
            raise InputError(f"say which link is the tip, with --tip: {', '.join(leaves)}")
        return "tool0" if "tool0" in leaves else str(leaves[0])

    def _moving_joints(self) -> list[urdf.Joint]:
        if self.tip not in self.robot.link_map:
            raise InputError(f"tip: no link '{self.tip}'; {suggest(self.tip, self.robot.link_map)}")
        names = self.robot.get_chain(self.root, self.tip, links=False, fixed=False)
        joints = [self.robot.joint_map[name] for name in names]
        if not FEWEST_JOINTS <= len(joints) <= MOST_JOINTS:
            raise InputError(
                f"an arm has {FEWEST_JOINTS} to {MOST_JOINTS} moving joints, "
                f"but there are {len(joints)} between '{self.root}' and '{self.tip}'"
            )
        for joint in joints:
            if joint.type not in MOVING or joint.mimic:
                kind = "mimic" if joint.mimic else joint.type
                raise InputError(
                    f"joint '{joint.name}' is {kind}; use {', '.join(MOVING)} or fixed"
                )
            if joint.type != "continuous" and joint.limit.lower >= joint.limit.upper:
                raise InputError(f"joint '{joint.name}': its lower limit is not below its upper")
        return joints

    def _build(self, max_turn: float, period: float) -> None:
        self.limits = np.zeros(len(self.joints), JOINT)
        jaws = self.jaws
        held = [jaws.positions(0.0), jaws.positions(1.0)] if jaws else [{}]
        layouts = [self._lay_out_bodies(positions) for positions in held]
        link_in_body = layouts[0]
        self.foot: Floats = link_in_body[self.joints[0].parent][:3, 3]  # where the base is mounted
        tool = link_in_body[self.tip]
        slides, travel = self.limits["slides"], np.abs([self.limits["lower"], self.limits["upper"]])
        spans = np.linalg.norm([*self.limits["origin"][1:], tool[:3, 3]], axis=1)
        spans += slides * travel.max(axis=0)
        length = float(spans.sum())
        if length < 1e-6:
            raise InputError(f"no joint can move '{self.tip}': the arm has no length")
        self._note_bare_bodies(spans)
        for name in {name for pair in self._never_touch for name in pair} - set(self.body_of):
            raise InputError(f"never_touch: no link '{name}'; {suggest(name, self.body_of)}")
        payload = (tool @ (*jaws.settings.payload_at, 1))[:3] if jaws else None
        self.hull = CollisionModel(
            self.robot, self.body_of, layouts, self.limits, tool, length, payload, self._never_touch
        )
        self.reach = self.hull.reach
        speeds = [(joint.limit and joint.limit.velocity) or np.inf for joint in self.joints]
        steps = np.where(slides, max_turn * min(self.reach / 2, 1.0), max_turn)
        self.limits["step"] = np.minimum(steps, np.abs(speeds) * period)
        self.hull.bound_sweeps(spans)

    def _note_bare_bodies(self, spans: Floats) -> None:
        shaped = {self.body_of[k.name] for k in self.robot.links if k.collisions or k.visuals}
        for body, joint in enumerate(self.joints, 1):
            if body not in shaped and spans[body - 1] > 1e-6:
                self.unknown_shapes[joint.child] = "it has no <collision> or <visual>"

    def _lay_out_bodies(self, held: Mapping[str, float]) -> dict[str, Floats]:
        """Fill in the joints, and find each link's body and its place there."""
        self.body_of = {self.root: 0}
        link_in_body: dict[str, Floats] = {self.root: np.eye(4)}
        links = [self.root]
        for parent in links:
            for name, child in self.robot.child_map.get(parent, []):
                links.append(child)
                joint = self.robot.joint_map[name]
                if joint not in self.joints:
                    self.body_of[child] = self.body_of[parent]
                    link_in_body[child] = link_in_body[parent] @ self.link_in_parent(
                        joint, held.get(name)
                    )
                    continue
                turn = np.eye(4)
                turn[:3, :3] = axes_about(joint_axis(joint))
                at_zero = link_in_body[parent] @ placement(joint.origin) @ turn
                out = self.limits[self.body_of[parent]]
                out["axes"], out["origin"] = at_zero[:3, :3].T, at_zero[:3, 3]
                out["slides"], out["endless"] = (
                    joint.type == "prismatic",
                    joint.type == "continuous",
                )
                out["lower"], out["upper"] = (
                    (-math.pi, math.pi)
                    if out["endless"]
                    else (joint.limit.lower, joint.limit.upper)
                )
                self.body_of[child], link_in_body[child] = self.body_of[parent] + 1, turn.T
        return link_in_body


def held_position(joint: urdf.Joint) -> float:
    """Where a joint that is not part of the chain stays."""
    limited = joint.type in ("revolute", "prismatic")
    return min(max(0.0, joint.limit.lower), joint.limit.upper) if limited else 0.0
