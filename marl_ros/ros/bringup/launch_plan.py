"""Which nodes a request needs on this computer, and what each is told."""

import hashlib
import sys
from dataclasses import fields, replace
from pathlib import Path
from typing import Any, NamedTuple

from marl_ros.coordination.topics import agent_topic
from marl_ros.errors import InputError, suggest
from marl_ros.physics.gif import check_gif_path
from marl_ros.ros.bringup.request import Request, SharedOptions
from marl_ros.ros.drivers.driver import choose_driver, driver_for
from marl_ros.ros.interface import interface_for
from marl_ros.ros.nodes.parameters import Parameters
from marl_ros.ros.transport.network import GraphMonitor
from marl_ros.tasks.task import Task
from marl_ros.training import checkpoint
from marl_ros.training.checkpoint import Checkpoint
from marl_ros.training.policy import check_fit, signature
from marl_ros.training.runs import default_policy, destination, open_scenario
from marl_ros.training.trainer import Trainer


class PlannedNode(NamedTuple):
    role: str  # a key of `running.ROLES`
    name: str
    parameters: Parameters


class Plan(NamedTuple):
    task: Task[Any]
    nodes: list[PlannedNode]
    out: Path | None  # the checkpoint that agents learn into


class Selection(NamedTuple):
    """The nodes that this computer runs."""

    task: Task[Any]
    start: Checkpoint | None  # the policy that was asked for, if any
    driver: str
    agents: list[str]
    roles: list[str]  # of the other nodes


def select_nodes(request: Request, monitor: GraphMonitor) -> Selection:
    """Refuses a request that cannot work, or whose robots or agents are taken."""
    if request.gif:
        check_gif_path(request.gif)
    named = request.policy and request.policy != "blank"
    source = Path(str(request.policy)).expanduser() if named else None
    task, start = open_scenario(request.scenario, request.changes, source)
    driver = choose_driver(task, request.driver)
    if driver == "model" and (request.gui or (request.gif and not task.sketch(task.world()))):
        raise InputError("the fast model has nothing to show; use the pybullet driver")
    agents, supervises = _share(task, request)
    roles = _claim_robots(task, driver, monitor) if supervises else []
    decisions = [task.settings.topic(agent_topic(name, "decision")) for name in agents]
    monitor.refuse_publishers(decisions, "agent of that name")
    return Selection(task, start, driver, agents, roles)


def resolve_policy(request: Request, selection: Selection) -> Plan:
    """Get the policy ready, training one if need be, and give each node its parameters."""
    task, start, driver, agents, roles = selection
    out = destination(request.out, f"{task.name}-online") if request.learns else None
    if not start and request.policy != "blank":
        start = default_policy(task)
    if out and request.on_hardware:
        out, start = _resumed(task, request.out and out, start)
    seed = request.seed or 0
    if out:
        learning = Trainer(task, request.seed, start).checkpoint()
        checkpoint.back_up(out, unless_in=learning)
        learning.save(out)
        seed = learning.header.seed
    tables = out or (Path(start.source) if start else None)
    as_given = {option.name: getattr(request, option.name) for option in fields(SharedOptions)}
    as_given["driver"] = driver
    shared = Parameters(
        **as_given,
        scenario=task.settings.model_dump_json(),
        policy=str(tables.absolute()) if tables else "",
        learn=request.learns,
        seed=seed,
        speed=request.pace,
        gif=str(request.gif.absolute()) if request.gif else "",
        spread=not roles or len(agents) < len(task.agents),
    )
    kind = "hardware_" if request.on_hardware else ""
    nodes = [PlannedNode(f"{kind}agent", name, replace(shared, agent=name)) for name in agents]
    nodes += [PlannedNode(role, role, shared) for role in roles]
    return Plan(task, nodes, out)


def _share(task: Task[Any], request: Request) -> tuple[list[str], bool]:
    """The agents that run on this computer, and whether the supervisor does."""
    named = list(task.agents)
    if request.agents is not None:
        named = request.agents.replace(",", " ").split()
        if not named:
            raise InputError(f"agents: name some, or say 'none'; {suggest('', task.agents)}")
    for name in named if named != ["none"] else ():
        if name not in task.agents:
            raise InputError(f"agents: no '{name}'; {suggest(name, task.agents)}")
    agents = [name for name in task.agents if name in named]
    usually = not agents or task.agents[0] in agents
    supervises = usually if request.supervisor is None else request.supervisor
    if not agents and not supervises:
        raise InputError("agents: with none, and no supervisor, there is nothing to run")
    return agents, supervises


def _claim_robots(task: Task[Any], driver: str, monitor: GraphMonitor) -> list[str]:
    """Refuse robots that already have a driver. Returns the roles of the nodes that drive them."""
    if driver in task.drivers:
        hardware = driver_for(task, driver)
        monitor.refuse_publishers(hardware.claimed_topics())
        return [*hardware.roles, "supervisor"]
    sensor_topic = task.settings.topic(interface_for(task).sensor_topic(task))
    monitor.refuse_publishers([sensor_topic, "/clock"])
    return ["simulator", "supervisor"]


def _resumed(
    task: Task[Any], out: Path | None, start: Checkpoint | None
) -> tuple[Path, Checkpoint | None]:
    """Where real robots learn into, and what from: the same command goes on where it left off."""
    if out is None:
        origin = Path(start.source).read_bytes() if start else str(signature(task)).encode()
        name = f"{task.name}-online-{hashlib.sha256(origin).hexdigest()[:8]}{checkpoint.SUFFIX}"
        out = destination(Path(name), name)
    if out.exists() and out.stat().st_size:
        start = checkpoint.load(out)
        check_fit(start, task)
        print(f"going on from what was learned in {out}", file=sys.stderr)
    return out, start
