"""The makers' SDK, on a pseudo-terminal with emulated servos behind it."""

import json
import signal
import time
from contextlib import closing
from functools import partial

import numpy as np
import pytest
from emulators import teams
from emulators.mechanics import COUNT, LIMITS
from emulators.rig import until

pytest.importorskip("scservo_sdk", reason="needs the 'feetech' extra")

from marl_ros.errors import InputError
from marl_ros.ros.drivers.feetech.bus import TRIES, Bus, Status
from marl_ros.ros.drivers.feetech.calibration import Sweep
from marl_ros.ros.drivers.feetech.servos import Joint, Servo, calibrated, joints_of
from marl_ros.tasks.scenario import load_task

ELBOW = Joint("elbow_flex", 3, 1, -1.69, 1.69)


def move_by_hand(arm, angles):
    arm.set(hand=list(angles))
    until(lambda: np.allclose(arm.state(), angles), "the hand")
    arm.state(after=0.3)


def test_calibration_makes_the_servos_read_the_true_angles(rig):
    """Three of the emulator's joints cross their encoder's 4095/0 on the way."""
    arm, joints = rig.emulate("feetech", "bus", "--uncalibrated"), joints_of(load_task("arm"))
    with closing(Bus(str(rig.folder / "bus"))) as bus, pytest.raises(InputError, match="calibrate"):
        calibrated(bus, joints[0])
    guide = rig.start("calibrate", "arm", "--set", "hardware.port=bus", "--json")
    guide.says("Hold the arm")
    guide.type("")
    guide.says("at its zero")
    move_by_hand(arm, [0.1] * 6)
    guide.type("")
    guide.says("both of its stops")
    for stops in np.transpose(LIMITS):
        move_by_hand(arm, stops)
        polls = len(arm.events("polled"))
        until(lambda polls=polls: len(arm.events("polled")) > polls + 1, "a reading at the stop")
    guide.type("")
    assert guide.end(how=None) == 0, guide.log
    assert len(json.loads("".join(guide.output))["table"]) == 5

    pose = [1.5, -1.2, 0.4, -0.3, 2.0, 0.0]
    move_by_hand(arm, pose)
    with closing(Bus(str(rig.folder / "bus"))) as bus:
        statuses = bus.poll([joint.servo for joint in joints])
        read = [calibrated(bus, j).angle(s.position) for j, s in zip(joints, statuses, strict=True)]
        writes = arm.events("wrote")
        with pytest.raises(InputError, match="offset 2048 is beyond"):
            bus.store(1, 2048, 0, 4095)
        with pytest.raises(InputError, match="second driver is refused"):
            Bus(bus.port)
    assert read == pytest.approx(pose[:5], abs=2 * COUNT)
    assert arm.events("wrote") == writes


def test_bad_replies_are_tried_a_few_times_and_then_the_arm_holds(rig):
    arm, words = teams.emulate_arm(rig, "feetech")
    arm.set(corrupt_every=1)
    with closing(Bus(str(rig.folder / "bus"))) as bus, pytest.raises(InputError, match="servo 2"):
        bus.poll([2])
    until(lambda: len(arm.events("polled")) >= TRIES)
    assert len(arm.events("polled")) == TRIES

    arm.set(corrupt_every=23)
    team = rig.start("run", *words)
    team.says("ready")
    assert not arm.events("wrote")
    rig.enable()
    for fault, named, side in (("corrupt_every", "no sound reply", 1), ("flags", "voltage", -1)):
        ask = partial(rig.reach, 0.1, side * 0.28, 0.25)
        teams.await_motion(arm, 0.1, partial(rig.insist, team, "going to", ask))
        arm.set(**{fault: 1})
        until(lambda named=named: named in "".join(team.log), "the fault's name")
        team.says("no fresh position")
        teams.await_rest(arm)
        since = time.monotonic()
        arm.state(after=0.5)
        assert not arm.events("command", since)
        arm.set(**{fault: 0})
        rig.see_through(team, ask)
    assert team.end(signal.SIGINT) == 0
    assert {tuple(event["wrote"][2]) for event in arm.events("wrote")} == {(1,)}  # torque stays on
    moves = [np.subtract(event["command"], event["angles"]) for event in arm.events("command")]
    assert np.abs(moves).max() < 0.25


@pytest.mark.parametrize("zero", [0, 1, 700, 2046, 2047, 2048, 4094, 4095])
def test_a_range_never_holds_the_crossing_of_4095_and_0(zero):
    half, sweep = round(1.69 / COUNT), Sweep(np.array([zero]))
    for away in [*range(0, half, 50), half, *range(half, -half, -50), -half]:
        sweep.add(np.array([(zero + away) % 4096]))
    offset, lowest, highest = sweep.calibration(0, ELBOW)
    servo = Servo(ELBOW, lowest, highest)
    assert abs(offset) <= 2047
    for away in (-half, 0, half):
        assert servo.angle((zero + away - offset) % 4096) == pytest.approx(away * COUNT)
    assert 0 < lowest <= servo.count(-9) < servo.count(9) <= highest < 4095
    for count in (4095, 0, -3):
        with pytest.raises(InputError, match="outside its range"):
            servo.check(Status(count, True, ""))


def test_a_sweep_that_stops_short_is_refused():
    sweep = Sweep(np.array([2000]))
    sweep.add(np.array([3000]))
    with pytest.raises(InputError, match="elbow_flex moved through 88°"):
        sweep.calibration(0, ELBOW)
