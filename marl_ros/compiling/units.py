"""Units of machine code: made once, kept on disk, and linked to each other as they are loaded."""

import fcntl
import gc
import hashlib
import inspect
import io
import os
import pickle
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache, partial
from pathlib import Path
from types import FunctionType
from typing import Any

import llvmlite.binding
import numba
import numpy as np
from numba import cloudpickle, types
from numba.core import sigutils
from numba.core.compiler import CompileResult
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import CPUDispatcher, cpu_target
from numba.core.runtime import rtsys

from marl_ros.compiling.digests import MARKS, Digest, Mark
from marl_ros.compiling.failures import untypable
from marl_ros.compiling.libraries import UnitLibrary
from marl_ros.compiling.references import passed
from marl_ros.errors import InputError
from marl_ros.files import cache_directory, replacing

Kinds = tuple[Any, ...]  # the Numba types of a function's arguments
_latest: dict[int, tuple[Any, object, object]] = {}


def bind(function: Callable[..., Any], arguments: tuple[object, ...]) -> Callable[..., Any]:
    rest = list(inspect.signature(function).parameters.values())[len(arguments) :]
    try:
        given = [passed(value) for value in (*arguments, *(other.annotation() for other in rest))]
    except (ValueError, TypeError, numba.NumbaError):
        raise untypable(arguments, numba.typeof) from None
    kinds, values, owners = zip(*given, strict=True)
    call: Any = partial(unit(function, kinds).entry_point, *values[: len(arguments)])
    call.owners = owners
    return call  # type: ignore[no-any-return]


class _Dispatcher(CPUDispatcher):
    def compile(self, sig: Any) -> Any:
        kinds = tuple(sigutils.normalize_signature(sig)[0])
        if kinds not in self.overloads:
            self.add_overload(unit(self.py_func, kinds))
        return unit(self.py_func, kinds).entry_point


@cache
def dispatcher(function: Any) -> Any:
    """Numba's own dispatch is quicker, but passes tuples by value, so it could share no unit."""
    if any(MARKS.get(met, Mark()).apart for met in Digest([function], whole=False).reached):
        return partial(_call_by_reference, function)
    return _Dispatcher(function, targetoptions={"nopython": True})


def _passed_again(value: object) -> tuple[Any, object, object]:
    """`passed`, remembered for the latest named tuples, whose types are slow to work out."""
    if not hasattr(value, "_fields"):
        return passed(value)
    if id(value) not in _latest:  # which holds the tuple, so that its id stays its own
        if len(_latest) >= 8:
            del _latest[next(iter(_latest))]
        _latest[id(value)] = passed(value)
    return _latest[id(value)]


def _call_by_reference(function: Any, *arguments: object, **named: object) -> Any:
    given = inspect.signature(function).bind(*arguments, **named)
    given.apply_defaults()
    kinds, values, _owners = zip(*map(_passed_again, given.args), strict=True)
    return unit(function, kinds).entry_point(*values)


@cache
@global_compiler_lock
def unit(function: Any, kinds: Kinds) -> Any:
    """Numba's result for a function with arguments of these types, from the cache if it can be."""
    digest = Digest([function, _toolchain(), *map(str, kinds), *_classes(kinds)], whole=False)
    name = f"{function.__name__}_{digest.hexdigest()}"
    path, reached = cache_directory() / "compiled" / name, list(digest.reached)
    rtsys.initialize(cpu_target.target_context)
    if found := _load(path, reached):
        return found
    with _alone_with(path):  # nodes that start together compile it only once
        return _load(path, reached) or _save(path, reached, _compile(function, kinds, name))


def link(function: Any, kinds: Kinds) -> str:
    """Give a unit the symbol by which others call it, which does not depend on its code."""
    result = unit(function, kinds)
    identity = repr((function.__module__, function.__qualname__, *map(str, kinds)))
    symbol = f"marl_ros_{hashlib.sha256(identity.encode()).hexdigest()[:24]}"
    address = result.library.get_pointer_to_function(result.fndesc.llvm_func_name)
    llvmlite.binding.add_symbol(symbol, address)
    return symbol


def _compile(function: Any, kinds: Kinds, name: str) -> Any:
    from marl_ros.compiling.calls import translate

    named = FunctionType(
        function.__code__, function.__globals__, None, function.__defaults__, function.__closure__
    )
    named.__qualname__ = name  # so that no two units have the same symbols
    library = UnitLibrary(name, before_emitting=link)
    with ExitStack() as stack:
        if gc.isenabled():  # it would take a tenth of the time, and find little
            gc.disable()
            stack.callback(gc.enable)
        result = translate(named, kinds, library, nrt=True, release_gil=True)
    for environment in result._find_referenced_environments():  # `print` needs its kernel's
        library.codegen.set_env(environment.env_name, environment)
    return result


def _save(path: Path, reached: list[Any], result: Any) -> Any:
    """Classes and functions are stored as their numbers in `reached`: not all can be imported."""
    if result.library.has_dynamic_globals:  # addresses that hold for this process alone
        return result
    numbers, stream = {id(value): k for k, value in enumerate(reached)}, io.BytesIO()

    class Pickler(cloudpickle.Pickler):
        def persistent_id(self, value: object) -> int | None:
            return numbers.get(id(value))

    Pickler(stream).dump((result.library.imports, result._reduce()))
    with suppress(InputError), replacing(path) as file:  # a read-only cache is no error
        file.write(hashlib.sha256(stream.getvalue()).digest() + stream.getvalue())
    return result


def _load(path: Path, reached: list[Any]) -> Any:
    """None if the file is missing or damaged, or if a unit that it calls now returns another type.

    This imports neither Numba's whole library nor SciPy, which would be half of a node's start.
    """
    try:
        content = path.read_bytes()
    except OSError:
        return None
    if hashlib.sha256(content[32:]).digest() != content[:32]:
        return None

    class Unpickler(pickle.Unpickler):
        def persistent_load(self, number: int) -> Any:
            return reached[number]

    imports, reduced = Unpickler(io.BytesIO(content[32:])).load()
    if any(unit(*call).signature.return_type != returned for *call, returned in imports):
        return None
    for function, kinds, _ in imports:
        link(function, kinds)
    return CompileResult._rebuild(cpu_target.target_context, *reduced)


@contextmanager
def _alone_with(path: Path) -> Iterator[None]:
    with ExitStack() as stack:
        with suppress(OSError):  # nothing is written to a read-only cache
            path.parent.mkdir(parents=True, exist_ok=True)
            fcntl.flock(stack.enter_context(path.with_suffix(".lock").open("w")), fcntl.LOCK_EX)
        yield


def _classes(kinds: Any) -> Iterator[type]:
    for kind in kinds:
        if hasattr(kind, "instance_class"):
            yield kind.instance_class
        if isinstance(kind, types.BaseTuple):
            yield from _classes(kind)


@cache
def _toolchain() -> str:
    """All else that decides what machine code comes out."""
    files = (
        Path(__file__).with_name(f"{name}.py")
        for name in ("calls", "libraries", "references", "vectors")
    )
    facts = (
        [file.read_bytes() for file in files],
        [sys.version, numba.__version__, llvmlite.__version__, np.__version__],
        sorted(pair for pair in os.environ.items() if pair[0].startswith("NUMBA_")),
        cpu_target.target_context.codegen().magic_tuple(),
    )
    return hashlib.sha256(repr(facts).encode()).hexdigest()
