import numpy as np
import pytest

pytest.importorskip("pettingzoo", reason="needs the 'pettingzoo' extra")

from gymnasium.spaces import Box, Discrete
from pettingzoo import ParallelEnv
from pettingzoo.test import parallel_api_test, parallel_seed_test
from pettingzoo.utils.conversions import parallel_to_aec

from marl_ros.errors import InputError
from marl_ros.intervals import mean_and_margin
from marl_ros.tasks.scenario import TASKS
from marl_ros.training.zoo import ZooTeam, parallel_env


def simple_spread(**options):
    game = pytest.importorskip("mpe2.simple_spread_v4", reason="needs Python 3.11")
    return game.parallel_env(**options)


@pytest.mark.filterwarnings("error::UserWarning")
@pytest.mark.parametrize("scenario", sorted({"arm", "formation", "soccer", "pursuit"} & set(TASKS)))
def test_tasks_pass_pettingzoos_own_tests(scenario):
    parallel_api_test(parallel_env(scenario), num_cycles=300)
    parallel_seed_test(lambda: parallel_env(scenario), num_cycles=100)
    env = parallel_env(scenario)
    first, other = (next(iter(env.reset(seed=seed)[0].values())) for seed in (1, 2))
    assert env.observation_space(env.agents[0]).contains(first)
    observations, _ = env.reset(seed=1)
    assert env.state_space.contains(env.state())
    assert np.array_equal(env.state(), np.concatenate(list(observations.values())))
    assert scenario != "arm" or not np.array_equal(first, other)


def test_the_arm_can_be_steered_and_seen_through_the_environment():
    env = parallel_env("arm", ["tolerance=0.03"], render_mode="rgb_array")
    reached = 0
    for seed in range(10):
        observations, _ = env.reset(seed=seed)
        while env.agents:  # the first feature is the turn towards the goal
            turns = {name: seen[0] - 0.5 for name, seen in observations.items()}
            actions = {n: 0 if abs(t) < 0.03 else 3 if t > 0 else 4 for n, t in turns.items()}
            observations, _, ended, _, infos = env.step(actions)
        assert ended["elbow_flex"] == infos["elbow_flex"]["success"]
        reached += ended["elbow_flex"]
    assert reached >= 5
    assert env.render().shape == (360, 480, 3)
    env.reset()
    with pytest.raises(InputError, match="shoulder_pan: 7 is not in Discrete"):
        env.step(dict.fromkeys(env.agents, 7))


def random_returns(env, episodes):
    rng, returns = np.random.default_rng(0), np.zeros(episodes)
    for episode in range(episodes):
        env.reset(seed=episode)
        while env.agents:
            rewards = env.step({agent: rng.integers(5) for agent in env.agents})[1]
            returns[episode] += np.mean(list(rewards.values()))
    return returns


def test_our_learners_clearly_beat_a_random_policy_on_simple_spread(tmp_path):
    env = simple_spread()
    team = ZooTeam(env, seed=11)
    team.train(500)
    returns = team.evaluate(120)
    (learned, margin), (random, its_margin) = map(
        mean_and_margin, (returns, random_returns(env, 120))
    )
    assert learned - margin > random + its_margin
    team.save(tmp_path / "spread.marl")
    np.testing.assert_array_equal(
        ZooTeam.load(tmp_path / "spread.marl", env).evaluate(3), returns[:3]
    )


class Echo(ParallelEnv):
    """Each agent earns 1 for repeating its number. `short` has fewer, and leaves early."""

    possible_agents = ("long", "short")

    def observation_space(self, agent):
        return Discrete(4 if agent == "long" else 2, start=3)

    action_space = observation_space

    def reset(self, seed=None, options=None):
        self.rng, self.agents, self.steps = np.random.default_rng(seed or 0), ["long", "short"], 0
        return self._draw(), {}

    def _draw(self):
        self.shown = {a: 3 + self.rng.integers(self.action_space(a).n) for a in self.agents}
        return self.shown

    def step(self, actions):
        assert list(actions) == self.agents
        assert all(self.action_space(agent).contains(action) for agent, action in actions.items())
        self.steps += 1
        rewards = {agent: float(action == self.shown[agent]) for agent, action in actions.items()}
        ended = {agent: self.steps == (4 if agent == "long" else 2) for agent in self.agents}
        observations, self.agents = self._draw(), [a for a in self.agents if not ended[a]]
        return observations, rewards, ended, dict.fromkeys(ended, False), {}


def test_unlike_agents_with_discrete_observations_learn_the_best_policy():
    team = ZooTeam(Echo(), learner="commands", learning={"discount": 0.3})
    team.train(1000)
    assert set(team.evaluate(20)) == {(4 + 2) / 2}


def test_an_aec_environment_is_converted_unless_its_agents_take_turns():
    echo = Echo()
    echo.metadata, echo.render_mode = {}, None
    aec = parallel_to_aec(echo)
    converted, parallel = (ZooTeam(env, learner="commands").train(20) for env in (aec, Echo()))
    assert np.array_equal(converted, parallel)
    aec.metadata["is_parallelizable"] = False
    with pytest.raises(InputError, match="AEC environment whose agents take turns"):
        ZooTeam(aec)


def test_spaces_that_cannot_be_tiled_are_refused():
    with pytest.raises(InputError, match="actions must be Discrete"):
        ZooTeam(simple_spread(continuous_actions=True))
    images = Echo()
    images.observation_space = lambda agent: Box(0, 255, (84, 84, 3), np.uint8)
    with pytest.raises(InputError, match="21168 numbers"):
        ZooTeam(images)
