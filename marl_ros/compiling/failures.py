"""From Numba's pages of errors to a few lines: the user's file and line, the cause, the remedy."""

import inspect
import linecache
import re
import textwrap
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from marl_ros.errors import InputError

_NOT_USERS = tuple(f"{Path(file).parents[k]}/" for file, k in ((__file__, 1), (np.__file__, 0)))
_OTHERWISE = "Write it with numbers, tuples, arrays and loops"
# Numba's words, then the cause and the remedy in ours.
_KNOWN = (
    (
        r"Unknown attribute '(\w+)' of type (\w+)[#(]",
        r"\2 has no field or method '\1'",
        "Check its spelling, and that a class with methods is marked @kernels",
    ),
    (
        r"Field '(\w+)' was not found",
        r"the record has no field '\1'",
        "Check its spelling, or add it to the record",
    ),
    (
        r"Untyped global name '(\w+)'.*<class 'function'>",
        r"\1 is a plain Python function",
        "Mark it @kernel",
    ),
    (
        r"Untyped global name '(\w+)'.*<class '([\w.]+)'>",
        r"\1 is a \2, which compiled code cannot read",
        "Make it a number, a tuple or a NumPy array",
    ),
    (
        r"unexpected keyword argument|>>> \w+\(.*, axis=",
        "Numba does not take this keyword argument (such as axis=) here",
        "Loop over the rows, and call it on each",
    ),
    (
        r"Cannot unify (.*) and (.*) for '(\w+)",
        r"\3 is \1 in one place and \2 in another",
        "Give it one type throughout",
    ),
    (
        r"(?s)No implementation of function.*?>>> ([^\n]*)",
        r"Numba has no \1",
        "Give it arguments of other types, or write it with numbers, tuples, arrays and loops",
    ),
)
_failures: list["CompileError"] = []


class CompileError(InputError):
    def __init__(self, places: list[tuple[str, int]], cause: str, remedy: str) -> None:
        """`places` are files and lines, from the failure outwards through its callers."""
        self.places, self.cause, self.remedy = places, cause, remedy
        self.token = f"<failure {len(_failures)}>"  # stands for it inside a caller's error
        _failures.append(self)

    def __reduce__(self) -> Any:
        return InputError, (str(self),)

    def __str__(self) -> str:
        users = (place for place in self.places if is_users(place[0]))
        file, line = next(users, self.places[0])
        return (
            f"{file}:{line}: cannot compile this line\n"
            f"    {linecache.getline(file, line).strip()}\n"
            f"{textwrap.shorten(self.cause, 300)}.\n"
            f"{self.remedy}; or run uncompiled, with --python."
        )


def is_users(file: str) -> bool:
    return not file.startswith(_NOT_USERS)


def diagnose(function: Any, error: Exception) -> CompileError:
    code, text = function.__code__, re.sub(r"\x1b\[[\d;]*m", "", str(error))
    lines = re.findall(rf"{re.escape(Path(code.co_filename).name)}(?: \(|\", line )(\d+)", text)
    if isinstance(error, KeyError):  # how Numba refuses a record's field, with no line
        source, first = inspect.getsourcelines(code)
        lines = [first + k for k, line in enumerate(source) if f".{error.args[0]}" in line]
        text = f"Field {error} was not found"
    places = [(code.co_filename, int(line)) for line in lines[:1]]
    if inner := re.search(r"<failure (\d+)>", text):
        failure = _failures[int(inner[1])]
        return CompileError(failure.places + places, failure.cause, failure.remedy)
    if "re-entrant" in text:  # the line is in the caller's error
        return CompileError([], "it calls itself", "Write it as a loop")
    place = places[0] if places else (code.co_filename, code.co_firstlineno)
    text = re.sub(r"Record\(.*?;\d+;(True|False)\)", "record", text)
    text = re.sub(r"Literal\[(\w+)\]\(.*?\)", r"\1", text)
    for pattern, cause, remedy in _KNOWN:
        if match := re.search(pattern, text):
            return CompileError([place], match.expand(cause), remedy)
    said = (line for line in text.splitlines() if line.strip() and not line.startswith("Failed in"))
    return CompileError([place], next(said, type(error).__name__).rstrip("."), _OTHERWISE)


def untypable(values: tuple[Any, ...], typeof: Callable[[Any], Any]) -> InputError:
    """Name the field that compiled code cannot take, in a tuple that it has refused."""
    for name, value in zip(getattr(values, "_fields", range(len(values))), values, strict=True):
        try:
            typeof(value)
        except Exception:
            if hasattr(value, "_fields"):
                return untypable(value, typeof)
            return InputError(
                f"{type(values).__name__}.{name} is a {type(value).__name__}, which compiled code "
                "cannot take. Make it a number, a tuple or a NumPy array; or run with --python."
            )
    raise TypeError("the arguments that are not bound must be annotated int, float or bool")
