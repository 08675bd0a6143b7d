"""A package's names that are imported on first use, so that only their users wait for them."""

import sys
from collections.abc import Callable
from importlib import import_module
from typing import Any


def on_demand(package: str, **homes: str) -> Callable[[str], Any]:
    """The `__getattr__` of a package, which finds each name in its module."""

    def find(name: str) -> Any:
        if name not in homes:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        found = getattr(import_module(f"{package}.{homes[name]}"), name)
        setattr(sys.modules[package], name, found)
        return found

    return find
