"""Mesh files, read in one place, so that PyBullet and the fast model get the same shapes."""

from functools import cache
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np

from marl_ros.arrays import Floats, Ints
from marl_ros.errors import InputError

PYBULLET_MARGIN = 0.001  # m: PyBullet grows every mesh by this


def read_mesh(filename: str) -> Any:
    """A `trimesh.Trimesh` of all the file's parts, in metres if the file states its unit."""
    import trimesh

    path = filename.removeprefix("file://")
    try:
        mesh = trimesh.load_mesh(path, process=False, skip_materials=True)
        if mesh.units:
            mesh.convert_units("meters")
        if not (len(mesh.faces) and np.isfinite(mesh.vertices).all()):
            raise ValueError("it has no triangles, or some are not finite")
    except Exception as error:  # each format fails in its own way
        raise InputError(f"cannot read the mesh {path}: {error}") from error
    return mesh


def convex_hull(filename: str) -> tuple[Floats, Ints]:
    """The vertices and the triangles of a mesh's convex hull."""
    return _convex_hull(filename, Path(filename.removeprefix("file://")).stat().st_mtime_ns)


@cache
def _convex_hull(filename: str, modified: int) -> tuple[Floats, Ints]:
    from scipy.spatial import ConvexHull, QhullError

    points = np.asarray(read_mesh(filename).vertices)
    try:
        corners, faces = np.unique(ConvexHull(points).simplices, return_inverse=True)
    except QhullError as error:
        raise InputError(f"the mesh {filename.removeprefix('file://')} is flat") from error
    return points[corners], faces.reshape(-1, 3)


def for_pybullet(description: str, folder: Path) -> str:
    """A URDF that PyBullet reads as ROS does, with its meshes rewritten into `folder`.

    PyBullet knows few mesh formats, ignores their units, and bounds a continuous joint.
    """
    robot = ElementTree.fromstring(description)
    for limit in robot.iterfind("joint[@type='continuous']/limit"):
        limit.attrib.update(lower="0", upper="-1")
    for number, link in enumerate(robot.iterfind("link")):
        for index, part in enumerate(list(link)):
            mesh = part.find("geometry/mesh")
            if mesh is None:
                continue
            filename, path = mesh.attrib["filename"], folder / f"{number}-{index}.stl"
            mesh.set("filename", str(path))
            if part.tag == "collision":
                _write_hull(filename, path)
                continue
            try:
                read_mesh(filename).export(path)
            except InputError:  # it is only for show, and PyBullet draws the collision shape
                link.remove(part)
    return ElementTree.tostring(robot, encoding="unicode")


def _write_hull(filename: str, path: Path) -> None:
    import trimesh

    trimesh.Trimesh(*convex_hull(filename), process=False).export(path)
