"""How near the limits: `python benchmarks/overheads.py [dds] [bullet]`."""

import json
import sys
import tempfile
from time import perf_counter, process_time
from typing import Any

from commands import time_command

from marl_ros.ros.transport.network import confine_to_localhost
from marl_ros.tables import aligned
from marl_ros.tasks.scenario import load_task
from marl_ros.training.evaluation import play_episodes
from marl_ros.training.runs import default_policy

# Heard in a step of the arm: 5 percepts, 4 commands, 4 evaluations, 5 decisions, a trajectory and
# a joint state. /clock is published too, and nobody need hear it.
MESSAGES, NODES = 20, 7


def _relay(rounds: int) -> float:
    """Rounds a second of a message passed on MESSAGES times, by nodes that do nothing else."""
    import rclpy
    from rclpy.experimental import EventsExecutor
    from std_msgs.msg import Float64MultiArray

    rclpy.init()
    executor, done, left = EventsExecutor(), rclpy.Future(), rounds
    nodes = [rclpy.create_node(f"relay_{k}") for k in range(NODES)]
    hops = [
        nodes[k % NODES].create_publisher(Float64MultiArray, f"hop_{k}", 8) for k in range(MESSAGES)
    ]

    def around(message: Any) -> None:
        nonlocal left
        left -= 1
        hops[0].publish(message) if left else done.set_result(None)

    for k, onward in enumerate([*(hop.publish for hop in hops[1:]), around]):
        nodes[(k + 1) % MESSAGES % NODES].create_subscription(
            Float64MultiArray, f"hop_{k}", onward, 8
        )
    for node in nodes:
        executor.add_node(node)
    started = perf_counter()
    hops[0].publish(Float64MultiArray(data=[0.0] * 12))
    executor.spin_until_future_complete(done)
    seconds = perf_counter() - started
    executor.shutdown()
    rclpy.shutdown()
    return rounds / seconds


def dds() -> list[dict[str, object]]:
    """Composed lock-step on the fast model, learning, against a bare relay: steps a second."""
    with tempfile.TemporaryDirectory() as folder:
        words = "run arm --policy blank --driver model --speed max --json --steps"
        _, short, long = (time_command(f"{words} {steps}", folder) for steps in (1, 1000, 21_000))
    steps = json.loads(long[1])["steps"] - json.loads(short[1])["steps"]
    ours, bare = steps / (long[0] - short[0]), _relay(10_000)
    return [{"ours": ours, "relay": bare, "share": ours / bare}]


def bullet() -> list[dict[str, object]]:
    """The share of PyBullet evaluation's CPU time that is spent inside `stepSimulation`."""
    rows: list[dict[str, object]] = []
    for scenario, episodes in (("arm", 200), ("formation", 2), ("soccer", 2)):
        task, inside, steps = load_task(scenario), [0.0], [0]
        policy = default_policy(task)
        play_episodes(task, policy, 1)
        started = process_time()
        play_episodes(task, policy, episodes)
        whole = process_time() - started

        def time_the_engine(runner: Any, simulator: Any, episode: int) -> None:
            steps[0] += 1  # noqa: B023
            if steps[0] == 1:  # noqa: B023
                simulator.bullet.stepSimulation = _timed(simulator.bullet.stepSimulation, inside)  # noqa: B023

        play_episodes(task, policy, episodes, watch=time_the_engine)
        rows.append({"task": scenario, "steps_per_s": steps[0] / whole, "share": inside[0] / whole})
    return rows


def _timed(function: Any, total: list[float]) -> Any:
    def timed() -> None:
        started = perf_counter()
        function()
        total[0] += perf_counter() - started

    return timed


if __name__ == "__main__":
    confine_to_localhost()
    PARTS = {part.__name__: part for part in (dds, bullet)}
    for part in sys.argv[1:] or PARTS:
        print(PARTS[part].__doc__, aligned(PARTS[part]()), "", sep="\n", flush=True)
