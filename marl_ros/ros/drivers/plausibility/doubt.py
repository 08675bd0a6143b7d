"""A fault that is remembered, so that one which comes and goes counts as lasting."""

import math

REMEMBERED = 1.5  # s after it was last seen


class Doubt:
    def __init__(self) -> None:
        self._cause, self._until = "", -math.inf

    def add(self, cause: str, now: float) -> None:
        """The first cause stands for as long as others follow it."""
        self._cause, self._until = self.cause(now) or cause, now + REMEMBERED

    def cause(self, now: float) -> str | None:
        return self._cause if now < self._until else None
