"""The plausibility layer on the emulators' mechanics, in emulated time, judged on their true state.

python benchmarks/hardware_faults.py [faults] [false_stops]
"""

import argparse
import sys
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1] / "test"))

from emulators import faults as injected
from emulators.offline import Agents, ArmBench, BasesBench

from marl_ros.ros.nodes.state_machine import GoalState
from marl_ros.tables import aligned
from marl_ros.tasks.scenario import load_task
from marl_ros.training.runs import default_policy

NETWORK = {"delay": 0.05, "loss": 0.2}


def agents_of(scenario, options, *changes):
    task = load_task(scenario, [*changes, *options.set])
    return Agents(task, default_policy(task))


def faults(options):
    seeds = range(options.seed, options.seed + options.trials)
    arm, team = agents_of("arm", options), agents_of("formation", options, "robots=3")
    judge = injected.ArmJudge(arm.task)
    for robots, trials in (
        ("arm", [injected.arm_trial(arm, judge, seed) for seed in seeds]),
        ("bases", [injected.bases_trial(team, seed) for seed in seeds]),
    ):
        for seed, trial in zip(seeds, trials, strict=True):
            if trial.collided or trial.speed > 1.5:
                print(robots, seed, trial, file=sys.stderr)
        for kind in sorted({trial.kind for trial in trials}):
            own = [trial for trial in trials if trial.kind == kind]
            yield {
                "robots": robots,
                "fault": kind,
                "trials": len(own),
                "stopped": sum(trial.stopped for trial in own),
                "collisions": sum(trial.collided for trial in own),
                "top speed": max(trial.speed for trial in own) or None,
                "worst error believed": max(trial.error for trial in own),
            }


def false_stops(options):
    """With noise, sag, delay, slip and loss, but no fault. A stop is followed by `/enable`."""
    arm, team = agents_of("arm", options), agents_of("formation", options, "robots=3")
    for forward in (False, True):
        bench = ArmBench(arm, options.seed, forward=forward, noise=1.0, **NETWORK)
        row = _drive(bench, options, lambda goals: goals < options.goals // 2)
        reached = np.mean([s.state == GoalState.SUCCEEDED for s in bench.statuses[1::2]])
        yield {
            "robots": "arm, forward" if forward else "arm, trajectory",
            **row,
            "reached": reached,
        }
    for mocap in (False, True):
        bench = BasesBench(team, options.seed, mocap, slip=0.05 if mocap else 0.002, **NETWORK)
        row = _drive(bench, options, lambda _, b=bench: b.now < 30 * options.minutes)
        yield {"robots": "bases, mocap" if mocap else "bases, odometry", **row, "reached": None}


def _drive(bench, options, goes_on):
    goals = stops = 0
    while goes_on(goals):
        while not bench.run.team.enabled:
            bench.enable()
        bench.set_off(options.seed, goals)
        bench.finish()
        goals, stops = goals + 1, stops + bool(bench.cause)
        if bench.cause:
            print(bench.cause, file=sys.stderr)
    return {"goals": goals, "minutes": bench.now / 60, "stops": stops, "pauses": bench.pauses}


if __name__ == "__main__":
    benchmarks = {f.__name__: f for f in (faults, false_stops)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", default=list(benchmarks))
    parser.add_argument("--trials", type=int, default=600, help="for the arm, and for the bases")
    parser.add_argument("--goals", type=int, default=1000)
    parser.add_argument("--minutes", type=float, default=60)
    parser.add_argument("--seed", type=int, default=50_000)
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE")
    options = parser.parse_args()
    for name in options.names:
        print(f"\n{name}\n{aligned(list(benchmarks[name](options)))}", flush=True)
