"""How this package uses Numba.

A `@kernel` is a plain function that compiled code may call, and `@kernels` does the same for the
methods of a named tuple. That is how one compiled loop serves every task and learner: it calls
`world.advance()`, and is compiled for whichever world it is given. Kernels allocate nothing, so
they run without reference counting, which would otherwise dominate the loop.

From Python, call `compiled(function)` or `bound`; those functions may allocate. Numba's disk cache
notices edits to a function's own file only, so each entry point is cached under a digest of every
file whose kernels it can reach.
"""

import hashlib
import inspect
import sys
from collections.abc import Callable, Iterable
from functools import cache, partial, wraps
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any, TypeVar

import numba
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys
from numba.core.types import BaseNamedTuple
from numba.extending import overload, overload_method, register_jitable

from marl_ros.files import cache_directory, locked

Function = TypeVar("Function", bound=Callable[..., Any])
Class = TypeVar("Class", bound=type)

_OPTIONS: Any = {
    "_nrt": False,
    "forceinline": True,
    "no_cfunc_wrapper": True,
    "error_model": "numpy",
}
_kernel_modules: set[str] = set()
_methods: dict[str, FunctionType] = {}


def kernel(function: Function) -> Function:
    """Let compiled code call `function`, which must not allocate arrays."""
    _kernel_modules.add(function.__module__)
    return register_jitable(**_OPTIONS)(function)


def kernel_or(variant: Callable[..., Any]) -> Callable[[Function], Function]:
    """As `kernel`, unless `variant` makes another function for the arguments' Numba types."""

    def declare(function: Function) -> Function:
        _kernel_modules.add(function.__module__)
        choose = wraps(function)(lambda *types: variant(*types) or function)
        overload(function, strict=False, jit_options=_OPTIONS)(choose)
        return function

    return declare


def kernels(named_tuple: Class) -> Class:
    """Let compiled code call the methods of a named tuple, as kernels.

    Numba takes a method's name before a field's, so no named tuple may use it for a field.
    """
    _kernel_modules.add(named_tuple.__module__)
    for name, member in vars(named_tuple).items():
        if isinstance(member, FunctionType) and not name.startswith("_"):
            _expose_method(member)
    return named_tuple


def compiled(function: Function) -> Function:
    """`function` as machine code, callable from Python and kept on disk between runs."""
    return _dispatcher(function, _cache_folder(function.__module__))  # type: ignore[no-any-return]


def bound(function: Callable[..., Any], *arguments: object) -> Callable[..., Any]:
    """`function` compiled now for its first arguments; the rest are annotated int, float or bool.

    Use this where `function` calls methods of its arguments, whose files the cache must watch too.
    Calls skip Numba's type dispatch, which is slow for large tuples.
    """
    rest = list(inspect.signature(function).parameters.values())[len(arguments) :]
    types = tuple(map(numba.typeof, [*arguments, *(other.annotation() for other in rest)]))
    folder = _cache_folder(function.__module__, *sorted(_tuple_homes(arguments)))
    with locked(folder / function.__name__):  # nodes that start together compile it only once
        return partial(_dispatcher(function, folder).compile(types), *arguments)


def _expose_method(method: FunctionType) -> None:
    """Numba knows all named tuples as one type, so a name is declared once, for all of them."""
    name = method.__name__

    @wraps(method)
    def implementation(self: Any, *arguments: Any) -> Any:
        return getattr(self.instance_class, name)

    first = _methods.setdefault(name, method)
    if first is method:
        options: dict[str, Any] = {"strict": False, "jit_options": _OPTIONS}
        overload_method(BaseNamedTuple, name, **options)(implementation)
    elif first.__code__.co_argcount != method.__code__.co_argcount:
        raise TypeError(f"{method.__qualname__} must take the arguments of {first.__qualname__}")


@cache
def _cache_folder(*modules: str) -> Path:
    digest = hashlib.sha256()
    for name in sorted(_reachable({__name__, *modules})):
        digest.update(Path(str(sys.modules[name].__file__)).read_bytes())
    return cache_directory() / "numba" / digest.hexdigest()[:16]


class _Cache(FunctionCache):
    def load_overload(self, signature: Any, context: Any) -> Any:
        """Without first importing Numba's whole library and SciPy, which only compiling needs.

        That would be half of every node's start, and of every short command.
        """
        rtsys.initialize(context)
        return self._load_overload(signature, context)


@cache
def _dispatcher(function: Any, folder: Path) -> Any:
    dispatcher: Any = numba.njit(nogil=True, error_model="numpy")(function)
    config: Any = numba.config
    usual, config.CACHE_DIR = config.CACHE_DIR, str(folder)
    try:
        dispatcher._cache = _Cache(function)
    finally:
        config.CACHE_DIR = usual
    return dispatcher


def _homes(values: Iterable[object]) -> set[str]:
    """The modules with kernels that these values are, or come from."""
    return _kernel_modules.intersection(
        value.__name__ if isinstance(value, ModuleType) else getattr(value, "__module__", "")
        for value in values
    )


def _tuple_homes(values: tuple[object, ...]) -> set[str]:
    return _homes(values).union(*(_tuple_homes(v) for v in values if isinstance(v, tuple)))


def _reachable(modules: set[str]) -> set[str]:
    wider = modules.union(*(_homes(vars(sys.modules[name]).values()) for name in modules))
    return modules if wider == modules else _reachable(wider)
