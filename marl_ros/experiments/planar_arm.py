"""Kabysh's planar arm: commands with three algorithms, against joint-action and team learning.

Joint learners come in two forms. One has a row for each joint state, and suffers the curse of
dimensionality that the paper speaks of. The other sums over the agents' states, and is far quicker.
Each learner has settings and grids of its own, the quickest found on seeds from 1,000 up.
"""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from marl_ros.compiling import compiled
from marl_ros.experiments.outcome import Outcome
from marl_ros.experiments.trials import counted, estimate, geometric, steps_until_success, tested_at
from marl_ros.figures import panels
from marl_ros.intervals import margin
from marl_ros.scenarios.arm.world import pose_as_sensed
from marl_ros.tasks.scenario import load_task
from marl_ros.training.evaluation import Policy, play_episodes
from marl_ros.training.loop import Runner
from marl_ros.training.trainer import Trainer, train

QUICK = [  # the scenario's own settings start more slowly, and are for long training
    "learning={epsilon: {start: 0.35, half_life: 300}, temperature: 0.012, initial_value: -0.336}",
    "grids=[{bins: {turn: 7}, layers: 4}, {bins: {turn_beyond_child: 5, turn_beyond_parent: 5}},"
    " {bins: {blocked: 3, turn: 2}}]",
]
SOFTLY = "learning.exploration=boltzmann"
BOTH_NEIGHBOURS = "{bins: {turn_beyond_child: 3, turn_beyond_parent: 3}}"
LEARNERS = {  # their further changes
    "commands, Q(λ)": [SOFTLY],
    "commands, Q-learning": [SOFTLY, "learning.algorithm=q_learning"],
    "commands, SARSA(λ)": [SOFTLY, "learning.algorithm=sarsa_lambda"],
    "context": [SOFTLY, "learner=context"],
    "independent": [
        "learner=independent",
        SOFTLY,
        "learning={trace_decay: 0.3, step_size: {start: 0.1}, temperature: 0.006}",
        "learning.initial_value=-0.329",
    ],
    "jal, joint states": [
        "learner=jal",
        "learning={trace_decay: 0, step_size: {start: 0.9}, initial_value: -0.329}",
        "learning.epsilon.start=0.3",
        "joint.states=product",
        "joint.grids=[{bins: {turn: 3}}, {bins: {turn_beyond_child: 3}},"
        " {bins: {turn_beyond_parent: 3}}]",
    ],
    "team, joint states": [
        "learner=team",
        "learning={epsilon: {start: 0.1, half_life: 20000}, initial_value: -0.357}",
        "joint.states=product",
        "joint.grids=[{bins: {turn: 2}}, {bins: {turn_beyond_child: 2}},"
        " {bins: {turn_beyond_parent: 2}}]",
    ],
    "jal, summed states": [
        "learner=jal",
        "learning={discount: 0.45, trace_decay: 0, step_size: {start: 0.9}, initial_value: -0.418}",
        "learning.epsilon={start: 0.2, half_life: 30}",
        f"joint.grids=[{{bins: {{turn: 7, distance: 2}}, layers: 2}}, {BOTH_NEIGHBOURS}]",
    ],
    "team, summed states": [
        "learner=team",
        SOFTLY,
        "learning={discount: 0.45, trace_decay: 0.5, step_size: {start: 0.6}, temperature: 0.003}",
        "learning.initial_value=-0.436",
        f"joint.grids=[{{bins: {{turn: 7, distance: 2}}, layers: 2}}, {BOTH_NEIGHBOURS}]",
    ],
}
TEST_EPISODES, MOST_STEPS = 50, 30_000
MARKS, CURVES = geometric(100, 3_000, 2), 4  # of the learning curves, and on how many seeds


def run(seeds: range) -> Outcome:
    figure, (untrained, trained, errors, successes) = panels(2, 2)
    table: list[dict[str, Any]] = []
    needed = []
    for name, changes in counted("learning", LEARNERS.items()):
        task = load_task("planar", [*QUICK, *changes])
        needed.append(
            [steps_until_success(Trainer(task, s), TEST_EPISODES, MOST_STEPS) for s in seeds]
        )
        runs = [list(tested_at(Trainer(task, s), MARKS, TEST_EPISODES)) for s in seeds[:CURVES]]
        success, error = (
            np.array([[t[key] for t in run] for run in runs])
            for key in ("success_rate", "td_error")
        )
        style = "-" if "states" not in name else "--" if "joint" in name else ":"
        successes.plot(MARKS, success.mean(axis=0), style)
        errors.plot(MARKS, error.mean(axis=0), style, label=name)
        table.append(
            {
                "learner": name,
                **estimate("steps_to_90%", needed[-1]),
                "median": float(np.median(needed[-1])),
                **_ratio(needed[-1], needed[0]),
                "seeds_at_90%": sum(steps < MOST_STEPS for steps in needed[-1]),
                "td_error": float(error[:, -1].mean()),
            }
        )
    errors.set(xscale="log", xlabel="steps", ylabel="mean |TD error| of an agent")
    successes.set(xscale="log", xlabel="steps", ylabel="success in the test", ylim=(0, 1.02))
    errors.legend(fontsize=8, ncols=2)
    task = load_task("planar")
    _draw_poses(untrained, task, "random", seeds[0], "Untrained")
    _draw_poses(trained, task, train(task, seed=seeds[0]), seeds[0], "Trained, with commands")
    return Outcome({"seeds": len(seeds)}, table, figure)


def _ratio(steps: list[int], commands: list[int]) -> dict[str, float]:
    """The ratio of two means, and its 95% interval by the delta method, pairing the seeds."""
    ratio = float(np.mean(steps) / np.mean(commands))
    residuals = (np.array(steps) - ratio * np.array(commands)) / np.mean(commands)
    return {"times_commands": ratio, "times_commands_ci95": float(margin(residuals))}


def _draw_poses(axes: Axes, task: Any, policy: Policy, seed: int, title: str) -> None:
    """One episode from above: the first pose in grey, the last in bold."""
    poses = []

    def watch(runner: Runner, *_: object) -> None:
        world: Any = runner.world
        tip = compiled(pose_as_sensed)(world)
        poses.append(np.array([*world.chain.frames["origin"][1:], tip])[:, :2])

    play_episodes(task, policy, 1, seed, "model", watch=watch)
    for pose in poses[1:-1]:
        axes.plot(*pose.T, color="C0", alpha=0.2, linewidth=1)
    axes.plot(*poses[0].T, "o-", color="0.55", linewidth=3, label="start")
    axes.plot(*poses[-1].T, "o-", color="C0", linewidth=3, label=f"after {len(poses) - 1} steps")
    axes.plot(*task.settings.goal[:2], "*", color="C3", markersize=14, label="goal")
    axes.set(title=title, xlabel="x (m)", ylabel="y (m)")
    axes.set_aspect("equal", "datalim")
    axes.legend()
