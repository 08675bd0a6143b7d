"""A soccer match whose players are nodes, on PyBullet, with RViz."""

from pathlib import Path

from launch.actions import DeclareLaunchArgument, IncludeLaunchDescription
from launch.launch_description import LaunchDescription

KEYS = {
    "players": "How many players a side, from 1 to 5.",
    "opponent": "scripted, rush, counter or random.",
    "opponent_policy": "A checkpoint that plays the opponents instead.",
    "game": "match, keepaway, or a skill's drill.",
    "match_seconds": "How long a match lasts.",
}


def generate_launch_description():
    keys = [DeclareLaunchArgument(k, default_value="", description=v) for k, v in KEYS.items()]
    scenario = IncludeLaunchDescription(
        str(Path(__file__).with_name("scenario.launch.py")),
        launch_arguments={"task": "soccer", "keys": ",".join(KEYS)}.items(),
    )
    return LaunchDescription([*keys, scenario])
