"""The shipped settings of Fast DDS."""

import sys

import pytest

from marl_ros.files import shipped

# Only a publisher with manual liveliness may assert it, so Fast DDS logs an error.
COMPLAIN = """
import rclpy
from std_msgs.msg import Bool

rclpy.init()
node = rclpy.create_node("complainer")
node.create_publisher(Bool, "topic", 1).assert_liveliness()
input()
"""


@pytest.mark.parametrize("profile", ["localhost.xml", "network.xml"])
def test_errors_of_dds_keep_off_standard_output(domain, monkeypatch, tmp_path, profile):
    from emulators.rig import Process

    monkeypatch.setenv("FASTRTPS_DEFAULT_PROFILES_FILE", str(shipped("config", profile)))
    complainer = Process([sys.executable, "-c", COMPLAIN], tmp_path)
    complainer.says("Could not assert liveliness")
    complainer.end()
    assert not complainer.output
