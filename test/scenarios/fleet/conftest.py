import pytest

from marl_ros.tasks.scenario import load_task
from marl_ros.training.runs import default_policy


@pytest.fixture(scope="session")
def policy():
    return default_policy(load_task("fleet"))
