"""Eight agents find, in a full graph, the dependencies that were planted among them.

Halfway through, the dependencies are planted anew, and the agents go on from there.
"""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from marl_ros.experiments.outcome import Outcome
from marl_ros.experiments.trials import counted, estimate, tested
from marl_ros.figures import band, panels
from marl_ros.tasks.scenario import load_task
from marl_ros.training.edges import edges_in_play
from marl_ros.training.trainer import Trainer

STRETCH, STRETCHES = 20_000, 15  # on each layout
FIGURES = ("precision", "recall", "edges", "payoff")
Edges = set[tuple[int, int]]


def run(seeds: range) -> Outcome:
    figure, (before, after, scores, payoffs) = panels(2, 2)
    runs, fixed = [], []
    for seed in counted("pruning", seeds):
        start, points = None, []
        for layout, panel in ((2 * seed, before), (2 * seed + 1, after)):
            task: Any = load_task("planted", [f"layout={layout}", "learned_graph.enabled=true"])
            trainer = Trainer(task, seed, start)
            for _ in range(STRETCHES):
                trainer.train(STRETCH)
                found = _edges(trainer)
                right = len(found & task.planted)
                point = right / max(len(found), 1), right / len(task.planted), len(found)
                points.append((*point, tested(trainer, 20)["payoff"]))
            start = trainer.checkpoint()
            if seed == seeds[0]:
                _draw(panel, len(task.agents), found, task.planted)
        runs.append(points)
        fixed.append([_on_a_fixed_graph(seed, learner) for learner in ("commands", "independent")])

    results, steps = np.array(runs), STRETCH * np.arange(1, 2 * STRETCHES + 1)
    band(scores, steps, results[..., 0], "precision")
    band(scores, steps, results[..., 1], "recall")
    band(payoffs, steps, results[..., 3], "learned graph")
    for label, payoff in zip(("full graph", "no edges"), np.mean(fixed, axis=0), strict=True):
        payoffs.plot(steps[:STRETCHES], [payoff] * STRETCHES, ":", label=f"{label}, trained")
    for panel, label in ((scores, "of the edges in use"), (payoffs, "payoff per round")):
        panel.axvline(STRETCH * STRETCHES, color="0.3", linestyle="--", label="planted anew")
        panel.set(xlabel="steps", ylabel=label)
        panel.legend()
    scores.set_ylim(0, 1.05)
    before.set_title(f"Seed {seeds[0]}: planted (grey) and learned (arrows)")
    after.set_title("After planting anew")

    table = []
    for name, last in (("from the full graph", STRETCHES - 1), ("planted anew", -1)):
        columns = (estimate(key, results[:, last, k]) for k, key in enumerate(FIGURES))
        table.append({"graph": name} | {k: v for pair in columns for k, v in pair.items()})
    full, empty = np.transpose(fixed)
    summary = {
        "seeds": len(seeds),
        **estimate("full_payoff", full),
        **estimate("lone_payoff", empty),
    }
    return Outcome(summary, table, figure)


def _edges(trainer: Trainer) -> Edges:
    """Those that carry messages in play."""
    names, edges = trainer.task.agents, edges_in_play(trainer.task, trainer.checkpoint(), 1, 0)
    return {(names.index(edge["sender"]), names.index(edge["receiver"])) for edge in edges}


def _on_a_fixed_graph(seed: int, learner: str) -> float:
    trainer = Trainer(load_task("planted", [f"layout={2 * seed}", f"learner={learner}"]), seed)
    trainer.train(STRETCH * STRETCHES)
    return float(tested(trainer, 20)["payoff"])


def _draw(axes: Axes, agents: int, found: Edges, planted: Edges) -> None:
    angles = 2 * np.pi * np.arange(agents) / agents
    places = np.column_stack([np.sin(angles), np.cos(angles)])
    for edge in planted:
        axes.plot(*places[list(edge)].T, color="0.85", linewidth=8, zorder=0)
    for sender, receiver in found:
        arrow = {"arrowstyle": "-|>", "color": "C0", "shrinkA": 13, "shrinkB": 13}
        axes.annotate("", places[receiver], places[sender], arrowprops=arrow)
    for agent, (x, y) in enumerate(places):
        circle = {"boxstyle": "circle", "facecolor": "white"}
        axes.text(x, y, str(agent), ha="center", va="center", size=13, bbox=circle)
    axes.set(xlim=(-1.2, 1.2), ylim=(-1.2, 1.2), aspect="equal")
    axes.axis("off")
