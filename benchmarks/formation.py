"""The formation's figures: `python benchmarks/formation.py [PART ...]`, by default every part.

Defaults and the baseline's gains were tuned on seeds 900 and up. These use seeds 21 to 25, each of
which trains its own policies and draws its own routes.
"""

import argparse
import json
import resource
import subprocess
import sys
import tempfile
from functools import cache
from pathlib import Path
from time import process_time
from typing import Any

import numpy as np
from scipy import optimize

from marl_ros.coordination.agent import NOBODY
from marl_ros.intervals import margin
from marl_ros.robots.maps.generated import office
from marl_ros.scenarios.formation.shapes import SHAPES
from marl_ros.tables import aligned
from marl_ros.tasks.scenario import load_task
from marl_ros.training.checkpoint import Checkpoint
from marl_ros.training.evaluation import evaluate, play_episodes
from marl_ros.training.trainer import train

SEEDS = range(21, 26)
DISTURBED = ("disturbance.delay=0.1", "disturbance.noise=0.01")
MAPS: list[str] = []  # from the command line
FOLDER = tempfile.TemporaryDirectory()
Rows = list[dict[str, Any]]


@cache
def trained(seed: int, learner: str = "commands") -> tuple[Checkpoint, float]:
    """Default training on five robots, and its CPU seconds once compiled."""
    task = load_task("formation", [f"learner={learner}"])
    train(task, 1)
    started = process_time()
    return train(task, seed=seed), process_time() - started


def interval(values: Any) -> str:
    """The mean over seeds, with Student's 95% interval."""
    return f"{np.mean(values):.2f} ± {margin(values):.2f}"


def accuracy(episodes: int) -> Rows:
    """Mean distance from the places in PyBullet, each row on the same routes as its reference."""

    def errors(policy: str, changes: tuple[str, ...], count: int) -> Any:
        learner = "commands" if policy == "baseline" else policy
        task = load_task("formation", [f"learner={learner}", *changes])
        played = (policy if policy == "baseline" else trained(s, learner)[0] for s in SEEDS)
        results = [
            evaluate(task, each, count, seed=seed) for seed, each in zip(SEEDS, played, strict=True)
        ]
        return np.array([(1000 * r["mean_error_m"], r["collisions"]) for r in results]).T

    rows = []
    for case, changes, count in (
        ("5 robots", (), episodes),
        ("5, delay and noise", DISTURBED, episodes),
        ("12 robots", ("robots=12",), max(episodes // 2, 1)),
    ):
        policies = ("commands", "context", "independent", "baseline")
        found = {policy: errors(policy, changes, count) for policy in policies}
        rows += [
            {
                "case": case,
                "policy": policy,
                "episodes": count * len(SEEDS),
                "error_mm": interval(error),
                "commands_over_this": interval(found["commands"][0] / error),
                "collisions": int(collisions.sum()),
            }
            for policy, (error, collisions) in found.items()
        ]
    return rows


def collisions(episodes: int) -> Rows:
    """200 episodes in PyBullet: from scattered poses to each shape, then to each other one."""
    rows = []
    for first in SHAPES:
        outcomes = []
        for number, second in enumerate(shape for shape in SHAPES if shape != first):
            changes = [
                f"shape={first}",
                "route=[[1, 0.2]]",
                f"events=[{{after: 3, shape: {second}}}]",
            ]
            task = load_task("formation", changes)
            for seed in SEEDS:
                outcomes.append(play_episodes(task, trained(seed)[0], 2, 10 * number + seed))
        every = np.concatenate(outcomes)
        rows.append({"from": first, "episodes": len(every), **task.summarise(every)})
    return rows


def repair(episodes: int) -> Rows:
    """Seconds in PyBullet until every robot is within 5 cm again, after one leaves on the move."""
    rows = []
    for robots, shape in [*((5, shape) for shape in SHAPES), (12, "wedge")]:
        for leaver in ("robot_0", "robot_2"):
            event = f"events=[{{after: 6, leave: {leaver}}}]"
            changes = [f"robots={robots}", f"shape={shape}", "route=[[1.5, 0.3]]", event]
            task = load_task("formation", changes)
            every = np.concatenate([play_episodes(task, trained(s)[0], 1, s) for s in SEEDS])
            rows.append(
                {
                    "robots": robots,
                    "shape": shape,
                    "leaves": leaver,
                    "mean_s": float(every["repair_time"].mean()),
                    "longest_s": float(every["repair_time"].max()),
                    "collisions": task.summarise(every)["collisions"],
                }
            )
    return rows


def office_file(seed: int) -> str:
    """A generated office of nine 4 m rooms with 0.8 m doors, as a `.map` of 0.1 m cells."""
    rows = ["".join(row) for row in np.where(office(np.random.default_rng(seed)).free, ".", "@")]
    path = Path(FOLDER.name, f"office_{seed}.map")
    path.write_text(f"type octile\nheight {len(rows)}\nwidth {len(rows)}\nmap\n" + "\n".join(rows))
    return str(path)


def trips(
    file: str | None, changes: tuple[str, ...], backend: str, episodes: int
) -> dict[str, Any]:
    """Each seed's policy on trips of its own: on this map, or else in an office of its own."""
    outcomes = []
    for seed in SEEDS:
        floor = [f"map={file}"] if file else [f"map={office_file(seed)}", "cell=0.1"]
        task = load_task("formation", [*floor, *changes])
        outcomes.append(play_episodes(task, trained(seed)[0], episodes, seed, backend))
    every = np.concatenate(outcomes)
    figures = task.summarise(every)
    return {
        "map": Path(file).stem if file else "offices",
        "backend": backend,
        "episodes": len(every),
        **{key: figures[key] for key in ("success_rate", "in_shape_rate", "collisions")},
        "time_ratio": figures["time_ratio"],
        "over_1.5": np.mean(every["travel_time"] > 1.5 * every["path_time"]),
        "error_mm": 1000 * figures["mean_error_m"],
    }


def buildings(episodes: int) -> Rows:
    """A wedge between random starts and goals, in offices and on each `--map`."""
    return [
        {"robots": robots, **trips(file, (f"robots={robots}",), backend, count)}
        for file in (None, *MAPS)
        for robots in (5, 12)
        for backend, count in (("model", 40), ("pybullet", episodes * 5 // robots or 1))
    ]


def crowds(episodes: int) -> Rows:
    """Five robots in offices with two people and ten boxes, and the same without lidar."""
    crowd = "people=2", "random_boxes=10"
    cases = (True, "model", 40), (True, "pybullet", episodes), (False, "model", 40)
    return [
        {"lidar": lidar, **trips(None, (*crowd, f"lidar={lidar}"), backend, count)}
        for lidar, backend, count in cases
    ]


def slow(episodes: int) -> Rows:
    """One robot, each in turn, can go at only 40% of the cruising speed."""
    rows = []
    for backend, count, robots in (("model", 8, range(5)), ("pybullet", 1, None)):
        for policy in ("commands", "context", "baseline"):
            learner, errors, arrived = "commands" if policy == "baseline" else policy, [], []
            for seed in SEEDS:
                played, outcomes = policy if policy == "baseline" else trained(seed, learner)[0], []
                for robot in robots or (seed % 5, (seed + 2) % 5):
                    changes = [f"learner={learner}", f"slow={{robot_{robot}: 0.048}}"]
                    task = load_task("formation", changes)
                    outcomes.append(play_episodes(task, played, count, 10 * seed + robot, backend))
                every = np.concatenate(outcomes)
                errors.append(1000 * task.summarise(every)["mean_error_m"])
                arrived += every["arrived"].tolist()
            row = {"backend": backend, "policy": policy, "episodes": len(arrived)}
            rows.append({**row, "error_mm": interval(errors), "arrived": np.mean(arrived)})
    return rows


def localisation(episodes: int) -> Rows:
    """Ten emulated minutes for each seed: 2% drift, and fixes that are late, noisy and jump."""
    sys.path.append(str(Path(__file__).parents[1] / "test"))
    from emulators.localised_bench import LocalisedBench
    from emulators.offline import Agents

    rows = []
    for seed in SEEDS:
        agents = Agents(load_task("formation", ["robots=3"]), trained(seed)[0])
        bench, routes = LocalisedBench(agents, seed, delay=0.02, loss=0.05), 0
        bench.enable()
        while bench.now < 600 and bench.set_off(seed, routes):
            bench.finish()
            routes += 1
        from_place, from_estimate = 1000 * np.swapaxes(bench.errors, 0, 1)
        rows.append(
            {
                "seed": seed,
                "minutes": bench.now / 60,
                "from_place_mm": from_place.mean(),
                "95th_percentile_mm": np.percentile(from_place, 95),
                "worst_mm": from_place.max(),
                "from_estimate_mm": from_estimate.mean(),
                "stops": bench.pauses + bool(bench.cause),
            }
        )
    return rows


def scaling(episodes: int) -> Rows:
    """Default training's time, then the time and the messages of a step as the team grows."""
    seconds = max(trained(seed)[1] for seed in SEEDS)
    print(f"default training takes at most {seconds:.1f} CPU seconds")
    rows = []
    for robots in (5, 12, 25, 50):
        task, edges = load_task("formation", [f"robots={robots}"]), []
        started = process_time()
        steps = train(task, 5_000_000 // robots, 1, trained(1)[0]).header.steps
        step = (process_time() - started) / (steps - trained(1)[0].header.steps)

        def count(runner: Any, *_: object, edges: list[int] = edges) -> None:
            edges.append(np.count_nonzero(runner.mailboxes.percepts["parents"] != NOBODY))

        play_episodes(task, trained(1)[0], 1, 1, "model", watch=count)
        rows.append(
            {
                "robots": robots,
                "step_us": 1e6 * step,
                "agent_steps_per_s": robots / step,
                # Each edge has a command and an evaluation; each robot odom, cmd_vel, a percept
                # and a decision.
                "edge_messages": 2 * max(edges),
                "all_messages": 2 * max(edges) + 4 * robots,
            }
        )
    return rows


def nodes(episodes: int) -> Rows:
    """Twelve robots' nodes and PyBullet over DDS, flat out, start-up included."""
    with tempfile.TemporaryDirectory() as folder:
        policy = Path(folder, "formation.marl")
        trained(1)[0].save(policy)
        words = f"run formation --robots 12 --policy {policy} --speed max --json --episodes"
        command = [sys.executable, "-m", "marl_ros", *words.split()]
        subprocess.run([*command, "1", "--set", "route=[[0, 0]]"], check=True, capture_output=True)
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        result = json.loads(subprocess.run([*command, "2"], check=True, capture_output=True).stdout)
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
    cpu = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    simulated = result["steps"] * load_task("formation").period
    return [{"simulated_s": simulated, "cpu_s": cpu, "cores_in_real_time": cpu / simulated}]


def gains(episodes: int) -> Rows:
    """Search for better gains for the baseline than the shipped ones, on the fast model."""
    rows = []
    for case, changes in (("calm", ()), ("disturbed", DISTURBED)):
        shipped = getattr(load_task("formation").settings.baseline, case).model_dump()

        def error(
            logs: Any, case: str = case, changes: Any = changes, keys: Any = shipped
        ) -> float:
            tried = (f"baseline.{case}.{k}={v}" for k, v in zip(keys, np.exp(logs), strict=True))
            task = load_task("formation", [*changes, *tried])
            return 1000 * evaluate(task, "baseline", 60, seed=900, backend="model")["mean_error_m"]

        start = np.log(list(shipped.values()))
        options = {"maxfev": 80, "initial_simplex": np.vstack([start, start - 0.4 * np.eye(4)])}
        best = optimize.minimize(error, start, method="Nelder-Mead", options=options)
        found = dict(zip(shipped, np.exp(best.x).tolist(), strict=True))
        rows.append({"case": case, "shipped_mm": error(start), "best_mm": best.fun, **found})
    return rows


EVERY = accuracy, buildings, crowds, slow, localisation, collisions, repair, scaling, nodes, gains
PARTS = {part.__name__: part for part in EVERY}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(PARTS))
    parser.add_argument("--episodes", type=int, default=2, help="for each seed, in PyBullet")
    parser.add_argument(
        "--map", action="append", default=[], help="for `buildings`; may be repeated"
    )
    arguments = parser.parse_args()
    MAPS += arguments.map
    if unknown := set(arguments.parts).difference(PARTS):
        parser.error(f"no part '{min(unknown)}'; choose from {', '.join(PARTS)}")
    for name in arguments.parts or PARTS:
        print(
            f"{name}: {PARTS[name].__doc__}\n{aligned(PARTS[name](arguments.episodes))}\n",
            flush=True,
        )
