"""A PyBullet client of one's own, which keeps off the process's output."""

import ctypes
import os
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from marl_ros.errors import InputError
from marl_ros.robots.meshes import for_pybullet

TIME_STEP = 1 / 240  # s
Colour = tuple[float, float, float, float]


@contextmanager
def hushed() -> Iterator[None]:
    """PyBullet prints from C, where it would spoil `--json` and progress bars."""
    sys.stdout.flush()
    kept = {stream: os.dup(stream) for stream in (1, 2)}
    try:
        with open(os.devnull, "w") as nowhere:
            for stream in kept:
                os.dup2(nowhere.fileno(), stream)
        yield
    finally:
        ctypes.CDLL(None).fflush(None)
        for stream, copy in kept.items():
            os.dup2(copy, stream)
            os.close(copy)


with hushed():
    import pybullet


class Bullet:
    """PyBullet's functions and constants, for one world with gravity."""

    def __init__(self, period: float, gui: bool = False, time_step: float = TIME_STEP) -> None:
        if gui and not os.environ.get("DISPLAY"):
            raise InputError("gui: PyBullet's window needs a display, and DISPLAY is not set")
        with hushed():
            self._client = pybullet.connect(pybullet.GUI if gui else pybullet.DIRECT)
        self.substeps = max(round(period / time_step), 1)
        self.configureDebugVisualizer(pybullet.COV_ENABLE_GUI, 0)
        self.setGravity(0, 0, -9.81)
        self.setPhysicsEngineParameter(
            fixedTimeStep=period / self.substeps, deterministicOverlappingPairs=1
        )

    def __getattr__(self, name: str) -> Any:
        member = getattr(pybullet, name)
        if callable(member):
            member = partial(member, physicsClientId=self._client)
        setattr(self, name, member)
        return member

    def close(self) -> None:
        with hushed():
            self.disconnect()

    def load(self, description: str, flags: int = 0, **options: Any) -> int:
        """Add a robot from the text of its URDF, with the inertias given there."""
        flags |= pybullet.URDF_USE_INERTIA_FROM_FILE | pybullet.URDF_USE_IMPLICIT_CYLINDER
        with tempfile.TemporaryDirectory() as folder, hushed():
            path = Path(folder, "robot.urdf")
            path.write_text(for_pybullet(description, path.parent), encoding="utf-8")
            try:
                return int(self.loadURDF(str(path), flags=flags, **options))
            except pybullet.error as error:
                raise InputError("PyBullet cannot load this URDF") from error

    def add_box(
        self,
        half_size: Sequence[float],
        centre: Sequence[float],
        colour: Colour,
        solid: bool = True,
    ) -> int:
        """Add a box that stays where it is."""
        looks = self.createVisualShape(pybullet.GEOM_BOX, halfExtents=half_size, rgbaColor=colour)
        shape = self.createCollisionShape(pybullet.GEOM_BOX, halfExtents=half_size) if solid else -1
        return int(self.createMultiBody(0, shape, looks, centre))

    def add_dot(self, radius: float, colour: Colour) -> int:
        """Add a ball that is seen and not felt."""
        looks = self.createVisualShape(pybullet.GEOM_SPHERE, radius=radius, rgbaColor=colour)
        return int(self.createMultiBody(0, -1, looks))

    def move(self, body: int, position: Sequence[float], yaw: float = 0.0) -> None:
        self.resetBasePositionAndOrientation(
            body, position, (0, 0, np.sin(yaw / 2), np.cos(yaw / 2))
        )

    def photograph(
        self,
        target: Sequence[float],
        distance: float,
        yaw: float,
        pitch: float,
        size: tuple[int, int],
    ) -> NDArray[np.uint8]:
        """Render on the CPU, looking at `target`. Angles are in degrees."""
        width, height = size
        view = self.computeViewMatrixFromYawPitchRoll(target, distance, yaw, pitch, 0, 2)
        lens = self.computeProjectionMatrixFOV(40, width / height, distance / 20, distance * 5)
        pixels = self.getCameraImage(
            width,
            height,
            view,
            lens,
            lightDirection=(1, -1.5, 3),
            renderer=pybullet.ER_TINY_RENDERER,
            flags=pybullet.ER_NO_SEGMENTATION_MASK,
        )[2]
        return np.asarray(pixels, np.uint8).reshape(height, width, 4)[..., :3]
