"""How these checkpoints were written, with version 0.1.0 on the path. Never write them again.

Each is compressed, and otherwise as `train` saved it. `recorded.json` has what 0.1.0 made of it.
"""

import json
import lzma
import tempfile
from pathlib import Path

import numpy as np

from marl_ros.tasks.scenario import load_task
from marl_ros.training import checkpoint
from marl_ros.training.evaluation import evaluate
from marl_ros.training.trainer import Trainer, train

HERE = Path(__file__).parent
ARM = "grids=[{bins: {turn: 9, turn_beyond_child: 7, distance: 4}}, {bins: {blocked: 3, turn: 3}}]"
SIGHT = "[{bins: {prey_x: 5, prey_y: 5}}]"
HUNT = ["pursuit", "size=5", "depth=2", f"grids={SIGHT}", f"commands.grids={SIGHT}"]
PAIR = "[{bins: {prey_x: 5, prey_y: 5, partner_x: 3, partner_y: 3}}]"
LESSONS = "intercept: 3000, dribble: 300, shoot: 2000, passing: 2000, keep_goal: 500, keepaway: 50"
HUNTERS = "commands", "independent", "influence", "jal", "team", "shared_tables", "shared_episodes"
# The steps to train for, then the scenario and its changes.
RUNS = {
    "arm": [200_000, "arm", ARM],
    "formation": [200_000, "formation", "robots=3"],
    "soccer": [250_000, "soccer", "players=2", "match_seconds=20", f"curriculum={{{LESSONS}}}"],
    "capture-sparse": [20_000, "capture", "size=4", f"grids={PAIR}", f"commands.grids={PAIR}"],
    "matrix": [3_000, "matrix"],
    "planted-pruned": [20_000, "planted", "learned_graph={enabled: true, trials: 50}"],
    **{f"pursuit-{learner}": [5_000, *HUNT, f"learner={learner}"] for learner in HUNTERS},
}
PLAYED = {"arm": {"model": 200, "pybullet": 20}, "formation": {"model": 10, "pybullet": 1}}


def record(name, steps, scenario, *changes):
    task = load_task(scenario, changes)
    with tempfile.NamedTemporaryFile(suffix=".marl") as file:
        train(task, steps, seed=7).save(file.name)
        (HERE / f"{name}.marl.xz").write_bytes(lzma.compress(Path(file.name).read_bytes()))
        saved = checkpoint.load(file.name)
    resumed = Trainer(task, start=saved)
    resumed.train(episodes=3)
    change = {
        f"{agent}/{key}": float(np.abs(array.astype(float) - saved.agents[agent][key]).sum())
        for agent, arrays in resumed.checkpoint().agents.items()
        for key, array in arrays.items()
    }
    return {
        "played": {
            backend: evaluate(task, saved, episodes, seed=11, backend=backend)
            for backend, episodes in PLAYED.get(name, {"model": 20}).items()
        },
        "resumed": {"steps": resumed.header.steps, "change": change},
    }


if __name__ == "__main__":
    recorded = {name: record(name, *run) for name, run in RUNS.items()}
    (HERE / "recorded.json").write_text(json.dumps(recorded, indent=1) + "\n")
