"""The wall-time nodes when something fails, on the emulator of ros2_control."""

import math
import os
import signal
import time
from pathlib import Path

import numpy as np
import pytest
from diagnostic_msgs.msg import DiagnosticArray
from emulators import teams
from emulators.mechanics import JOINTS
from emulators.rig import until
from std_msgs.msg import Bool, Header

from marl_ros.client import Arm
from marl_ros.errors import InputError
from marl_ros.ros.bringup.plan import plan
from marl_ros.ros.bringup.request import Request
from marl_ros.ros.transport import qos
from marl_ros.training import checkpoint


def set_off(user, arm):
    """Towards the far side."""
    goal = user.move_to((0.2, math.copysign(0.2, arm.state()[0]), 0.25), wait=False)
    teams.await_motion(arm)
    return goal


def test_any_joint_states_serve_and_each_decision_is_one_trajectory(rig):
    """They are shuffled, split, best effort, on another clock, and have joints to spare."""
    flags = "--split", "--best-effort", "--joints", *JOINTS
    arm, words = teams.emulate_arm(rig, "ros2_control", *flags, joints=JOINTS)
    arm.set(clock_offset=-3600)
    team = rig.start_team(*words)
    reports = rig.record(DiagnosticArray, "/diagnostics")
    until(lambda: reports)
    assert not arm.events("command")
    assert set_off(rig.client(Arm), arm).wait().succeeded
    resting, commands = teams.await_rest(arm), arm.events("command")
    reports.clear()
    ours = until(lambda: [s for r in reports for s in r.status if s.name == "marl_ros: arm"])
    figures = {value.key: value.value for value in ours[-1].values}  # the controller reports too
    steps, halts = int(figures["steps"]), "".join(team.log).count("stopped:")
    assert 0 < len(commands) <= steps + halts
    assert not arm.events("rejected")
    assert resting[5] == pytest.approx(0.5, abs=0.01)  # the gripper
    assert arm.state(after=1.5) == pytest.approx(resting, abs=2e-3)  # it sags, but does not creep
    assert len(arm.events("command")) == len(commands)


def test_a_short_silence_resumes_and_a_long_one_needs_enable_even_in_a_flood(rig):
    arm, words = teams.emulate_arm(rig, "ros2_control")
    team, user = rig.start_team(*words), rig.client(Arm)
    goal = set_off(user, arm)
    arm.set(mute=True)
    assert "on /arm/joint_states" in team.says("stopped: no fresh position of")
    arm.set(mute=False)
    assert goal.wait().succeeded, goal.reason

    goal = set_off(user, arm)
    arm.set(frozen=True, flood=30)
    assert (goal.wait().state, "no fresh position" in goal.reason) == ("failed", True)
    assert "no fresh position" in rig.enable().message
    at_rest = teams.await_rest(arm)
    arm.set(frozen=False, flood=0)
    team.says("ready, and stopped by a fault")
    assert user.move_to((0.3, 0.0, 0.2)).state == "refused"
    assert arm.state(after=0.5) == pytest.approx(at_rest, abs=2e-3)
    assert team.end(signal.SIGINT) == 0


def test_a_stop_that_is_latched_or_held_wins_over_enable(rig):
    arm, words = teams.emulate_arm(rig, "ros2_control")
    latch = rig.node.create_publisher(Bool, "/estop", qos.LATCHED)
    latch.publish(Bool(data=True))
    team = rig.start("run", *words)
    team.says("ready")
    until(lambda: "stopped by /estop" in "".join(team.log), "the latched stop")
    assert rig.enable().message == "not enabled: /estop is still true; release it first"
    other = rig.node.create_publisher(Bool, "/estop", qos.LATCHED)
    until(other.get_subscription_count, "the run")
    other.publish(Bool(data=False))
    arm.state(after=1.0)
    assert not rig.enable().success
    latch.publish(Bool(data=False))
    until(lambda: rig.enable().success, "the release")

    presses = rig.record(Bool, "/estop")
    button = rig.node.create_timer(0.5, rig.estop)
    until(lambda: len(presses) >= 3, "the button")
    assert not rig.enable().success
    button.cancel()
    until(lambda: rig.enable().success, "the release")
    assert not arm.events("command")


def test_a_run_names_a_controller_with_other_joints_or_that_is_inactive(rig):
    arm, words = teams.emulate_arm(rig, "ros2_control", "--joints", *JOINTS)
    team = rig.start("run", *words)
    team.says(f"set hardware.joints: [{', '.join(JOINTS)}]")
    assert not rig.enable().success
    arm.set(active=False)
    team.says("is inactive; ros2 control switch_controllers --activate")
    assert "ready" not in "".join(team.log)


def test_a_simulation_neither_enables_a_real_arm_nor_shares_its_switch(rig):
    pytest.importorskip("scservo_sdk", reason="needs the 'feetech' extra")
    arm, words = teams.emulate_arm(rig, "feetech")
    team = rig.start("run", *words)
    team.says("ready")
    blank = "--policy", "blank", "--no-learn", "--driver", "model"
    simulation = rig.start("run", "arm", *blank, "--set", "namespace=simulated")
    assert simulation.end(how=None) == 2
    assert "already publishes /enabled" in "".join(simulation.log)
    rig.node.create_publisher(Header, "/simulators", qos.LATCHED)
    team.says("the simulation of /console shares /enable")
    assert not rig.enable().success
    assert not any(any(event["torque"]) for event in arm.events("torque"))


def learned(path, agent):
    return checkpoint.load(path).agents[agent]


def cpu_seconds(process):
    fields = Path(f"/proc/{process.process.pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def test_killed_nodes_stop_the_arm_and_rejoin_with_what_was_learned(rig):
    arm, words = teams.emulate_arm(rig, "ros2_control", save_every=0.2, exploration=0.02)
    apart, others = JOINTS[2], ",".join(JOINTS[:2] + JOINTS[3:5])
    own = *words, "--agents", apart, "--learn"
    agent, team = rig.start("run", *own), rig.start_team(*words, "--agents", others)
    (out,) = rig.folder.glob("arm-online-*.marl")
    idle_from = cpu_seconds(agent)
    arm.state(after=2)
    assert cpu_seconds(agent) - idle_from < 0.3

    user = rig.client(Arm)

    def learn_on():
        steps = learned(out, apart)["steps"]
        while learned(out, apart)["steps"] == steps:
            set_off(user, arm).wait()

    learn_on()
    goal = set_off(user, arm)
    agent.end(signal.SIGKILL)
    assert f"no answer from {apart}" in goal.wait().reason
    team.says("stopped by a fault")
    teams.await_rest(arm)
    saved = learned(out, apart)

    agent = rig.start("run", *own)
    agent.says(f"going on from what was learned in {out.name}")
    team.says("ready")
    user.enable()
    learn_on()
    assert learned(out, apart)["steps"] > saved["steps"]

    team.end(signal.SIGKILL)
    team = rig.start("run", *words, "--agents", others)
    team.says("ready, and disabled")
    rig.enable()
    assert set_off(rig.client(Arm), arm).wait().succeeded
    assert agent.end(signal.SIGTERM) == 0
    assert "stale" not in "".join(agent.log)
    assert not arm.events("rejected")


def test_a_signal_stops_the_arm_and_saves_what_was_learned(rig):
    arm, words = teams.emulate_arm(rig, "ros2_control")
    team = rig.start("run", *words, "--learn", "--out", "online.marl", "--episodes", 1000)
    team.says("ready")
    before = learned(rig.folder / "online.marl", "elbow_flex")
    assert not arm.events("command")
    rig.enable()
    until(lambda: len(arm.events("command")) > 10, "random goals")
    assert team.end(signal.SIGTERM) == 0
    assert "Traceback" not in "".join(team.log)
    ended = time.monotonic()
    teams.await_rest(arm)
    after = learned(rig.folder / "online.marl", "elbow_flex")
    assert after["steps"] > before["steps"]
    assert not np.array_equal(after["values"], before["values"])
    assert np.array_equal(after["stream"], before["stream"])  # it never explored
    assert len(arm.events("command", ended)) <= 1


def test_agents_are_shared_out_and_the_supervisor_goes_with_the_first(rig):
    path = str(teams.scenario(rig, "arm", {"margin": 0.02}))

    def names(**asked):
        return [node.name for node in plan(Request(path, driver="ros2_control", **asked)).nodes]

    assert names(agents="elbow_flex, shoulder_pan") == ["shoulder_pan", "elbow_flex", "supervisor"]
    assert names(agents="wrist_roll") == ["wrist_roll"]
    assert names(agents="none") == ["supervisor"]


@pytest.mark.parametrize(
    ("asked", "message"),
    [
        ({"agents": "elbow"}, "did you mean 'elbow_flex'"),
        ({"agents": "none", "supervisor": False}, "nothing to run"),
        ({"speed": "max"}, "for simulations"),
        ({"driver": "diff_drive"}, "the arm task has no driver 'diff_drive'"),
        ({"changes": ["hardware.controller=forward"]}, "hardware.joints: .* carry no names"),
        ({"changes": ["hardware.joints=[elbow_flex]"]}, "'shoulder_pan' is missing"),
        ({"changes": ["hardware.exploration=0.5"]}, "hardware.exploration"),
    ],
)
def test_what_cannot_work_is_refused(domain, asked, message):
    with pytest.raises(InputError, match=message):
        plan(Request("arm", **{"driver": "ros2_control"} | asked))
