"""`run --record`, read back by the rosbags library, which shares no code with the writer."""

from collections import defaultdict

import pytest

pytest.importorskip("rclpy", reason="needs ROS 2, or the 'ros' extra")

from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import Point, PointStamped
from nav_msgs.msg import OccupancyGrid, Odometry
from rosbags.highlevel import AnyReader
from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from sensor_msgs.msg import JointState
from visualization_msgs.msg import MarkerArray

from marl_ros.ros.transport.bag import definition
from marl_ros.ros.transport.network import type_name

RUN = "run", "arm", "--policy", "blank", "--no-learn", "--driver", "model", "--record", "bag"


def read(folder):
    """Each topic's messages, decoded by the definitions in the bag."""
    messages = defaultdict(list)
    with AnyReader([folder]) as reader:
        for connection, _, data in reader.messages():
            messages[connection.topic].append(reader.deserialize(data, connection.msgtype))
    return messages


@pytest.mark.parametrize("kind", [DiagnosticArray, MarkerArray, OccupancyGrid, Odometry])
def test_definitions_have_the_fields_of_jazzys_types(kind):
    known = get_typestore(Stores.ROS2_JAZZY).fielddefs
    ours = get_types_from_msg(definition(kind), type_name(kind))
    assert type_name(kind) in ours
    for name, (_, fields) in ours.items():
        assert fields == known[name][1], name


def test_every_step_is_recorded_and_no_recording_is_replaced(cli, domain):
    result = cli.result(*RUN, "--episodes", 2, "--speed", "max")
    messages = read(cli.folder / result["recording"])
    assert len(messages["/arm/joint_trajectory_controller/joint_trajectory"]) >= result["steps"]
    commands = messages["/arm/wrist_flex/to/wrist_roll/command"]
    assert [command.data[1] for command in commands[:3]] == [0, 1, 2]
    assert messages["/arm/joint_states"][0].name[0] == "shoulder_pan"
    assert "bag: it is not empty" in cli.refusal(*RUN)


def test_a_kill_leaves_it_readable_with_what_others_sent(cli, observer):
    running = cli.start(*RUN, "--speed", 20)
    states = observer.heard(JointState, "/arm/joint_states")
    observer.speaker(PointStamped, "/arm/goal")(PointStamped(point=Point(x=0.25, y=0.1, z=0.1)))
    cli.wait_for(running, "going to")
    states.clear()
    observer.until(lambda: len(states) > 60)
    running.kill()
    running.wait()
    messages = read(cli.folder / "bag")
    assert [goal.point.x for goal in messages["/arm/goal"]] == [0.25]
    assert len(messages["/arm/joint_states"]) > 30
