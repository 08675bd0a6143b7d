"""Send goals to a running team from Python, and learn how they end. It is the same on hardware.

with Arm() as arm:
    result = arm.move_to([0.2, 0.1, 0.05])
    print(result.succeeded, result.reason)
"""

from marl_ros.client.arm import Arm
from marl_ros.client.connection import Result
from marl_ros.client.fleet import Fleet
from marl_ros.client.formation import Formation

__all__ = ["Arm", "Fleet", "Formation", "Result"]
