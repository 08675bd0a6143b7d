"""The keys of a scenario's `hardware` section that every driver reads. No policy depends on it."""

from pydantic import Field

from marl_ros.config import Settings

SHORTEST_TIMEOUT = 0.25  # s
TIMEOUT_STEPS = 2.5


class HardwareSettings(Settings):
    timeout: float | None = Field(default=None, ge=0.02, le=5)  # s of silence that stop the robots
    resume_within: float = Field(default=2.0, ge=0, le=600)  # s; a longer silence needs /enable
    exploration: float = Field(default=0.0, ge=0, le=0.2)  # ε while learning online
    save_every: float = Field(default=30.0, ge=0.1, le=3600)  # s, while learning online

    def silence(self, period: float) -> float:
        """How long a sensor or an agent may be silent, in seconds."""
        return self.timeout or max(SHORTEST_TIMEOUT, TIMEOUT_STEPS * period)
