"""Kok and Vlassis's capture: two hunters and one prey on a torus.

The prey is caught when both hunters are next to it and exactly one steps onto it. Hunters that end
in one cell have collided, and one that steps onto the prey without its partner there has failed:
those are put down again at random. The prey then rests, or moves to a free cell beside it.
"""

from typing import NamedTuple

from marl_ros.arrays import Floats, Ints, Records
from marl_ros.compiling import kernel, kernels
from marl_ros.coordination.agent import NOBODY
from marl_ros.learning.randomness import Stream, below, restart, uniform
from marl_ros.scenarios.pursuit.grid import (
    ALONE,
    COLLIDED,
    EVENT,
    NOTHING,
    X,
    Y,
    count_step,
    crowded,
    deal,
    one_cell_each,
    scatter,
    together,
)
from marl_ros.scenarios.pursuit.hunter import MOVES

HUNTERS = PREY = 2  # the prey's row follows the hunters'
CATCH = 37.5
REWARDS = (-0.5, -50.0, -5.0)  # by event
RESTS = 0.2


@kernels
class Siege(NamedTuple):
    size: int
    near: int  # hunters have an edge this close to each other, or both this close to the prey
    always_sees_partner: bool  # and not only while they have that edge
    max_steps: int
    sensed: Floats
    command: Floats  # each hunter's move
    order: Ints
    outcome: Records
    stream: Stream

    def begin(self, seed: int, episode: int, training: bool) -> None:
        restart(self.stream, seed, 2 * episode + training)
        deal(self.sensed, self.outcome, self.size, self.stream)

    def perceive(self, percepts: Records) -> int:
        caught = crowded(self.sensed, PREY, HUNTERS)
        phase = count_step(self.outcome, caught, self.max_steps)
        around_prey = max(_distance(self, 0, PREY), _distance(self, 1, PREY))
        linked = min(_distance(self, 0, 1), around_prey) <= self.near
        for hunter in range(HUNTERS):
            percept, event = percepts[hunter], int(self.sensed[hunter, EVENT])
            self.outcome[0].mishaps += event != NOTHING
            percept.phase, percept.reward = phase, CATCH if caught else REWARDS[event]
            percept.reward *= self.outcome[0].steps > 0
            percept.parents[0] = 0 if linked and hunter == 1 else NOBODY
            percept.children[0] = 1 if linked and hunter == 0 else NOBODY
            for axis in range(2):
                percept.sight.prey[axis] = _gap(self, hunter, PREY, axis)
                percept.sight.prey_from_partner[axis] = _gap(self, 1 - hunter, PREY, axis)
                percept.sight.prey_from_partner[axis] *= linked or self.always_sees_partner
        return phase

    def baseline(self, decisions: Records) -> None:
        """Take the safe pair of moves that ends nearest to two sides of the prey, or catches it."""
        least = 4 * self.size
        for pair in range(len(MOVES) ** 2):
            first, second = MOVES[pair // len(MOVES)], MOVES[pair % len(MOVES)]
            one = _gap(self, 0, PREY, X) - first[X], _gap(self, 0, PREY, Y) - first[Y]
            other = _gap(self, 1, PREY, X) - second[X], _gap(self, 1, PREY, Y) - second[Y]
            steps = _steps_to_flank(one, other)
            if one == (0, 0) or other == (0, 0):
                steps = -1 if _surrounded(self) else least
            if one != other and steps < least:
                least = steps
                decisions[0].control[X], decisions[0].control[Y] = first
                decisions[1].control[X], decisions[1].control[Y] = second

    def actuate(self, decisions: Records) -> None:
        one_cell_each(decisions, self.command)

    def advance(self) -> None:
        cells, surrounded = self.sensed, _surrounded(self)
        for hunter in range(HUNTERS):
            _walk(self, hunter, self.command[hunter, X], self.command[hunter, Y])
        collided = together(cells, 0, 1)
        for hunter in range(HUNTERS):
            alone = together(cells, hunter, PREY) and not surrounded
            cells[hunter, EVENT] = COLLIDED if collided else ALONE if alone else NOTHING
            if collided or alone:
                scatter(cells, hunter, len(cells), self.size, self.stream)
        if not crowded(cells, PREY, HUNTERS) and uniform(self.stream) >= RESTS:
            while True:
                x, y = MOVES[1 + below(self.stream, 4)]
                _walk(self, PREY, x, y)
                if not crowded(cells, PREY, HUNTERS):
                    break
                _walk(self, PREY, -x, -y)


@kernel
def _walk(siege: Siege, piece: int, x: float, y: float) -> None:
    cell = siege.sensed[piece]
    cell[X], cell[Y] = (cell[X] + x) % siege.size, (cell[Y] + y) % siege.size


@kernel
def _gap(siege: Siege, start: int, end: int, axis: int) -> int:
    """The shorter way round, along one axis."""
    gap, half = int(siege.sensed[end, axis] - siege.sensed[start, axis]), siege.size // 2
    return (gap + half) % siege.size - half


@kernel
def _distance(siege: Siege, start: int, end: int) -> int:
    return abs(_gap(siege, start, end, X)) + abs(_gap(siege, start, end, Y))


@kernel
def _surrounded(siege: Siege) -> bool:
    return _distance(siege, 0, PREY) == 1 and _distance(siege, 1, PREY) == 1


@kernel
def _steps_to_flank(one: tuple[int, int], other: tuple[int, int]) -> int:
    """The fewest that two hunters, so far from the prey, need between them to hold two sides."""
    fewest = 2**31
    for side in MOVES[1:]:
        for other_side in MOVES[1:]:
            steps = abs(one[X] - side[X]) + abs(one[Y] - side[Y])
            steps += abs(other[X] - other_side[X]) + abs(other[Y] - other_side[Y])
            if side != other_side:
                fewest = min(fewest, steps)
    return fewest
