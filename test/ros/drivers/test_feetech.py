"""The makers' SDK, on a pseudo-terminal with emulated servos behind it."""

import json
import signal
from contextlib import closing

import numpy as np
import pytest
from emulators import teams
from emulators.feetech import ACCELERATION, GAIN, MOST_ACCELERATION, PHASE, TORQUE
from emulators.mechanics import COUNT, LIMITS
from emulators.rig import until

pytest.importorskip("scservo_sdk", reason="needs the 'feetech' extra")

from marl_ros.client import Arm
from marl_ros.errors import InputError
from marl_ros.ros.drivers.feetech.bus import HIGHEST, TRIES, Bus, Status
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
    arm, joints = (
        rig.emulate("feetech", "bus", "--uncalibrated", "--used"),
        joints_of(load_task("arm")),
    )
    with closing(Bus(str(rig.folder / "bus"))) as bus, pytest.raises(InputError, match="calibrate"):
        calibrated(bus, joints[0])
    guide = rig.start("calibrate", "arm", "--set", "hardware.port=bus", "--json")
    assert "LeRobot" in guide.says("will be kept in calibration-before-")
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

    backup = json.loads("".join(guide.output))["backup"]
    undo = rig.start("calibrate", "arm", "--set", "hardware.port=bus", "--restore", backup)
    undo.type("")
    assert undo.end(how=None) == 0, undo.log
    with closing(Bus(str(rig.folder / "bus"))) as bus:
        assert [(bus.offset(j.servo), bus.read(j.servo, HIGHEST)) for j in joints] == [
            (0, 4095)
        ] * 5


def test_bad_replies_an_alarm_or_a_power_cut_hold_the_arm_until_it_is_enabled(rig):
    arm, words = teams.emulate_arm(rig, "feetech", "--used")
    arm.set(corrupt_every=1)
    with closing(Bus(str(rig.folder / "bus"))) as bus, pytest.raises(InputError, match="servo 2"):
        bus.poll([2])
    until(lambda: len(arm.events("polled")) >= TRIES)
    assert len(arm.events("polled")) == TRIES

    arm.set(corrupt_every=23)
    team, user = rig.start("run", *words), rig.client(Arm)
    team.says("ready")
    assert {tuple(event["wrote"][1:2]) for event in arm.events("wrote")} == {(PHASE,)}
    for side, (fault, mended, named) in enumerate(
        (
            ({"corrupt_every": 1}, {"corrupt_every": 0}, "no fresh position"),
            ({"flags": 1}, {"flags": 0}, "a voltage out of range; check the power supply"),
            ({"powered": False}, {"powered": True}, "lost its torque"),
        )
    ):
        user.enable()
        goal = user.move_to((0.1, (-1) ** side * 0.28, 0.25), wait=False)
        teams.await_motion(arm, 0.1)
        arm.set(**fault)
        if "powered" in fault:  # too briefly to count as a silence
            until(lambda: not any(arm.events("torque")[-1]["torque"]), "the cut")
            arm.set(**mended)
        assert (goal.wait().state, named in goal.reason) == ("failed", True), goal.reason
        at_rest = teams.await_rest(arm)
        arm.set(**mended)
        team.says("ready, and stopped by a fault")
        assert arm.state(after=0.5) == pytest.approx(at_rest, abs=2e-3)
    assert not any(arm.events("torque")[-1]["torque"])
    user.enable()
    assert user.move_to((0.38, -0.15, 0.15)).succeeded
    assert team.end(signal.SIGINT) == 0
    written = (
        event.get("wrote") or event["tuned"] for event in arm.events("wrote") + arm.events("tuned")
    )
    assert {(address, value) for _, address, (value,) in written} == {
        (PHASE, 0),
        (GAIN, 32),
        (ACCELERATION, 254),
        (MOST_ACCELERATION, 254),
        (TORQUE, 1),
    }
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
            servo.check(Status(count, True, 0))


def test_a_sweep_that_stops_short_is_refused():
    sweep = Sweep(np.array([2000]))
    sweep.add(np.array([3000]))
    with pytest.raises(InputError, match="elbow_flex moved through 88°"):
        sweep.calibration(0, ELBOW)
