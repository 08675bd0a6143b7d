"""An arm whose segments are nodes, on PyBullet, with RViz."""

from marl_ros.ros.bringup.launching import description


def generate_launch_description():
    return description(
        "arm",
        urdf="Another arm's URDF or xacro file.",
        tip="The link of that arm that goes to the goal.",
    )
