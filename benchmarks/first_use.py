"""CPU seconds of compiling: a first `train`, `eval` and `run`, and a `train` after an edit.

`python benchmarks/first_use.py [--tree CHECKOUT] [arm formation soccer edit]`. The runs are as
short as they can be, and each scenario starts from an empty cache.
"""

import argparse
import os
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

from marl_ros.tables import aligned

SHORTENED = {
    "arm": [],
    "formation": ["scatter=0.1", "route=[[0.1, 0]]", "events=[]"],
    "soccer": ["match_seconds=1"],
}


def cpu_seconds(tree: Path, folder: str, *words: str) -> float:
    paths = os.pathsep.join([str(tree), f"{folder}/mine"])
    environment = os.environ | {"XDG_CACHE_HOME": folder, "PYTHONPATH": paths}
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    command = sys.executable, "-m", "marl_ros", *words
    ran = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    assert ran.returncode == 0, ran.stderr
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def first_use(tree: Path, folder: str, scenario: str) -> dict[str, float]:
    changes = [word for change in SHORTENED[scenario] for word in ("--set", change)]
    commands = {
        "train": [scenario, "--steps", "2000", "--out", "first.marl", *changes],
        "eval": ["first.marl", "--episodes", "1"],
        "run": ["first.marl", "--episodes", "1", "--speed", "max"],
    }
    seconds = {name: cpu_seconds(tree, folder, name, *words) for name, words in commands.items()}
    return seconds | {"together": sum(seconds.values())}


def after_an_edit(tree: Path, folder: str) -> dict[str, float]:
    """Whole commands that train for one episode, on the task that `marl-ros new` writes."""
    cpu_seconds(tree, folder, "new", "mine")
    train = "train", "mine/config/mine.yaml", "--episodes", "1"
    seconds, task = {"first": cpu_seconds(tree, folder, *train)}, Path(folder, "mine/mine/task.py")
    task.write_text(task.read_text().replace("reward = 10 *", "reward = 12.5 *"))
    seconds["after an edit"] = cpu_seconds(tree, folder, *train)
    seconds["unchanged"] = cpu_seconds(tree, folder, *train)
    return seconds | {"--python": cpu_seconds(tree, folder, *train, "--python")}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=[*SHORTENED, "edit"])
    parser.add_argument("--tree", type=Path, default=Path(__file__).resolve().parents[1])
    asked = parser.parse_args()
    for case in asked.cases:
        with tempfile.TemporaryDirectory() as scratch:
            row = (
                after_an_edit(asked.tree, scratch)
                if case == "edit"
                else first_use(asked.tree, scratch, case)
            )
        print(aligned([{"case": case, **row}]), end="\n\n", flush=True)
