"""One description of the package for both colcon and pip."""

from glob import glob

from setuptools import find_packages, setup

setup(
    name="marl_ros",
    version="0.2.0",
    description="Multi-agent reinforcement learning over ROS 2 coordination graphs",
    license="Apache-2.0",
    python_requires=">=3.10",
    packages=find_packages(include=["marl_ros", "marl_ros.*"]),
    package_data={"marl_ros": ["py.typed", "cli/template/*.in"]},
    data_files=[
        ("share/ament_index/resource_index/packages", ["resource/marl_ros"]),
        ("share/marl_ros", ["package.xml"]),
        ("share/marl_ros/config", glob("config/*.*")),
        ("share/marl_ros/launch", glob("launch/*.launch.py")),
        ("share/marl_ros/urdf", glob("urdf/*")),
    ],
    install_requires=[
        "matplotlib>=3.6",
        "mcap>=1.2",
        "numba>=0.62,<0.69",  # marl_ros.compiling uses its private names
        "numpy>=1.26",
        "pillow>=10.1",
        "pybullet>=3.2.6",
        "pycollada>=0.8",
        "pydantic>=2.6",
        "pyyaml>=6",
        "rich>=13",
        "scipy>=1.11",
        "transforms3d>=0.4.2",
        "trimesh>=4",
        "typer>=0.19",
        "urdf-parser-py>=0.0.4",
        "xacro>=2",
    ],
    extras_require={
        "ros": [
            "ros-jazzy-common-interfaces==5.3.6",
            "ros-jazzy-rclpy==7.1.6",
            "ros-jazzy-rmw-fastrtps-cpp==8.4.3",
        ],
        "pettingzoo": ["pettingzoo>=1.25"],
        "ray": ["ray>=2.40"],
        "feetech": ["ftservo-python-sdk>=2.0.1"],
        "dev": [
            "ftservo-python-sdk>=2.0.1",
            "hypothesis",
            "import-linter",
            "mpe2>=1.2; python_version >= '3.11'",
            "mypy",
            "nashpy",
            "pytest",
            "pytest-timeout",
            "pytest-xdist",
            "rosbags>=0.10.10",
            "ruff",
            "types-PyYAML",
        ],
        "bench": [
            "mushroom-rl",
            "nashpy",
            "ompl",
            "pettingzoo",
            "pymdptoolbox",
            "pytoulbar2",
            "quantecon",
            "stable-baselines3",
            "vmas",
        ],
    },
    entry_points={
        "console_scripts": [
            "marl-ros = marl_ros.cli.main:main",
            "marl-ros-node = marl_ros.cli.node:main",
        ]
    },
)
