"""The run's state machine, against a model that only remembers what has happened to it."""

import random
from collections import Counter

import pytest

from marl_ros.ros.nodes.state_machine import (
    TRANSITIONS,
    GoalState,
    Progress,
    Run,
    State,
    Trouble,
)

PATIENCE = 2.0
SCOPES = (None, 0, 1)  # the team, and two bases that stop on their own


class Model:
    """Whether one scope is enabled, by the rules as the manual states them."""

    def __init__(self):
        self.enabled = self.has_been_ready = self.is_blocked = self.is_troubled = False
        self.troubled_at = None

    def observe(self, troubles, now):
        self.is_troubled = bool(troubles)
        if not troubles:
            self.has_been_ready, self.is_blocked, self.troubled_at = True, False, None
            return
        self.troubled_at = now if self.troubled_at is None else self.troubled_at
        if any(trouble.is_fault for trouble in troubles) or now - self.troubled_at > PATIENCE:
            self.enabled, self.is_blocked = False, True

    def enable(self):
        self.enabled = self.has_been_ready and not self.is_blocked


def play(seed, visited):
    chance, run, now = random.Random(seed), Run(PATIENCE, 2), 0.0
    models, statuses = {scope: Model() for scope in SCOPES}, []
    channels = {scope: (lambda status: statuses.append(status)) for scope in SCOPES}
    submitted, latest, has_started = [], {}, False
    for goal in range(300):
        scope = chance.choice(SCOPES)
        machine, channel = run.machine(scope), channels[scope]
        match chance.choices(("goal", "end", "enable", "stop", "observe"), (3, 2, 2, 1, 8))[0]:
            case "goal":
                submitted.append(goal)
                assert machine.submit(channel, goal, "") == models[scope].enabled
                latest[scope] = goal
            case "end":
                ends = GoalState.SUCCEEDED, GoalState.FAILED, GoalState.CANCELED
                machine.end(channel, chance.choice(ends), "")
                latest.pop(scope, None)
            case "enable":
                run.enable()
                for model in models.values():
                    model.enable()
            case "stop":
                run.stop("stopped")
                for model in models.values():
                    model.enabled = False
            case "observe":
                now += chance.expovariate(1.0)
                troubles = [
                    Trouble("trouble", chance.random() < 0.2, chance.choice(SCOPES))
                    for _ in range(chance.choice((0, 0, 0, 1, 2)))
                ]
                run.observe(troubles, now)
                starting = not has_started
                has_started |= not troubles or any(t.is_fault for t in troubles)
                for own, model in models.items():
                    model.observe([t for t in troubles if starting or t.robot in (None, own)], now)
        latest = {own: goal for own, goal in latest.items() if models[own].enabled}
        for own, model in models.items():
            sound = model.enabled and not model.is_troubled
            assert run.machine(own).enabled == model.enabled
            assert (run.machine(own).state == State.MOVING) == (sound and own in latest)
            assert own is None or (own in run.stopped_bases) != sound
            visited.add(run.machine(own).state)
        assert not run.moving or run.team.may_move
    run.stop("over")
    return submitted, statuses


def test_robots_move_only_when_enabled_and_sound_and_each_goal_ends_once():
    visited = set()
    for seed in range(100):
        submitted, statuses = play(seed, visited)
        ends = Counter(status.goal for status in statuses if status.state != GoalState.ACTIVE)
        assert ends == Counter(submitted)
        last = {status.goal: status.state for status in statuses}
        assert GoalState.ACTIVE not in last.values()
    assert visited == set(State) == set(TRANSITIONS)


@pytest.mark.parametrize(("seconds", "resumes"), [(1.9, True), (2.1, False)])
def test_only_a_short_silence_resumes_by_itself(seconds, resumes):
    run, statuses = Run(PATIENCE), []
    run.observe([], 0.0)
    run.enable()
    run.team.submit(statuses.append, 7, "going")
    for now in (1.0, 1.0 + seconds):
        run.observe([Trouble("no pose")], now)
        assert not run.moving
    run.observe([], 4.0)
    assert run.moving == resumes
    assert statuses[-1].reason == (
        "going" if resumes else "stopped by a fault: no pose; call /enable"
    )


def test_a_team_is_not_ready_until_every_base_has_been_heard():
    run, silent = Run(PATIENCE, 2), [Trouble("no pose", robot=1)]
    run.observe(silent, 0.0)
    assert (run.enable(), run.team.hindrance) == (False, "no pose")
    run.observe([], 1.0)
    run.observe(silent, 2.0)
    assert (run.enable(), run.stopped_bases) == (True, {1})


def test_a_goal_that_only_trembles_has_stalled_within_ten_seconds():
    progress, chance = Progress(), random.Random(0)
    assert not any(progress.has_stalled(5 - 0.001 * step, 0.01, 0.1) for step in range(1000))
    stalls = [progress.has_stalled(4 + chance.uniform(0, 0.004), 0.01, 0.1) for _ in range(100)]
    assert not stalls[50]
    assert stalls[-1]
