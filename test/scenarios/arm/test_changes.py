"""An arm that gains or loses a segment, or has a joint jam."""

import numpy as np
import pytest

from marl_ros.errors import InputError
from marl_ros.tasks.scenario import load_task
from marl_ros.training import checkpoint
from marl_ros.training.evaluation import evaluate, play_episodes
from marl_ros.training.policy import adapted
from marl_ros.training.trainer import Trainer, train


@pytest.fixture(scope="module")
def policy():
    return train(load_task("planar"))


@pytest.mark.parametrize("segments", [4, 6])
def test_the_other_segments_keep_what_they_learned(policy, segments):
    task = load_task("planar", [f"xacro.segments={segments}"])
    agents = Trainer(task, start=adapted(policy, task)).checkpoint().agents
    assert len(agents) == segments
    for name, known in agents.items():
        if name in policy.agents:
            np.testing.assert_equal(known, policy.agents[name])
        else:
            assert known["steps"] == np.ptp(known["values"]) == 0
    recovered = train(task, 5000, start=adapted(policy, task))
    assert evaluate(task, recovered, 100, backend="model")["success_rate"] >= 0.9


def test_another_arms_policy_is_refused_unless_adapted_and_is_never_overwritten(cli, policy):
    policy.save(cli.folder / "five.marl")
    words = "train", "planar", "--resume", "five.marl", "--set", "xacro.segments=6", "--steps", 10
    assert "differ in joints" in cli.refusal(*words)
    assert (
        len(checkpoint.load(cli.folder / cli.result(*words, "--adapt")["checkpoint"]).agents) == 6
    )
    np.testing.assert_equal(checkpoint.load(cli.folder / "five.marl").agents, policy.agents)


def test_adapting_needs_a_shared_agent_and_the_same_actions(policy):
    with pytest.raises(InputError, match="cannot be adapted"):
        adapted(policy, load_task("arm"))
    slower = load_task("planar", ["moves=[1, 0.5]"])
    with pytest.raises(InputError, match="differ in moves"):
        Trainer(slower, start=adapted(policy, slower))


def test_a_joint_jams_in_mid_episode_and_stays_stuck():
    task, angles = load_task("planar", ["jam={joint: joint_2, episode: 1, step: 7}"]), [[], [], []]

    def watch(runner, simulator, episode):
        angles[episode].append(runner.world.sensed[1])

    play_episodes(task, "random", 3, backend="model", watch=watch)
    free, jamming, stuck = (np.flatnonzero(np.diff(episode)) for episode in angles)
    assert free.max() > 50
    assert 0 < jamming.max() < 7
    assert len(stuck) == 0


@pytest.mark.parametrize(
    ("change", "message"),
    [("jam={joint: joint3}", "did you mean 'joint_3'"), ("goal=[0.7, 0, 0.05]", "out of reach")],
)
def test_an_unknown_joint_or_an_unreachable_goal_is_refused(change, message):
    with pytest.raises(InputError, match=message):
        load_task("planar", [change])
