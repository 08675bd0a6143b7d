"""Poses, paths, obstacles and the gripper, over real DDS."""

import signal
import subprocess
import sys

import manual
import pytest

pytest.importorskip("rclpy", reason="needs ROS 2, or the 'ros' extra")

from std_msgs.msg import Float64
from visualization_msgs.msg import Marker, MarkerArray

from marl_ros.client import Arm

DOWN = (0, 0, -1)


def test_the_manuals_program_and_the_topics_work_on_a_running_arm(cli, domain, trained):
    trained.save(cli.folder / "arm.marl")
    running = cli.start("run", "arm", "--policy", "arm.marl", "--speed", 20)
    with Arm(patience=200) as arm:
        assert arm.move_to([0.25, 0, 0.2]).succeeded
        script = "\n".join(manual.blocks("pick", "python"))
        ran = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
        assert ran.returncode == 0, ran.stderr
        assert ran.stdout.startswith("True reached the goal")

        assert "the box at (0.2, 0, 0.04) is in the way" in arm.move_to([0.2, 0, 0.04]).reason
        arm.set_obstacles([])
        assert arm.move_to([0.2, 0, 0.04], DOWN).succeeded
        assert (arm.grip(0).succeeded, arm.is_holding) == (True, False)
        assert "from 0, closed, to 1" in arm.grip(2).reason

        slow = arm.move_to([0.2, 0.1, 0.04], DOWN, straight=True, speed=0.002, wait=False)
        arm.set_obstacles([{"at": [0.2, 0.07, 0.04], "size": [0.04] * 3, "shape": "sphere"}])
        assert slow.wait().state == "failed"
        assert "the sphere at (0.2, 0.07, 0.04) is in the way" in slow.reason

        arm.publish("/arm/gripper", Float64(data=0.5))
        cli.wait_for(running, "the gripper is at 0.5")
        arm.publish("/arm/obstacles", MarkerArray(markers=[Marker(type=Marker.ARROW)]))
        cli.wait_for(running, "is not a cube, a sphere or a cylinder")


def test_a_run_of_pick_moves_the_block_and_ends_with_its_program(cli, domain):
    running = cli.start("run", "pick", "--set", "training_steps=400000", "--speed", 20)
    assert float(cli.wait_for(running, "put the block").split()[-5]) < 10
    running.send_signal(signal.SIGINT)
    assert "Traceback" not in running.communicate()[1]  # which waits for the program's pipes too
