"""One agent's turns, driven by mail that arrives in any order. No I/O: mail in, mail out."""

from collections.abc import Iterator
from typing import NamedTuple

from marl_ros.arrays import Floats
from marl_ros.compiling import apart, bound
from marl_ros.coordination.agent import FIRST, NOBODY, Learner, Mailboxes, Team

MOST_EARLY_MESSAGES = 1000


class StepStamp(NamedTuple):
    episode: int
    step: int
    sweep: int = 0


class Message(NamedTuple):
    """To or from a neighbour: a command in an even sweep, an evaluation in an odd one."""

    step_stamp: StepStamp
    neighbour: int
    body: Floats


class Decided(NamedTuple):
    step_stamp: StepStamp
    body: Floats


class StaleError(ValueError):
    """Mail for a step that has passed."""

    def __init__(self, sent: StepStamp, now: StepStamp) -> None:
        super().__init__(
            f"it is stale, from episode {sent.episode} step {sent.step} "
            f"while this is episode {now.episode} step {now.step}"
        )


@apart
def take_turn(team: Team, mailboxes: Mailboxes, row: int, sweep: int) -> None:
    """A learner's one entry point, compiled once for the trainer and the nodes."""
    team.sweep(mailboxes, row, sweep)


def _numbers(ports: Floats) -> Floats:
    """Each port's record as plain numbers, sharing their memory."""
    return ports.view(float).reshape(len(ports), -1)


class Scheduler:
    """Takes each sweep of each step as soon as the messages that it needs are in."""

    def __init__(self, learner: Learner, team: Team, silent: bool = False) -> None:
        """A `silent` agent's messages say only that it has nothing to say, so that none waits."""
        self._speaks = not silent
        self._learner, mailboxes = learner, learner.mailboxes(1)
        self._turn = bound(take_turn, team, mailboxes, 0)
        self._percept, self._decision = (
            mailboxes.percepts.view(float),
            mailboxes.decisions.view(float),
        )
        self._neighbours = mailboxes.percepts["parents"][0], mailboxes.percepts["children"][0]
        inboxes = mailboxes.commands_in[0], mailboxes.evaluations_in[0]
        self._heard = [inbox["heard"] for inbox in inboxes]
        self._inboxes = [_numbers(inbox) for inbox in inboxes]
        self._outboxes = [
            _numbers(mailboxes.commands_out[0]),
            _numbers(mailboxes.evaluations_out[0]),
        ]
        self._percepts: dict[StepStamp, Floats] = {}
        self._messages: dict[tuple[StepStamp, int], Floats] = {}
        self.now = StepStamp(-1, 0, learner.sweeps)  # the next sweep to take
        self.taken = 0  # sweeps so far
        self.parents: list[int] = []  # by port, in this step
        self.children: list[int] = []

    @property
    def idle(self) -> bool:
        return self.now.sweep == self._learner.sweeps and not self._percepts

    def perceive(self, step_stamp: StepStamp, percept: Floats) -> None:
        if step_stamp[:2] <= self.now[:2]:
            raise StaleError(step_stamp, self.now)
        self._percepts[step_stamp] = percept

    def receive(self, message: Message) -> None:
        if message.step_stamp < self.now:
            raise StaleError(message.step_stamp, self.now)
        self._messages[message.step_stamp, message.neighbour] = message.body
        if len(self._messages) > MOST_EARLY_MESSAGES:
            del self._messages[next(iter(self._messages))]

    def proceed(self) -> Iterator[Message | Decided]:
        """Take every turn that is ready, yielding what to send."""
        while not self.idle:
            if self.now.sweep == self._learner.sweeps:
                self._open_step()
            senders = self.children if self.now.sweep % 2 else self.parents
            if self._waits_for(senders):
                return
            yield from self._take_sweep(senders)

    def _waits_for(self, senders: list[int]) -> bool:
        return any(s != NOBODY and (self.now, s) not in self._messages for s in senders)

    def _open_step(self) -> None:
        step_stamp = min(self._percepts)
        self._percept[:] = self._percepts.pop(step_stamp)
        self.parents, self.children = ([int(n) for n in ids.tolist()] for ids in self._neighbours)
        self.now = step_stamp

    def _take_sweep(self, senders: list[int]) -> Iterator[Message | Decided]:
        step_stamp, upwards = self.now, self.now.sweep % 2
        for port, sender in enumerate(senders):
            body = self._messages.pop((step_stamp, sender), None)
            if body is not None:
                self._inboxes[upwards][port] = body
            self._heard[upwards][port] = body is not None and body[0] != 0
        self._turn(step_stamp.sweep)
        self.taken += 1
        self.now = StepStamp(step_stamp.episode, step_stamp.step, step_stamp.sweep + 1)
        for port, receiver in enumerate(self.parents if upwards else self.children):
            if receiver != NOBODY:
                self._outboxes[upwards][port, 0] = self._speaks  # `heard`
                yield Message(step_stamp, receiver, self._outboxes[upwards][port].copy())
        if step_stamp.sweep == self._learner.decides_in:
            yield Decided(step_stamp, self._decision.copy())


class DeadlineScheduler(Scheduler):
    """For mail that may be late or lost: a sweep whose time is up is taken without its messages.

    Its time is up when the next percept comes or, until the agent has decided, at `hurry`.
    """

    _hurried = False

    @property
    def undecided(self) -> bool:
        return self.now.sweep <= self._learner.decides_in

    def hurry(self) -> None:
        self._hurried = True

    def start_over(self) -> None:
        """Drop the step in hand, and take any step as the next: the supervisor may be new."""
        self._percepts.clear()
        self._messages.clear()
        self.now = StepStamp(-1, 0, self._learner.sweeps)

    def receive(self, message: Message) -> None:
        if message.step_stamp >= self.now:
            super().receive(message)

    def _waits_for(self, senders: list[int]) -> bool:
        is_late = bool(self._percepts) or (self._hurried and self.undecided)
        return not is_late and super()._waits_for(senders)

    def _open_step(self) -> None:
        expected = StepStamp(self.now.episode, self.now.step + 1)
        super()._open_step()
        if self.now != expected:  # what happened in between is unknown, so none of it is learned
            self._percept[0] = FIRST
        self._hurried = False
        self._messages = {key: body for key, body in self._messages.items() if key[0] >= self.now}
