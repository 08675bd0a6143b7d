"""The coordination graph as it is used in play."""

from collections import Counter
from typing import Any

import numpy as np

from marl_ros.coordination.agent import NOBODY
from marl_ros.coordination.topics import edge_topic
from marl_ros.tasks.task import Task
from marl_ros.training.evaluation import Policy, play_episodes
from marl_ros.training.loop import Runner


def edges_in_play(
    task: Task[Any], policy: Policy, episodes: int, seed: int
) -> list[dict[str, Any]]:
    """Each edge, with the share of steps that had it, and of its commands that were accepted."""
    used: Counter[tuple[int, int]] = Counter()
    accepted: Counter[tuple[int, int]] = Counter()
    steps = 0

    def count(runner: Runner, *_: object) -> None:
        nonlocal steps
        steps += 1
        parents = runner.mailboxes.percepts["parents"]
        for child, port in np.argwhere(parents != NOBODY).tolist():
            if child in runner.world.order:
                edge = int(parents[child, port]), child
                used[edge] += 1
                accepted[edge] += int(runner.mailboxes.decisions["followed"][child] == edge[0])

    play_episodes(task, policy, episodes, seed, "model", watch=count)
    names, topic = task.agents, task.settings.topic
    return [
        {
            "sender": names[parent],
            "receiver": names[child],
            "in_use": used[parent, child] / steps,
            "accepted": None
            if isinstance(policy, str)
            else accepted[parent, child] / used[parent, child],
            "command_topic": topic(edge_topic(names[parent], names[child], "command")),
            "evaluation_topic": topic(edge_topic(names[parent], names[child], "evaluation")),
        }
        for parent, child in sorted(used)
    ]


def as_dot(task: Task[Any], edges: list[dict[str, Any]]) -> str:
    """For Graphviz. Agents' names are valid in ROS, so they need no escaping."""
    lines = [f'  "{name}";' for name in task.agents]
    for edge in edges:
        label = "" if edge["accepted"] is None else f"{edge['accepted']:.0%} accepted"
        lines.append(f'  "{edge["sender"]}" -> "{edge["receiver"]}" [label="{label}"];')
    return "\n".join(["digraph coordination {", *lines, "}", ""])
