"""The supervisor as the `latency` benchmark of `hardware.py` starts it."""

import sys
import time

from marl_ros.cli.main import main
from marl_ros.ros.drivers.ros2_control.driver import RealArm


def traced(*words):
    """`marl-ros run`, printing when each step read the joints, and when they had been sensed."""
    read, times = RealArm.read, []

    def noting(arm):
        times.append([time.monotonic(), arm._arm.sensed_at])
        read(arm)

    RealArm.read, sys.argv[1:] = noting, ["run", *words]
    try:
        main()
    finally:
        print(*times, sep="\n")


if __name__ == "__main__":
    traced(*sys.argv[1:])
