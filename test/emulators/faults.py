"""Random faults in the readings of moving robots, and what they truly do to them."""

import cmath
import math
import random
from collections import deque
from typing import NamedTuple

import numpy as np

from emulators.offline import ArmBench, BasesBench
from marl_ros.compiling import bound
from marl_ros.robots.arm.chain import room

ARM_FAULTS = "offset", "noise", "zeros", "second publisher", "frozen", "drift", "silence", "swap"
BASE_FAULTS = "jump", "heading", "reboot", "swap", "frozen", "drift", "turn rate", "silence"


class Trial(NamedTuple):
    kind: str
    size: float  # rad or m; for a drift, those a second
    seconds: float
    stopped: bool
    collided: bool
    speed: float = 0.0  # of the fastest joint over any step's time, as a share of its limit
    error: float = 0.0  # the most that a reading which was believed was off, in rad or m


def log_uniform(chance, least, most):
    return math.exp(chance.uniform(math.log(least), math.log(most)))


def during(start, seconds, fault):
    """A fault, which gets the time since it began."""
    return lambda reading, now: (
        fault(list(reading), now - start) if 0 <= now - start < seconds else [reading]
    )


def arm_fault(kind, joint, size, chance):
    first, other = [], (joint + 1) % 5

    def fault(reading, age):
        first[:] = first or reading
        if kind == "second publisher":
            return [reading, [0.0] * len(reading)][: 1 + (age % 0.097 < 0.01)]
        if kind == "zeros":
            return [[0.0] * len(reading)]
        if kind == "swap":
            reading[joint], reading[other] = reading[other], reading[joint]
        else:
            reading[joint] = {
                "offset": reading[joint] + size,
                "noise": chance.gauss(reading[joint], abs(size)),
                "frozen": first[joint],
                "drift": reading[joint] + size * age,
                "silence": math.nan,
            }[kind]
        return [reading]

    return fault


def base_fault(kind, robot, size, chance):
    first, other, way = [], (robot + 1) % 3, cmath.rect(size, chance.uniform(0, math.tau))

    def fault(reading, age):
        who, x, y, yaw, speed, turn = reading
        if kind == "swap":
            return [[{robot: other, other: robot}.get(who, who), *reading[1:]]]
        if who != robot:
            return [reading]
        first[:] = first or reading
        since = (complex(x, y) - complex(*first[1:3])) * cmath.rect(1, -first[3])
        return {
            "jump": [[who, x + way.real, y + way.imag, yaw, speed, turn]],
            "heading": [[who, x, y, yaw + size, speed, turn]],
            "reboot": [[who, since.real, since.imag, yaw - first[3], speed, turn]],
            "frozen": [first],
            "drift": [[who, x + way.real * age, y + way.imag * age, yaw, speed, turn]],
            "turn rate": [[who, x, y, yaw, speed, turn + 40 * size]],
            "silence": [],
        }[kind]

    return fault


class ArmJudge:
    """Follows an arm's true state. A collision is any overlap of its capsules, with no margin."""

    def __init__(self, task):
        chain = task.world().chain
        chain = chain._replace(capsules=chain.capsules.copy(), pairs=chain.pairs.copy(), margin=0.0)
        for parts in (chain.capsules, chain.pairs):
            parts["padding"] = 0
        self._pose = np.zeros(len(task.model.names))
        self._room, self._steps = bound(room, chain, self._pose), task.model.limits["step"]

    def watch(self, bench):
        """Returns what to call after each tick."""
        self.collided, self.speed, self.error = False, 0.0, 0.0
        track = deque(maxlen=round(bench.agents.task.period / bench.tick) + 1)

        def look():
            track.append(bench.truth)
            self._pose[:] = track[-1]
            self.collided |= self._room(0.0, 0.0) < 0
            self.speed = max(self.speed, (np.abs(track[-1] - track[0]) / self._steps).max())
            if bench.run.moving:
                self.error = max(self.error, np.abs(bench.arm.measured - track[-1]).max())

        return look


def arm_trial(agents, judge, seed, kind=None):
    chance = random.Random(seed)
    kind, size = kind or chance.choice(ARM_FAULTS), log_uniform(chance, 0.005, 3)
    seconds, signed = log_uniform(chance, 0.01, 5), size * chance.choice((-1, 1))
    agents.begin(seed, 0, False)
    bench = ArmBench(agents, seed, agents.world.sensed.copy(), forward=seed % 2, noise=0.5)
    assert bench.enable(), bench.cause
    look, episode = judge.watch(bench), 0
    bench.set_off(seed, episode)
    start = bench.now + chance.uniform(0.15, 0.6)
    bench.fault = during(start, seconds, arm_fault(kind, chance.randrange(5), signed, chance))
    while bench.now < start + seconds + 0.5 and not bench.cause:  # it is kept moving throughout
        if not bench.run.team.goals:
            bench.set_off(seed, episode := episode + 1)
        bench.wait(bench.tick, look)
    bench.wait(1.0, look)
    return Trial(kind, size, seconds, bool(bench.cause), judge.collided, judge.speed, judge.error)


def bases_trial(agents, seed, kind=None):
    chance = random.Random(seed)
    kind, size = kind or chance.choice(BASE_FAULTS), log_uniform(chance, 0.005, 3)
    mocap = kind == "swap" or (kind not in ("reboot", "turn rate") and chance.random() < 0.5)
    bench, seconds = BasesBench(agents, seed, mocap), log_uniform(chance, 0.05, 10)
    assert bench.enable(), bench.cause
    bench.set_off(seed, 0)
    start, gaps, errors = bench.now + chance.uniform(0.5, 12), [], [0.0]
    bench.fault = during(start, seconds, base_fault(kind, chance.randrange(3), size, chance))

    def look():
        gaps.append(bench.closest)
        if bench.run.moving:
            pairs = zip(bench.team.bases, bench.bases, strict=True)
            errors.append(max(abs(seen.where - true.pose[0]) for seen, true in pairs))

    while bench.now < start + seconds + 0.5 and not bench.cause:
        bench.wait(bench.tick, look)
    bench.wait(1.0, look)
    collided = min(gaps) < 2 * agents.task.base.radius
    return Trial(kind, size, seconds, bool(bench.cause), collided, error=max(errors))
