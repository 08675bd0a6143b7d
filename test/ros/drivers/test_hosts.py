"""A team spread over two computers, with a fifth of the packets lost and 50 ms of delay."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from emulators import hosts, teams
from emulators.rig import Rig


def partition(folder):
    with (
        hosts.Hosts(2, loss=0.2, delay=0.05) as lan,
        Rig(folder, formation={"training_steps": 300_000}) as rig,
    ):
        words, far = teams.formation(rig), lan.inside(1)
        near_floor = teams.emulate_bases(rig, robots=["robot_0", "robot_1"])
        far_floor = teams.emulate_bases(rig, robots=["robot_2"], inside=far)
        rig.start("guard", words[0], "robot_0", "robot_1")
        rig.start("guard", words[0], "robot_2", inside=far)
        rig.start("run", *words, "--agents", "robot_2", inside=far)
        team = rig.start_team(*words, "--agents", "robot_0,robot_1")
        rig.insist(team, "going to", lambda: rig.travel(5.0, 0.0))
        teams.await_motion(far_floor)
        lan.cut(1)
        team.says("stopped:")
        for floor in (near_floor, far_floor):
            teams.await_rest(floor)
        lan.heal(1)
        teams.await_motion(far_floor)
        assert teams.closest([near_floor, far_floor], far_floor.events("state")[0]["t"]) > 0.226


def test_a_partition_stops_the_team_and_it_goes_on_afterwards(domain, tmp_path):
    """In a new process, since Fast DDS remembers the first network interfaces that it sees."""
    if reason := hosts.unavailable():
        pytest.skip(reason)
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    subprocess.run([sys.executable, __file__, tmp_path], env=environment, check=True)


if __name__ == "__main__":
    partition(Path(sys.argv[1]))
