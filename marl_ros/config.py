"""Reading users' YAML into validated settings, with errors that name the file, key and cause."""

import re
from collections.abc import Hashable
from pathlib import Path
from typing import Any, TypeVar, get_args

import yaml
from pydantic import BaseModel, ConfigDict, ValidationError, ValidationInfo, field_validator

from marl_ros.errors import InputError, suggest

MOST_CHARACTERS, MOST_LEVELS = 1_000_000, 32
MOST_FAULTS = 10  # listed in one error


class Settings(BaseModel):
    """A section of a document. Unknown keys and non-finite numbers are errors."""

    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        allow_inf_nan=False,
        coerce_numbers_to_str=True,
        defer_build=True,
    )

    @field_validator("*", mode="before")
    @classmethod
    def _no_truth_for_a_number(cls, value: object, info: ValidationInfo) -> object:
        expected = cls.model_fields[str(info.field_name)].annotation
        if isinstance(value, bool) and expected in (int, float):
            raise ValueError("should be a number")
        return value


Model = TypeVar("Model", bound=BaseModel)
_ODD_SPACES = {"\t": "tab", "\xa0": "no-break space"}


class _Loader(yaml.CSafeLoader):
    """Reads numbers as people mean them (`1e-3`, `010`) and refuses a key given twice."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Hashable, Any]:
        seen = set()
        for key, _ in node.value:
            if str(key.value) in seen:
                problem = f"'{key.value}' is given twice"
                raise yaml.MarkedYAMLError(problem=problem, problem_mark=key.start_mark)
            seen.add(str(key.value))
        return super().construct_mapping(node, deep)

    def construct_decimal(self, node: yaml.ScalarNode) -> int | str:
        digits = node.value.replace("_", "")
        return int(digits) if re.fullmatch(r"[-+]?\d+", digits) else node.value


_Loader.add_constructor("tag:yaml.org,2002:int", _Loader.construct_decimal)
_Loader.add_implicit_resolver(
    "tag:yaml.org,2002:float", re.compile(r"[-+]?(\d+\.?\d*|\.\d+)[eE][-+]?\d+$"), "-+.0123456789"
)


def parse_yaml(text: str | bytes, source: str) -> Any:
    """The value that `text` spells; `source` names it in errors."""
    try:
        _check_extent(text, source)
        return yaml.load(text, _Loader)
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark
        line = f"line {mark.line + 1}: " if mark else ""
        lines = (text if isinstance(text, str) else text.decode(errors="replace")).splitlines()
        nearby = "".join(lines[: mark.line + 1][-2:]) if mark else ""
        odd = [name for space, name in _ODD_SPACES.items() if space in nearby]
        hint = f" (indent with spaces, and put one after a colon, not a {odd[0]})" if odd else ""
        raise InputError(f"{source}: {line}{error.problem}{hint}") from error
    except InputError:
        raise
    except (yaml.YAMLError, ValueError) as error:
        raise InputError(f"{source}: not YAML in UTF-8: {str(error).splitlines()[0]}") from error


def _check_extent(text: str | bytes, source: str) -> None:
    """Refuse a document that is too long or too deep, before it is built."""
    too_long = f"{source}: YAML may have at most {MOST_CHARACTERS:,} characters"
    if len(text) > MOST_CHARACTERS:
        raise InputError(too_long)
    length, deepest = 0, 0  # so far, with each alias written out
    unclosed: list[tuple[str | None, int, int]] = []  # each one's anchor, and those two before it
    anchored: dict[str | None, tuple[int, int]] = {}  # each one's length, and its own depth
    for event in yaml.parse(text, _Loader):
        if isinstance(event, yaml.ScalarEvent):
            anchored[event.anchor] = len(event.value) + 1, 0
            length += len(event.value) + 1
        elif isinstance(event, yaml.CollectionStartEvent):
            anchored[event.anchor] = MOST_CHARACTERS, 0  # endless, if it holds itself
            unclosed.append((event.anchor, length, deepest))
            length, deepest = length + 1, len(unclosed)
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, start, deepest_before = unclosed.pop()
            anchored[anchor] = length - start, deepest - len(unclosed)
            deepest = max(deepest, deepest_before)
        elif isinstance(event, yaml.AliasEvent):
            added, depth = anchored.get(event.anchor, (0, 0))
            length, deepest = length + added, max(deepest, len(unclosed) + depth)
        if length > MOST_CHARACTERS:
            raise InputError(f"{too_long}, with its aliases written out")
        if deepest > MOST_LEVELS:
            raise InputError(f"{source}: YAML may be nested at most {MOST_LEVELS} deep")


def read_yaml(path: Path) -> dict[str, Any]:
    """The mapping in a YAML file."""
    try:
        with path.open("rb") as stream:
            document = parse_yaml(stream.read(MOST_CHARACTERS + 1), str(path))
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    if not isinstance(document, dict):
        raise InputError(f"{path}: expected lines of 'key: value'")
    return document


def validate(model: type[Model], document: object, source: str) -> Model:
    """`document` as a `model`, or an error with a line for each fault."""
    try:
        return model.model_validate(document)
    except ValidationError as error:
        faults = (_explain(model, fault) for fault in error.errors()[:MOST_FAULTS])
        raise InputError("\n".join(f"{source}: {fault}" for fault in faults)) from error


def _explain(model: type[BaseModel], fault: Any) -> str:
    key = ".".join(str(part) for part in fault["loc"])
    if fault["type"] == "extra_forbidden":
        return f"{key}: unknown key; {_nearest_key(model, fault['loc'])}"
    cause = fault["msg"].removeprefix("Value error, ").removeprefix("Input ")
    if not isinstance(fault["input"], dict | list):
        cause += f" (got {fault['input']!r})"
    return f"{key}: {cause}" if key else cause


def _keys(model: type[BaseModel]) -> list[tuple[str, ...]]:
    """The path of every key that a model takes, at any depth."""
    paths: list[tuple[str, ...]] = []
    for name, field in model.model_fields.items():
        paths.append((field.alias or name,))
        for inner in (field.annotation, *get_args(field.annotation)):
            if not get_args(inner) and isinstance(inner, type) and issubclass(inner, BaseModel):
                paths += [(field.alias or name, *path) for path in _keys(inner)]
    return paths


def _nearest_key(model: type[BaseModel], location: tuple[str | int, ...]) -> str:
    *section, name = (
        str(part) for part in location if isinstance(part, str) or part == location[-1]
    )
    paths = _keys(model)
    if elsewhere := [path for path in paths if path[-1] == name]:
        return f"did you mean '{'.'.join(elsewhere[0])}'?"
    return suggest(name, [path[-1] for path in paths if list(path[:-1]) == section])
