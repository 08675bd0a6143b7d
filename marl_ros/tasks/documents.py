"""The part of reading a scenario that needs no task, and so no compiler. A guard uses it."""

from collections.abc import Mapping
from functools import reduce
from typing import Any

from pydantic import Field

from marl_ros.config import Settings, parse_yaml
from marl_ros.coordination.topics import RosName
from marl_ros.errors import InputError

Document = Mapping[str, Any]


class TopicSettings(Settings):
    namespace: RosName = "team"
    remap: dict[RosName, RosName] = Field(default={})  # from a topic's usual name to yours

    def topic(self, name: str) -> str:
        """The full name of one of the scenario's topics."""

        def full(topic: str) -> str:
            return topic if topic.startswith("/") else f"/{self.namespace.strip('/')}/{topic}"

        return {full(old): full(new) for old, new in self.remap.items()}.get(full(name), full(name))


def parse_change(text: str) -> dict[str, Any]:
    """A `key=value` of `--set`, as a document."""
    key, equals, value = text.partition("=")
    if not equals:
        raise InputError(f"--set {text}: expected key=value, such as learning.discount=0.9")
    *sections, name = key.strip().split(".")
    change = {name: parse_yaml(value, f"--set {key}")}
    return reduce(lambda inner, section: {section: inner}, reversed(sections), change)


def merged(base: Document, over: Document) -> Document:
    """`base`, with the keys of `over` in place of its own, section by section."""
    result = dict(base)
    for key, value in over.items():
        if isinstance(base.get(key), dict) and isinstance(value, dict | None):
            value = merged(base[key], value or {})  # None: all its lines are commented out
        result[key] = value
    return result
