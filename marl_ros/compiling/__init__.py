"""How this package uses Numba, which is imported only once something has to run compiled.

A `@kernel` is a plain function that compiled code may call, and `@kernels` does the same for the
methods of a named tuple. That is how one loop serves every task and learner: it calls
`world.advance()`, and is compiled for whichever world it is given.

From Python, call `bound` or `compiled(function)`. Each makes a *unit*: one piece of machine code
with all the kernels that it calls, kept on disk under a digest of their code and constants. A
function marked `@apart` is always a unit of its own, which its callers share.
"""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from types import FunctionType
from typing import Any, TypeVar

from marl_ros.compiling.digests import MARKS, Mark, code_digest
from marl_ros.compiling.interpreter import interpret

__all__ = ["apart", "bound", "code_digest", "compiled", "kernel", "kernels", "with_defaults"]

Function = TypeVar("Function", bound=Callable[..., Any])
Class = TypeVar("Class", bound=type)
Value = TypeVar("Value")

PYTHON = "MARL_ROS_PYTHON"  # while this environment variable is 1, nothing is compiled


def kernel(function: Function) -> Function:
    """Let compiled code call `function`. It is fastest if it creates no arrays."""
    MARKS[function] = Mark()
    return function


def kernel_or(variant: Callable[..., Any]) -> Callable[[Function], Function]:
    """As `kernel`, unless `variant` makes another function for the arguments' Numba types."""

    def declare(function: Function) -> Function:
        MARKS[function] = Mark(variant=variant)
        return function

    return declare


def kernels(named_tuple: Class) -> Class:
    """Let compiled code call the methods of a named tuple, as kernels."""
    for name, member in vars(named_tuple).items():
        if isinstance(member, FunctionType) and name not in ("_replace", "_asdict"):
            kernel(member)
    return named_tuple


def apart(function: Function) -> Function:
    """A kernel that is compiled once for all its callers. Editing it recompiles none of them."""
    MARKS[function] = Mark(apart=True)
    return function


def with_defaults(named_tuple: Value, defaults: type) -> Value:
    """`named_tuple`, with those methods of the `@kernels` class `defaults` that it lacks."""
    completed: Any = _completed(type(named_tuple), defaults)  # type: ignore[arg-type]
    return completed._make(named_tuple)  # type: ignore[no-any-return]


def compiled(function: Function) -> Function:
    """`function` as machine code, for whatever arguments it is then called with."""
    if not is_compiling():
        return interpret(function)  # type: ignore[return-value]
    from marl_ros.compiling.units import dispatcher

    return dispatcher(function)  # type: ignore[no-any-return]


def bound(function: Callable[..., Any], *arguments: object) -> Callable[..., Any]:
    """`function` compiled now for its first arguments; the rest are annotated int, float or bool.

    Calls cost the same however large those first arguments are.
    """
    if not is_compiling():
        return interpret(function, *arguments)
    from marl_ros.compiling.units import bind

    return bind(function, arguments)


def is_compiling() -> bool:
    return os.environ.get(PYTHON) != "1"


@contextmanager
def uncompiled() -> Iterator[None]:
    """What is bound in here runs as plain Python, as do the nodes that are started in here."""
    before, os.environ[PYTHON] = os.environ.get(PYTHON, "0"), "1"
    try:
        yield
    finally:
        os.environ[PYTHON] = before


@cache
def _completed(kind: type, defaults: type) -> type:
    missing = {name: method for name, method in vars(defaults).items() if not hasattr(kind, name)}
    methods = {name: method for name, method in missing.items() if callable(method)}
    own = {"__module__": kind.__module__, "__slots__": ()}
    return type(kind.__name__, (kind,), methods | own) if methods else kind
