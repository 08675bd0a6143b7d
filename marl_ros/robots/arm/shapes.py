"""The capsules that enclose a link, and stand-ins for what its URDF leaves out."""

from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

import numpy as np
from transforms3d.euler import mat2euler
from urdf_parser_py import urdf

from marl_ros.arrays import Floats
from marl_ros.errors import InputError
from marl_ros.robots.meshes import PYBULLET_MARGIN, convex_hull
from marl_ros.robots.urdf import placement

STAND_IN_DENSITY = 800.0  # kg/m³
UNITS = {1000.0: "millimetres", 100.0: "centimetres", 1 / 0.0254: "inches"}  # by number to a metre


class Capsule(NamedTuple):
    start: Floats
    end: Floats
    radius: float

    def moved(self, transform: Floats) -> "Capsule":
        start, end = (transform[:3, :3] @ p + transform[:3, 3] for p in (self.start, self.end))
        return Capsule(start, end, self.radius)

    def extent(self) -> float:
        """Half its length, caps included."""
        return float(np.linalg.norm(self.end - self.start) / 2 + self.radius)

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
    """Give a link the shapes and mass that it lacks.

    Without a collision shape it is what it looks like, or else rods to the `joints` it carries.
    """
    if not link.collisions:
        for visual in link.visuals:
            link.add_aggregate("collision", urdf.Collision(visual.geometry, visual.origin))
    lost = [
        p for p in (*link.visuals, *link.collisions) if getattr(p.geometry, "filename", 0) is None
    ]
    for part in lost:
        link.remove_aggregate(part)
    if not link.collisions or any(isinstance(part, urdf.Collision) for part in lost):
        for geometry, origin in _rods(joints, radius):
            link.add_aggregate("collision", urdf.Collision(geometry, origin))
    if not link.visuals:
        for collision in link.collisions:
            link.add_aggregate("visual", urdf.Visual(collision.geometry, origin=collision.origin))
    inertial = link.inertial
    if not (inertial and inertial.mass and inertial.inertia and inertial.inertia.ixx > 0):
        length = max((float(np.linalg.norm(joint)) for joint in joints), default=0.0)
        mass = (inertial and inertial.mass) or STAND_IN_DENSITY * radius**2 * (
            np.pi * length + radius
        )
        moment = mass * (length**2 / 12 + radius**2 / 2)
        centre = urdf.Pose((np.mean(joints or [np.zeros(3)], axis=0) / 2).tolist(), [0, 0, 0])
        link.inertial = urdf.Inertial(mass, urdf.Inertia(moment, 0, 0, moment, 0, moment), centre)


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
        capsule = _around(convex_hull(shape.filename)[0] * (shape.scale or 1))
        capsule = capsule._replace(radius=capsule.radius + PYBULLET_MARGIN)
    return capsule.moved(placement(collision.origin))


def mesh_points(collision: urdf.Collision, link_in_body: Floats) -> Floats | None:
    """The corners of a mesh's hull, in its body; None for any other shape."""
    shape, place = collision.geometry, link_in_body @ placement(collision.origin)
    if not isinstance(shape, urdf.Mesh):
        return None
    return convex_hull(shape.filename)[0] * (shape.scale or 1) @ place[:3, :3].T + place[:3, 3]


def check_size(link: urdf.Link, length: float, largest: float) -> None:
    """Refuse a shape that cannot belong to an arm of this `length`, as in the wrong unit."""
    for collision in link.collisions:
        shape, capsule = collision.geometry, enclose(collision)
        is_mesh = isinstance(shape, urdf.Mesh)
        size = 2 * (capsule.extent() - is_mesh * PYBULLET_MARGIN)
        what = f"mesh {shape.filename.removeprefix('file://')}" if is_mesh else "collision shape"
        fault = (
            f"link '{link.name}': its {what} is {size:.3g} m across, on an arm of {length:.2g} m"
        )
        if size > largest:
            unit = next((unit for unit in UNITS if size / unit > length / 30), 1000.0)
            scale = " ".join(
                f"{part / unit:.3g}" for part in getattr(shape, "scale", None) or [1] * 3
            )
            remedy = f'give it scale="{scale}"' if is_mesh else "give its size in metres"
            raise InputError(f"{fault}; if it is in {UNITS[unit]}, {remedy}")
        if is_mesh and size < length / 1000:
            raise InputError(f"{fault}; if it is in metres already, remove its scale")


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
