"""The arm's nodes over real DDS."""

import json
import math
import os
import re
import signal
import sys
from dataclasses import asdict

import numpy as np
import pytest

from marl_ros.training import checkpoint

pytest.importorskip("rclpy", reason="needs ROS 2, or the 'ros' extra")

from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import Point, PointStamped
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64MultiArray, Header, String
from trajectory_msgs.msg import JointTrajectory
from visualization_msgs.msg import MarkerArray

from marl_ros.compiling import bound
from marl_ros.ros.bringup.plan import plan
from marl_ros.ros.bringup.request import Request
from marl_ros.ros.transport import qos
from marl_ros.scenarios.arm.world import pose_as_sensed
from marl_ros.tasks.scenario import load_task
from marl_ros.training.trainer import Trainer, train

FROM_BLANK = "run", "arm", "--policy", "blank", "--driver", "model", "--speed", "max", "--seed", 3
ONE_NODE = sys.executable, "-c", "from marl_ros.cli.node import main; main()"


@pytest.fixture(scope="module")
def policy(tmp_path_factory):
    path = tmp_path_factory.mktemp("policy") / "arm.marl"
    train(load_task("arm"), 2_000_000).save(path)
    return path


def start_alone(cli, node):
    """In a process of its own, as launch starts it."""
    file = cli.folder / f"{node.name}.yaml"
    file.write_text(json.dumps({"/**": {"ros__parameters": asdict(node.parameters)}}))
    names = "-r", f"__node:={node.name}", "-r", "__ns:=/arm"
    return cli.start(node.role, "--ros-args", *names, "--params-file", file, program=ONE_NODE)


def assert_equals_the_trainer(path, episodes):
    trainer = Trainer(load_task("arm"), seed=3)
    list(trainer.stretches(episodes))
    learned = checkpoint.load(path)
    assert learned.agents["elbow_flex"]["command_values"].any()
    np.testing.assert_equal(learned.agents, trainer.checkpoint().agents)
    assert learned.header.steps == trainer.header.steps


def test_composed_nodes_learn_the_trainers_tables_and_resume_like_it(cli, domain):
    cli.result(*FROM_BLANK, "--episodes", 8, "--out", "first.marl")
    again = "--policy", "first.marl", "--learn", "--episodes", 4
    assert_equals_the_trainer(cli.folder / cli.result(*FROM_BLANK, *again)["checkpoint"], 12)
    assert_equals_the_trainer(cli.folder / "first.marl", 8)


def test_nodes_with_a_process_each_learn_the_trainers_tables(cli, domain):
    out = cli.folder / "learned.marl"
    asked = {"policy": "blank", "driver": "model", "speed": "max", "seed": 3, "episodes": 8}
    nodes = plan(Request("arm", out=out, **asked)).nodes
    processes = {node.name: start_alone(cli, node) for node in nodes}
    assert processes.pop("supervisor").wait() == 0
    assert_equals_the_trainer(out, 8)
    for process in processes.values():
        process.send_signal(signal.SIGINT)
        assert (process.communicate()[1], process.returncode) == ("", 0)


def test_nodes_on_pybullet_play_the_episodes_that_eval_does(cli, domain, policy):
    words = "arm", "--policy", policy, "--episodes", 5, "--seed", 2
    ran = cli.result("run", *words, "--speed", "max", "--gif", "arm.gif")
    evaluated = cli.result("eval", *words)
    assert ran["success_rate"] == evaluated["success_rate"] > 0
    assert ran["mean_steps"] == evaluated["mean_steps"]
    assert (cli.folder / "arm.gif").read_bytes().startswith(b"GIF89a")


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_bad_mail_is_named_and_a_signal_saves_what_was_learned(cli, observer, stop):
    topic = "/arm/shoulder_pan/to/shoulder_lift/command"
    running = cli.start(*FROM_BLANK, "--out", "learned.marl", "--speed", 20)
    commands = observer.heard(Float64MultiArray, topic, qos.MAIL)
    observer.until(lambda: len(commands) > 20)
    say = observer.speaker(Float64MultiArray, topic, qos.MAIL)
    say(commands[0])
    assert topic in cli.wait_for(running, "it is stale")
    commands[-1].data[4] = 99
    say(commands[-1])
    assert "99 is no valid action" in cli.wait_for(running, "it is malformed")

    running.send_signal(stop)
    assert "Traceback" not in running.communicate()[1]
    assert running.returncode == 0
    assert all(
        kept["steps"] > 10 for kept in checkpoint.load(cli.folder / "learned.marl").agents.values()
    )


def test_the_arm_goes_to_a_users_goal_and_holds(cli, observer, policy):
    running = cli.start("run", "arm", "--policy", policy, "--speed", 10)
    states = observer.heard(JointState, "/arm/joint_states")
    times = observer.heard(Clock, "/clock")
    markers = observer.heard(MarkerArray, "/arm/markers")
    reports = observer.heard(DiagnosticArray, "/diagnostics")
    descriptions = observer.heard(String, "/arm/robot_description", qos.LATCHED)
    observer.until(lambda: len(states) > 40 and markers and reports and descriptions)
    assert 'name="tool0"' in descriptions[0].data
    assert "episodes" in {value.key for value in reports[-1].status[0].values}
    names = [marker.ns for marker in markers[-1].markers]
    assert len(set(names)) == len(names)
    assert {"goal", "trail", "accepted commands", "refused commands"} <= set(names)

    world = load_task("arm").world()
    tip = bound(pose_as_sensed, world)
    speakers = {t: observer.speaker(PointStamped, t) for t in ("/arm/goal", "/clicked_point")}

    def ask(x, y, z, frame="map", topic="/arm/goal"):
        speakers[topic](PointStamped(header=Header(frame_id=frame), point=Point(x=x, y=y, z=z)))

    for goal, topic in (((0.38, 0.15, 0.15), "/arm/goal"), ((0.38, -0.15, 0.15), "/clicked_point")):
        ask(*goal, topic=topic)  # these are easy from whatever pose they find the arm in
        assert "reached the goal" in cli.wait_for(running, "; holding")
        for bad, cause in (
            ((0.7, 0.0, 0.1), "unreachable"),
            ((0.2, 0.0, -0.1), "unreachable"),
            ((math.nan, 0.0, 0.1), "not finite"),
            ((0.2, 0.0, 0.1, "camera"), "its frame is 'camera'"),
        ):
            ask(*bad)
            assert cause in cli.wait_for(running, "ignored the goal")
        states.clear()
        observer.until(lambda: len(states) > 60)
        for state in states[30:]:
            world.sensed[:] = state.position[:5]
            assert math.dist(tip(), goal) <= 0.005

    seconds = [tick.clock.sec + 1e-9 * tick.clock.nanosec for tick in times]
    assert seconds == sorted(seconds)
    second = cli.refusal("run", "arm", "--policy", policy)  # names whichever node it finds first
    assert re.search(r"a second (driver|agent of that name) is refused: .* publishes /", second)
    assert running.poll() is None


def test_a_simulator_gives_way_to_an_older_one_and_to_a_robot_that_comes_later(cli, observer):
    simulator = plan(Request("arm", policy="blank", learn=False, driver="model")).nodes[-2]
    times = observer.heard(Header, "/simulators", qos.MAIL)
    older = start_alone(cli, simulator)
    observer.until(lambda: times)
    younger = start_alone(cli, simulator)
    assert "/arm/simulator already publishes /clock" in younger.communicate()[1]
    observer.node.create_publisher(JointState, "/arm/joint_states", 10)
    assert "/observer already publishes /arm/joint_states" in older.communicate()[1]
    assert (older.returncode, younger.returncode) == (2, 2)


def test_a_simulations_team_commands_no_robot_that_it_hears(cli, observer):
    *agents, _, supervisor = plan(Request("arm", policy="blank", learn=False, driver="model")).nodes
    commands = observer.heard(JointTrajectory, "/arm/joint_trajectory_controller/joint_trajectory")
    decisions = observer.heard(Float64MultiArray, "/arm/wrist_roll/decision", qos.MAIL)
    reports = observer.heard(DiagnosticArray, "/diagnostics")
    robot = observer.node.create_publisher(JointState, "/arm/joint_states", 10)
    state = JointState(name=[node.name for node in agents], position=[0.0] * len(agents))
    state.header.stamp.sec = 1
    observer.node.create_timer(0.05, lambda: robot.publish(state))
    for node in (*agents, supervisor):
        start_alone(cli, node)
    observer.until(lambda: decisions)
    reports.clear()
    observer.until(lambda: len(reports) > 4)  # each comes with another try to send
    assert not commands


def test_a_simulation_stays_on_localhost_whatever_the_shell_says(cli, domain, monkeypatch):
    monkeypatch.setenv("ROS_AUTOMATIC_DISCOVERY_RANGE", "OFF")
    monkeypatch.setenv("ROS_STATIC_PEERS", "127.0.0.2")
    plan(Request("arm", policy="blank", learn=False))
    assert os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] == "LOCALHOST"
    assert "ROS_STATIC_PEERS" not in os.environ


def test_a_joint_that_sags_past_its_limit_is_not_commanded_there(cli, observer, policy):
    cli.start("run", "arm", "--policy", policy, "--speed", 50)
    states = observer.heard(JointState, "/arm/joint_states")
    commands = observer.heard(JointTrajectory, "/arm/joint_trajectory_controller/joint_trajectory")
    limits, sagged = load_task("arm").model.limits, []

    def is_past(positions):
        return np.any((positions < limits["lower"]) | (positions > limits["upper"]))

    while len(sagged) < 10 or len(commands) < 300:
        observer.until(lambda: states)
        sagged += filter(is_past, [states.pop().position[:5]])
    assert not any(is_past(command.points[-1].positions) for command in commands)


def test_a_click_about_the_tables_surface_means_a_point_above_it(cli, observer, policy):
    running = cli.start("run", "arm", "--policy", policy, "--speed", 10)
    click = observer.speaker(PointStamped, "/clicked_point")
    for y, z in ((0.1, -0.001), (-0.1, 0.0055)):
        click(PointStamped(point=Point(x=0.3, y=y, z=z)))
        height = 0.05 * load_task("arm").model.reach
        assert f"(0.3, {y}, {height:.4g})" in cli.wait_for(running, "going to")


def test_a_node_interrupted_during_its_imports_ends_quietly(cli, domain, monkeypatch):
    monkeypatch.setenv("PYTHONPROFILEIMPORTTIME", "1")
    simulator = plan(Request("arm", policy="blank", learn=False, driver="model")).nodes[-2]
    starting = start_alone(cli, simulator)
    cli.wait_for(starting, "rcl_interfaces.msg")
    starting.send_signal(signal.SIGINT)
    assert "Traceback" not in starting.communicate()[1]
    assert starting.returncode == 0


def test_topics_follow_the_namespace_and_remappings(cli, observer, policy):
    moved = "--set", "namespace=lab/left", "--set", "remap={joint_states: /joint_states}"
    cli.start("run", "arm", "--policy", policy, "--speed", 10, *moved)
    states = observer.heard(JointState, "/joint_states")
    markers = observer.heard(MarkerArray, "/lab/left/markers")
    observer.until(lambda: markers and len({tuple(state.position) for state in states}) > 3)
    assert not observer.node.count_publishers("/arm/joint_states")
