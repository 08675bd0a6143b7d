"""The pick-and-place program, unchanged, on both arm emulators."""

import time

import numpy as np
import pytest
from emulators import teams
from emulators.feetech import TORQUE, TORQUE_LIMIT

from marl_ros.client import Arm
from marl_ros.compiling import bound
from marl_ros.scenarios.arm.world import pose_as_sensed
from marl_ros.scenarios.pick.program import DOWN, pick_and_place
from marl_ros.tasks.scenario import load_task

ON_THE_BLOCK = 0.15  # rad: where the jaw meets 25 mm


@pytest.mark.parametrize(
    "driver", ["feetech", pytest.param("ros2_control", marks=pytest.mark.slow)]
)
def test_the_program_completes_and_a_line_is_straight(rig, driver):
    if driver == "feetech":
        pytest.importorskip("scservo_sdk", reason="needs the 'feetech' extra")
    emulator, (_, *words) = teams.emulate_arm(rig, driver)
    emulator.set(jaw_stops_at=ON_THE_BLOCK)
    changes = "--set", "training_steps=400000", "--set", "hardware.port=bus"
    rig.start_team("pick", *words, *changes)
    arm = rig.client(Arm)
    assert [6, TORQUE, [1]] not in [event["wrote"] for event in emulator.events("wrote")]
    pick_and_place(arm, (0.17, 0.14), (0.17, -0.14), 0.0)
    if driver == "feetech":
        assert [6, TORQUE_LIMIT, [44, 1]] in [event["tuned"] for event in emulator.events("tuned")]

    start, end = np.array([[0.12, -0.1, 0.05], [0.24, -0.1, 0.05]])
    assert arm.move_to(start, DOWN, straight=True).succeeded
    since, world = time.monotonic(), load_task("arm").world()
    assert arm.move_to(end, DOWN, straight=True).succeeded
    tip, tips = bound(pose_as_sensed, world), []
    for event in emulator.events("state", since):
        world.sensed[:] = event["state"][:5]
        tips.append(tip())
    off = np.linalg.norm((tips - start)[:, 1:], axis=1).max()
    assert off < 0.01

    emulator.set(jaw_stops_at=-9)
    assert (arm.grip(0).succeeded, arm.is_holding) == (True, False)
