import pytest

from marl_ros.tasks.scenario import load_task
from marl_ros.training.trainer import train


@pytest.fixture(scope="session")
def policy():
    return train(load_task("formation"), seed=11)
