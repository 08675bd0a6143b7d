"""A fleet's nodes over real DDS."""

import floor_plans
import numpy as np
import pytest

from marl_ros.robots.maps.files import read_map
from marl_ros.tasks.scenario import load_task
from marl_ros.training import checkpoint
from marl_ros.training.trainer import Trainer

pytest.importorskip("rclpy", reason="needs ROS 2, or the 'ros' extra")

from nav_msgs.msg import Odometry
from visualization_msgs.msg import Marker, MarkerArray

from marl_ros.client import Fleet
from marl_ros.ros.robots.occupancy import publish_map
from marl_ros.scenarios.fleet.ros.display import rviz


def test_nodes_that_bargain_learn_the_trainers_tables(cli, domain):
    path = floor_plans.save(cli.folder, floor_plans.DOOR)
    changes = [f"map={path}", "robots=5", "training_seconds=60"]
    words = "--policy", "blank", "--driver", "model", "--speed", "max", "--seed", 3
    settings = [word for change in changes for word in ("--set", change)]
    cli.result("run", "fleet", *words, *settings, "--episodes", 2, "--out", "learned.marl")
    trainer = Trainer(load_task("fleet", changes), seed=3)
    trainer.train(episodes=2)
    learned = checkpoint.load(cli.folder / "learned.marl")
    assert all(agent["influence_values"].any() for agent in learned.agents.values())
    np.testing.assert_equal(learned.agents, trainer.checkpoint().agents)


def test_a_user_sends_robots_through_a_door_on_a_live_map(cli, observer):
    publish_map(observer.node, read_map(floor_plans.save(cli.folder, floor_plans.DOOR)))
    words = "--robots", 3, "--speed", 25, "--driver", "model"
    cli.start("run", "fleet", "--map", "/map", *words)
    markers = observer.heard(MarkerArray, "/fleet/markers", 1000)
    odometry = [observer.heard(Odometry, f"/robot_{k}/odom", 1) for k in range(3)]
    observer.until(lambda: markers)

    def places():
        for heard in odometry:
            heard.clear()
        observer.until(lambda: min(map(len, odometry)) > 2)
        points = (heard[-1].pose.pose.position for heard in odometry)
        return np.array([complex(point.x, point.y) for point in points])

    with Fleet() as fleet:
        for goals in ([(0.3, 0.3), (3.9, 1.5), (2.1, 0.9)], [(3.8, 0.4), (0.3, 1.5)]):
            results = [fleet.move_to(k, goal, wait=False) for k, goal in enumerate(goals)]
            assert all(result.wait().succeeded for result in results), results
        while np.abs(places() - [3.8 + 0.4j, 0.3 + 1.5j, 2.1 + 0.9j]).max() > 0.05:
            pass  # until the robot in the door is back in it

        refused = fleet.move_to(0, (2.1, 0.3))
        assert (refused.state, "in a wall" in refused.reason) == ("refused", True)
        robot, result = fleet.dispatch((3.9, 1.5), yaw=1.0)
        assert (robot, result.succeeded) == ("robot_0", True)

    shown = [marker for array in markers for marker in array.markers if marker.action == Marker.ADD]
    assert {"paths", "goals", "commands"} <= {marker.ns for marker in shown}


def test_rviz_shows_the_map_and_sends_goals_to_any_robot():
    manager = rviz(load_task("fleet", ["robots=3"]))["Visualization Manager"]
    assert manager["Displays"][0]["Topic"]["Value"] == "/fleet/map"
    assert manager["Tools"][-1]["Topic"]["Value"] == "/fleet/goal"
