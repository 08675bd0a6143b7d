"""Whether the ROS 2 at hand can run the nodes."""

import os
from importlib.util import find_spec

from marl_ros.errors import InputError

OLDEST = "jazzy"  # distributions are named in alphabetical order


def need_ros(command: str) -> None:
    if (sourced := os.environ.get("ROS_DISTRO") or OLDEST) < OLDEST:
        raise InputError(f"{command} needs ROS 2 Jazzy or Kilted, and this is {sourced.title()}")
    if find_spec("rclpy") is None:
        raise InputError(
            f"{command} needs rclpy: source ROS 2, or install this package's 'ros' extra"
        )
    if find_spec("rclpy.experimental") is None:
        raise InputError(
            f"{command} needs ROS 2 Jazzy or Kilted with rclpy 7.1.6 or later, and this is older"
        )
