"""A formation whose robots are nodes, on PyBullet, with RViz."""

from marl_ros.ros.bringup.launching import description


def generate_launch_description():
    return description(
        "formation",
        robots="How many robots, from 2 to 50.",
        shape="line, column, wedge, circle, grid, or one of the scenario's own.",
    )
