"""Running planned nodes: all in one process, or one on its own."""

import pkgutil
from collections.abc import Sequence
from dataclasses import asdict
from functools import partial
from typing import TYPE_CHECKING, Any

from rclpy.parameter import Parameter

from marl_ros.ros.nodes.recording import Recording
from marl_ros.ros.nodes.spinning import ClosingNode, spin

if TYPE_CHECKING:
    from marl_ros.ros.bringup.launch_plan import Plan, PlannedNode
    from marl_ros.ros.transport.bag import Bag

ROLES = {
    "agent": "marl_ros.ros.nodes.agent:AgentNode",
    "simulator": "marl_ros.ros.nodes.simulator:SimulatorNode",
    "supervisor": "marl_ros.ros.nodes.supervisor:SupervisorNode",
    "hardware_agent": "marl_ros.ros.nodes.hardware_agent:HardwareAgent",
    "servos": "marl_ros.ros.drivers.feetech.node:ServosNode",
}


def run_composed(plan: "Plan", bag: "Bag | None" = None) -> dict[str, Any]:
    """Run all of a plan's nodes in this process, and return the summary."""
    settings = plan.task.settings
    remaps = [word for old, new in settings.remap.items() for word in ("-r", f"{old}:={new}")]
    recording = Recording(bag) if bag else None

    def build(node: "PlannedNode") -> ClosingNode:
        values = [Parameter(key, value=value) for key, value in asdict(node.parameters).items()]
        built: ClosingNode = pkgutil.resolve_name(ROLES[node.role])(
            node.name, namespace=settings.namespace, parameter_overrides=values, recording=recording
        )
        return built

    builders = [partial(build, node) for node in plan.nodes]
    supervisor: Any = spin(builders, ["--ros-args", *remaps])
    if plan.nodes[-1].name != "supervisor":
        return {"nodes": [node.name for node in plan.nodes]}
    summary: dict[str, Any] = supervisor.statistics.summary() if supervisor else {"episodes": 0}
    return summary


def run_alone(role: str, agents: Sequence[str], arguments: list[str]) -> None:
    """Run one node, or these agents, with the parameters that ROS's own arguments give."""
    node = pkgutil.resolve_name(ROLES[role])
    builders = [
        partial(node, name, parameter_overrides=[Parameter("agent", value=name)]) for name in agents
    ]
    spin(builders or [node], arguments)
