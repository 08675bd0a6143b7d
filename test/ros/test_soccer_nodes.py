"""Soccer's nodes over real DDS."""

import json
import re

import numpy as np
import pytest

from marl_ros.tasks.scenario import load_task
from marl_ros.training import checkpoint
from marl_ros.training.trainer import Trainer

pytest.importorskip("rclpy", reason="needs ROS 2, or the 'ros' extra")

from emulators import teams
from emulators.rig import Rig, until
from geometry_msgs.msg import PointStamped, PoseStamped
from std_msgs.msg import String
from visualization_msgs.msg import MarkerArray

from marl_ros.ros.transport import qos
from marl_ros.scenarios.soccer.sight import ROLES

LESSONS = {
    "intercept": 90_000,
    "dribble": 9000,
    "shoot": 30_000,
    "passing": 30_000,
    "keep_goal": 3,
    "keepaway": 3,
}


def test_the_nodes_learn_exactly_what_the_trainer_does(cli, domain):
    changes = [f"curriculum.{lesson}={episodes}" for lesson, episodes in LESSONS.items()]
    trainer = Trainer(load_task("soccer", changes), 3)
    list(trainer.stretches(sum(LESSONS.values()) - 5))  # so that they begin with a drill
    start = trainer.checkpoint()
    start.save(cli.folder / "start.marl")
    words = "--learn", "--driver", "model", "--speed", "max", "--episodes", 9, "--out", "end.marl"
    cli.result("run", "start.marl", *words)
    list(trainer.stretches(9))
    expected = trainer.checkpoint().agents
    np.testing.assert_equal(checkpoint.load(cli.folder / "end.marl").agents, expected)
    assert sum(agent.get("critic_steps", np.zeros(1)).sum() for agent in expected.values()) > 10


def test_a_match_shows_its_ball_roles_and_score(cli, observer):
    words = "--policy", "blank", "--no-learn", "--speed", 5, "--set", "match_seconds=3600"
    cli.start("run", "soccer", *words)
    balls = observer.heard(PoseStamped, "/soccer/ball/pose", qos.SENSOR)
    scores = observer.heard(String, "/soccer/score", qos.LATCHED)
    drawn = observer.heard(MarkerArray, "/soccer/markers")
    observer.until(lambda: balls and drawn and scores and scores[-1].data != "blue 0 : 0 yellow")
    assert re.fullmatch(r"blue 0 : [1-9]\d* yellow", scores[-1].data)  # it may have joined late
    labels = [marker.text for marker in drawn[-1].markers if marker.ns == "roles"]
    assert len(labels) == 6
    assert set(labels) <= set(ROLES)
    assert len({(marker.ns, marker.id) for marker in drawn[-1].markers}) == len(drawn[-1].markers)


def test_real_players_stop_when_the_ball_is_lost(domain, tmp_path):
    starts = {"blue_0": [-2, 1, 0], "yellow_0": [2.2, -1.2, 2.6]}
    with Rig(tmp_path) as rig:
        poses = (f"{name}={json.dumps(pose)[1:-1]}" for name, pose in starts.items())
        floor = rig.emulate("bases", *poses, "--kind", "diff_drive_controller")
        hardware = {"starts": starts, "guard": False, "timeout": 1, "resume_within": 600}
        scenario = teams.scenario(rig, "soccer", hardware, players=1)
        words = "--driver", "diff_drive", "--policy", "blank", "--no-learn", "--episodes", 1
        team = rig.start("run", scenario, *words)
        team.says("no fresh pose of the ball on /soccer/ball/pose")
        camera, ball = (
            rig.node.create_publisher(PoseStamped, "/soccer/ball/pose", 10),
            PoseStamped(),
        )

        def see_ball():
            ball.pose.position.x = 1e-4 - ball.pose.position.x  # a seen marker trembles
            camera.publish(ball)

        placements = rig.record(PointStamped, "/soccer/ball/placement")
        shutter = rig.node.create_timer(0.02, see_ball)
        team.says("ready")
        rig.enable()
        teams.await_motion(floor)
        until(lambda: placements, "the referee")
        shutter.cancel()
        team.says("stopped: no fresh pose of the ball")
        teams.await_rest(floor)
        shutter.reset()
        teams.await_motion(floor)
