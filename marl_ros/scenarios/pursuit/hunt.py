"""Tan's hunt: a walled grid, prey that wander, and hunters that see only so far.

The hunters move, and then the prey; a move into a wall turns into a random one that is not. A prey
is caught when it shares a cell with a hunter after either move, which ends the episode.
"""

from typing import NamedTuple

from marl_ros.arrays import Floats, Ints, Records
from marl_ros.compiling import kernel, kernels
from marl_ros.coordination.agent import NOBODY
from marl_ros.learning.randomness import Stream, below, restart
from marl_ros.scenarios.pursuit.grid import X, Y, count_step, deal, one_cell_each, scatter, together
from marl_ros.scenarios.pursuit.hunter import MOVES

CATCH, MISS = 1.0, -0.1


@kernels
class Hunt(NamedTuple):
    size: int
    depth: int  # of sight, in cells along each axis
    scouting: bool  # whether a hunter knows of the prey that the others see
    carry_over: bool  # whether all but those who caught it start where the last episode ended
    max_steps: int
    sensed: Floats
    command: Floats  # each hunter's move
    order: Ints
    outcome: Records
    stream: Stream

    def begin(self, seed: int, episode: int, training: bool) -> None:
        has_played = self.stream[0] != 0
        restart(self.stream, seed, 2 * episode + training)
        if not (self.carry_over and has_played and _over(self)):
            deal(self.sensed, self.outcome, self.size, self.stream)
            return
        self.outcome[0].steps = -1
        for hunter in range(len(self.command)):
            if _has_caught(self, hunter):
                scatter(self.sensed, hunter, len(self.sensed), self.size, self.stream)

    def perceive(self, percepts: Records) -> int:
        hunters = len(percepts)
        phase = count_step(self.outcome, _over(self), self.max_steps)
        for hunter in range(hunters):
            percept = percepts[hunter]
            percept.phase, percept.reward = phase, MISS if self.outcome[0].steps else 0.0
            if _has_caught(self, hunter):
                percept.reward = CATCH
            percept.parents[0] = hunter - 1 if hunter > 0 else NOBODY
            percept.children[0] = hunter + 1 if hunter + 1 < hunters else NOBODY
            percept.sight.prey[X], percept.sight.prey[Y] = _nearest_prey(self, hunter)
        return phase

    def baseline(self, decisions: Records) -> None:
        """Close the larger gap to the prey, and wander while none is in sight."""
        for hunter in range(len(decisions)):
            x, y = _nearest_prey(self, hunter)
            if x == 0 and y == 0:
                x, y = MOVES[1 + below(self.stream, 4)]
            decisions[hunter].control[X], decisions[hunter].control[Y] = x, y

    def actuate(self, decisions: Records) -> None:
        one_cell_each(decisions, self.command)

    def advance(self) -> None:
        for hunter in range(len(self.command)):
            _walk(self, hunter, self.command[hunter, X], self.command[hunter, Y])
        if not _over(self):
            for prey in range(len(self.command), len(self.sensed)):
                x, y = MOVES[1 + below(self.stream, 4)]
                _walk(self, prey, x, y)


@kernel
def _has_caught(hunt: Hunt, hunter: int) -> bool:
    caught = False
    for prey in range(len(hunt.command), len(hunt.sensed)):
        caught |= together(hunt.sensed, hunter, prey)
    return caught


@kernel
def _over(hunt: Hunt) -> bool:
    caught = False
    for hunter in range(len(hunt.command)):
        caught |= _has_caught(hunt, hunter)
    return caught


@kernel
def _walk(hunt: Hunt, piece: int, x: float, y: float) -> None:
    cell = hunt.sensed[piece]
    while not (0 <= cell[X] + x < hunt.size and 0 <= cell[Y] + y < hunt.size):
        x, y = MOVES[1 + below(hunt.stream, 4)]
    cell[X], cell[Y] = cell[X] + x, cell[Y] + y


@kernel
def _nearest_prey(hunt: Hunt, hunter: int) -> tuple[int, int]:
    cells, nearest, least = hunt.sensed, (0, 0), 2 * hunt.size
    for prey in range(len(hunt.command), len(cells)):
        seen = False
        for watcher in range(len(hunt.command)):
            if watcher == hunter or hunt.scouting:
                x, y = _offset(cells, watcher, prey)
                seen |= max(abs(x), abs(y)) <= hunt.depth
        x, y = _offset(cells, hunter, prey)
        if seen and abs(x) + abs(y) < least:
            nearest, least = (x, y), abs(x) + abs(y)
    return nearest


@kernel
def _offset(cells: Floats, start: int, end: int) -> tuple[int, int]:
    return int(cells[end, X] - cells[start, X]), int(cells[end, Y] - cells[start, Y])
