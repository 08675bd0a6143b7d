"""Lines, obstacles and rest poses for the arm, for the benchmarks and the tests."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import NamedTuple

import numpy as np

from marl_ros.compiling import bound, compiled
from marl_ros.coordination.agent import TERMINAL
from marl_ros.robots.arm.chain import room
from marl_ros.robots.arm.inverse import tool_pose
from marl_ros.robots.arm.obstacles import Obstacle, write_obstacles
from marl_ros.scenarios.arm.local import LocalArm
from marl_ros.scenarios.arm.world import ArmWorld, pose_as_sensed
from marl_ros.training import loop
from marl_ros.training.evaluation import rollout
from marl_ros.training.simulators import open_simulator

DOWN = (0, 0, -1)
REST_POSES = {  # in which SO-101s are parked, in degrees
    "folded, tool down": (0, -104, 96.5, 72, 0),
    "folded, tool up": (0, -104, 96.5, -102, 0),
    "folded to the side": (-60, -99, 95, 55, 90),
}


class Bench(NamedTuple):
    arm: LocalArm
    world: ArmWorld
    begin: object  # draws an episode, from its seed and number
    play: object  # plays the one begun, and returns its outcome
    trace: list  # the joints and the tool's pose, at each step


@contextmanager
def bench(task, policy, backend=None) -> Iterator[Bench]:
    playing = rollout(task, policy, 0)
    world, trace = playing.runner.world, []
    step, draw, sense = (
        bound(loop.step, playing),
        bound(loop.begin, world),
        bound(pose_as_sensed, world),
    )
    tool = bound(tool_pose, world.chain)
    with closing(open_simulator(task, world, backend)) as simulator:

        def take_step():
            sense()
            trace.append((world.sensed.copy(), tool()))
            if step() >= TERMINAL:
                return False
            simulator.step()
            world.outcome["contacts"] += simulator.touched
            return True

        def play():
            simulator.reset()
            trace.clear()
            simulator.play(take_step)
            return world.outcome[0].copy()

        arm = LocalArm(task, world)
        arm.begin(take_step)
        draw(0, 0, False)
        simulator.reset()
        yield Bench(arm, world, lambda seed, episode: draw(seed, episode, False), play, trace)


def line_errors(on: Bench, rng: np.random.Generator, count: int, speed=None) -> np.ndarray:
    """For lines of 5 to 20 cm that the arm accepts, with the tool down: whether each was finished,
    its worst distance and tilt, and the most that a joint's move changed in a step."""
    rows = []
    while len(rows) < count:
        start, end = rng.uniform((0.12, -0.18, 0.02), (0.28, 0.18, 0.09), (2, 3))
        if not 0.05 <= np.linalg.norm(end - start) <= 0.2:
            continue
        if not all(on.arm.move_to(start, DOWN, straight=s).succeeded for s in (False, True)):
            continue
        on.trace.clear()
        ending = on.arm.move_to(end, DOWN, straight=True, speed=speed)
        if on.trace:
            tips = np.array([tool.position for _, tool in on.trace]) - start
            along = (end - start) / np.linalg.norm(end - start)
            off = np.linalg.norm(tips - np.outer(tips @ along, along), axis=1).max()
            tilt = np.arccos(min(1, *(-tool.z[2] for _, tool in on.trace)))
            change = np.abs(np.diff([joints for joints, _ in on.trace], 2, axis=0)).max()
            rows.append((ending.succeeded, off, tilt, change))
    return np.array(rows)


def begin_among_boxes(on: Bench, seed: int, episode: int) -> np.ndarray:
    """Draw three boxes of 4 to 14 cm on or over the table, and a start and a goal clear of them.

    Returns the joints that the goal was drawn from.
    """
    rng, chain = np.random.default_rng([seed, episode]), on.world.chain
    while True:
        radii, bearings = rng.uniform(0.15, 0.35, 3), rng.uniform(-1.6, 1.6, 3)
        centres = np.column_stack(
            [radii * np.cos(bearings), radii * np.sin(bearings), rng.uniform(0.03, 0.3, 3)]
        )
        boxes = [Obstacle(at=tuple(at), size=tuple(rng.uniform(0.04, 0.14, 3))) for at in centres]
        write_obstacles(chain.obstacles, boxes)
        on.begin(seed, episode)
        if compiled(room)(chain, on.world.sensed, 0.0) >= 0:
            return on.world.guide.planner.route[0].copy()
