from pathlib import Path

from ament_index_python.packages import get_package_share_directory
from launch.actions import IncludeLaunchDescription
from launch.launch_description import LaunchDescription


def generate_launch_description():
    launch = f"{get_package_share_directory('marl_ros')}/launch/scenario.launch.py"
    given = {"config": str(Path(__file__).parents[1] / "config" / "push_box.yaml")}
    return LaunchDescription([IncludeLaunchDescription(launch, launch_arguments=given.items())])
