"""Reading a URDF or xacro file into a checked tree of links and joints."""

import os
import re
from collections import Counter
from pathlib import Path
from typing import Any
from xml.dom import minidom
from xml.etree import ElementTree

import numpy as np
import xacro
from transforms3d.affines import compose
from transforms3d.euler import euler2mat
from urdf_parser_py import urdf
from urdf_parser_py.xml_reflection import core as reflection

from marl_ros.arrays import Floats
from marl_ros.errors import InputError, suggest

MOVING = ("revolute", "continuous", "prismatic")
VECTORS = ("xyz", "rpy", "size", "scale", "rgba")
NUMBERS = (*VECTORS, "lower", "upper", "effort", "velocity", "radius", "length", "value")

reflection.on_error = lambda message: None  # vendors' own tags are legal, and need no warning


def read_urdf(path: Path, /, **xacro_arguments: str) -> urdf.Robot:
    """The robot in a file, with meshes as absolute `file://` names where they can be found."""
    if not path.is_file():
        raise InputError(f"{path}: no such file")
    try:
        xacro.init_stacks(str(path))
        expanded = minidom.parseString(path.read_bytes())  # in its own encoding, not the locale's
        xacro.process_doc(expanded, mappings=xacro_arguments)
        root = ElementTree.fromstring(expanded.toxml())
    except Exception as error:  # xacro evaluates expressions, so it may raise anything
        raise InputError(f"{path}: not valid URDF or xacro: {error}") from error
    if root.tag != "robot":
        raise InputError(f"{path}: not a URDF: its root is <{root.tag}>, not <robot>")
    root[:] = [element for element in root if element.tag in ("link", "joint", "material")]
    try:
        for element in root:
            _check_numbers(element)
        robot = urdf.Robot.from_xml_string(ElementTree.tostring(root))
        _check_tree(robot)
    except (InputError, reflection.ParseError) as error:
        raise InputError(f"{path}: {' '.join(str(error).split())}") from error
    for link in robot.links:
        for part in (*link.visuals, *link.collisions):
            if isinstance(part.geometry, urdf.Mesh):
                found = _find_mesh(part.geometry.filename, path.resolve())
                part.geometry.filename = f"file://{found}" if found else None
    return robot


def placement(origin: urdf.Pose | None) -> Floats:
    """An `<origin>` as a 4×4 transform."""
    xyz, rpy = (origin.xyz, origin.rpy) if origin else (None, None)
    return compose(xyz or (0, 0, 0), euler2mat(*(rpy or (0, 0, 0))), (1, 1, 1))


def joint_axis(joint: urdf.Joint) -> Floats:
    axis = np.array(joint.axis or (1, 0, 0), float)
    return axis / np.linalg.norm(axis)


def _check_numbers(owner: ElementTree.Element) -> None:
    for element in owner.iter():
        for key in set(element.attrib).intersection(NUMBERS):
            words = element.attrib[key].split()
            numeric = all(
                re.fullmatch(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d\d?)?", w) for w in words
            )
            if not numeric or len(words) != (4 if key == "rgba" else 3 if key in VECTORS else 1):
                raise InputError(
                    f"{owner.tag} '{owner.get('name')}': <{element.tag}> has {key}="
                    f'"{element.attrib[key]}", which should be '
                    + ("finite numbers apart by spaces" if key in VECTORS else "a finite number")
                )
            element.set(key, " ".join(words))


def _check_tree(robot: Any) -> None:
    links = [link.name for link in robot.links]
    for what, names in (
        ("links are named", links),
        ("joints are named", [joint.name for joint in robot.joints]),
        ("joints have the child", [joint.child for joint in robot.joints]),
    ):
        if repeated := [name for name, count in Counter(names).items() if count > 1]:
            raise InputError(f"two {what} '{repeated[0]}'")
    for joint in robot.joints:
        for name in (joint.parent, joint.child):
            if name not in links:
                raise InputError(f"joint '{joint.name}': no link '{name}'; {suggest(name, links)}")
        if joint.type in MOVING and joint.axis and not any(joint.axis):
            raise InputError(f"joint '{joint.name}': its axis is zero")
        if joint.type in ("revolute", "prismatic") and joint.limit is None:
            raise InputError(f"joint '{joint.name}': a {joint.type} joint needs a <limit>")
    roots = [name for name in links if name not in robot.parent_map]
    if len(roots) != 1:
        raise InputError(
            f"a robot has one root link, but this has {len(roots)}: {', '.join(roots)}"
        )
    for name in roots:
        roots += [child for _, child in robot.child_map.get(name, [])]
    if looped := sorted(set(links).difference(roots)):
        raise InputError(f"the joints between {', '.join(looped)} form a loop")


def _find_mesh(name: str, urdf_path: Path) -> Path | None:
    """Look beside the file, or for `package://` in the sourced packages and the folders above."""
    candidates = [urdf_path.parent / name.removeprefix("file://")]
    if name.startswith("package://"):
        package, _, inside = name.removeprefix("package://").partition("/")
        prefixes = filter(None, os.environ.get("AMENT_PREFIX_PATH", "").split(os.pathsep))
        homes = [*(Path(prefix, "share") for prefix in prefixes), *urdf_path.parents]
        candidates = [home / package / inside for home in homes]
        candidates += [home / inside for home in urdf_path.parents[:2]]
    return next((path.resolve() for path in candidates if path.is_file()), None)
