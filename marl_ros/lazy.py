"""Imports by name: of a package's own names on first use, and of a user's classes."""

import pkgutil
import sys
from collections.abc import Callable
from importlib import import_module
from typing import Any

from marl_ros.errors import InputError


def on_demand(package: str, **homes: str) -> Callable[[str], Any]:
    """The `__getattr__` of a package, which finds each name in its module."""

    def find(name: str) -> Any:
        if name not in homes:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        found = getattr(import_module(f"{package}.{homes[name]}"), name)
        setattr(sys.modules[package], name, found)
        return found

    return find


def users_class(name: str, base: type, key: str) -> Any:
    """The subclass of `base` that a scenario's `key` names as `package.module:Class`."""
    try:
        found = pkgutil.resolve_name(name)
    except (ImportError, AttributeError, ValueError, SyntaxError) as error:
        is_missing = isinstance(error, ModuleNotFoundError) and name.startswith(str(error.name))
        hint = "; install its package, or put the folder that holds it on PYTHONPATH" * is_missing
        raise InputError(f"{key}: cannot load '{name}': {error}{hint}") from error
    if not (isinstance(found, type) and issubclass(found, base)):
        raise InputError(f"{key}: '{name}' is not a {base.__name__}")
    if missing := sorted(getattr(found, "__abstractmethods__", ())):
        raise InputError(f"{key}: '{name}' lacks the methods {', '.join(missing)}")
    return found
