"""The capsules that enclose a link, and stand-ins for what its URDF leaves out."""

from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

import numpy as np
from transforms3d.euler import mat2euler
from urdf_parser_py import urdf

from marl_ros.arrays import Floats
from marl_ros.errors import InputError
from marl_ros.robots.urdf import placement

STAND_IN_DENSITY = 800.0  # kg/m³


class Capsule(NamedTuple):
    start: Floats
    end: Floats
    radius: float

    def moved(self, transform: Floats) -> "Capsule":
        start, end = (transform[:3, :3] @ p + transform[:3, 3] for p in (self.start, self.end))
        return Capsule(start, end, self.radius)

    def contains(self, other: "Capsule") -> bool:
        along = self.end - self.start
        ends = np.array([other.start, other.end]) - self.start
        nearest = np.outer(np.clip(ends @ along / (along @ along or 1.0), 0, 1), along)
        farthest = np.linalg.norm(ends - nearest, axis=1).max()
        return bool(farthest + other.radius <= self.radius * 1.001)


def axes_about(z: Floats) -> Floats:
    """A rotation whose last column is the unit vector `z`."""
    x = np.cross(np.eye(3)[np.argmin(np.abs(z).round(3))], z)
    x /= np.linalg.norm(x)
    return np.column_stack([x, np.cross(z, x), z])


def complete_link(link: urdf.Link, joints: Sequence[Floats], radius: float) -> None:
    """Give a link the shapes and mass that it lacks: rods to the `joints` that it carries."""
    for parts, make in ((link.collisions, urdf.Collision), (link.visuals, urdf.Visual)):
        lost = [part for part in parts if getattr(part.geometry, "filename", "") is None]
        for part in lost:
            link.remove_aggregate(part)
        if lost or not parts:
            for geometry, origin in _rods(joints, radius):
                link.add_aggregate(make.__name__.lower(), make(geometry=geometry, origin=origin))
    inertial = link.inertial
    if not (inertial and inertial.mass and inertial.inertia and inertial.inertia.ixx > 0):
        length = max((float(np.linalg.norm(joint)) for joint in joints), default=0.0)
        mass = (inertial and inertial.mass) or STAND_IN_DENSITY * radius**2 * (
            np.pi * length + radius
        )
        step_stamp = mass * (length**2 / 12 + radius**2 / 2)
        centre = urdf.Pose((np.mean(joints or [np.zeros(3)], axis=0) / 2).tolist(), [0, 0, 0])
        link.inertial = urdf.Inertial(
            mass, urdf.Inertia(step_stamp, 0, 0, step_stamp, 0, step_stamp), centre
        )


def _rods(ends: Sequence[Floats], radius: float) -> list[tuple[object, urdf.Pose]]:
    rods: list[tuple[object, urdf.Pose]] = []
    for end in ends:
        if (length := float(np.linalg.norm(end))) > 1e-6:
            tilt = list(mat2euler(axes_about(end / length)))
            rods.append((urdf.Cylinder(radius, length), urdf.Pose((end / 2).tolist(), tilt)))
    return rods


def enclose(collision: urdf.Collision) -> Capsule:
    """A capsule around one collision shape, in its link's frame."""
    shape = collision.geometry
    if isinstance(shape, urdf.Sphere):
        capsule = Capsule(np.zeros(3), np.zeros(3), shape.radius)
    elif isinstance(shape, urdf.Cylinder):
        half = np.array([0, 0, shape.length / 2])
        capsule = Capsule(-half, half, shape.radius)
    elif isinstance(shape, urdf.Box):
        capsule = _around(np.array(list(product((-0.5, 0.5), repeat=3))) * shape.size)
    else:
        capsule = _around(_vertices(shape.filename.removeprefix("file://")) * (shape.scale or 1))
    return capsule.moved(placement(collision.origin))


def _vertices(path: str) -> Floats:
    import trimesh

    try:
        return np.asarray(trimesh.load_mesh(path).convex_hull.vertices)
    except Exception as error:  # each mesh format fails in its own way
        raise InputError(f"cannot read the mesh {path}: {error}") from error


def _around(points: Floats) -> Capsule:
    """The shortest of the thinnest capsules along the points' principal axis."""
    axes = np.linalg.svd(points - points.mean(axis=0), full_matrices=False)[2]
    local = points @ axes.T
    centre = (local.min(axis=0) + local.max(axis=0)) / 2 * (0, 1, 1)
    off_axis = np.linalg.norm((local - centre)[:, 1:], axis=1)
    slack = np.sqrt(off_axis.max() ** 2 - off_axis**2)
    ends = np.min(local[:, 0] + slack), np.max(local[:, 0] - slack)
    start, end = (centre @ axes + axes[0] * along for along in ends)
    return Capsule(start, end, float(off_axis.max()))
