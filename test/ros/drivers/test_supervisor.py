"""The wall-time nodes when something fails, on the emulator of ros2_control."""

import math
import os
import re
import signal
import time
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from diagnostic_msgs.msg import DiagnosticArray
from emulators import teams
from emulators.mechanics import JOINTS
from emulators.rig import until

from marl_ros.errors import InputError
from marl_ros.ros.bringup.plan import plan
from marl_ros.ros.bringup.request import Request
from marl_ros.training import checkpoint


def set_off(rig, team, arm):
    """Towards the far side. Returns how to ask for that goal again."""
    ask = partial(rig.reach, 0.2, math.copysign(0.2, arm.state()[0]), 0.25)
    teams.await_motion(arm, cause=partial(rig.insist, team, "going to", ask))
    return ask


def test_any_joint_states_serve_and_each_decision_is_one_trajectory(rig):
    """They are shuffled, split, best effort, on another clock, and have joints to spare."""
    flags = "--split", "--best-effort", "--joints", *JOINTS
    arm, words = teams.emulate_arm(rig, "ros2_control", *flags, joints=JOINTS)
    arm.set(clock_offset=-3600)
    team = rig.start_team(*words)
    reports = rig.record(DiagnosticArray, "/diagnostics")
    until(lambda: reports)
    assert not arm.events("command")
    rig.see_through(team, set_off(rig, team, arm))
    resting, commands = teams.await_rest(arm), arm.events("command")
    reports.clear()
    figures = {value.key: value.value for value in until(lambda: reports)[-1].status[0].values}
    steps, halts = int(figures["steps"]), len(re.findall("stopped:|gave up", "".join(team.log)))
    assert 0 < len(commands) <= steps + halts
    assert not arm.events("rejected")
    assert resting[5] == pytest.approx(0.5, abs=0.01)  # the gripper
    assert arm.state(after=1.5) == pytest.approx(resting, abs=2e-3)  # it sags, but does not creep
    assert len(arm.events("command")) == len(commands)


def test_stale_sensors_stop_the_arm_even_in_a_flood_and_then_it_goes_on(rig):
    arm, words = teams.emulate_arm(rig, "ros2_control")
    team = rig.start_team(*words)
    for fault in ({"mute": True}, {"frozen": True, "flood": 100}):
        ask = set_off(rig, team, arm)
        arm.set(**fault)
        assert "on /arm/joint_states" in team.says("no fresh position of")
        teams.await_rest(arm)
        if "mute" in fault:
            arm.set(mute=False)
            rig.see_through(team, ask)
    assert team.end(signal.SIGINT) == 0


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

    def learn_on():
        steps = learned(out, apart)["steps"]
        while learned(out, apart)["steps"] == steps:
            set_off(rig, team, arm)
            team.says("holding")

    learn_on()
    set_off(rig, team, arm)
    agent.end(signal.SIGKILL)
    team.says(f"no answer from {apart}")
    teams.await_rest(arm)
    saved = learned(out, apart)

    agent = rig.start("run", *own)
    agent.says(f"going on from what was learned in {out.name}")
    team.says("ready")
    teams.await_rest(arm)
    learn_on()
    assert learned(out, apart)["steps"] > saved["steps"]

    team.end(signal.SIGKILL)
    team = rig.start("run", *words, "--agents", others)
    team.says("ready, and disabled")
    rig.enable()
    set_off(rig, team, arm)
    team.says("holding")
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
