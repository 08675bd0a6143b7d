"""From a request to its nodes. The launch files and `marl-ros run` both start what this plans."""

import os
from typing import TYPE_CHECKING

from marl_ros.compiling import PYTHON
from marl_ros.errors import InputError
from marl_ros.ros.bringup.request import Request
from marl_ros.ros.transport.network import (
    DISCOVERY,
    QUICK_DISCOVERY,
    GraphMonitor,
    confine_to_localhost,
)

if TYPE_CHECKING:
    from marl_ros.ros.bringup.launch_plan import Plan


def plan(request: Request, only_task: str = "") -> "Plan":
    """Check the request, get its policy ready, and list the nodes."""
    if request.python:
        os.environ[PYTHON] = "1"  # for this process and those it starts
    confined = not request.network and not request.on_hardware
    if confined:
        confine_to_localhost()
    with GraphMonitor(QUICK_DISCOVERY if confined else DISCOVERY) as monitor:
        from marl_ros.ros.bringup import launch_plan  # discovery goes on during this slow import

        selection = launch_plan.select_nodes(request, monitor)
    if only_task not in ("", selection.task.name):
        raise InputError(f"{request.scenario}: its task is {selection.task.name}, not {only_task}")
    return launch_plan.resolve_policy(request, selection)
