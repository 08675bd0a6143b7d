"""Wall seconds of each command, on a small and a ten times larger input.

`python benchmarks/commands.py [WORD ...]` times those that have one of the words, or else all. The
first column runs them in order from an empty cache, and the second runs them again.
"""

import os
import subprocess
import sys
import tempfile
from time import perf_counter

from marl_ros.tables import aligned

COMMANDS = {  # and the small input, in place of {}
    "--help": None,
    "train arm --steps {}": 100_000,
    "eval arm --episodes {}": 30,
    "eval arm --backend model --episodes {}": 3000,
    "run arm --speed max --episodes {}": 10,
    "render arm --episodes {}": 1,
    "graph arm --episodes {}": 20,
    "plot arm": None,
    "sweep arm --seeds 4 --steps {}": 50_000,
    "train formation --steps {}": 100_000,
    "eval formation --episodes {}": 1,
    "eval formation --backend model --episodes 10 --robots {}": 5,
    "run formation --speed max --episodes {}": 1,
    "train soccer --out team.marl --steps {}": 200_000,
    "eval team.marl --episodes {}": 1,
    "run team.marl --speed max --episodes {}": 1,
    "game fictitious shapley --ties random --rounds {}": 1_000_000,
    "game replicator rock-paper-scissors --time {}": 100,
    "game exploit prisoners-dilemma --rounds {}": 5000,
    "game solve hawk-dove": None,
    "reproduce gridworld --seeds {}": 2,
}


def time_command(words: str, folder: str) -> tuple[float, bytes]:
    started = perf_counter()
    command = [sys.executable, "-m", "marl_ros", *words.split()]
    printed = subprocess.check_output(command, cwd=folder, stderr=subprocess.DEVNULL)
    return perf_counter() - started, printed


def main(chosen: set[str]) -> None:
    rows = [
        {"command": words, "small": small}
        for words, small in COMMANDS.items()
        if not chosen or chosen.intersection(words.replace("team.marl", "soccer").split())
    ]
    with tempfile.TemporaryDirectory() as cache:
        os.environ["XDG_CACHE_HOME"] = cache
        for column, times in (("first", 1), ("again", 1), ("ten times", 10)):
            with tempfile.TemporaryDirectory() as folder:
                for row in rows:
                    words = row["command"].format(times * (row["small"] or 0))
                    is_timed = row["small"] or times == 1
                    row[column] = time_command(words, folder)[0] if is_timed else None
    print(aligned(rows))


if __name__ == "__main__":
    main(set(sys.argv[1:]))
