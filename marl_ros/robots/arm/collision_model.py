"""The capsules around an arm's links, and which of them the safety filter has to watch."""

from collections.abc import Mapping, Sequence
from itertools import combinations, product

import numpy as np
from urdf_parser_py import urdf

from marl_ros.arrays import Floats, Record, Records
from marl_ros.compiling import compiled
from marl_ros.errors import InputError
from marl_ros.robots.arm import chain as kinematics
from marl_ros.robots.arm.chain import CAPSULE, PAIR, Chain, blank_frames
from marl_ros.robots.arm.hulls import stay_apart
from marl_ros.robots.arm.obstacles import MOST_OBSTACLES, OBSTACLE
from marl_ros.robots.arm.shapes import Capsule, check_size, complete_link, enclose, mesh_points
from marl_ros.robots.urdf import placement

STAND_IN_RADIUS = 0.03  # of the arm's length, for links without a shape
MARGIN = 0.005  # of the arm's length: what the safety filter keeps clear
LARGEST_LINK, LARGEST_BASE = 2, 10  # in arm's lengths; a base may include its bench
NOTHING_HELD = -1e3  # as the payload's radius, this keeps it far from everything
SURVEYED_POSES = 4000
OFTEN = 0.1  # capsules that touch in this share of poses have their meshes looked at
BY_DESIGN = 0.98  # shapes that touch in this share of poses are built that way, and not watched


class CollisionModel:
    """`body_of` gives each link's body, and `layouts` its place there, with jaws open and closed.

    `tool` is the tip link's place. A `payload`, the centre of what is held, is the last capsule.
    """

    def __init__(
        self,
        robot: urdf.Robot,
        body_of: Mapping[str, int],
        layouts: Sequence[Mapping[str, Floats]],
        joints: Records,
        tool: Floats,
        length: float,
        payload: Floats | None,
        never_touch: Sequence[tuple[str, str]],
    ) -> None:
        self._never_touch = set(map(frozenset, never_touch))
        self._joints, self.margin = joints, MARGIN * length
        self._tool = [tuple(tool[:3, column].tolist()) for column in (3, 0, 2)]
        self._enclose_links(robot, body_of, layouts, length, payload)
        self.reach = self._survey()

    def chain(self) -> Chain:
        """A chain that shares nothing that changes, with no obstacle yet."""
        tip, tool_x, tool_z = self._tool
        return Chain(
            joints=self._joints,
            frames=blank_frames(len(self._joints)),
            capsules=self._capsules.copy(),
            pairs=self._pairs.copy(),
            obstacles=np.zeros(MOST_OBSTACLES, OBSTACLE),
            obstacle_slack=np.zeros((MOST_OBSTACLES, len(self._capsules))),
            tip=tip,
            tool_x=tool_x,
            tool_z=tool_z,
            margin=self.margin,
        )

    def padded_chain(self, margin: float) -> Chain:
        """A chain that keeps a wider margin, but for parts that are built too close for it."""
        extra = max(margin - self.margin, 0.0)
        chain = self.chain()._replace(obstacle_padding=extra)
        for parts, usual in zip((chain.capsules, chain.pairs), self._usual_room, strict=True):
            parts["padding"] = np.clip((usual - self.margin) / 2, 0, extra)
        return chain

    def link_of(self, capsule: int) -> str:
        return min(self._capsule_links[capsule], default="the held object")

    def bound_sweeps(self, spans: Floats) -> None:
        """Find how fast each capsule can near the table, and each pair one another.

        `spans` are the bodies' greatest lengths. The joints must have their steps by now.
        """
        joints, capsules = self._joints, self._capsules
        speeds = np.zeros((len(capsules), len(joints)))  # of each capsule, due to each joint
        for speed, capsule in zip(speeds, capsules, strict=True):
            body = int(capsule["body"])
            farthest = np.linalg.norm([capsule["start"], capsule["end"]], axis=1).max()
            for j in range(body):
                lever = 1.0 if joints["slides"][j] else spans[j : body - 1].sum() + farthest
                speed[j] = lever * joints["step"][j]
        # A height falls below its chord by no more than its acceleration allows.
        turns = np.where(joints["slides"], 0.0, joints["step"])
        turns[0] *= abs(joints["axes"][0, 2, 2]) < 1 - 1e-9
        capsules["sweep"] = speeds @ (np.cumsum(turns) - turns / 2) + 1e-9
        capsules["speed"] = speeds.sum(axis=1) + 1e-9
        for pair in self._pairs:
            inner, outer = sorted(
                (pair["first"], pair["second"]), key=lambda c: capsules["body"][c]
            )
            pair["sweep"] = speeds[outer, capsules["body"][inner] :].sum() + 1e-9

    def _enclose_links(
        self,
        robot: urdf.Robot,
        body_of: Mapping[str, int],
        layouts: Sequence[Mapping[str, Floats]],
        length: float,
        payload: Floats | None,
    ) -> None:
        """Wrap every link in capsules, and pair those of bodies that no joint joins."""
        found: list[tuple[int, Capsule]] = []
        self._capsule_links: list[set[str]] = []
        self._meshes: list[list[Floats | None]] = []  # within each capsule
        shapes = []
        for link in robot.links:
            carried = [robot.joint_map[j] for j, _ in robot.child_map.get(link.name, [])]
            is_a_frame = link.name == robot.get_root() and not link.visuals and not link.collisions
            ends = [] if is_a_frame else [placement(joint.origin)[:3, 3] for joint in carried]
            complete_link(link, ends, STAND_IN_RADIUS * length)
            check_size(
                link, length, length * (LARGEST_LINK if body_of[link.name] else LARGEST_BASE)
            )
            for collision in link.collisions:
                capsule, places = enclose(collision), (layout[link.name] for layout in layouts)
                shapes += [
                    (link.name, capsule.moved(at), mesh_points(collision, at)) for at in places
                ]
        for name, capsule, points in sorted(shapes, key=lambda shape: -shape[1].extent()):
            body = body_of[name]
            around = [k for k, (b, big) in enumerate(found) if b == body and big.contains(capsule)]
            if around:
                self._capsule_links[around[0]].add(name)
                self._meshes[around[0]].append(points)
            else:
                found.append((body, capsule))
                self._capsule_links.append({name})
                self._meshes.append([points])
        if payload is not None:
            found.append((len(self._joints), Capsule(payload, payload, NOTHING_HELD)))
            self._capsule_links.append(set())
            self._meshes.append([None])
        self._capsules = np.zeros(len(found), CAPSULE)
        for out, (body, capsule) in zip(self._capsules, found, strict=True):
            out["body"] = body
            out["start"], out["end"], out["radius"] = capsule
        pairs = combinations(range(len(found)), 2)
        self._pairs = np.array(
            [(a, b, 0, 0, 0) for a, b in pairs if abs(found[a][0] - found[b][0]) > 1], PAIR
        )

    def _survey(self) -> float:
        """Find from random poses which shapes to watch, and return the arm's reach."""
        shape = (SURVEYED_POSES, len(self._joints))
        poses = np.random.default_rng(0).uniform(
            self._joints["lower"], self._joints["upper"], shape
        )
        tips, heights, gaps = compiled(measure)(self.chain(), poses)
        meets_table = (heights < self.margin).mean(axis=0) < BY_DESIGN
        meets_table &= self._capsules["body"] > 0
        watched = (gaps < self.margin).mean(axis=0) < BY_DESIGN
        for p, (first, second, *_) in enumerate(self._pairs.tolist()):
            links = product(self._capsule_links[first], self._capsule_links[second])
            named = set(map(frozenset, links))
            watched[p] &= not (named and named <= self._never_touch)
        near = gaps < self.margin
        apart = np.zeros_like(watched)
        for p in np.flatnonzero(near.mean(axis=0) > OFTEN).tolist():
            apart[p] = self._cannot_meet(self._pairs[p], poses[near[:, p]])
        self.table_links = self._links(~meets_table)
        self.touching_links = {
            frozenset((one, other))
            for first, second, *_ in self._pairs[~watched & ~apart].tolist()
            for one in self._capsule_links[first]
            for other in self._capsule_links[second]
        }
        watched &= ~apart
        self._capsules["meets_table"], self._pairs = meets_table, self._pairs[watched]
        clear = (np.hstack([heights[:, meets_table], gaps[:, watched]]) >= self.margin).all(axis=1)
        middle = np.abs(poses - poses.mean(axis=0)) < np.ptp(poses, axis=0) * 0.4
        if not (clear & middle.all(axis=1)).any():
            raise InputError("no pose near mid-range is clear of the table (z = 0) and of the arm")
        self._usual_room = [np.median(room[clear], axis=0) for room in (heights, gaps[:, watched])]
        self.landmarks: Floats = tips[:4]  # the tip in a few fixed poses, to tell arms apart
        return float(np.linalg.norm(tips - self._joints["origin"][0], axis=1).max())

    def _cannot_meet(self, pair: Record, poses: Floats) -> bool:
        """Whether the meshes of a pair that is two joints apart keep the margin in all these poses.

        So few joints are sampled densely, and their limits are included.
        """
        ends = int(pair["first"]), int(pair["second"])
        one, other = (int(self._capsules["body"][c]) for c in ends)
        meshes = [[points for points in self._meshes[c] if points is not None] for c in ends]
        if abs(one - other) != 2 or [*map(len, meshes)] != [len(self._meshes[c]) for c in ends]:
            return False
        lower, upper = self._joints["lower"], self._joints["upper"]
        stretched = np.clip(poses + 0.05 * (poses - (lower + upper) / 2), lower, upper)
        chain, frames = self.chain(), np.zeros((len(poses), len(lower) + 1), kinematics.FRAME)
        place = compiled(kinematics.pose)
        for out, positions in zip(frames, stretched, strict=True):
            place(chain, positions)
            out[:] = chain.frames
        axes, origins = frames["axes"], frames["origin"]
        turns = axes[:, one] @ axes[:, other].transpose(0, 2, 1)
        shifts = np.einsum("kij,kj->ki", axes[:, one], origins[:, other] - origins[:, one])
        return stay_apart(np.vstack(meshes[0]), np.vstack(meshes[1]), turns, shifts, self.margin)

    def _links(self, chosen: Records) -> set[str]:
        return set().union(*(self._capsule_links[c] for c in np.flatnonzero(chosen)))


def measure(chain: Chain, poses: Floats) -> tuple[Floats, Floats, Floats]:
    """Each pose's tip, capsule heights and gaps."""
    tips = np.empty((len(poses), 3))
    heights = np.empty((len(poses), len(chain.capsules)))
    gaps = np.empty((len(poses), len(chain.pairs)))
    for i in range(len(poses)):
        kinematics.pose(chain, poses[i])
        kinematics.place_capsules(chain)
        tips[i, 0], tips[i, 1], tips[i, 2] = kinematics.tip_in_base(chain)
        for c in range(len(chain.capsules)):
            heights[i, c] = kinematics.height(chain, c)
        for p in range(len(chain.pairs)):
            gaps[i, p] = kinematics.gap(chain, p, np.inf)
    return tips, heights, gaps
