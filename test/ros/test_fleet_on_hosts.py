"""Three emulated bases on two computers share a door, with 20% loss and 50 ms of delay."""

import math
import os
import subprocess
import sys
import time
from pathlib import Path

import floor_plans
import pytest

pytest.importorskip("rclpy", reason="needs ROS 2, or the 'ros' extra")

from emulators import hosts, teams
from emulators.rig import Rig

from marl_ros.client import Fleet
from marl_ros.tasks.scenario import load_task
from marl_ros.training.runs import default_policy

STARTS = {"robot_0": [1.5, 0.9, 0], "robot_1": [0.9, 0.9, 0], "robot_2": [2.7, 0.9, math.pi]}
GOALS = [(3.3, 0.3), (3.3, 1.5), (0.9, 1.5)]


def share_a_door(folder):
    default_policy(load_task("fleet"))
    path = floor_plans.save(folder, floor_plans.DOOR)
    poses = [f"{name}={','.join(map(str, pose))}" for name, pose in STARTS.items()]
    with hosts.Hosts(2, loss=0.2, delay=0.05) as lan, Rig(folder) as rig:
        scenario = teams.scenario(rig, "fleet", {"starts": STARTS}, robots=3, map=str(path))
        words, far = (scenario, "--driver", "diff_drive"), lan.inside(1)
        floors = [rig.emulate("bases", *poses[:2]), rig.emulate("bases", poses[2], inside=far)]
        rig.start("guard", scenario, "robot_0", "robot_1")
        rig.start("guard", scenario, "robot_2", inside=far)
        rig.start("run", *words, "--agents", "robot_2", inside=far)
        rig.start_team(*words, "--agents", "robot_0,robot_1")
        fleet, since = rig.client(Fleet), time.monotonic()
        results = [fleet.move_to(k, goal, wait=False) for k, goal in enumerate(GOALS)]
        assert all([result.wait().succeeded for result in results]), results  # noqa: C419
        seconds, closest = time.monotonic() - since, teams.closest(floors, since)
        print(f"all arrived in {seconds:.0f} s, and were never nearer than {closest:.2f} m")
        assert closest > 0.226
        truth = floors[0].state() | floors[1].state()
        assert max(map(math.dist, (truth[name][:2] for name in STARTS), GOALS)) < 0.06


@pytest.mark.slow
def test_three_bases_share_a_door_on_a_lossy_network(domain, tmp_path):
    """In a new process, since Fast DDS remembers the first network interfaces that it sees."""
    if reason := hosts.unavailable():
        pytest.skip(reason)
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    subprocess.run([sys.executable, __file__, tmp_path], env=environment, check=True)


if __name__ == "__main__":
    share_a_door(Path(sys.argv[1]))
