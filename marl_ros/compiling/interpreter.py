"""Running kernels as plain Python, where pdb, print and IndexError work."""

from collections.abc import Callable
from typing import Any

import numpy as np


def interpret(function: Callable[..., Any], *first: object) -> Callable[..., Any]:
    """`function` with its first arguments given, and the arithmetic of compiled code."""
    given = tuple(map(interpreted, first))

    def call(*rest: object) -> Any:
        with np.errstate(all="ignore"):  # random streams overflow on purpose
            return function(*given, *map(interpreted, rest))

    return call


def interpreted(value: Any) -> Any:
    """The same arrays, with records whose fields are attributes, as they are in compiled code."""
    if isinstance(value, tuple):
        return getattr(value, "_make", tuple)(map(interpreted, value))
    has_fields = isinstance(value, np.ndarray) and value.dtype.names
    return value.view(np.recarray) if has_fields else value
