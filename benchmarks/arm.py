"""The arm's figures: `python benchmarks/arm.py [shipped] [arms] [online]`.

`arms` takes makers' descriptions as `--arm urdf=FILE tip=LINK`, and otherwise generates some.
Defaults were tuned on seeds 100 and up, and on chains with such seeds. These use lower ones.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from time import process_time

import numpy as np
from arm_trials import REST_POSES, begin_among_boxes, bench, line_errors
from chains import write_chain

from marl_ros.compiling import compiled
from marl_ros.robots.arm.chain import room
from marl_ros.tasks.scenario import load_task
from marl_ros.training import checkpoint
from marl_ros.training.evaluation import evaluate
from marl_ros.training.trainer import train

Rows = Iterator[dict[str, object]]
CHAINS = [(3, 0.2), (3, 1.5), (6, 0.2), (6, 0.8), (7, 0.5), (7, 1.5)]  # joints, metres


def shipped(arguments: argparse.Namespace) -> Rows:
    """For each seed, default training, and then each kind of goal in PyBullet.

    The controls, with no planner or with no agents, play the same goals on the fast model.
    """
    train(load_task("arm"), 1)  # compiles
    for seed in arguments.seeds:
        started = process_time()
        trained = train(load_task("arm"), seed=seed)
        yield {"seed": seed, "cpu_s": process_time() - started}
        for change, count in (("start=last", 1000), ("goals=pose", 200)):
            task, alone = load_task("arm", [change]), load_task("arm", [change, "planner=false"])
            yield {"of": change, **evaluate(task, trained, count, seed=seed)}
            for name, control in (
                ("no planner", (alone, trained)),
                ("baseline", (task, "baseline")),
            ):
                yield {
                    "of": f"{change}, {name}",
                    **evaluate(*control, count, seed=seed, backend="model"),
                }
        with bench(load_task("arm"), trained) as on:
            errors = line_errors(on, np.random.default_rng(seed), 20)
            worst = dict(
                zip(("off_m", "tilt_rad", "change_rad"), errors[:, 1:].max(axis=0), strict=True)
            )
            yield {
                "of": "lines",
                "finished": errors[:, 0].mean(),
                **worst,
                "contacts": on.arm.contacts,
            }
        yield {"of": "boxes", **among_boxes([], trained, seed, "pybullet", ask_ompl=True)}
        yield {"of": "boxes, no planner", **among_boxes(["planner=false"], trained, seed, "model")}
        yield {"of": "boxes, baseline", **among_boxes([], "baseline", seed, "model")}
        for name, degrees in REST_POSES.items():
            parked = load_task("arm", [f"start={np.radians(degrees).tolist()}"])
            yield {"of": name, **evaluate(parked, trained, 200, seed=seed, backend="model")}
        trained.header.signature["task"] = "pick"  # its agents learn as the arm's do
        yield {"of": "pick", **evaluate(load_task("pick"), trained, 40, seed=seed)}


def among_boxes(changes, policy, seed, backend, ask_ompl=False, count=100) -> dict[str, object]:
    """Also how many of the goals that were missed OMPL can reach."""
    task, outcomes, reachable = load_task("arm", changes), [], 0
    with bench(task, policy, backend) as on:
        for episode in range(count):
            goal, start = begin_among_boxes(on, seed, episode), on.world.sensed.copy()
            outcomes.append(on.play())
            if ask_ompl and not outcomes[-1]["success"]:
                reachable += ompl_connects(on.world.chain, start, goal)
    return task.summarise(np.array(outcomes)) | {
        "missed_but_reachable": reachable if ask_ompl else None
    }


def ompl_connects(chain, start, goal, seconds=5.0) -> bool:
    """Whether OMPL's RRT-Connect joins two poses, under the same collision model."""
    from ompl import base, geometric, util

    util.setLogLevel(util.LOG_NONE)
    count = len(start)
    space, bounds = base.RealVectorStateSpace(count), base.RealVectorBounds(count)
    ends = [space.allocState(), space.allocState()]
    for j, joint in enumerate(chain.joints):
        bounds.setLow(j, joint["lower"])
        bounds.setHigh(j, joint["upper"])
        ends[0][j], ends[1][j] = start[j], goal[j]
    space.setBounds(bounds)
    setup = geometric.SimpleSetup(space)
    setup.setStateValidityChecker(
        lambda state: compiled(room)(chain, np.array([state[j] for j in range(count)]), 0.0) >= 0
    )
    setup.getSpaceInformation().setStateValidityCheckingResolution(0.003)
    setup.setStartAndGoalStates(*ends)
    setup.setPlanner(geometric.RRTConnect(setup.getSpaceInformation()))
    setup.solve(seconds)
    return bool(setup.haveExactSolutionPath())


def arms(arguments: argparse.Namespace) -> Rows:
    """Other arms, on 100 points and 100 poses in PyBullet; with no planner, on the model."""
    with tempfile.TemporaryDirectory() as folder:
        generated = (
            [f"urdf={write_chain(Path(folder, f'{joints}-{length}.urdf'), joints, length, seed)}"]
            for seed, (joints, length) in enumerate(CHAINS)
        )
        for changes in arguments.arm or generated:
            trained = train(load_task("arm", changes), arguments.steps, seed=1)
            for goals in ("position", "pose"):
                task = load_task("arm", [*changes, f"goals={goals}"])
                alone = load_task("arm", [*changes, f"goals={goals}", "planner=false"])
                yield {
                    "of": f"{task.files()[0].name}, {goals}",
                    **evaluate(task, trained, 100, seed=1),
                    "no_planner": evaluate(alone, trained, 100, seed=1, backend="model")[
                        "success_rate"
                    ],
                }


def online(arguments: argparse.Namespace) -> Rows:
    """Nodes that learn from blank tables over DDS: success while they are still exploring."""
    with tempfile.TemporaryDirectory() as folder:
        words = "run arm --policy blank --driver model --speed max --steps 60000 --seed 1 --json"
        printed = subprocess.check_output(
            [sys.executable, "-m", "marl_ros", *words.split()], cwd=folder
        )
        history = checkpoint.load(Path(folder, json.loads(printed)["checkpoint"])).header.history
    rates = np.array([point["success_rate"] for point in history], float)
    stays_above = history[np.flatnonzero(rates <= 0.7)[-1] + 1]
    yield {"above_70%_from_step": stays_above["steps"], "success_at_end": float(rates[-2])}


if __name__ == "__main__":
    PARTS = {part.__name__: part for part in (shipped, arms, online)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(PARTS))
    parser.add_argument("--arm", nargs="+", action="append", metavar="KEY=VALUE")
    parser.add_argument("--seeds", nargs="+", type=int, default=range(6, 11))
    parser.add_argument("--steps", type=int, help="of training, for `arms`")
    given = parser.parse_args()
    for part in given.parts:
        for row in PARTS[part](given):
            print(json.dumps(row), flush=True)
