"""The life of a run and of its goals, in simulation and on hardware. No I/O and no clock.

Two things always hold. Robots move only in MOVING, which takes an `/enable` since the last stop or
fault, no trouble, and an active goal. Every goal is reported to end exactly once.
"""

import math
from collections.abc import Callable, Iterable
from enum import Enum
from typing import NamedTuple

DISABLED_TEXT = "disabled; call /enable"

State = Enum("State", "STARTING DISABLED IDLE MOVING PAUSED FAULTED")
Event = Enum("Event", "SOUND SILENCE FAULT ENABLE STOP GOAL DONE")

_OFF = {Event.STOP: State.DISABLED, Event.FAULT: State.FAULTED}
# An event that a state does not list leaves it as it is.
TRANSITIONS: dict[State, dict[Event, State]] = {
    State.STARTING: {Event.SOUND: State.DISABLED, Event.FAULT: State.FAULTED},
    State.DISABLED: {Event.ENABLE: State.IDLE, Event.FAULT: State.FAULTED},
    State.IDLE: {Event.GOAL: State.MOVING, Event.SILENCE: State.PAUSED, **_OFF},
    State.MOVING: {Event.DONE: State.IDLE, Event.SILENCE: State.PAUSED, **_OFF},
    State.PAUSED: {Event.SOUND: State.IDLE, **_OFF},
    State.FAULTED: {Event.SOUND: State.DISABLED},
}


class GoalState(Enum):
    ACTIVE = "active"
    SUCCEEDED = "succeeded"
    REFUSED = "refused"
    FAILED = "failed"
    CANCELED = "canceled"


class GoalStatus(NamedTuple):
    goal: int  # the stamp of its header, in nanoseconds
    state: GoalState
    reason: str


# Where a goal's statuses go. A channel has at most one active goal.
Channel = Callable[[GoalStatus], None]


class Trouble(NamedTuple):
    """A reason not to move, which is reported for as long as it lasts."""

    cause: str
    is_fault: bool = False  # or else a silence, which becomes a fault only by lasting
    robot: int | None = None  # the base that it concerns, if the others could drive round it


class StateMachine:
    def __init__(self, patience: float) -> None:
        """`patience` is the longest silence, in seconds, after which robots go on by themselves."""
        self.state, self.goals = State.STARTING, dict[Channel, int]()
        self.trouble: str | None = "starting"
        self._patience, self._silent_since, self.why_off = patience, math.inf, DISABLED_TEXT

    @property
    def enabled(self) -> bool:
        return self.state in (State.IDLE, State.MOVING, State.PAUSED)

    @property
    def may_move(self) -> bool:
        return self.state in (State.IDLE, State.MOVING)

    @property
    def hindrance(self) -> str | None:
        """Why a goal would not move the robots now."""
        return self.trouble or (None if self.enabled else self.why_off)

    def observe(self, troubles: Iterable[Trouble], now: float) -> None:
        """Take all that is wrong at this time, which may be nothing."""
        worst = max(troubles, key=lambda trouble: trouble.is_fault, default=None)
        self.trouble = worst.cause if worst else None
        self._silent_since = min(self._silent_since, now) if worst else math.inf
        has_lasted = now - self._silent_since > self._patience and self.state != State.STARTING
        if worst and (worst.is_fault or has_lasted):
            self._switch_off(Event.FAULT, f"stopped by a fault: {worst.cause}; call /enable")
        else:
            self._settle()

    def enable(self) -> bool:
        self._take(Event.ENABLE)
        self._settle()
        return self.enabled

    def stop(self, why: str) -> None:
        self._switch_off(Event.STOP, why)

    def submit(self, channel: Channel, goal: int, reason: str) -> bool:
        """Whether the goal is now active, in place of any other of its channel."""
        if not self.enabled:
            channel(
                GoalStatus(goal, GoalState.REFUSED, f"the run is not enabled: {self.hindrance}")
            )
            return False
        if channel in self.goals:
            channel(GoalStatus(self.goals[channel], GoalState.CANCELED, "a new goal replaced it"))
        self.goals[channel] = goal
        self._settle()
        channel(GoalStatus(goal, GoalState.ACTIVE, reason))
        return True

    def end(self, channel: Channel, state: GoalState, reason: str) -> bool:
        """End a channel's goal. False if it had none."""
        if channel not in self.goals:
            return False
        goal = self.goals.pop(channel)
        self._settle()
        channel(GoalStatus(goal, state, reason))
        return True

    def _switch_off(self, event: Event, why: str) -> None:
        if self.enabled or event == Event.STOP:
            self.why_off = why
        self._take(event)
        for channel in list(self.goals):
            self.end(channel, GoalState.FAILED, why)

    def _settle(self) -> None:
        self._take(Event.SILENCE if self.trouble else Event.SOUND)
        self._take(Event.GOAL if self.goals else Event.DONE)

    def _take(self, event: Event) -> None:
        self.state = TRANSITIONS[self.state].get(event, self.state)


class Run:
    """The team's state machine and, where bases may stop on their own, one for each of them.

    A base's machine gets every event of the team's, and that base's own troubles besides.
    """

    def __init__(self, patience: float, independent_bases: int = 0) -> None:
        self.team = StateMachine(patience)
        self.bases = [StateMachine(patience) for _ in range(independent_bases)]
        self.machines = [self.team, *self.bases]

    @property
    def moving(self) -> bool:
        return any(machine.state == State.MOVING for machine in self.machines)

    @property
    def stopped_bases(self) -> set[int]:
        return {robot for robot, machine in enumerate(self.bases) if not machine.may_move}

    def machine(self, robot: int | None) -> StateMachine:
        return self.bases[robot] if self.bases and robot is not None else self.team

    def observe(self, troubles: list[Trouble], now: float) -> None:
        # Nobody can drive round a base that has never said where it is.
        starting = any(machine.state == State.STARTING for machine in self.machines)
        for machine in self.machines:
            concerned = self.machines if starting else [self.team, machine]
            machine.observe((t for t in troubles if self.machine(t.robot) in concerned), now)

    def enable(self) -> bool:
        for machine in self.machines:
            machine.enable()
        return self.team.enabled

    def stop(self, why: str) -> None:
        for machine in self.machines:
            machine.stop(why)


class Progress:
    """Tells when a goal has come no nearer for too long."""

    PATIENCE = 8.0  # s

    def __init__(self) -> None:
        self._nearest, self._waited = math.inf, 0.0

    def has_stalled(self, remaining: float, least: float, seconds: float) -> bool:
        """After a step of `seconds`. Progress is `remaining` falling `least` below its best."""
        self._waited += seconds
        if remaining <= self._nearest - least:
            self._nearest, self._waited = remaining, 0.0
        return self._waited >= self.PATIENCE
