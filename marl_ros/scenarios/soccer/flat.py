"""A player without layers, for learners from outside: the scene as features, and single moves."""

from typing import NamedTuple

import numpy as np

from marl_ros.arrays import Floats, Record, Records
from marl_ros.compiling import kernel, kernels
from marl_ros.robots.plane import point, seen_along
from marl_ros.scenarios.soccer import skills
from marl_ros.scenarios.soccer.pitch import BASE, MOST_PLAYERS, SHOT_SPEED, Pitch
from marl_ros.scenarios.soccer.sight import CHASER, ROLE, from_player, mates, rivals
from marl_ros.scenarios.soccer.steering import set_control

_POINTS = (
    "ball",
    "rolling",
    "goal",
    "own_goal",
    *(f"{team}_{k}" for team in ("mate", "rival") for k in range(MOST_PLAYERS)),
)
FEATURES = ("speed", "turn", "holds", *(f"{p}_{way}" for p in _POINTS for way in ("ahead", "left")))
_DRIVES = [(0, 0), (1, 0), (-0.6, 0)] + [
    (speed, side * turn)
    for speed, turn in ((0, 0.15), (0, 1), (0.4, 0.4), (0.4, 1), (1, 0.4))
    for side in (1, -1)
]
MOVES = np.array(
    [(speed * BASE.max_speed, turn * BASE.max_turn_rate, 0) for speed, turn in _DRIVES]
    + [(0, 0, SHOT_SPEED)]
)
assert len(MOVES) == skills.ACTIONS  # the wire format has one range for actions


@kernels
class Flat(NamedTuple):
    pitch: Pitch

    def describe(self, sight: Record, commands: Records, features: Floats) -> None:
        goal, scale = complex(self.pitch.half_length, 0), 0.25 / self.pitch.half_length
        features[:] = 0.5
        features[0] += 0.5 * sight.speed / BASE.max_speed
        features[1] += 0.5 * sight.turn / BASE.max_turn_rate
        features[2] = sight.holds
        show(features, 0, from_player(sight, point(sight.ball)), scale)
        show(features, 1, seen_along(point(sight.rolling), point(sight.facing)), 0.5 / SHOT_SPEED)
        show(features, 2, from_player(sight, goal), scale)
        show(features, 3, from_player(sight, -goal), scale)
        for k in mates(sight):
            show(features, 4 + k, from_player(sight, point(sight.mates[k])), scale)
        for k in rivals(sight):
            show(features, 4 + MOST_PLAYERS + k, from_player(sight, point(sight.rivals[k])), scale)

    def act(self, sight: Record, commands: Records, action: int, control: Floats) -> None:
        set_control(control, MOVES[action, 0], MOVES[action, 1], MOVES[action, 2])
        control[ROLE] = CHASER

    def brief(
        self,
        sight: Record,
        commands: Records,
        action: int,
        port: int,
        context: Floats,
        features: Floats,
    ) -> None:
        context[0] = sight.holds


@kernel
def show(features: Floats, place: int, vector: complex, scale: float) -> None:
    features[3 + 2 * place] = min(max(0.5 + scale * vector.real, 0.0), 1.0)
    features[4 + 2 * place] = min(max(0.5 + scale * vector.imag, 0.0), 1.0)
