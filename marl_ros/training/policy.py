"""Between checkpoints and the tables that agents work on."""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from marl_ros.coordination.agent import Learner, Team
from marl_ros.coordination.settings import TeamSettings
from marl_ros.errors import InputError
from marl_ros.tasks.task import Task
from marl_ros.training.checkpoint import Checkpoint, Header, load


def blank_header(task: Task[Any], seed: int) -> Header:
    return Header(
        scenario=task.settings.model_dump(mode="json"), signature=signature(task), seed=seed
    )


def signature(task: Task[Any]) -> dict[str, Any]:
    """All that gives a policy's numbers their meaning."""
    settings = task.settings
    grids = (*settings.grids, *settings.commands.grids, *settings.joint.grids)
    return {
        "task": task.name,
        **task.signature(),
        "learner": settings.learner,
        "grids": str([(grid.bins, grid.layers) for grid in grids]),
    }


def team_settings(checkpoint: Checkpoint) -> Mapping[str, Any]:
    """How a checkpoint's agents learned, which goes with them into any scenario."""
    scenario = checkpoint.header.scenario
    return {key: scenario[key] for key in TeamSettings.model_fields if key in scenario}


def check_fit(checkpoint: Checkpoint, task: Task[Any]) -> None:
    for key, ours in signature(task).items():
        theirs = checkpoint.header.signature.get(key)
        if not _alike(ours, theirs):
            values = f": it has {theirs}, and this has {ours}" if len(str(ours)) < 120 else ""
            hint = ". `train --resume --adapt` trains on from it" if key in task.adaptable else ""
            raise InputError(
                f"{checkpoint.source} does not fit this {task.name}; "
                f"they differ in {key}{values}{hint}"
            )


def adapted(checkpoint: Checkpoint, task: Task[Any]) -> Checkpoint:
    """A checkpoint for a changed robot. Agents that remain keep what they know."""
    teachers = {task.teacher(name, list(checkpoint.agents)) for name in task.agents}
    kept = {name: known for name, known in checkpoint.agents.items() if name in teachers}
    if not kept:
        raise InputError(
            f"{checkpoint.source} cannot be adapted: it has {', '.join(checkpoint.agents)}, "
            f"and none of those is among {', '.join(task.agents)}"
        )
    changed = {key: value for key, value in task.signature().items() if key in task.adaptable}
    header = checkpoint.header.model_copy(
        update={"signature": checkpoint.header.signature | changed}
    )
    return Checkpoint(header, kept, checkpoint.source)


def restore(
    checkpoint: Checkpoint, task: Task[Any], learner: Learner, team: Team, agents: Sequence[int]
) -> None:
    """Fill a team's rows, which belong to `agents`, from a checkpoint."""
    check_fit(checkpoint, task)
    for row, agent in enumerate(agents):
        name = task.agents[agent]
        teacher = task.teacher(name, list(checkpoint.agents))
        if teacher is not None:
            _teach(checkpoint, teacher, name, learner.state_dict(team, row), learner.optional)
    seat_rivals(task, learner, team, agents)


def for_play(checkpoint: Checkpoint, task: Task[Any]) -> Checkpoint:
    """For agents that will not learn: each has the team's mean of the task's `pooled` tables."""
    agents = checkpoint.agents
    try:
        means = {key: np.mean([own[key] for own in agents.values()], axis=0) for key in task.pooled}
    except (KeyError, ValueError) as error:
        raise InputError(f"{checkpoint.source}: its agents' tables are not alike") from error
    pooled = {name: own | means for name, own in agents.items()}
    return Checkpoint(checkpoint.header, pooled, checkpoint.source)


def seat_rivals(task: Task[Any], learner: Learner, team: Team, agents: Sequence[int]) -> None:
    """Fill the rows of the task's rivals from their own checkpoints."""
    rivals, opened = task.rivals(), cache(load)
    for row, agent in enumerate(agents):
        name = task.agents[agent]
        if name in rivals:
            path, part = rivals[name]
            check_fit(opened(path), task)
            teacher = task.teacher(part, list(opened(path).agents))
            if teacher is None:
                raise InputError(f"{path}: it has nobody to play as {name}")
            _teach(opened(path), teacher, name, learner.state_dict(team, row), learner.optional)


def _teach(
    checkpoint: Checkpoint,
    teacher: str,
    name: str,
    state_dict: Mapping[str, NDArray[Any]],
    optional: Sequence[str],
) -> None:
    for key, array in state_dict.items():
        stored = checkpoint.agents[teacher].get(key)
        if stored is None and key in optional:
            continue
        if stored is None or stored.shape != array.shape or not np.isfinite(stored).all():
            raise InputError(f"{checkpoint.source}: the {key} of {teacher} do not fit {name}")
        if key != "stream" or teacher == name:  # pupils of one teacher explore differently
            array[...] = stored


def _alike(ours: Any, theirs: Any) -> bool:
    if isinstance(ours, list) and isinstance(theirs, list):
        return len(ours) == len(theirs) and all(map(_alike, ours, theirs))
    if isinstance(ours, float) and isinstance(theirs, float):
        return abs(ours - theirs) <= 0.01
    return bool(ours == theirs)
