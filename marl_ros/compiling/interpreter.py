"""Running kernels as plain Python, where pdb, print and IndexError work."""

from collections.abc import Callable
from functools import cache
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
    has_fields = type(value) in (np.ndarray, np.recarray) and value.dtype.names
    return value.view(_with_attributes(value.dtype), _Records) if has_fields else value


class _Records(np.ndarray):
    def __getattr__(self, name: str) -> Any:
        if name not in (self.dtype.names or ()):
            raise AttributeError(f"the records have no field '{name}'")
        return self[name]


@cache
def _with_attributes(dtype: Any) -> Any:
    """NumPy's own `record` is ten times slower, and hides fields with names such as `size`."""
    if dtype.subdtype:
        return np.dtype((_with_attributes(dtype.base), dtype.shape))
    if not dtype.names:
        return dtype
    kinds, offsets = zip(*(dtype.fields[name][:2] for name in dtype.names), strict=True)
    layout: Any = {
        "names": dtype.names,
        "formats": [*map(_with_attributes, kinds)],
        "offsets": offsets,
        "itemsize": dtype.itemsize,
    }
    members = {name: _field(name) for name in dtype.names} | {"__slots__": ()}
    return np.dtype((type("Record", (np.void,), members), np.dtype(layout)))


def _field(name: str) -> property:
    return property(lambda row: row[name], lambda row, value: row.__setitem__(name, value))
