"""Soccer's rules and its layers, on the fast model unless a test says otherwise."""

import numpy as np
import pytest

from marl_ros.compiling import bound
from marl_ros.coordination.agent import NOBODY
from marl_ros.errors import InputError
from marl_ros.scenarios.soccer.game import PLACING, PLAYING, RETURNING
from marl_ros.scenarios.soccer.pitch import BASE
from marl_ros.scenarios.soccer.referee import STUCK_STEPS
from marl_ros.scenarios.soccer.sight import KEEPER, SKILLS
from marl_ros.scenarios.soccer.tactics import TAKE_PASS
from marl_ros.tasks.scenario import load_task
from marl_ros.training import loop
from marl_ros.training.evaluation import evaluate, play_episodes, rollout
from marl_ros.training.policy import check_fit
from marl_ros.training.simulators import open_simulator
from marl_ros.training.trainer import Trainer, train


def soccer(*changes):
    return load_task("soccer", changes)


def curriculum(*episodes):
    lessons = "intercept", "dribble", "shoot", "passing", "keep_goal", "keepaway"
    return [f"curriculum.{lesson}={n}" for lesson, n in zip(lessons, episodes, strict=True)]


def figures(policy, *changes, episodes=100, **options):
    return evaluate(soccer(*changes), policy, episodes, **{"backend": "model"} | options)


@pytest.fixture(scope="module")
def policy():
    """About a tenth of the usual training."""
    return train(soccer(*curriculum(150_000, 15_000, 50_000, 60_000, 60_000, 6000)), 6_500_000)


class Match:
    """A match that a test steps through and interferes with."""

    def __init__(self, policy, *changes, episode=0):
        task = soccer(*changes)
        playing = rollout(task, policy, 0)
        self.world, self.mailboxes = playing.runner.world, playing.runner.mailboxes
        self.bodies, self.state = self.world.game.bodies, self.world.game.state[0]
        self.decide, self.simulator = (
            bound(loop.step, playing),
            open_simulator(task, self.world, "model"),
        )
        bound(loop.begin, self.world)(0, episode, False)
        self.decide()

    def step(self):
        self.simulator.step()
        self.decide()


def test_the_scripted_team_is_worth_beating():
    assert figures("baseline", "opponent=random")["wins"] >= 90


@pytest.mark.parametrize("skill", SKILLS)
def test_each_skill_is_learned_and_carries_over_to_pybullet(policy, skill):
    def rate(played, **options):
        return figures(played, f"game={skill}", episodes=40, **options)["success_rate"]

    least = 0.5 if skill == "keep_goal" else 0.75
    assert rate(policy, backend="pybullet") >= least > rate("random")


def test_the_learned_team_beats_random_play_and_random_roles(policy):
    assert figures(policy, "opponent=random")["wins"] >= 90
    learned, at_random = figures(policy), figures(policy, "roles=random")
    assert learned["goal_difference"] > at_random["goal_difference"] + 1
    assert learned["wins"] + learned["draws"] + learned["losses"] == 100


def test_the_learned_choices_keep_the_ball_longer_than_the_script(policy):
    learned = figures(policy, "game=keepaway")
    scripted = figures(policy, "game=keepaway", "passing=scripted", "positions=scripted")
    assert learned["hold_seconds"] > 1.3 * scripted["hold_seconds"]


def test_a_lesson_changes_its_own_layer_alone():
    trainer = Trainer(soccer(*curriculum(*[60] * 6)))
    changed = []
    for _ in range(7):
        before = trainer.checkpoint().agents["blue_1"]
        list(trainer.stretches(60))
        after = trainer.checkpoint().agents["blue_1"]
        tables = [(k, i) for k in ("skills", "choices", "critics") for i in range(len(after[k]))]
        tables.append(("roles", ...))
        changed.append([(k, i) for k, i in tables if (after[k][i] != before[k][i]).any()])
    layers = [[("skills", k)] for k in range(5)]
    keepaway, play = ([("choices", k), ("critics", k)] for k in range(2))
    assert changed == [*layers, keepaway, [*play, ("roles", ...)]]


@pytest.mark.parametrize("players", [1, 2, 3, 5])
def test_a_resumed_run_equals_an_unbroken_one(players):
    task = soccer(f"players={players}", *curriculum(*[30] * 6))
    whole, resumed = train(task, 20_000), train(task, 12_000, start=train(task, 8000))
    assert "scrimmage_goals" in whole.header.history[-1]
    np.testing.assert_equal(resumed.agents, whole.agents)


@pytest.mark.parametrize("players", [1, 2, 5])
def test_a_team_of_any_size_learns_to_beat_random_play(policy, players):
    """The skills are those of the team of three, and the choices and roles are learned afresh."""
    task = soccer(f"players={players}", *curriculum(*[0] * 6))
    trainer = Trainer(task)
    trainer.team.skills.tables[:] = policy.agents["blue_0"]["skills"]
    against = f"players={players}", "opponent=random"
    before = figures(trainer.checkpoint(), *against, episodes=20)
    list(trainer.stretches(12_000 // players))
    after = figures(trainer.checkpoint(), *against, episodes=20)
    assert after["wins"] >= 16
    assert after["goal_difference"] > before["goal_difference"] + 1


@pytest.mark.parametrize(("episode", "scorer"), [(0, "scored"), (1, "conceded")])
def test_a_goal_stops_the_clock_until_the_kick_off_and_sides_swap(episode, scorer):
    match = Match("baseline", episode=episode)
    for _ in range(20):
        match.step()
    match.bodies.ball[:] = match.world.game.pitch.half_length + 0.1, 0
    match.decide()
    outcome = match.world.outcome[0]
    assert (outcome[scorer], match.state["stage"]) == (1, RETURNING)
    played = outcome["steps"]
    for _ in range(60):
        if match.state["stage"] != PLAYING:
            match.step()
    assert match.state["stage"] == PLAYING
    assert (outcome["steps"], outcome["scored"] + outcome["conceded"]) == (played, 1)
    assert match.bodies.ball == pytest.approx([0, 0])
    assert (np.sign(match.bodies.robots[:3, 0]) == -match.state["attack"]).all()


def test_a_stuck_ball_is_moved_while_everyone_stands_still():
    match = Match("baseline")
    for _ in range(STUCK_STEPS + 1):
        match.bodies.ball[:] = 2.4, 1.6
        match.decide()
    assert (match.world.outcome["restarts"][0], match.state["stage"]) == (1, PLACING)
    assert not match.bodies.drives.any()
    for _ in range(2):
        match.step()
    assert match.state["stage"] == PLAYING
    assert np.hypot(*(match.bodies.ball - (2.4, 1.6))) > 0.5


def test_the_graph_follows_the_ball_and_no_pass_is_played_unaccepted(policy):
    match, commanders, passes = Match(policy, "game=keepaway"), set(), 0
    begin = bound(loop.begin, match.world)
    for step in range(600):
        if step % 60 == 0:
            begin(0, step, False)
            match.decide()
        match.simulator.step()
        match.decide()
        percepts, commander = match.mailboxes.percepts, match.state["commanders"][0]
        if commander == NOBODY:
            continue
        commanders.add(commander)
        assert match.world.order[0] == commander
        assert percepts["parents"][:3, 0].tolist().count(commander) == 2
        if match.bodies.kicks[commander] and percepts["phase"][0] == 1:
            (receiver,) = np.flatnonzero(
                match.mailboxes.commands_out["action"][commander] == TAKE_PASS
            )
            assert match.mailboxes.decisions["followed"][receiver] == commander
            passes += 1
    assert commanders == {0, 1, 2}
    assert passes > 10


def test_keepers_are_not_commanded_and_nobody_leaves_the_limits(policy):
    match, edges = Match(policy), 0
    for _ in range(600):
        keepers = match.state["roles"][:6] == KEEPER
        match.step()
        parents = match.mailboxes.percepts["parents"][:, 0]
        assert (parents[keepers] == NOBODY).all()
        edges += (parents != NOBODY).sum()
        holders, speeds = match.state["holds"][:6] > 0, np.abs(match.bodies.drives[:, 0])
        assert (speeds <= np.where(holders, match.world.game.carrying_speed, BASE.max_speed)).all()
        assert not match.bodies.kicks[~holders].any()
    assert edges > 20


def test_refused_commands_stop_all_passes(policy):
    task = soccer("game=keepaway", "commands.beta=0")
    assert play_episodes(task, policy, 20, backend="model")["passes"].sum() == 0


def test_self_play_is_even_and_leaves_the_rival_as_it_was(policy, tmp_path):
    policy.save(tmp_path / "old.marl")
    rival = f"opponent_policy={tmp_path / 'old.marl'}"
    mirror = figures(policy, rival, episodes=200)
    assert abs(mirror["goal_difference"]) < 2 * mirror["goal_difference_ci95"]
    aimless = figures("random", rival, episodes=200)
    assert aimless["wins"] == 0
    assert aimless["losses"] >= 198
    later = train(soccer(rival, *curriculum(*[0] * 6)), 20_000, start=policy).agents
    for table in ("skills", "choices", "critics", "roles"):
        np.testing.assert_array_equal(later["yellow_1"][table], policy.agents["blue_1"][table])
    assert (later["blue_1"]["roles"] != policy.agents["blue_1"]["roles"]).any()


def test_the_default_policy_never_meets_the_opponent_that_it_is_tested_on():
    tested = soccer("opponent=rush", "roles=fixed", "game=keepaway", "match_seconds=5")
    assert tested.as_trained().settings == soccer().as_trained().settings
    assert tested.as_trained().settings.opponent == "scripted"


@pytest.mark.parametrize(("change", "key"), [("players=4", "players"), ("pitch.width=3", "pitch")])
def test_a_policy_for_another_game_is_refused_by_name(policy, change, key):
    with pytest.raises(InputError, match=f"differ in {key}"):
        check_fit(policy, soccer(change))


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        (["players=6"], "players"),
        (["players=1", "game=keepaway"], "at least 2 players"),
        (["pitch.goal_width=2", "pitch.width=2"], "goal_width"),
        (["opponent=ajax"], "opponent"),
        (["opponent_policy=nowhere.marl"], "nowhere.marl: no such file"),
        (["learner=influence", "game=shoot"], "learns roles, and game: shoot has none"),
        (["learner=sparse", f"opponent_policy={__file__}"], "plays one side only"),
        (["roles=fixed", "fixed_roles=[keeper]"], "fixed_roles"),
    ],
)
def test_bad_settings_are_named(changes, message):
    with pytest.raises(InputError, match=message):
        soccer(*changes)
