import pytest
from chains import write_chain

from marl_ros.tasks.scenario import load_task
from marl_ros.training.trainer import train

CHAINS = {"six joints": (6, 0.8, 1), "tiny": (3, 0.2, 2), "mixed": (4, 0.6, 3, "crpr")}


@pytest.fixture(scope="session", params=["shipped", *CHAINS])
def arm(request, tmp_path_factory):
    if request.param == "shipped":
        return load_task("arm")
    path = write_chain(tmp_path_factory.mktemp("arm") / "chain.urdf", *CHAINS[request.param])
    return load_task("arm", [f"urdf={path}"])


@pytest.fixture(scope="session")
def trained():
    """A quarter of the shipped arm's default training."""
    return train(load_task("arm"), 1_000_000, seed=1)
