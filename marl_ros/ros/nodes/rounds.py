"""The supervisor's exchange with the agents: percepts out, decisions in."""

from collections.abc import Callable
from functools import partial

from marl_ros.arrays import Floats
from marl_ros.compiling import bound
from marl_ros.coordination.agent import NOBODY, Learner
from marl_ros.coordination.scheduler import StaleError, StepStamp
from marl_ros.coordination.topics import agent_topic
from marl_ros.ros.nodes.parameters import TeamNode
from marl_ros.ros.transport.messages import DISMISSED, Mail
from marl_ros.training import loop


class Rounds:
    """Takes the world from `sensed` to `command`, as `loop.step` does, but over topics."""

    def __init__(self, node: TeamNode, learner: Learner, runner: loop.Runner) -> None:
        self._runner, self._names, mail = runner, learner.names, Mail(learner, node.parameters)
        self._open, self._close = bound(loop.open_step, runner), bound(loop.close_step, runner)
        self._percepts = runner.mailboxes.percepts.view(float).reshape(len(self._names), -1)
        self._decisions = runner.mailboxes.decisions.view(float).reshape(len(self._names), -1)
        self._tell = [mail.percept.sender(node, agent_topic(n, "percept")) for n in self._names]
        for agent, name in enumerate(self._names):
            mail.decision.listen(
                node, agent_topic(name, "decision"), partial(self._on_decision, agent)
            )
        self._step_stamp = StepStamp(-1, 0)
        self._awaited: set[int] = set()
        self._then: Callable[[], None]
        self.has_been_answered = False  # whether all the agents have started

    @property
    def awaited(self) -> list[str]:
        """The agents that have yet to answer."""
        return [self._names[agent] for agent in sorted(self._awaited)]

    def play(self, step_stamp: StepStamp, then: Callable[[int], None]) -> None:
        """Play a step. `then` gets the episode's phase once the command is ready."""
        phase = self._open()

        def close() -> None:
            self._close(phase)
            then(phase)

        self._ask(step_stamp, self._present(), close)

    def dismiss(self, step_stamp: StepStamp, then: Callable[[], None]) -> None:
        """Have every agent finish its turns and save what it has learned."""
        self._runner.mailboxes.percepts["phase"] = DISMISSED
        self._ask(step_stamp, list(range(len(self._names))), then)

    def _present(self) -> list[int]:
        return [agent for agent in self._runner.world.order.tolist() if agent != NOBODY]

    def _ask(self, step_stamp: StepStamp, agents: list[int], then: Callable[[], None]) -> None:
        self._step_stamp, self._awaited, self._then = step_stamp, set(agents), then
        for agent in agents:
            self._tell[agent](step_stamp, self._percepts[agent])
        if not agents:
            then()

    def _on_decision(self, agent: int, step_stamp: StepStamp, decision: Floats) -> None:
        if step_stamp[:2] != self._step_stamp[:2] or agent not in self._awaited:
            raise StaleError(step_stamp, self._step_stamp)
        self._decisions[agent] = decision
        self._awaited.remove(agent)
        if not self._awaited:
            self.has_been_answered = True
            self._then()
