"""Rates beside other libraries', on one core: `python benchmarks/peers.py [grid] [vmas]`.

The work differs, so these give an order of magnitude and no ranking. MushroomRL keeps a trace for
every table entry. VMAS has tasks and physics of its own, and does not learn.
"""

import sys
from time import process_time

import numpy as np
import torch
from side_by_side import race
from soccer import time_training

from marl_ros.arrays import Floats, Records
from marl_ros.compiling import compiled
from marl_ros.learning import td
from marl_ros.learning.settings import LearningSettings
from marl_ros.learning.tiles import read_values
from marl_ros.tables import aligned
from marl_ros.tasks.scenario import load_task
from marl_ros.training.trainer import Trainer, train

SIDE = 10


def _walk(rule: td.Rule, learner_states: Records, table: Floats, steps: int) -> int:
    """MushroomRL's grid world: corner to corner, 10 at the goal. Returns the goals reached."""
    state, row, column, reached = learner_states[0], 0, 0, 0
    for _ in range(steps):
        if row == column == SIDE - 1:
            td.learn(rule, state, table, 10.0)
            td.clear_traces(state)
            row, column, reached = 0, 0, reached + 1
        state.tiles[0] = row * SIDE + column
        read_values(table, state.tiles, state.values)
        action = td.choose(rule, state)
        td.learn(rule, state, table, rule.discount * td.next_value(rule, state, action))
        td.add_trace(rule, state, action)
        row = min(max(row + (action == 1) - (action == 0), 0), SIDE - 1)
        column = min(max(column + (action == 3) - (action == 2), 0), SIDE - 1)
    return reached


def grid() -> list[dict[str, object]]:
    """Q(λ) steps a second on a 10×10 grid, with α = ε = 0.1 and γ = λ = 0.9."""
    sys.modules["pybullet_envs"] = None  # MushroomRL tries it, and it fails on a recent gym
    from mushroom_rl.algorithms.value import QLambda
    from mushroom_rl.core import Core
    from mushroom_rl.environments import GridWorld
    from mushroom_rl.policy import EpsGreedy
    from mushroom_rl.utils.parameters import Parameter

    rule = td.rule(LearningSettings(discount=0.9, trace_decay=0.9, step_size=0.1, epsilon=0.1))
    steps = {"ours": 10_000_000, "MushroomRL": 20_000}

    def ours() -> int:
        table, learner_states = (
            np.zeros((SIDE * SIDE, 4), np.float32),
            np.zeros(1, td.learner_state_type(1, 4)),
        )
        return compiled(_walk)(rule, learner_states, table, steps["ours"])

    def theirs() -> None:
        world = GridWorld(SIDE, SIDE, goal=(SIDE - 1, SIDE - 1))
        agent = QLambda(world.info, EpsGreedy(Parameter(0.1)), Parameter(0.1), lambda_coeff=0.9)
        Core(agent, world).learn(n_steps=steps["MushroomRL"], n_steps_per_fit=1, quiet=True)

    timed = race({"ours": ours, "MushroomRL": theirs}, repeats=3)
    assert timed["ours"][1] > steps["ours"] / 25, "the shortest way takes 18 steps"
    return [{"learner": name, "steps_per_s": steps[name] / timed[name][0]} for name in steps]


def _training_rate(scenario: str) -> float:
    """Soccer's drills are left out, since most players sit those out."""
    task = load_task(scenario).as_trained()
    if scenario == "soccer":
        return time_training(Trainer(task, seed=1))[1]
    train(task, 1)
    started = process_time()
    return train(task, seed=1).header.steps * len(task.agents) / (process_time() - started)


def vmas() -> list[dict[str, object]]:
    """Agent-steps a second: ours with learning, VMAS with random actions at its best batch."""
    import vmas as peer

    rows: list[dict[str, object]] = []
    for scenario, theirs, options in (
        ("formation", "navigation", {"n_agents": 5}),
        ("soccer", "football", {"n_blue_agents": 3, "n_red_agents": 3, "ai_red_agents": False}),
    ):
        ours, rates = _training_rate(scenario), {}
        for batch in (1024, 4096, 16384, 32768):
            env = peer.make_env(theirs, batch, continuous_actions=False, seed=1, **options)
            actions = env.get_random_actions()
            seconds = race({theirs: lambda: env.step(actions)})[theirs][0]  # noqa: B023
            rates[batch] = batch * len(env.agents) / seconds
        best = max(rates, key=rates.__getitem__)
        rows.append({"task": scenario, "ours": ours, "vmas": rates[best], "batch": best})
    return rows


if __name__ == "__main__":
    torch.set_num_threads(1)
    PARTS = {part.__name__: part for part in (grid, vmas)}
    for part in sys.argv[1:] or PARTS:
        print(PARTS[part].__doc__, aligned(PARTS[part]()), "", sep="\n", flush=True)
