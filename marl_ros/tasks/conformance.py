"""Does a task keep the contract? It is played at random, uncompiled, so that bounds are checked."""

import hashlib
import itertools
import json
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout, suppress
from typing import Any

import numpy as np

from marl_ros.arrays import Floats
from marl_ros.compiling import code_digest, is_compiling, with_defaults
from marl_ros.compiling.failures import is_users
from marl_ros.compiling.interpreter import interpreted
from marl_ros.coordination.agent import FIRST, NOBODY, TERMINAL, TRUNCATED
from marl_ros.coordination.learners.senses import silence
from marl_ros.errors import InputError
from marl_ros.files import cache_directory, replacing
from marl_ros.tasks.task import OptionalBodyMethods, Task

FEWEST_EPISODES = 3
BASELINE_STEPS = 10
QUICK_STEPS = 600  # of all agents together, before a user's changed task is trusted
MARGIN = 0.1  # by which a feature may pass 0 or 1, so that it saturates
MOST_CLIPPED = 0.02  # the share of its values that may lie beyond even that


class ContractError(InputError):
    """A fault that the compiled task would have too."""


class _Trial:
    """A world and its agents, who act at random and pass their context on."""

    def __init__(self, task: Task[Any], apart: bool = False) -> None:
        """With `apart`, `advance` runs on a world of its own, as it does over ROS."""
        spec, count = task.spec, len(task.agents)
        self.task, self.where = task, "making its world"
        self.world = interpreted(task.world())
        self.model = interpreted(task.world()) if apart else self.world
        self.body = interpreted(with_defaults(spec.body, OptionalBodyMethods))
        self.percepts = interpreted(np.zeros(count, spec.percept))
        self.decisions = interpreted(np.zeros(count, spec.decision))
        self.commands = interpreted(np.tile(silence(spec), (count, 1)))
        self.features: list[Floats] = []

    def run(self, steps: int) -> Iterator[tuple[int, list[bytes]]]:
        """Episodes for about so many steps of all agents. Yields each one's number and `play`."""
        left = max(steps // len(self.task.agents), 2 * FEWEST_EPISODES)
        longest = left // FEWEST_EPISODES
        for episode in itertools.count():
            seen = self.play(episode, longest)
            yield episode, seen
            left -= len(seen)
            if left < FEWEST_EPISODES:
                return

    def play(self, episode: int, steps: int, baseline: bool = False) -> list[bytes]:
        """Up to so many steps of an episode. Returns each one's readings, rewards and features."""
        world, model, chance, seen = self.world, self.model, np.random.default_rng(episode), []
        self.where = f"beginning episode {episode}"
        world.begin(0, episode, episode > 0)
        if model is not world:
            model.begin(0, episode, episode > 0)
        for step in range(steps):
            self.where = f"episode {episode}, step {step}"
            phase = world.perceive(self.percepts)
            present = [int(agent) for agent in world.order if agent != NOBODY]
            self._check_percepts(phase, step, present)
            actions = chance.integers(self.task.spec.actions, size=len(present)).tolist()
            features = list(map(self._decide, present, actions))
            self.features += features
            told = world.sensed, self.percepts["reward"][present], *features
            seen.append(b"".join((numbers + 0).tobytes() for numbers in told))  # -0.0 is 0.0
            if phase >= TERMINAL:
                break
            if baseline:
                world.baseline(self.decisions)
            world.actuate(self.decisions)
            self._require(np.isfinite(world.command).all(), "`command` is not finite")
            model.command[...] = world.command
            model.advance()
            world.sensed[...] = model.sensed
        return seen

    def _decide(self, agent: int, action: int) -> Floats:
        percept, commands = self.percepts[agent], self.commands[agent]
        commands["heard"] = percept.parents != NOBODY
        features = np.zeros(len(self.task.spec.features), np.float32)
        self.body.describe(percept.sight, commands, features)
        self.decisions[agent].action = action
        self.body.act(percept.sight, commands, action, self.decisions[agent].control)
        for port, child in enumerate(percept.children.astype(int)):
            if child != NOBODY:
                theirs = self.commands[child, list(self.percepts[child].parents).index(agent)]
                self.body.brief(percept.sight, commands, action, port, theirs.context, features)
        return features

    def _check_percepts(self, phase: Any, step: int, present: list[int]) -> None:
        require, names = self._require, self.task.agents
        require(phase in range(TRUNCATED + 1), f"`perceive` returns {phase!r}, which is no phase")
        require(step or phase == FIRST or phase >= TERMINAL, "the first phase is not FIRST")
        is_valid = len(set(present)) == len(present) and set(present) <= set(range(len(names)))
        require(is_valid, f"`order` should list agents' numbers once each, and has {present}")
        for rank, agent in enumerate(present):
            percept, name = self.percepts[agent], names[agent]
            require(np.isfinite(percept.reward), f"the reward of {name} is {percept.reward}")
            numbers = np.frombuffer(percept.tobytes(), float)
            require(np.isfinite(numbers).all(), f"the sight of {name} is not finite")
            is_told = phase < TERMINAL or percept.phase >= TERMINAL
            require(is_told, f"the episode ends, and the percept of {name} has no such phase")
            for ours, theirs, allowed, side in (
                ("parents", "children", present[:rank], "before"),
                ("children", "parents", present[rank + 1 :], "after"),
            ):
                for other in percept[ours][percept[ours] != NOBODY].astype(int).tolist():
                    edge = f"agent {agent} lists {other} among its {ours}"
                    require(
                        other in allowed,
                        f"{edge}, but {other} is not {side} it in `order`; "
                        "write NOBODY into every port that has no edge",
                    )
                    is_mutual = agent in self.percepts[other][theirs]
                    require(is_mutual, f"{edge}, but {other} does not list it among its {theirs}")

    def _require(self, condition: Any, fault: str) -> None:
        if not condition:
            raise ContractError(f"{self.task.name}: in {self.where}: {fault}")


def check_task(task: Task[Any], steps: int = 3000) -> dict[str, Any]:
    """The whole suite, with about so many steps of all agents in each of its three runs.

    Returns what was found. The first fault raises an InputError.
    """
    with _explained(task):
        first, again, apart = _Trial(task), _Trial(task), _Trial(task, apart=True)
    with _explained(task, first):
        seen, outcomes = [], []
        for _, trajectory in first.run(steps):
            seen.append(trajectory)
            outcomes.append(first.world.outcome.copy())
        clipped = _check_features(task, np.array(first.features))
        if hasattr(first.world, "baseline"):
            first.play(0, BASELINE_STEPS, baseline=True)
        _check_reports(task, np.concatenate(outcomes).view(task.world().outcome.dtype, np.ndarray))
    for trial, episodes, fault in (
        (
            again,
            reversed(range(len(seen))),
            "differs when it is played again. `begin` must reset all that changes, and draw from "
            "its arguments alone",
        ),
        (
            apart,
            range(len(seen)),
            "differs when `advance` has a world of its own, as over ROS. It may share only "
            "`command` and `sensed` with the other methods",
        ),
    ):
        with _explained(task, trial):
            for episode in episodes:
                if trial.play(episode, len(seen[episode])) != seen[episode]:
                    raise ContractError(f"{task.name}: episode {episode} {fault}")
    return {"episodes": len(seen), "steps": sum(map(len, seen)), "clipped_features": clipped}


def check_if_changed(task: Task[Any]) -> None:
    """A short run of a user's task, unless this code has passed one with these settings."""
    if type(task).__module__.startswith("marl_ros.") or not is_compiling():
        return
    key = f"{code_digest(task, type(task.spec.body))} {task.settings.model_dump_json()}"
    passed = cache_directory() / "checked" / hashlib.sha256(key.encode()).hexdigest()[:24]
    if passed.exists():
        return
    trial = _Trial(task)
    try:
        with _explained(task, trial):
            list(trial.run(QUICK_STEPS))
    except ContractError:
        raise
    except InputError:  # Python's arithmetic is stricter; for the rest the compiler has a remedy
        return
    with suppress(InputError), replacing(passed):
        pass


def _check_features(task: Task[Any], features: Floats) -> dict[str, float]:
    """Returns the share of each feature's values that were clipped, where any were."""
    clipped = {}
    for name, values in zip(task.spec.features, features.T, strict=False):
        excess = np.abs(values - 0.5) - 0.5
        if np.isnan(values).any() or np.mean(excess > MARGIN) > MOST_CLIPPED:
            raise ContractError(
                f"{task.name}: the feature '{name}' runs from {values.min():.3g} to "
                f"{values.max():.3g}. Scale it to [0, 1]: tables see nothing beyond that"
            )
        if share := float(np.mean(excess > 1e-6)):
            clipped[name] = round(share, 3)
    return clipped


def _check_reports(task: Task[Any], outcomes: Any) -> None:
    if not _is_all_floats(task.spec.sight):
        raise ContractError(f"{task.name}: every field of a sight must be float, to cross a topic")
    figures = task.summarise(outcomes)
    if task.headline not in figures:
        raise ContractError(f"{task.name}: `summarise` lacks the headline, '{task.headline}'")
    try:
        json.dumps([figures, dict(task.signature())], allow_nan=False)
    except (TypeError, ValueError) as error:
        fault = f"`summarise` and `signature` must give plain, finite JSON: {error}"
        raise ContractError(f"{task.name}: {fault}") from None


def _is_all_floats(dtype: np.dtype[Any]) -> bool:
    names = dtype.base.names
    return all(_is_all_floats(dtype.base[name]) for name in names) if names else dtype.base == "f8"


@contextmanager
def _explained(task: Task[Any], trial: _Trial | None = None) -> Iterator[None]:
    """Turn an exception into the user's line. What the task prints goes to standard error."""
    try:
        with np.errstate(all="ignore"), redirect_stdout(sys.stderr):
            yield
    except InputError:
        raise
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)[::-1]
        frame = next((frame for frame in frames if is_users(frame.filename)), frames[0])
        raise (ContractError if isinstance(error, IndexError) else InputError)(
            f"{frame.filename}:{frame.lineno}: {type(error).__name__}: {error}\n"
            f"    {frame.line}\n"
            f"{task.name} fails in {trial.where if trial else 'making its world'}. "
            "Add --python to `train` or `eval` for a traceback."
        ) from None
