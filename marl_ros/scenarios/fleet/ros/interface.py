"""A fleet's parts over ROS, gathered."""

from marl_ros.ros.robots import bases_interface
from marl_ros.scenarios.fleet.ros.display import FleetDisplay, rviz
from marl_ros.scenarios.fleet.ros.goals import FleetGoals
from marl_ros.scenarios.fleet.world import ANSWER_STEPS

INTERFACE = bases_interface.INTERFACE._replace(
    goal_handler=FleetGoals,
    display=FleetDisplay,
    rviz=rviz,
    independent=True,
    answer_steps=ANSWER_STEPS,
)
