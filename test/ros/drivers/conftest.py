import pytest

pytest.importorskip("rclpy", reason="needs ROS 2, or the 'ros' extra")

from emulators.rig import Rig

BRIEFLY_TRAINED = {"arm": {"training_steps": 400_000}, "formation": {"training_steps": 300_000}}


@pytest.fixture
def rig(domain, tmp_path):
    with Rig(tmp_path, **BRIEFLY_TRAINED) as opened:
        yield opened
    for process in opened.processes:  # shown if the test failed
        print(*process.process.args[4:], "\n", *process.log)
