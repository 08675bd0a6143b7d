"""The hardware page's files and commands, on emulators. test_feetech.py has a person calibrate."""

import signal

import manual
import pytest
from emulators import teams

from marl_ros.client import Arm, Formation


@pytest.fixture
def commands(rig):
    """Those on a file, by their first word."""
    manual.save_files("hardware", rig.folder)

    def on(file, task, *changes):
        changes += (f"training_steps={rig.settings[task]['training_steps']}",)
        options = [word for change in changes for word in ("--set", change)]
        found = {}
        for words in manual.commands("hardware"):
            if words[1] == file:
                found.setdefault(words[0], []).append([*words, *options])
        return found

    return on


def assert_moves(rig, emulator, team, kind, goal):
    team.says("ready")
    rig.enable()
    teams.await_motion(emulator, cause=lambda: rig.client(kind).move_to(goal, wait=False))
    assert team.end(signal.SIGINT) == 0


@pytest.mark.parametrize("file", ["robot.yaml", "so101.yaml"])
def test_an_arm(rig, commands, file):
    if file == "robot.yaml":
        topics = (
            "joint_states:=/joint_states",
            "~/joint_trajectory:=/arm_controller/joint_trajectory",
        )
        arm, found = rig.emulate("ros2_control", "--remap", *topics), commands(file, "arm")
    else:
        pytest.importorskip("scservo_sdk", reason="needs the 'feetech' extra")
        arm, found = rig.emulate("feetech", "bus"), commands(file, "arm", "hardware.port=bus")
    (doctor,), (run,) = found["doctor"], found["run"]
    examined = rig.start(*doctor)
    assert examined.end(how=None) == 0, examined.output
    assert_moves(rig, arm, rig.start(*run), Arm, (0.38, 0.15, 0.15))


def test_mobile_bases_on_one_computer_and_on_two(rig, commands):
    floor, found = teams.emulate_bases(rig), commands("team.yaml", "formation")
    (guard,), (train,), (whole, first, rest) = found["guard"], found["train"], found["run"]
    rig.start(*guard)
    rig.start("guard", "team.yaml", "robot_1", "robot_2")
    assert_moves(rig, floor, rig.start(*whole), Formation, (5.0, 0.0))
    teams.await_rest(floor)
    assert rig.start(*train).end(how=None) == 0
    rig.start(*rest)
    assert_moves(rig, floor, rig.start(*first), Formation, (5.0, 0.0))
