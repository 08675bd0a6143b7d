"""A run's options, declared once for `marl-ros run`, the launch files and the nodes' parameters."""

from collections.abc import Sequence
from dataclasses import Field, dataclass, field, fields
from pathlib import Path
from typing import Any

from marl_ros.errors import InputError


def option(default: object, about: str, metavar: str | None = None, most: int | None = None) -> Any:
    """A field with its description. A count lies between 0 and `most`."""
    return field(default=default, metadata={"about": about, "metavar": metavar, "most": most})


@dataclass(frozen=True, kw_only=True)
class SharedOptions:
    """The options that reach every node as the user gave them."""

    commands: bool = option(True, "Whether the coordination graph's edges carry anything.")
    episodes: int = option(0, "Stop after this many episodes; 0 is never.", most=10**12)
    steps: int = option(0, "Stop with the episode that passes this step; 0 is never.", most=10**12)
    gui: bool = option(False, "Open PyBullet's own window.")
    driver: str | None = option(
        None,
        "What moves the robots: pybullet (the default) or model; "
        "for real ones ros2_control, feetech or diff_drive.",
        "NAME",
    )

    @property
    def on_hardware(self) -> bool:
        from marl_ros.physics.simulator import BACKENDS  # it imports NumPy, which --help does not

        return self.driver not in (None, *BACKENDS)


@dataclass(frozen=True)
class Request(SharedOptions):
    """What a user asks to have run."""

    scenario: str
    changes: Sequence[str] = ()
    policy: str | None = option(
        None, "A checkpoint, or blank. By default one is trained, and cached.", "FILE|blank"
    )
    learn: bool | None = option(None, "Learn online. By default only from blank tables.")
    out: Path | None = option(
        None, "Where to save what is learned. By default a new TASK-online.marl.", "FILE"
    )
    seed: int | None = option(
        None, "Decides episodes and exploration. By default 0, or the checkpoint's.", most=2**32 - 1
    )
    speed: str = option("1", "Simulated seconds per second, or max.", "X|max")
    gif: Path | None = option(None, "Film the first episodes.", "FILE")
    network: bool = option(False, "Let other computers discover a simulation.")
    python: bool = option(False, "Run uncompiled, and slowly, so that print and IndexError work.")
    agents: str | None = option(
        None, "Run only these agents here, with commas, or none. By default all.", "NAMES|none"
    )
    supervisor: bool | None = option(
        None, "Run the supervisor and driver here. By default they go with the first agent."
    )

    @property
    def learns(self) -> bool:
        return self.policy == "blank" if self.learn is None else self.learn

    @property
    def pace(self) -> float:
        """Simulated seconds per second, or 0 for no limit."""
        try:
            if self.speed == "max" or 0.001 <= float(self.speed) <= 1000:
                return 0.0 if self.speed == "max" else float(self.speed)
        except ValueError:
            pass
        raise InputError(
            f"speed: should be 'max' or a number from 0.001 to 1000 (got {self.speed!r})"
        )

    def __post_init__(self) -> None:
        if self.out and not self.learns:
            raise InputError(
                f"{self.out}: nothing is learned, so nothing would be saved; add --learn"
            )
        if (self.pace != 1 or self.gif or self.gui) and self.on_hardware:
            raise InputError(f"gif, gui and speed are for simulations, and {self.driver} is real")


OPTIONS: Sequence[Field[Any]] = [declared for declared in fields(Request) if declared.metadata]
