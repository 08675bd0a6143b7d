"""A formation's nodes over real DDS."""

import math

import numpy as np
import pytest

from marl_ros.tasks.scenario import load_task
from marl_ros.training import checkpoint
from marl_ros.training.trainer import Trainer, train

pytest.importorskip("rclpy", reason="needs ROS 2, or the 'ros' extra")

from geometry_msgs.msg import Point, Pose, PoseStamped, Quaternion
from nav_msgs.msg import OccupancyGrid, Odometry, Path
from sensor_msgs.msg import LaserScan
from std_msgs.msg import Float64MultiArray, Header, String
from visualization_msgs.msg import Marker, MarkerArray

from marl_ros.ros.bringup.launch_plan import PlannedNode
from marl_ros.ros.bringup.processes import share_processes
from marl_ros.ros.nodes.parameters import Parameters
from marl_ros.ros.transport import qos
from marl_ros.scenarios.formation.ros.auction import BURSTS
from marl_ros.scenarios.formation.ros.interface import rviz


def pose(x, y, yaw=0.0, frame="map"):
    facing = Quaternion(z=math.sin(yaw / 2), w=math.cos(yaw / 2))
    at = Pose(position=Point(x=float(x), y=float(y)), orientation=facing)
    return PoseStamped(header=Header(frame_id=frame), pose=at)


def test_nodes_that_bid_for_their_places_learn_the_trainers_tables(cli, domain):
    words = "--policy", "blank", "--driver", "model", "--speed", "max", "--seed", 3, "--robots", 3
    cli.result("run", "formation", *words, "--episodes", 2, "--out", "learned.marl")
    trainer = Trainer(load_task("formation", ["robots=3"]), seed=3)
    list(trainer.stretches(2))
    learned = checkpoint.load(cli.folder / "learned.marl")
    assert any(agent["command_values"].any() for agent in learned.agents.values())
    np.testing.assert_equal(learned.agents, trainer.checkpoint().agents)


def test_a_user_moves_reshapes_and_mends_the_formation(cli, observer):
    train(load_task("formation"), seed=11).save(cli.folder / "policy.marl")
    scene = "--set", "obstacles=[{at: [-4, 4], radius: 0.5}]", "--set", "shortlist=2"
    words = "--policy", "policy.marl", "--robots", 4, "--speed", 15, *scene
    running = cli.start("run", "formation", *words)
    odometry = [observer.heard(Odometry, f"/robot_{k}/odom", 1) for k in range(4)]
    bids = observer.heard(Float64MultiArray, "/formation/robot_2/bid", BURSTS)
    markers = observer.heard(MarkerArray, "/formation/markers", 1)
    go = observer.speaker(PoseStamped, "/formation/goal")
    follow = observer.speaker(Path, "/formation/route")
    say = {k: observer.speaker(String, f"/formation/{k}") for k in ("shape", "leave", "join")}
    observer.until(lambda: bids)

    def settled(news):
        """The robots' positions, once the formation has done what was last asked."""
        cli.wait_for(running, news)
        assert "in formation" in cli.wait_for(running, "holding")
        for heard in (*odometry, markers):
            heard.clear()
        observer.until(lambda: min(map(len, (*odometry, markers))) > 3)
        points = (heard[-1].pose.pose.position for heard in odometry)
        return np.array([complex(point.x, point.y) for point in points])

    def assert_column(positions, count):
        wanted = 1 + 0.5j - 0.6j * np.arange(count)
        assert np.abs(wanted[:, None] - positions).min(axis=1).max() < 0.05
        drawn = [m for m in markers[-1].markers if m.ns == "places" and m.action == Marker.ADD]
        assert len(drawn) == count

    go(pose(1, 0.5, math.pi / 2))
    assert abs(settled("going to (1, 0.5)")[0] - (1 + 0.5j)) < 0.03
    say["shape"](String(data="column"))
    assert_column(settled("forming a column"), 4)
    say["leave"](String(data="robot_0"))
    assert_column(settled("robot_0 leaves")[1:], 3)

    for speak, message, cause in (
        (say["shape"], String(data="colunm"), "did you mean 'column'"),
        (say["leave"], String(data="robot_0"), "robot_0 is not in the formation"),
        (say["join"], String(data="robot_7"), "unknown robot 'robot_7'"),
        (go, pose(math.nan, 0), "not finite"),
        (go, pose(1, 0, frame="camera"), "its frame is 'camera'"),
        (go, pose(-4, 4), "inside an obstacle"),
    ):
        speak(message)
        assert cause in cli.wait_for(running, "ignored a")

    say["join"](String(data="0"))
    assert_column(settled("robot_0 joins"), 4)
    follow(Path(poses=[pose(1, 1), pose(1, 1.5)]))
    assert np.abs(settled("going to (1, 1), (1, 1.5)") - (1 + 1.5j)).min() < 0.03
    names = [(marker.ns, marker.id) for marker in markers[-1].markers]
    assert len(set(names)) == len(names)
    assert {"trails", "obstacles", "accepted commands"} <= {name for name, _ in names}


def test_rviz_has_a_model_for_each_robot_and_sends_goals_to_the_formation():
    manager = rviz(load_task("formation", ["robots=12", "namespace=lab"]))["Visualization Manager"]
    models = manager["Displays"][-1]["Displays"]
    assert [model["TF Prefix"] for model in models] == [f"robot_{k}" for k in range(12)]
    assert models[11]["Description Topic"]["Value"] == "/robot_11/robot_description"
    assert manager["Tools"][-1]["Topic"]["Value"] == "/lab/goal"


@pytest.mark.parametrize(("robots", "processes"), [(12, 13), (50, 14)])
def test_a_large_team_needs_no_more_processes_than_dds_finds(robots, processes):
    nodes = [PlannedNode("agent", f"robot_{k}", Parameters()) for k in range(robots)]
    nodes.append(PlannedNode("supervisor", "supervisor", Parameters()))
    shared = share_processes(nodes)
    assert len(shared) == processes
    assert [node for process in shared for node in process] == nodes


def test_nodes_that_scan_a_map_play_the_trainers_episode(cli, observer):
    (cli.folder / "room.map").write_text("type octile\nheight 4\nwidth 7\nmap\n" + ".......\n" * 4)
    changes = [
        *(f"map={cli.folder / 'room.map'}", "robots=2", "start=[1, 1.2, 0]", "route=[[3.4, 1.2]]"),
        "boxes=[{at: [2, 1.2], size: [0.3, 0.3]}]",
    ]
    maps = observer.heard(OccupancyGrid, "/map", qos.LATCHED)
    scans = observer.heard(LaserScan, "/robot_1/scan", qos.SENSOR)
    words = ["--policy", "blank", "--driver", "model", "--speed", "max", "--episodes", 1]
    words += [word for change in changes for word in ("--set", change)]
    running = cli.start("run", "formation", *words, "--out", "learned.marl")
    observer.until(lambda: maps and len(scans) > 3)
    assert running.wait() == 0
    assert maps[0].info.width == 7
    assert 0.12 < min(scans[-1].ranges) < 1.2
    trainer = Trainer(load_task("formation", changes), seed=0)
    list(trainer.stretches(1))
    learned = checkpoint.load(cli.folder / "learned.marl")
    np.testing.assert_equal(learned.agents, trainer.checkpoint().agents)
