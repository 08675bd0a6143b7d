"""A formation whose robots are nodes, on PyBullet, with RViz."""

from pathlib import Path

from launch.actions import DeclareLaunchArgument, IncludeLaunchDescription
from launch.launch_description import LaunchDescription

KEYS = {
    "robots": "How many robots, from 2 to 50.",
    "shape": "line, column, wedge, circle, grid, or one of the scenario's own.",
    "map": "A Nav2 map's YAML or a Moving AI .map, to plan through.",
}


def generate_launch_description():
    keys = [DeclareLaunchArgument(k, default_value="", description=v) for k, v in KEYS.items()]
    scenario = IncludeLaunchDescription(
        str(Path(__file__).with_name("scenario.launch.py")),
        launch_arguments={"task": "formation", "keys": ",".join(KEYS)}.items(),
    )
    return LaunchDescription([*keys, scenario])
