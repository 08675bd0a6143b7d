"""One robot's side of the fleet: its features and its five moves."""

from typing import NamedTuple

from marl_ros.arrays import Floats, Record, Records
from marl_ros.compiling import kernels
from marl_ros.robots.maps.roadmap import MOVES
from marl_ros.scenarios.fleet.sight import LEVELS

MOVE_FEATURES = (*LEVELS, "claimed")  # the last: it conflicts with what a parent means to do
FEATURES = tuple(f"{move}_{feature}" for move in MOVES for feature in MOVE_FEATURES)
WIDTH = len(MOVE_FEATURES)


@kernels
class Traveller(NamedTuple):
    levels: Floats  # of each of the sight's features

    def describe(self, sight: Record, commands: Records, features: Floats) -> None:
        for move in range(len(MOVES)):
            for k in range(WIDTH - 1):
                features[move * WIDTH + k] = (sight.moves[move, k] + 0.5) / self.levels[k]
            features[(move + 1) * WIDTH - 1] = 0
        for port in range(len(commands)):
            for move in range(len(MOVES) if commands[port].heard else 0):
                if self.conflicts(sight, port, move, int(commands[port].action)):
                    features[(move + 1) * WIDTH - 1] = 1

    def allows(self, sight: Record, action: int) -> bool:
        return bool(sight.allowed[action])

    def conflicts(self, sight: Record, port: int, own: int, theirs: int) -> bool:
        return bool(int(sight.conflicts[port]) >> (own * len(MOVES) + theirs) & 1)

    def act(self, sight: Record, commands: Records, action: int, control: Floats) -> None:
        control[0] = action
