"""Digests of code: of functions' bytecode, and of every function and constant that they name.

Comments, the wording of docstrings and code that is not reached make no difference.
"""

import dis
import hashlib
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from enum import Enum
from functools import cache
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any, NamedTuple

import numpy as np

_PLAIN = (type(None), int, float, complex, str, bytes, range, slice, Enum, np.generic, np.dtype)
_WRAPPED = ("__wrapped__", "__func__", "fget", "func")  # where decorators keep a function


class Mark(NamedTuple):
    """How a kernel was declared."""

    apart: bool = False
    variant: Callable[..., Any] | None = None


MARKS: dict[Any, Mark] = {}


def code_digest(*roots: object) -> str:
    """Of these functions, classes or objects' classes, and all the code that they can reach.

    Installed libraries count by name alone, unless they hold kernels or one of the roots. Imports
    inside functions are not followed.
    """
    return Digest(roots, whole=True).hexdigest()


class Digest:
    """Unless `whole`, it leaves out `@apart` callees, and tuples' methods that nothing names."""

    def __init__(self, roots: Iterable[object], whole: bool) -> None:
        roots = list(roots)
        self.reached: dict[Any, int] = {}  # functions and classes, numbered as they were met
        self._whole, self._hash = whole, hashlib.sha256()
        self._packages = {_package(value) for value in (*MARKS, *roots)}
        self._attributes: set[str] = set()
        self._methods: list[tuple[str, object]] = []  # that nothing has named so far
        for root in roots:
            self._add(root, is_root=True)
        while named := [pair for pair in self._methods if pair[0] in self._attributes]:
            self._methods = [pair for pair in self._methods if pair[0] not in self._attributes]
            self._add(named)

    def hexdigest(self) -> str:
        return self._hash.hexdigest()[:24]

    def _note(self, *facts: object) -> None:
        self._hash.update(repr(facts).encode())

    def _add(self, value: Any, is_root: bool = False) -> None:
        if isinstance(value, _PLAIN):
            self._note(value)
        elif isinstance(value, np.ndarray):
            self._note(value.dtype, value.shape, value.dtype.hasobject or value.tobytes())
        elif isinstance(value, set | frozenset):
            self._note(sorted(repr(member) for member in value if isinstance(member, _PLAIN)))
        elif isinstance(value, tuple | list | Mapping):
            self._note(len(value))
            for member in (type(value), *(value.items() if isinstance(value, Mapping) else value)):
                self._add(member)
        elif isinstance(value, FunctionType | type):
            self._add_definition(value, is_root)
        else:
            inner = (getattr(value, name, None) for name in _WRAPPED)
            self._add(next((f for f in inner if isinstance(f, FunctionType)), type(value)))

    def _add_definition(self, value: Any, is_root: bool) -> None:
        is_new = value not in self.reached
        self._note(self.reached.setdefault(value, len(self.reached)), value.__qualname__)
        if not is_new:
            return
        mark = MARKS.get(value)
        self._note(value.__module__, mark and mark.apart)
        if isinstance(value, type):
            self._add_class(value)
        elif mark and mark.apart and not (is_root or self._whole):
            return
        elif mark or self._is_own(value.__module__):
            self._add((value.__defaults__, value.__kwdefaults__, mark and mark.variant))
            self._add([cell.cell_contents for cell in value.__closure__ or ()])
            self._add_code(value.__code__, value)

    def _add_class(self, kind: type) -> None:
        self._note(getattr(kind, "_fields", None))
        if issubclass(kind, Enum):
            self._note(list(kind))
        for base in filter(lambda base: self._is_own(base.__module__), kind.__mro__):
            for name, member in vars(base).items():
                if issubclass(kind, tuple) and not self._whole:
                    self._methods += [(name, member)] * isinstance(member, FunctionType)
                elif isinstance(member, FunctionType) or not name.startswith("__"):
                    self._add((name, member))

    def _add_code(self, code: CodeType, function: FunctionType) -> None:
        self._note(code.co_code, code.co_names, code.co_varnames, code.co_argcount, code.co_flags)
        for k, constant in enumerate(code.co_consts):
            if isinstance(constant, CodeType):
                self._add_code(constant, function)
            elif k > 0 or not isinstance(constant, str) or constant is not function.__doc__:
                self._add(constant)
        named = list(self._named(function.__globals__, code.co_names, ()))
        self._add(named)
        if any(
            isinstance(value, FunctionType) and MARKS.get(value, Mark()).apart for value in named
        ):
            # Calling `advance(world)` must not count as naming `world.advance`. `dis` is slow.
            uses = dis.get_instructions(code)
            self._attributes |= {u.argval for u in uses if u.opname in ("LOAD_ATTR", "LOAD_METHOD")}
        else:
            self._attributes.update(code.co_names)

    def _named(
        self, scope: Mapping[str, Any], names: tuple[str, ...], within: tuple[ModuleType, ...]
    ) -> Iterator[object]:
        """The values that these names have in a scope, and in the modules that they name there."""
        is_own = not within or self._is_own(within[-1].__name__)
        for value in (scope[name] for name in names if name in scope):
            if isinstance(value, ModuleType):
                yield value.__name__
                if value not in within:
                    if self._is_own(value.__name__):  # which may import its names on first use
                        for name in set(names).intersection(getattr(value, "__all__", ())):
                            getattr(value, name)
                    yield from self._named(vars(value), names, (*within, value))
            elif is_own or isinstance(value, int | float | tuple | np.ndarray):
                yield value

    def _is_own(self, module: str | None) -> bool:
        if not module or module.startswith(__package__):
            return False
        package = module.partition(".")[0]
        return package not in sys.stdlib_module_names and (
            package in self._packages or not _is_library(package)
        )


@cache
def _is_library(package: str) -> bool:
    """Whether it lies where a package manager has put it."""
    module = sys.modules.get(package)
    places = [*getattr(module, "__path__", ()), getattr(module, "__file__", None)]
    if not places[0]:
        return True
    folder = Path(places[0]).parent
    return folder.name.endswith("-packages") or any(folder.glob("*.dist-info"))


def _package(value: object) -> str:
    return str(getattr(value, "__module__", "")).partition(".")[0]
