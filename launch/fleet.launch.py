"""A fleet whose robots are nodes, on PyBullet, with RViz."""

from pathlib import Path

from launch.actions import DeclareLaunchArgument, IncludeLaunchDescription
from launch.launch_description import LaunchDescription

KEYS = {
    "map": "A Nav2 map's YAML or a Moving AI .map.",
    "robots": "How many robots.",
}


def generate_launch_description():
    keys = [DeclareLaunchArgument(k, default_value="", description=v) for k, v in KEYS.items()]
    scenario = IncludeLaunchDescription(
        str(Path(__file__).with_name("scenario.launch.py")),
        launch_arguments={"task": "fleet", "keys": ",".join(KEYS)}.items(),
    )
    return LaunchDescription([*keys, scenario])
