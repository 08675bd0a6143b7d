"""Playing a policy on new episodes, without learning."""

import sys
from collections.abc import Callable
from contextlib import closing
from typing import Any, Literal

import numpy as np

from marl_ros.arrays import Records
from marl_ros.compiling import bound, is_compiling
from marl_ros.coordination.agent import TERMINAL
from marl_ros.errors import InputError
from marl_ros.physics.simulator import Simulator
from marl_ros.tasks.scenario import learner_for
from marl_ros.tasks.task import Task
from marl_ros.training import loop
from marl_ros.training.checkpoint import Checkpoint
from marl_ros.training.policy import for_play, restore, seat_rivals
from marl_ros.training.simulators import choose_backend, open_simulator
from marl_ros.training.trainer import runner

FINAL_EPISODES, FINAL_AGENT_STEPS = 100, 2_000_000  # at most, at the end of `train`

Policy = Checkpoint | Literal["baseline", "random"]
Watcher = Callable[[loop.Runner, Simulator, int], None]  # told of each step, and of its episode


def rollout(task: Task[Any], policy: Policy, seed: int, commands: bool = True) -> loop.Rollout:
    """Agents that follow `policy`. The random one is blank tables, with ties broken at random."""
    learner, agents = learner_for(task), range(len(task.agents))
    running = runner(task, learner, commands)
    if policy == "baseline":
        if task.rivals():
            raise InputError("the baseline plays no checkpoint; give that one as --policy instead")
        if not hasattr(running.world, "baseline"):
            kind = type(running.world).__name__
            raise InputError(f"--policy baseline: {kind} has no method baseline(self, decisions)")
        return loop.Rollout(running, None, 0, classical=running.world)
    team = learner.team(agents, seed, learns=False, explores=policy == "random")
    if isinstance(policy, Checkpoint):
        restore(for_play(policy, task), task, learner, team, agents)
    else:
        seat_rivals(task, learner, team, agents)
    return loop.Rollout(running, team, learner.sweeps)


def play_episodes(
    task: Task[Any],
    policy: Policy,
    episodes: int,
    seed: int = 0,
    backend: str | None = None,
    commands: bool = True,
    watch: Watcher | None = None,
) -> Records:
    """Each episode's outcome. One seed gives every policy and back end the same episodes."""
    playing = rollout(task, policy, seed, commands)
    world = playing.runner.world
    outcomes = np.zeros(episodes, world.outcome.dtype)
    if choose_backend(task, backend) == "model" and watch is None:
        bound(loop.play, playing, outcomes)(seed, 0, False, episodes, sys.maxsize)
        return outcomes
    begin, step = bound(loop.begin, world), bound(loop.step, playing)
    with closing(open_simulator(task, world, backend)) as simulator:

        def take_step() -> bool:
            phase = step()
            if watch:
                watch(playing.runner, simulator, episode)
            if phase < TERMINAL:
                simulator.step()
                if simulator.touched:
                    world.outcome["contacts"] += 1
            return bool(phase < TERMINAL)

        for episode in range(episodes):
            begin(seed, episode, False)
            simulator.reset()
            simulator.play(take_step)
            outcomes[episode] = world.outcome[0]
    return outcomes


def evaluate(task: Task[Any], policy: Policy, episodes: int, **options: Any) -> dict[str, Any]:
    """The task's figures for a policy. The options are those of `play_episodes`."""
    return {
        "episodes": episodes,
        **task.summarise(play_episodes(task, policy, episodes, **options)),
    }


def final_figures(task: Task[Any], trained: Checkpoint) -> dict[str, Any]:
    """Those of `eval --backend model`, from fewer episodes if they are long or uncompiled."""
    playing = rollout(task, trained, 0)
    outcomes = np.zeros(FINAL_EPISODES, playing.runner.world.outcome.dtype)
    steps = FINAL_AGENT_STEPS // len(task.agents) if is_compiling() else 1
    played = bound(loop.play, playing, outcomes)(0, 0, False, FINAL_EPISODES, steps)
    return {"evaluated_episodes": played, **task.summarise(outcomes[:played])}
