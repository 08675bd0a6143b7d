"""Wall seconds from a command until a robot has moved, with its policy and code cached.

`python benchmarks/startup.py [SCENARIO ...]`. `ros2 launch` is timed too where it is installed.
"""

import shutil
import signal
import subprocess
import sys
from statistics import median
from time import perf_counter

import rclpy
from nav_msgs.msg import Odometry
from sensor_msgs.msg import JointState

from marl_ros.ros.interface import from_stamp, interface_for
from marl_ros.ros.transport import qos
from marl_ros.ros.transport.network import confine_to_localhost
from marl_ros.tables import aligned
from marl_ros.tasks.scenario import load_task

REPEATS = 5


def first_step(command: list[str], scenario: str) -> float:
    """Until a reading that is later than the first, which is the reset's."""
    task, stamps = load_task(scenario), [0]
    topic = task.settings.topic(interface_for(task).sensor_topic(task))
    node = rclpy.create_node("stopwatch")
    node.create_subscription(
        JointState if scenario == "arm" else Odometry,
        topic,
        lambda reading: stamps.append(from_stamp(reading.header.stamp)),
        qos.SENSOR,
    )
    started = perf_counter()
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as running:
        while stamps[-1] < 1.5e9 * task.period and running.poll() is None:
            rclpy.spin_once(node, timeout_sec=1)
        seconds = perf_counter() - started
        running.send_signal(signal.SIGINT)
    node.destroy_node()
    assert running.returncode == 0, command
    return seconds


if __name__ == "__main__":
    confine_to_localhost()
    rclpy.init()
    rows = []
    for scenario in sys.argv[1:] or ("arm", "formation", "soccer"):
        commands = {"run": [sys.executable, "-m", "marl_ros", "run", scenario]}
        if shutil.which("ros2"):
            launch_file = f"{scenario}.launch.py"
            commands["launch"] = ["ros2", "launch", "marl_ros", launch_file, "rviz:=false"]
        for way, command in commands.items():
            _, *times = (first_step(command, scenario) for _ in range(1 + REPEATS))
            rows.append(
                {"scenario": scenario, "way": way, "median": median(times), "worst": max(times)}
            )
    print(aligned(rows))
