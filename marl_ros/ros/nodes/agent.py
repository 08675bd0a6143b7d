"""The node of one agent, for any task and learner. It carries the mail for `Scheduler`."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from marl_ros.arrays import Floats
from marl_ros.coordination.agent import NOBODY, Learner
from marl_ros.coordination.scheduler import Message, Scheduler, StaleError, StepStamp
from marl_ros.coordination.topics import agent_topic, edge_topic
from marl_ros.errors import InputError
from marl_ros.ros.interface import plugin_for
from marl_ros.ros.nodes.parameters import TeamNode
from marl_ros.ros.transport.messages import DISMISSED, Mail
from marl_ros.tasks.scenario import learner_for
from marl_ros.training import checkpoint
from marl_ros.training.checkpoint import StateDict
from marl_ros.training.policy import for_play, restore, seat_rivals

SAVE_EVERY = 30.0  # s
LINGER = 2.0  # s after its dismissal


class AgentNode(TeamNode):
    def __init__(self, name: str = "agent", **options: Any) -> None:
        super().__init__(name, **options)
        parameters, self.name = self.parameters, self.parameters.agent
        number = [self.task.agents.index(self.name)]
        self.learner, self.team, self.turns, save_every = self._recruit(number[0])
        if parameters.policy:
            stored = checkpoint.load(Path(parameters.policy))
            stored = stored if parameters.learn else for_play(stored, self.task)
            restore(stored, self.task, self.learner, self.team, number)
        else:
            seat_rivals(self.task, self.learner, self.team, number)
        self.mail = Mail(self.learner, parameters)
        self._edges: dict[tuple[int, bool], Callable[[StepStamp, Floats], None]] = {}
        self._dismissed_at: StepStamp | None = None
        self._turns_saved = 0
        self._plugin = plugin_for(self, self.task, self.name)
        self._decide = self.mail.decision.sender(self, agent_topic(self.name, "decision"))
        self.mail.percept.listen(self, agent_topic(self.name, "percept"), self._on_percept)
        if parameters.learn:
            self.create_timer(save_every, self._save_in_passing)

    def close(self) -> None:
        if unsaved := self._unsaved():
            self._save(*unsaved)

    def _recruit(self, number: int) -> tuple[Learner, Any, Scheduler, float]:
        """The learner, this agent's tables and turns, and the seconds between its saves."""
        learner, learns = learner_for(self.task), self.parameters.learn
        team = learner.team([number], self.parameters.seed, learns, explores=learns)
        return learner, team, Scheduler(learner, team), SAVE_EVERY

    def _unsaved(self) -> tuple[int, StateDict] | None:
        """A copy of what has been learned, and after how many turns, if it is not yet saved."""
        if not self.parameters.learn or self.turns.taken == self._turns_saved:
            return None
        state_dict = self.learner.state_dict(self.team, 0)
        return self.turns.taken, {key: array.copy() for key, array in state_dict.items()}

    def _save(self, turns: int, state_dict: StateDict) -> None:
        """Into this agent's part of the checkpoint."""
        with checkpoint.updating(Path(self.parameters.policy)) as stored:
            stored.agents[self.name] = state_dict
        self._turns_saved = turns

    def _save_in_passing(self) -> None:
        if unsaved := self._unsaved():
            self._try_to_save(*unsaved)

    def _try_to_save(self, turns: int, state_dict: StateDict) -> None:
        try:
            self._save(turns, state_dict)
        except InputError as error:  # the tables are still here, and the disk may yet be cleared
            self.get_logger().error(str(error))

    def _on_percept(self, step_stamp: StepStamp, percept: Floats) -> None:
        if percept[0] != DISMISSED:
            self.turns.perceive(step_stamp, percept)
            self._plugin(percept)
        elif step_stamp < self.turns.now:
            raise StaleError(step_stamp, self.turns.now)
        else:
            self._dismissed_at = step_stamp
        self._proceed()

    def _on_message(self, neighbour: int, step_stamp: StepStamp, body: Floats) -> None:
        self.turns.receive(Message(step_stamp, neighbour, body))
        self._proceed()

    def _proceed(self) -> None:
        for sent in self.turns.proceed():
            if isinstance(sent, Message):
                is_child = sent.step_stamp.sweep % 2 == 0
                self._edge(sent.neighbour, is_child)(sent.step_stamp, sent.body)
            else:
                self._decide(*sent)
        if not self.turns.idle:  # perhaps on an edge that is new
            for is_child, neighbours in ((False, self.turns.parents), (True, self.turns.children)):
                for neighbour in neighbours:
                    if neighbour != NOBODY:
                        self._edge(neighbour, is_child)
        elif self._dismissed_at:
            self._save_in_passing()
            self._decide(self._dismissed_at, np.zeros(1, self.learner.spec.decision))
            self._dismissed_at = None
            if (
                self.parameters.spread
            ):  # the supervisor may be elsewhere, and cannot end this process
                self.create_timer(LINGER, partial(setattr, self, "finished", True))

    def _edge(self, neighbour: int, is_child: bool) -> Callable[[StepStamp, Floats], None]:
        """How to write to a neighbour. An edge's two topics are opened when it is first used."""
        if (neighbour, is_child) not in self._edges:
            ends, kinds = (
                (self.name, self.task.agents[neighbour]),
                (self.mail.command, self.mail.evaluation),
            )
            parent, child = ends if is_child else ends[::-1]
            ours, theirs = kinds if is_child else kinds[::-1]
            theirs.listen(
                self, edge_topic(parent, child, theirs.kind), partial(self._on_message, neighbour)
            )
            self._edges[neighbour, is_child] = ours.sender(
                self, edge_topic(parent, child, ours.kind)
            )
        return self._edges[neighbour, is_child]
