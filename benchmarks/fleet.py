"""The fleet against its controls. Give it maps of your own, too: `fleet.py crowds FILE...`.

crowds    goals a minute on the fast model, for `commands`, its two controls and PIBT
sparse    the share of what robots would do alone, with twelve of them on each given map
physics   collisions and waits in PyBullet, with delay and noise; the corridor and the dead end
scaling   CPU time and edges for each robot, as the team grows
"""

import argparse
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from marl_ros.coordination.agent import NOBODY
from marl_ros.intervals import mean_and_margin
from marl_ros.robots.maps import generated
from marl_ros.tasks.scenario import load_task
from marl_ros.training import checkpoint
from marl_ros.training.evaluation import evaluate, play_episodes
from marl_ros.training.trainer import Trainer, train

sys.path.insert(0, str(Path(__file__).parents[1] / "test"))
import floor_plans

SEEDS = range(101, 106)
LEARNERS = {
    "commands": [],
    "no evaluations": ["commands.evaluations=false"],
    "context": ["learner=context", "learning.discount=0.97"],  # its best of seven
}
DETOURS = ("8", "14", "30", "null")  # each control gets its best, on each map
DENSITY = 0.15
DISTURBED = "disturbance={delay: 0.15, noise: 0.01}"


def policy(name: str, seed: int, folder: Path) -> checkpoint.Checkpoint:
    path = folder / f"{name}-{seed}.marl"
    if not path.exists():
        start = time.process_time()
        train(load_task("fleet", LEARNERS[name]), seed=seed).save(path)
        print(f"trained {name} in {time.process_time() - start:.0f} CPU s", flush=True)
    return checkpoint.load(path)


def unseen_maps(folder: Path) -> list[Path]:
    random = np.random.default_rng(2027)
    plans = {
        "rooms": generated.rooms(random, 6, 4, 0.3),
        "wide maze": generated.maze(random, 9, 2, 0.1),
        "narrow maze": generated.maze(random, 12, 1, 0.3),
        "dead ends": generated.clutter(random, 26, 0.28),
    }
    return [floor_plans.save(folder, free, name) for name, free in plans.items()]


def shown(values: list[float], digits: int = 1) -> str:
    mean, half_width = mean_and_margin(values)
    return f"{mean:.{digits}f} ± {half_width:.{digits}f}"


def crowds(maps: list[Path], folder: Path) -> None:
    ratios: dict[str, list[np.ndarray]] = {}
    for path in [*maps, *unseen_maps(folder)]:
        nodes = np.diff(load_task("fleet", [f"map={path}", "robots=2"]).roadmap.regions).max()
        scene = [f"map={path}", f"robots={min(round(DENSITY * nodes), 100)}", "seconds=1200"]
        rates = {}
        for name in (*LEARNERS, "PIBT"):
            runs = {}
            for detour in ["30"] if name == "commands" else DETOURS:
                task = load_task(
                    "fleet", [*scene, *LEARNERS.get(name, []), f"detour_after={detour}"]
                )
                played = ["baseline" if name == "PIBT" else policy(name, s, folder) for s in SEEDS]
                runs[detour] = [
                    evaluate(task, p, 1, seed=seed, backend="model")
                    for p, seed in zip(played, SEEDS, strict=True)
                ]
            best = max(runs, key=lambda d: sum(run["goals_per_minute"] for run in runs[d]))
            rates[name] = np.array([run["goals_per_minute"] for run in runs[best]])
            detours = np.mean([run["detours_per_goal"] or 0 for run in runs[best]])
            wait = max(run["longest_wait_s"] for run in runs[best])
            print(
                f"{path.stem}, {scene[1]}, {name}: {shown(rates[name])} goals a minute; "
                f"detour_after {best}, {detours:.3f} a goal; longest wait {wait:.0f} s",
                flush=True,
            )
            ratios.setdefault(name, []).append(np.log(rates["commands"] / rates[name]))
    for name, logs in list(ratios.items())[1:]:
        print(f"commands / {name}, geometric mean: {shown(np.exp(np.mean(logs, axis=0)), 2)}")


def sparse(maps: list[Path], folder: Path) -> None:
    for path in maps:
        task = load_task("fleet", [f"map={path}", "robots=12", "seconds=1200"])
        for name in ("commands", "PIBT"):
            played = ["baseline" if name == "PIBT" else policy(name, s, folder) for s in SEEDS]
            runs = [
                evaluate(task, p, 1, seed=seed, backend="model")
                for p, seed in zip(played, SEEDS, strict=True)
            ]
            shares, rates = (
                [run[key] for run in runs] for key in ("solo_share", "goals_per_minute")
            )
            print(f"{path.stem}, {name}: solo share {shown(shares, 3)}, {shown(rates)} a minute")


def physics(maps: list[Path], folder: Path) -> None:
    maps = [*maps, *unseen_maps(folder)]
    hours = collisions = 0.0
    for k, seed in enumerate(SEEDS):
        path = maps[k % len(maps)]
        task = load_task("fleet", [f"map={path}", "robots=12", "seconds=600", DISTURBED])
        figures = evaluate(task, policy("commands", seed, folder), 1, seed=seed, backend="pybullet")
        hours, collisions = hours + 12 * 600 / 3600, collisions + figures["collisions"]
        print(f"{path.stem}: {figures}", flush=True)
    print(f"{collisions:.0f} episodes with a collision in {hours:.0f} robot-hours")
    for name in ("corridor", "dead end"):
        passed = collisions = 0.0
        for seed, bay in zip(SEEDS, (1, 3, 4, 6, 8), strict=True):
            is_corridor = name == "corridor"
            meeting = (
                floor_plans.corridor_swap(folder, bay)
                if is_corridor
                else floor_plans.dead_end_exit(folder)
            )
            task = load_task("fleet", [*meeting, DISTURBED])
            figures = evaluate(
                task, policy("commands", seed, folder), 20, seed=seed, backend="pybullet"
            )
            passed, collisions = (
                passed + 20 * figures["success_rate"],
                collisions + figures["collisions"],
            )
        print(f"{name}: {passed:.0f} of 100, with {collisions:.0f} collisions", flush=True)


def scaling(maps: list[Path], folder: Path) -> None:
    for robots in (8, 32, 100):
        task, edges = load_task("fleet", [f"robots={robots}"]), []
        trainer = Trainer(task)
        trainer.train(episodes=1)
        start, steps = time.process_time(), trainer.header.steps
        trainer.train(8_000_000 // robots)
        each = (time.process_time() - start) / (trainer.header.steps - steps) / robots

        def watch(runner, *_, edges=edges):
            if runner.world.order[0] != NOBODY:
                decided = runner.mailboxes.decisions["followed"] != NOBODY
                edges.append(
                    [(runner.mailboxes.percepts["children"] != NOBODY).sum(), decided.sum()]
                )

        play_episodes(task, policy("commands", SEEDS[0], folder), 2, backend="model", watch=watch)
        count, swayed = np.mean(edges, axis=0) / robots
        print(
            f"{robots} robots: {1e9 * each:.0f} ns of training for each robot and step; in a tick, "
            f"{6 * count:.1f} messages a robot, and a command changes {swayed:.0%} of actions"
        )


if __name__ == "__main__":
    parts = {part.__name__: part for part in (crowds, sparse, physics, scaling)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", nargs="?", choices=parts)
    parser.add_argument("maps", nargs="*", type=Path)
    parser.add_argument("--keep", type=Path, help="a folder in which policies are kept")
    asked = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for part in [asked.part] if asked.part else parts:
            parts[part](asked.maps, asked.keep or Path(scratch))
