"""What differs between distributions of ROS 2. `make test-kilted` runs this file on Kilted."""

import os
import re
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


@pytest.mark.parametrize("confined", [True, False])
def test_errors_of_dds_keep_off_standard_output(domain, tmp_path, confined):
    from emulators.rig import Process

    from marl_ros.ros.transport.network import profile_setting

    os.environ.update(profile_setting(confined))
    complainer = Process([sys.executable, "-c", COMPLAIN], tmp_path)
    complainer.says("Could not assert liveliness")
    complainer.end()
    assert not complainer.output


@pytest.mark.parametrize("network", [[], ["--network"]])
def test_a_run_gets_no_complaint_from_ros_or_dds(cli, domain, network):
    words = "--policy", "blank", "--episodes", 2, "--speed", "max", "--set", "max_steps=5"
    running = cli.start("run", "arm", *words, *network)
    output, errors = running.communicate()
    assert running.returncode == 0, errors
    assert re.search(r"^episodes +2$", output, re.M)
    assert not re.search("warn|error|deprecated", errors, re.I), errors


def test_both_versions_of_fast_dds_get_the_same_settings():
    second, third = (
        shipped("config", name).read_text().partition("<profiles>")[2].replace("_", "").lower()
        for name in ("network.xml", "network_fastdds3.xml")
    )
    assert second == third != ""


def test_humble_is_refused_in_one_line(cli, monkeypatch):
    monkeypatch.setenv("ROS_DISTRO", "humble")
    refusal = cli.refusal("run", "arm")
    assert refusal == "error: run needs ROS 2 Jazzy or Kilted, and this is Humble\n"
