"""Pick and place as a task. Its agents are the arm's, and learn as the arm's do."""

import numpy as np

from marl_ros.arrays import Records
from marl_ros.errors import InputError
from marl_ros.files import shipped
from marl_ros.scenarios.arm.task import Arm, ArmSettings

PLACED_WITHIN = 0.01  # m


class Pick(Arm):
    """In PyBullet, an evaluation's episode is a trial of the whole program.

    Any other episode is one of the arm's goals: the fast model has no friction to hold a block by.
    """

    name = "pick"
    defaults = shipped("config", "pick.yaml")
    simulator = "marl_ros.scenarios.pick.simulator:PickSimulator"
    interface = "marl_ros.scenarios.pick.ros.interface:INTERFACE"
    headline = "goals_reached"

    def __init__(self, settings: ArmSettings) -> None:
        super().__init__(settings)
        if not (self.model.jaws and self.can_be_guided):
            raise InputError("pick needs a `gripper`, and the feature `guided` in every grid")

    def summarise(self, outcomes: Records) -> dict[str, float | None]:
        figures, are_trials = super().summarise(outcomes), bool(outcomes["trial"].all())
        return {
            "success_rate": figures["success_rate"] if are_trials else None,
            "goals_reached": None if are_trials else figures["success_rate"],
            "mean_steps": figures["mean_steps"],
            "median_error_mm": 1000 * float(np.median(outcomes["distance"]))
            if are_trials
            else None,
            "contacts": figures["contacts"],
        }
