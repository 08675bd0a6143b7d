"""A hunter's side of both tasks: what it sees, how it moves, and what it tells the next."""

from typing import NamedTuple

from marl_ros.arrays import Floats, Record, Records, record
from marl_ros.compiling import kernels

MOVES = ((0, 0), (1, 0), (0, 1), (-1, 0), (0, -1))
MOVE_NAMES = ("stay", "east", "north", "west", "south")
# Offsets in cells. What cannot be seen is at (0, 0), where nothing is until the hunt is over.
SIGHT = record(prey=(float, (2,)), prey_from_partner=(float, (2,)))
FEATURES = ("prey_x", "prey_y", "partner_x", "partner_y", "told")


@kernels
class Hunter(NamedTuple):
    first_move: int  # 1 if it may not stand still
    span: int  # offsets from -span to span have a bin each, of 2 · span + 1

    def describe(self, sight: Record, commands: Records, features: Floats) -> None:
        for axis in range(2):
            features[axis] = 0.5 + sight.prey[axis] / (2 * self.span + 1)
            features[2 + axis] = 0.5 + sight.prey_from_partner[axis] / (2 * self.span + 1)
        told = 1 + commands[0].context[0] if commands[0].heard else 0.0
        features[4] = (told + 0.5) / (len(MOVES) + 1)

    def act(self, sight: Record, commands: Records, action: int, control: Floats) -> None:
        control[0], control[1] = MOVES[self.first_move + action]

    def brief(
        self,
        sight: Record,
        commands: Records,
        action: int,
        port: int,
        context: Floats,
        features: Floats,
    ) -> None:
        context[0] = self.first_move + action
