"""From the `learner` of a scenario to its class."""

from collections.abc import Mapping

from marl_ros.coordination.agent import Learner
from marl_ros.errors import InputError, suggest
from marl_ros.lazy import users_class


def learner_class(name: str, known: Mapping[str, type[Learner]]) -> type[Learner]:
    """One of those `known`, or anyone's as `package.module:Class`."""
    if name in known:
        return known[name]
    if ":" not in name:
        raise InputError(f"learner: no '{name}' for this task; {suggest(name, known)}")
    return users_class(name, Learner, "learner")
