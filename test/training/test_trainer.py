import numpy as np
import pytest
from chains import write_chain

from marl_ros.errors import InputError
from marl_ros.tasks.scenario import load_task
from marl_ros.training import checkpoint
from marl_ros.training.evaluation import evaluate, play_episodes
from marl_ros.training.trainer import train


@pytest.fixture(scope="module")
def arm():
    return load_task("arm")


@pytest.fixture(scope="module")
def trained(arm):
    return train(arm, 500_000, seed=1)


@pytest.mark.parametrize(
    "change",
    [
        "learning.algorithm=q_learning",
        "learning.algorithm=sarsa_lambda",
        "learning.exploration=boltzmann",
        "learner=independent",
    ],
)
def test_every_variant_learns(change):
    arm = load_task("arm", [change, "planner=false"])
    assert evaluate(arm, train(arm, 300_000), 500, backend="model")["success_rate"] > 0.7


@pytest.mark.parametrize("chain", [(3, 0.2, 0), (7, 1.5, 1), (4, 0.6, 2, "crpr")])
def test_other_arms_learn_with_the_defaults(tmp_path, chain):
    arm = load_task(
        "arm", [f"urdf={write_chain(tmp_path / 'chain.urdf', *chain)}", "planner=false"]
    )
    result = evaluate(arm, train(arm, 500_000), 60)
    assert result["success_rate"] > 0.8
    assert result["contacts"] == 0


def test_a_resumed_run_equals_an_unbroken_one(arm, tmp_path):
    train(arm, 3333, seed=4).save(tmp_path / "half.marl")
    resumed = train(arm, 6667, start=checkpoint.load(tmp_path / "half.marl"))
    unbroken = train(arm, 10_000, seed=4)
    np.testing.assert_equal(resumed.agents, unbroken.agents)
    assert resumed.header.steps == unbroken.header.steps
    other_seed = train(arm, 10_000, seed=5).agents["elbow_flex"]["values"]
    assert not np.array_equal(other_seed, unbroken.agents["elbow_flex"]["values"])


def test_an_episode_in_pybullet_is_the_same_whatever_ran_before(arm, trained):
    def outcomes(disturbed):
        seen = []

        def watch(runner, simulator, episode):
            if episode == 0 and disturbed:
                runner.world.command[:] = runner.world.sensed + 0.1  # ends it at full speed
            if episode == 1:
                seen.append(runner.world.sensed.copy())

        play_episodes(arm, trained, 2, watch=watch)
        return seen

    np.testing.assert_allclose(outcomes(True), outcomes(False), atol=1e-9)


def test_a_policy_for_another_arm_is_refused_by_name(trained, tmp_path):
    other = load_task("arm", [f"urdf={write_chain(tmp_path / 'chain.urdf', 5, 0.5, 0)}"])
    with pytest.raises(InputError, match=r"does not fit this arm; they differ in joints.*joint_1"):
        evaluate(other, trained, 1)
