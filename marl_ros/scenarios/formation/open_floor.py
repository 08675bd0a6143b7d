"""The `Navigation` of a scenario with no map, obstacle or lidar: straight for each waypoint."""

from typing import NamedTuple

from marl_ros.arrays import Record
from marl_ros.compiling import kernels
from marl_ros.scenarios.formation.state import FormationState
from marl_ros.scenarios.formation.virtual_leader import steer


@kernels
class OpenFloor(NamedTuple):
    origin: complex
    heading: complex

    def draw_start(self, world: FormationState) -> tuple[complex, complex]:
        return self.origin, self.heading

    def may_start_at(self, beside: complex, spot: complex, clearance: float) -> bool:
        return True

    def draw_goal(self, world: FormationState, start: complex) -> bool:
        return False

    def draw_boxes(self, world: FormationState) -> None:
        pass

    def lead(self, world: FormationState, budget: float) -> None:
        steer(world.virtual_leader, budget)

    def look_for_walls(self, world: FormationState, robot: int, sight: Record) -> None:
        pass

    def braked(self, world: FormationState, robot: int, speed: float, turn: float) -> float:
        return speed

    def move_and_scan(self, world: FormationState) -> None:
        pass
