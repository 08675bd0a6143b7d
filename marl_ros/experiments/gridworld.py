"""The 4×3 world, solved from its model and learned without it."""

from itertools import islice

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Rectangle

from marl_ros.experiments.outcome import Outcome
from marl_ros.figures import panels
from marl_ros.learning import value_iteration
from marl_ros.learning.gridworld import MOVES, GridWorld
from marl_ros.learning.mdp.process import Solution, checked
from marl_ros.learning.mdp.values import sweeps
from marl_ros.learning.mdp_q_learning import q_learning

STEPS = (1_000, 3_000, 10_000, 30_000, 100_000, 300_000, 1_000_000, 3_000_000)
ARROWS = "↑→↓←"


def run(seeds: range) -> Outcome:
    world = GridWorld()
    model = world.model()
    exact = value_iteration(*model, discount=1)
    runs = [[q_learning(*model, 1, steps, seed) for steps in STEPS] for seed in seeds]
    choices = [state for state, cell in enumerate(world.cells) if cell not in world.exits]
    agrees = np.array([[(x.policy == exact.policy)[choices].all() for x in run] for run in runs])
    values = np.array([[x.values for x in run] for run in runs])
    errors = np.abs(values - exact.values).max(axis=2)

    figure, axes = panels(2, 2)
    draw_world(axes[0], world, exact, "Value iteration")
    draw_world(axes[1], world, runs[0][-1], f"Q-learning, {STEPS[-1]:,} steps, seed {seeds[0]}")
    estimates = np.array([sweep.values for sweep in islice(sweeps(checked(*model, 1)), 30)])
    for cell in ((4, 3), (3, 3), (1, 1), (3, 1), (4, 1)):
        axes[2].plot(range(1, 31), estimates[:, world.cells.index(cell)], label=str(cell))
    axes[2].set(xlabel="sweeps", ylabel="utility")
    axes[3].semilogx(STEPS, agrees.mean(axis=0), "o-", label="share of seeds with the exact policy")
    axes[3].semilogx(
        STEPS, errors.mean(axis=0), "o-", label="largest error in utility, mean and range"
    )
    axes[3].fill_between(STEPS, errors.min(axis=0), errors.max(axis=0), color="C1", alpha=0.2)
    axes[3].set(xlabel="steps", ylim=(-0.03, 1.3), yticks=np.linspace(0, 1, 6))
    axes[2].legend(loc="lower right")
    axes[3].legend(loc="upper left")

    table = [
        {
            "x": x,
            "y": y,
            "utility": float(exact.values[state]),
            "action": list(MOVES)[exact.policy[state]] if state in choices else None,
            "learned_utility": float(values[:, -1, state].mean()),
        }
        for state, (x, y) in enumerate(world.cells)
    ]
    summary = {
        "seeds": len(seeds),
        "seeds_with_the_same_policy": int(agrees[:, -1].sum()),
        "largest_learned_error": float(errors[:, -1].max()),
    }
    return Outcome(summary, table, figure)


def draw_world(axes: Axes, world: GridWorld, solution: Solution, title: str) -> None:
    """The grid as the textbook draws it: an arrow and a utility in each cell, and boxed exits."""
    for x, y in (*world.cells, *world.walls):
        colour = "0.5" if (x, y) in world.walls else "white"
        axes.add_patch(Rectangle((x - 0.5, y - 0.5), 1, 1, facecolor=colour, edgecolor="black"))
    for (x, y), value, action in zip(world.cells, solution.values, solution.policy, strict=False):
        if (x, y) in world.exits:
            box = {"facecolor": "white", "pad": 6}
            axes.text(x, y, f"{world.exits[x, y]:+g}", ha="center", va="center", size=14, bbox=box)
        else:
            axes.text(x, y + 0.14, ARROWS[action], ha="center", va="center", size=24)
            axes.text(x, y - 0.25, f"{value:.3f}", ha="center", va="center", size=12)
    axes.set(xlim=(0.5, world.width + 0.5), xticks=range(1, world.width + 1), title=title)
    axes.set(ylim=(0.5, world.height + 0.5), yticks=range(1, world.height + 1), aspect="equal")
    axes.tick_params(length=0)
