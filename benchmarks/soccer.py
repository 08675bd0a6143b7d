"""Soccer's figures: each layer, matches against every opponent, and what roles and commands add.

python benchmarks/soccer.py [PART ...] [--backend model] [--matches 100] [--seeds 1 2 3]
"""

import argparse
import itertools
import json
import os
import subprocess
import sys
import time
from pathlib import Path

import numpy as np

from marl_ros.intervals import mean_and_margin
from marl_ros.scenarios.soccer.sight import SKILLS
from marl_ros.tables import aligned
from marl_ros.tasks.scenario import load_task
from marl_ros.training import checkpoint
from marl_ros.training.evaluation import play_episodes
from marl_ros.training.trainer import Trainer

TEST_SEED = 1000  # plus the training seed, so that each policy meets episodes of its own


def interval(samples) -> str:
    mean, margin = mean_and_margin(samples)
    return f"{mean:+.2f} ± {margin:.2f}"


def goals(matches):
    return matches["scored"] - matches["conceded"]


def result(matches) -> dict:
    difference = goals(matches)
    tally = "-".join(str((np.sign(difference) == sign).sum()) for sign in (1, 0, -1))
    passes = matches["passes"].mean()
    return {"won-drawn-lost": tally, "goal difference": interval(difference), "passes": passes}


def time_training(trainer: Trainer) -> tuple[float, float]:
    """Default training's CPU seconds, and its agent-steps a second while every player is on."""
    trainer.plan()
    stretches, marks = trainer.stretches(), [(time.process_time(), 0)]
    for header in stretches:
        if "scrimmage_goals" in header.history[-1]:
            marks.append((time.process_time(), header.steps))
    (start, _), (before, steps), (end, all_steps) = marks[0], marks[1], marks[-1]
    return end - start, (all_steps - steps) * len(trainer.task.agents) / (end - before)


class Bench:
    def __init__(self, options: argparse.Namespace) -> None:
        self.options, self.seeds, self._played = options, options.seeds, {}

    def path(self, seed: int) -> Path:
        """A policy's file, trained now unless it is there."""
        path = self.options.folder / f"soccer-{seed}.marl"
        if not path.exists():
            trainer = Trainer(load_task("soccer"), seed)
            seconds, rate = time_training(trainer)
            print(f"seed {seed}: {seconds:.0f} CPU s; {rate:,.0f} agent-steps/s in scrimmages")
            path.parent.mkdir(parents=True, exist_ok=True)
            trainer.checkpoint().save(path)
        return path

    def play(self, seed, *changes, episodes=None, policy=None, commands=True, backend=None):
        key = seed, changes, episodes, policy, commands, backend
        if key not in self._played:
            self._played[key] = play_episodes(
                load_task("soccer", changes),
                policy or checkpoint.load(self.path(seed)),
                episodes or self.options.matches,
                TEST_SEED + seed,
                backend or self.options.backend,
                commands,
            )
        return self._played[key]

    def scripted(self):
        for seed in self.seeds:
            yield {"seed": seed, **result(self.play(seed))}

    def unseen(self):
        for seed, style in itertools.product(self.seeds, ("rush", "counter")):
            yield {"seed": seed, "against": style, **result(self.play(seed, f"opponent={style}"))}

    def baseline(self):
        for style in self.options.opponents:
            matches = self.play(0, f"opponent={style}", policy="baseline")
            yield {"scripted against": style, **result(matches)}

    def skills(self):
        for skill in SKILLS:
            game, trials = f"game={skill}", self.options.trials
            runs = {f"seed {seed}": self.play(seed, game, episodes=trials) for seed in self.seeds}
            runs["scripted"] = self.play(0, game, episodes=trials, policy="baseline")
            yield {"skill": skill, **{name: run["success"].mean() for name, run in runs.items()}}

    def _keepaway(self, positions: str):
        """Both sides use the same learned skills. The script is tuned for each policy."""
        scripts = [
            f"scripted_passing={{pressure: {pressure}, room_weight: {room}, turn_weight: {turn}}}"
            for pressure, room, turn in itertools.product(
                (1.0, 1.4, 1.7, 2.2), (0, 0.3), (0.03, 0.15, 0.4)
            )
        ]
        game = "game=keepaway", "passing=scripted", f"positions={positions}"
        for seed in self.seeds:
            tuning = [self.play(seed, *game, s, episodes=400, backend="model") for s in scripts]
            best = scripts[np.argmax([run["steps"].mean() for run in tuning])]
            learned = self.play(seed, game[0])["steps"] / 10
            scripted = self.play(seed, *game, best)["steps"] / 10
            seconds = {"learned, s": interval(learned), "scripted, s": interval(scripted)}
            yield {"seed": seed, **seconds, "ratio": learned.mean() / scripted.mean()}

    def keepaway(self):
        return self._keepaway(positions="scripted")

    def passing(self):
        """As keepaway, but the script has the learned positions too, and chooses only passes."""
        return self._keepaway(positions="learned")

    def _gains(self, without, *changes, commands=True):
        """How much the goal difference falls without something, match by match."""
        gains = {
            f"seed {seed}": goals(self.play(seed))
            - goals(self.play(seed, *changes, commands=commands))
            for seed in self.seeds
        }
        gains["all"] = np.concatenate(list(gains.values()))
        return {"gain over": without, **{name: interval(gain) for name, gain in gains.items()}}

    def commands(self):
        yield self._gains("no commands", commands=False)

    def positions(self):
        yield self._gains("scripted positions", "positions=scripted")

    def roles(self):
        for method in ("fixed", "random"):
            yield self._gains(f"{method} roles", f"roles={method}")

    def nodes(self):
        """Six players, the supervisor and PyBullet over DDS: what a simulated second costs."""
        run = sys.executable, "-m", "marl_ros", "run", "soccer", "--speed", "max", "--json"
        words, spent = (*run, "--policy", self.path(self.seeds[0]), "--episodes"), []
        for episodes in ("1", "1", "3"):  # the first may compile, and start-up cancels out
            before, started = children_seconds(), time.monotonic()
            ran = subprocess.run([*words, episodes], check=True, capture_output=True)
            steps = json.loads(ran.stdout)["steps"]
            spent.append((steps / 10, children_seconds() - before, time.monotonic() - started))
        simulated, cpu, wall = np.subtract(spent[2], spent[1])
        yield {"CPU s per simulated s": cpu / simulated, "times real time": simulated / wall}


def children_seconds() -> float:
    times = os.times()
    return times.children_user + times.children_system


PARTS = ("scripted", "unseen", "baseline", "skills", "keepaway", "commands", "roles", "nodes")
EXTRAS = ("passing", "positions")  # run only when named


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "parts", nargs="*", metavar="PART", help=f"any of {', '.join(PARTS + EXTRAS)}"
    )
    parser.add_argument("--backend", choices=("pybullet", "model"), default="pybullet")
    parser.add_argument("--seeds", type=int, nargs="+", default=[1, 2, 3], help="of training")
    parser.add_argument("--matches", type=int, default=100, help="or games of keepaway")
    parser.add_argument("--trials", type=int, default=200, help="of a skill")
    parser.add_argument("--opponents", nargs="+", default=["random", "rush", "counter"])
    parser.add_argument("--folder", type=Path, default=Path("out"), help="keeps the policies")
    options = parser.parse_args()
    if unknown := set(options.parts).difference(PARTS, EXTRAS):
        parser.error(f"no part '{min(unknown)}'")
    bench = Bench(options)
    for part in options.parts or PARTS:
        print(f"{part}\n{aligned(list(getattr(bench, part)()))}\n", flush=True)


if __name__ == "__main__":
    main()
