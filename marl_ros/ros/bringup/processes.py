"""Which of a launch's nodes get a process of their own."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from marl_ros.ros.bringup.launch_plan import PlannedNode

# On localhost Fast DDS looks for 32 processes only, and any beyond those never find each other.
MOST_AGENT_PROCESSES = 16


def share_processes(nodes: Sequence["PlannedNode"]) -> list[list["PlannedNode"]]:
    """A process for each node, except that the agents of a large team share some."""
    agents = [node for node in nodes if node.role.endswith("agent")]
    size = max(math.ceil(len(agents) / MOST_AGENT_PROCESSES), 1)
    shared = [agents[k : k + size] for k in range(0, len(agents), size)]
    return [*shared, *([node] for node in nodes if node not in agents)]
