"""An agent of a running team whose decisions are any Python code, such as a PyTorch policy."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import asdict
from operator import index
from typing import Any

import numpy as np
from rclpy.parameter import Parameter

from marl_ros.arrays import Floats
from marl_ros.compiling import uncompiled
from marl_ros.compiling.interpreter import interpreted
from marl_ros.coordination.agent import NOBODY, Learner, Mailboxes
from marl_ros.coordination.learners.senses import heard_context
from marl_ros.coordination.scheduler import DeadlineScheduler, Scheduler
from marl_ros.errors import InputError, suggest
from marl_ros.ros.drivers.driver import choose_driver
from marl_ros.ros.nodes.agent import AgentNode
from marl_ros.ros.nodes.hardware_agent import HardwareAgent
from marl_ros.ros.nodes.parameters import Parameters
from marl_ros.ros.nodes.spinning import spin
from marl_ros.ros.transport.network import confine_to_localhost
from marl_ros.tasks.scenario import learner_for
from marl_ros.training.runs import open_scenario


class OutsideAgent(ABC):
    """Write `act`, and call `run` beside a `marl-ros run` whose `--agents` leaves this one out.

    It hears its parents' context, and tells its neighbours in each step that it has nothing to say.
    Its actions pass the task's safety filter like any others.
    """

    def __init__(self, scenario: str, name: str, changes: Sequence[str] = ()) -> None:
        """The scenario, or its checkpoint, and the `key=value` changes are those of the run."""
        self.task, self.name = open_scenario(scenario, changes)[0], name
        if name not in self.task.agents:
            raise InputError(f"{scenario}: no agent '{name}'; {suggest(name, self.task.agents)}")

    @abstractmethod
    def act(self, features: Floats, reward: float, phase: int) -> int:
        """The number of an action. `reward` is for the last one; an episode's last is not taken."""

    def run(self, driver: str | None = None, network: bool = False) -> None:
        """Until the run ends, or Ctrl-C. The arguments are its `--driver` and `--network`."""
        settings = self.task.settings
        parameters = Parameters(
            scenario=settings.model_dump_json(),
            driver=choose_driver(self.task, driver),
            agent=self.name,
            spread=True,
        )
        if not (network or parameters.on_hardware):
            confine_to_localhost()
        values = [Parameter(key, value=value) for key, value in asdict(parameters).items()]
        kind = _OnHardware if parameters.on_hardware else _InLockStep
        options = {"namespace": settings.namespace, "parameter_overrides": values}
        remaps = [word for old, new in settings.remap.items() for word in ("-r", f"{old}:={new}")]
        spin([lambda: kind(self, **options)], ["--ros-args", *remaps])


class _Turns:
    """Stands in for a learner's team."""

    def __init__(self, agent: OutsideAgent, learner: Learner) -> None:
        self._agent, self._spec, self._body = agent, learner.spec, interpreted(learner.spec.body)

    def sweep(self, mailboxes: Mailboxes, row: int, sweep: int) -> None:
        if sweep > 0:
            return
        percept, decision, spec = mailboxes.percepts[row], mailboxes.decisions[row], self._spec
        commands = interpreted(heard_context(spec, mailboxes.commands_in[row]))
        features = np.zeros(len(spec.features), np.float32)
        self._body.describe(percept.sight, commands, features)
        action = index(self._agent.act(features.clip(0, 1), percept.reward, int(percept.phase)))
        if action not in range(spec.actions):
            raise InputError(
                f"{self._agent.name}: action {action} is not from 0 to {spec.actions - 1}"
            )
        decision.action, decision.followed = action, NOBODY
        self._body.act(percept.sight, commands, action, decision.control)


class _InLockStep(AgentNode):
    def __init__(self, agent: OutsideAgent, **options: Any) -> None:
        self._agent = agent
        super().__init__(agent.name, **options)

    def _recruit(self, number: int) -> tuple[Learner, Any, Any, float]:
        learner = learner_for(self.task)
        kind = DeadlineScheduler if self.parameters.on_hardware else Scheduler
        turns = _Turns(self._agent, learner)
        with uncompiled():
            return learner, turns, kind(learner, turns, silent=True), math.inf


class _OnHardware(_InLockStep, HardwareAgent):
    """With the deadlines of real robots."""
