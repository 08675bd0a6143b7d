"""From a scenario's name or file, and the command line's changes, to a task."""

import pkgutil
from collections.abc import Sequence
from dataclasses import replace
from functools import reduce
from pathlib import Path
from typing import Any

from marl_ros.compiling import with_defaults
from marl_ros.config import read_yaml, validate
from marl_ros.coordination.agent import Learner
from marl_ros.coordination.full_graph import widened
from marl_ros.coordination.learners import LEARNERS
from marl_ros.coordination.learners.pruning import Pruning
from marl_ros.errors import InputError, suggest
from marl_ros.files import shipped
from marl_ros.lazy import users_class
from marl_ros.tasks.documents import Document, merged, parse_change
from marl_ros.tasks.task import OptionalBodyMethods, Task

_SCENARIOS = Path(__file__).parents[1] / "scenarios"
TASKS = tuple(folder.name for folder in pkgutil.iter_modules([str(_SCENARIOS)]))
# Shipped scenarios that change some of a task's defaults.
VARIANTS = tuple(sorted({file.stem for file in shipped("config").glob("*.yaml")} - set(TASKS)))


def load_task(
    scenario: str, changes: Sequence[str] = (), trained_with: Document | None = None
) -> Task[Any]:
    """The task that a shipped name or a YAML file describes.

    Each of these overrides those before it: the task's defaults, the settings that a policy was
    `trained_with`, the file, and the `key=value` changes.
    """
    path = Path(scenario)
    if scenario in TASKS:
        own: dict[str, Any] = {"task": scenario}
    elif scenario in VARIANTS:
        path = shipped("config", f"{scenario}.yaml")
        own = read_yaml(path)
    elif path.suffix or path.is_file():
        own = read_yaml(path)
    else:
        raise InputError(f"no scenario '{scenario}'; {suggest(scenario, [*TASKS, *VARIANTS])}")
    if "task" not in own:
        raise InputError(f"{scenario}: task: missing; {suggest('', TASKS)}")
    task_class = _task_class(str(own["task"]), scenario)
    files = dict.fromkeys(getattr(kind, "defaults", None) for kind in task_class.__mro__[::-1])
    defaults = [read_yaml(file) for file in files if file]  # a subclass's add to its parents'
    own = _anchored(own, task_class.path_keys, path.parent)
    return stored_task(reduce(merged, [*defaults, trained_with or {}, own]), changes, scenario)


def stored_task(document: Document, changes: Sequence[str], source: str) -> Task[Any]:
    """The task for a complete scenario, such as a checkpoint's, with `key=value` changes."""
    path_keys = _task_class(str(document.get("task")), source).path_keys
    for text in changes:
        document = merged(document, _anchored(parse_change(text), path_keys, Path()))
    return build_task(document, f"{source} with {' '.join(changes)}" if changes else source)


def build_task(document: Document, source: str) -> Task[Any]:
    """The task for a complete scenario."""
    task_class = _task_class(str(document["task"]), source)
    settings = validate(task_class.Settings, document, source)
    task = task_class(settings)
    try:
        learner_for(task)
    except InputError as error:
        raise InputError(f"{source}: {error}") from error
    return task


def learner_for(task: Task[Any]) -> Learner:
    settings, kind = task.settings, task.learner_class()
    is_tasks_own = kind in task.learners.values() and kind not in LEARNERS.values()
    if (settings.full_graph or settings.learned_graph.enabled) and is_tasks_own:
        key = "full_graph" if settings.full_graph else "learned_graph"
        raise InputError(f"{key}: the {task.name} task's own learner needs the task's own graph")
    spec = replace(task.spec, body=with_defaults(task.spec.body, OptionalBodyMethods))
    spec = widened(spec, len(task.agents)) if settings.full_graph else spec
    learner = kind(spec, task.agents, settings)
    return Pruning(learner) if settings.learned_graph.enabled else learner


def _task_class(name: str, source: str) -> type[Task[Any]]:
    """A shipped task by its name, or anyone's as `package.module:Class`."""
    if name not in TASKS and ":" not in name:
        raise InputError(f"{source}: task: no '{name}'; {suggest(name, TASKS)}")
    in_folder = f"marl_ros.scenarios.{name}.task:{name.title()}"
    found: type[Task[Any]] = users_class(
        in_folder if name in TASKS else name, Task, f"{source}: task"
    )
    return found


def _anchored(document: Document, keys: Sequence[str], folder: Path) -> dict[str, Any]:
    """With its paths made absolute, since nodes may run anywhere."""
    named = (key for key in keys if isinstance(document.get(key), str))
    paths = {key: str((folder / Path(document[key]).expanduser()).absolute()) for key in named}
    return {**document, **paths}
