"""An arm that picks and places, whose segments are nodes, on PyBullet, with RViz."""

from pathlib import Path

from launch.actions import DeclareLaunchArgument, IncludeLaunchDescription
from launch.launch_description import LaunchDescription

KEYS = {
    "urdf": "Another arm's URDF or xacro file.",
    "tip": "The link of that arm that goes to the goal.",
}


def generate_launch_description():
    keys = [DeclareLaunchArgument(k, default_value="", description=v) for k, v in KEYS.items()]
    scenario = IncludeLaunchDescription(
        str(Path(__file__).with_name("scenario.launch.py")),
        launch_arguments={"task": "pick", "keys": ",".join(KEYS)}.items(),
    )
    return LaunchDescription([*keys, scenario])
