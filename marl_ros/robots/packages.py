"""Finding the ROS packages that a robot's description names, with or without ROS sourced."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

LEVELS = 5  # folders above a file in which packages beside it are looked for


def find_package(name: str, file: Path) -> Path | None:
    """A package's folder: one that holds `file`, else a sourced one, else one beside it.

    A clone's folder is often named otherwise than its package, so `package.xml` counts too.
    """
    return next((folder for folder in _candidates(file) if _is_package(folder, name)), None)


def find_mesh(name: str, file: Path) -> Path | None:
    """The mesh that `file` names, by a path or as `package://`."""
    candidates = [file.parent / name.removeprefix("file://")]
    if name.startswith("package://"):
        package, _, inside = name.removeprefix("package://").partition("/")
        homes = [folder for folder in _candidates(file) if _is_package(folder, package)]
        candidates = [home / inside for home in (*homes, *file.parents[:2])]
    return next((path.resolve() for path in candidates if os.path.isfile(path)), None)


def _candidates(file: Path) -> Iterator[Path]:
    yield from file.parents
    prefixes = filter(None, os.environ.get("AMENT_PREFIX_PATH", "").split(os.pathsep))
    for folder in (*(Path(prefix, "share") for prefix in prefixes), *file.parents[:LEVELS]):
        yield from sorted(folder.glob("*/"))


def _is_package(folder: Path, name: str) -> bool:
    try:
        manifest = (folder / "package.xml").read_text(errors="replace")
    except OSError:
        manifest = ""
    declared = re.search(r"<name>\s*(\S+?)\s*</name>", manifest)
    return name == (declared[1] if declared else folder.name)
