"""The actor, on a bandit whose best policy is known."""

import numpy as np
import pytest

from marl_ros.compiling import compiled
from marl_ros.learning.td import Decay
from marl_ros.scenarios.soccer import actor_critic


def pull_arms(actor, memories, table, rewards, pulls):
    memory = memories[0]
    for pull in range(pulls):
        menu = actor_critic.blank_menu(memory)
        menu.options, menu.tilings = len(rewards), 1
        for arm in range(len(rewards)):
            menu.tiles[arm, 0] = arm
            menu.preferences[arm] = actor_critic.preference(table, menu, arm)
        arm = actor_critic.choose(actor, memory, menu, True)
        actor_critic.credit(memory, rewards[arm], 0.0)
        actor_critic.learn(actor, memory, table, pull, 1)


@pytest.mark.parametrize("offset", [0.0, -0.2])
def test_preferences_settle_at_rewards_over_entropy_whatever_the_critic_is_off_by(offset):
    rewards, entropy = np.array([0.0, 0.1, 0.05]), 0.1
    memories, table = np.zeros(1, actor_critic.memory_type(3, 1)), np.zeros((1, 3, 2), np.float32)
    actor = actor_critic.Actor(True, 2.0, Decay(entropy, entropy, 1.0), 0.0)
    compiled(pull_arms)(actor, memories, table, rewards + offset, 200_000)
    preferences = table[0, :, actor_critic.PREFERENCE]
    assert preferences - preferences[0] == pytest.approx(rewards / entropy, abs=0.15)
