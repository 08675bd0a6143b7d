"""Reading a URDF or xacro file into a checked tree of links and joints."""

import re
from collections import Counter
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple
from unittest.mock import patch
from xml.dom import minidom
from xml.etree import ElementTree

import numpy as np
import xacro
import xacro.substitution_args
from transforms3d.affines import compose
from transforms3d.euler import euler2mat
from urdf_parser_py import urdf
from urdf_parser_py.xml_reflection import core as reflection

from marl_ros.arrays import Floats
from marl_ros.errors import InputError, suggest
from marl_ros.robots.packages import find_mesh, find_package

MOVING = ("revolute", "continuous", "prismatic")
VECTORS = ("xyz", "rpy", "size", "scale", "rgba")
NUMBERS = (*VECTORS, "lower", "upper", "effort", "velocity", "radius", "length", "value")

reflection.on_error = lambda message: None  # vendors' own tags are legal, and need no warning


class Description(NamedTuple):
    robot: urdf.Robot
    files: list[Path]  # all that were read or named, the URDF first
    lost: dict[str, str]  # by link, a collision mesh that was not found


def read_urdf(path: Path, /, **xacro_arguments: str) -> urdf.Robot:
    """The robot alone, of `read_description`."""
    return read_description(path, **xacro_arguments).robot


def read_description(path: Path, /, **xacro_arguments: str) -> Description:
    """The robot in a file. Meshes get absolute `file://` names, or None if they are not found."""
    if not path.is_file():
        raise InputError(f"{path}: no such file")
    root, files = _expand(path, xacro_arguments)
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
    lost = {}
    for link in robot.links:
        for part in (*link.visuals, *link.collisions):
            if isinstance(part.geometry, urdf.Mesh):
                found = find_mesh(part.geometry.filename, path.resolve())
                if found:
                    files.append(found)
                elif isinstance(part, urdf.Collision) or not link.collisions:
                    lost[link.name] = part.geometry.filename
                part.geometry.filename = f"file://{found}" if found else None
    return Description(robot, list(dict.fromkeys(files)), lost)


def _expand(path: Path, arguments: dict[str, str]) -> tuple[ElementTree.Element, list[Path]]:
    """Run xacro. Returns the document, and the files that went into it."""
    unknown: list[str] = []
    find = partial(_package_folder, path.resolve(), unknown)
    try:
        xacro.init_stacks(str(path))
        xacro.all_includes.clear()
        expanded = minidom.parseString(path.read_bytes())  # in its own encoding, not the locale's
        with (
            patch.object(xacro.substitution_args, "_eval_find", find),
            patch.dict(xacro.substitution_args._eval_dict, find=find),
        ):
            xacro.process_doc(expanded, mappings=arguments)
        root = ElementTree.fromstring(expanded.toxml())
    except Exception as error:  # xacro evaluates expressions, so it may raise anything
        cause = f"not valid URDF or xacro: {' '.join(str(error).split())}"
        if needed := [name for name in unknown if f"package://{name}" in cause]:
            cause = f"it needs the package '{needed[0]}': source it, or put it beside this one"
        elif wanted := re.search(r"Undefined substitution argument (\w+)", cause):
            cause = f"it needs the argument '{wanted[1]}': add --set xacro.{wanted[1]}=VALUE"
        elif declared := re.findall(r'<xacro:arg\s+name="(\w+)"', path.read_text("latin-1")):
            cause += f". Its arguments, for --set xacro.NAME=VALUE: {', '.join(declared[:12])}"
        raise InputError(f"{path}: {cause}") from error
    return root, [Path(name).resolve() for name in (path, *xacro.all_includes)]


def _package_folder(file: Path, unknown: list[str], name: str) -> str:
    """For `$(find name)`. An unknown package does no harm until one of its files is needed."""
    if folder := find_package(name, file):
        return str(folder)
    unknown.append(name)
    return f"package://{name}"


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
