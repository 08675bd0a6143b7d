"""What would keep a scenario from running on real robots, found before anything moves."""

from typing import Any

from marl_ros.errors import InputError, suggest
from marl_ros.ros.drivers.driver import driver_for
from marl_ros.ros.drivers.preflight import Finding, Preflight
from marl_ros.ros.transport.exclusivity import simulation_nearby
from marl_ros.ros.transport.network import GraphMonitor, other_publisher
from marl_ros.tasks.task import Task


def diagnose(task: Task[Any], name: str) -> list[Finding]:
    if not task.drivers:
        raise InputError(f"the {task.name} task has no driver for real robots")
    if name not in task.drivers:
        raise InputError(
            f"no driver '{name}' for a real {task.name}; {suggest(name, task.drivers)}"
        )
    driver = driver_for(task, name)
    task.real_world()  # which refuses a robot that its safety filter could not guard
    with GraphMonitor() as monitor:
        monitor.settle()
        findings = list(driver.examine(Preflight(monitor.node, task.period)))
        if other := other_publisher(monitor.node, driver.claimed_topics()):
            findings.append(Finding("driver", other, "stop it"))
        if simulation := simulation_nearby(monitor.node):
            findings.append(Finding("driver", *simulation.split("; ")))
    return findings
