"""What a user asks to have run, from the command line or a launch file."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from marl_ros.errors import InputError
from marl_ros.physics.simulator import BACKENDS


@dataclass(frozen=True)
class Request:
    """What a user asks for. Fields that `Parameters` has too mean the same."""

    scenario: str
    changes: Sequence[str] = ()
    policy: str | None = None  # a checkpoint, or "blank"; by default one is trained and cached
    learn: bool | None = None  # by default, only from blank tables
    out: Path | None = None
    commands: bool = True
    driver: str | None = None
    seed: int | None = None
    speed: str = "1"
    episodes: int = 0
    steps: int = 0
    gui: bool = False
    gif: Path | None = None
    network: bool = False
    agents: str | None = None  # those to run here, with commas, or "none"; by default all
    supervisor: bool | None = None  # whether it runs here; by default with the first agent

    @property
    def on_hardware(self) -> bool:
        return self.driver not in (None, *BACKENDS)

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
