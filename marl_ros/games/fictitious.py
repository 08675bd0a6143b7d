"""Fictitious play (Brown): each player best-responds to the other's frequencies so far."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from marl_ros.arrays import Floats, Ints
from marl_ros.compiling import compiled, kernel
from marl_ros.errors import InputError, suggest
from marl_ros.games.matrix import TOLERANCE, MatrixGame, action_indices, weights
from marl_ros.learning.randomness import Stream, below, streams
from marl_ros.learning.simd import highest

TIES = ("first", "last", "random")
MAX_ROUNDS = 20_000_000
_LAST, _RANDOM = TIES.index("last"), TIES.index("random")


class Cycle(NamedTuple):
    """From round `start`, play repeats every `period` rounds for ever."""

    start: int
    period: int


@dataclass(frozen=True)
class FictitiousPlay:
    game: MatrixGame
    actions: Ints  # [round, player]
    priors: tuple[Floats, Floats]  # the initial weights on rows and on columns
    cycle: Cycle | None

    @property
    def frequencies(self) -> tuple[Floats, Floats]:
        """How often each player took each action."""
        row, column = (
            np.bincount(played, minlength=len(prior)) / len(played)
            for played, prior in zip(self.actions.T, self.priors, strict=True)
        )
        return row, column

    def weights(self, player: int) -> Floats:
        """[round, action]: the other's weights k on a player's actions, after each round."""
        prior = self.priors[player]
        return prior + (self.actions[:, player, None] == np.arange(len(prior))).cumsum(axis=0)

    def first(self, rounds: int) -> "FictitiousPlay":
        return replace(self, actions=self.actions[:rounds])

    def table(self) -> list[dict[str, Any]]:
        """The lecture's table, in which i plays rows and j columns: actions, weights, beliefs."""
        columns: dict[str, Any] = {"round": range(len(self.actions))}
        columns["s_i"] = [self.game.rows[action] for action in self.actions[:, 0]]
        columns["s_j"] = [self.game.columns[action] for action in self.actions[:, 1]]
        for observer, player, names in (("i", 1, self.game.columns), ("j", 0, self.game.rows)):
            counts = self.weights(player)
            for symbol, values in (("k", counts), ("Pr", counts / counts.sum(axis=1)[:, None])):
                for name, column in zip(names, values.T.tolist(), strict=True):
                    columns[f"{symbol}_{observer}({name})"] = column
        return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


class _Player(NamedTuple):
    gains: Floats  # [other's action, own action]
    scores: Floats  # what each own action has earned against the weights, less the best's


def fictitious_play(
    game: MatrixGame,
    rounds: int,
    *,
    row_weights: ArrayLike | None = None,
    column_weights: ArrayLike | None = None,
    ties: str = "first",
    column_script: Sequence[str] = (),
    seed: int = 0,
) -> FictitiousPlay:
    """Play `rounds` rounds, both players moving at once.

    `row_weights` count as rows that were played before the first round, and `column_weights` as
    columns. Given `column_script`, that player does not learn: it plays those actions, and then
    keeps to the last. A cycle is reported only if it is certain to last.
    """
    if not 1 <= rounds <= MAX_ROUNDS:
        raise InputError(f"rounds: should be from 1 to {MAX_ROUNDS:,} (got {rounds:,})")
    if ties not in TIES:
        raise InputError(f"ties: no rule is named '{ties}'; {suggest(ties, TIES)}")
    on_rows = _prior(row_weights, len(game.rows), "row weights")
    on_columns = _prior(column_weights, len(game.columns), "column weights")
    script = np.array(action_indices(column_script, game.columns, "column script"), np.int64)

    ours, theirs = game.scaled
    row = _Player(ours.T.copy(), ours @ on_columns)
    column = _Player(theirs.T.copy(), theirs @ on_rows)
    actions = np.empty((rounds, 2), np.int32)
    decided = compiled(_play)(row, column, script, TIES.index(ties), streams(seed, 1)[0], actions)
    cycle = None if len(script) else _cycle(row, column, actions, decided)
    return FictitiousPlay(game, actions, (on_rows, on_columns), cycle)


def _prior(given: ArrayLike | None, actions: int, key: str) -> Floats:
    return np.zeros(actions) if given is None else weights(given, actions, key)


def _play(
    row: _Player, column: _Player, script: Ints, ties: int, stream: Stream, actions: Ints
) -> int:
    """Fill `actions`, and return the first round after which chance played no part."""
    decided, row_best, column_best = 0, highest(row.scores), highest(column.scores)
    for t in range(len(actions)):
        i, row_tied = _choose(row.scores, row_best, ties, stream)
        j, column_tied = _choose(column.scores, column_best, ties, stream)
        if len(script):
            j = script[min(t, len(script) - 1)]
        if ties == _RANDOM and (row_tied or column_tied):
            decided = t + 1
        actions[t, 0], actions[t, 1] = i, j
        row_best, column_best = _observe(row, j, row_best), _observe(column, i, column_best)
    return decided


@kernel
def _choose(scores: Floats, best: float, ties: int, stream: Stream) -> tuple[int, bool]:
    chosen, tied = 0, 0
    for action in range(len(scores)):
        if scores[action] >= best - TOLERANCE:
            tied += 1
            if tied == 1 or ties == _LAST or (ties == _RANDOM and below(stream, tied) == 0):
                chosen = action
    return chosen, tied > 1


@kernel
def _observe(player: _Player, seen: int, best: float) -> float:
    """Count the other's action. Taking off the old best score keeps rounding from hiding ties."""
    new_best = -np.inf
    for action in range(len(player.scores)):
        player.scores[action] += player.gains[seen, action] - best
        new_best = max(new_best, player.scores[action])
    return new_best


def _cycle(row: _Player, column: _Player, actions: Ints, decided: int) -> Cycle | None:
    period = compiled(_period)(row, column, actions[decided:])
    if not period:
        return None
    changes = np.flatnonzero(actions[period:].ravel() != actions[:-period].ravel())
    return Cycle(int(changes[-1]) // 2 + 1 if len(changes) else 0, period)


def _period(row: _Player, column: _Player, actions: Ints) -> int:
    """The fewest last rounds whose frequencies are a Nash equilibrium, or 0.

    Over such rounds the actions played gain alike and no other gains more, so they come again.
    """
    rows, columns = np.zeros(len(row.scores), np.bool_), np.zeros(len(column.scores), np.bool_)
    row = _Player(row.gains, np.zeros(len(rows)))
    column = _Player(column.gains, np.zeros(len(columns)))
    row_best = column_best = 0.0
    for period in range(1, len(actions) + 1):
        i, j = actions[-period, 0], actions[-period, 1]
        rows[i] = columns[j] = True
        row_best, column_best = _observe(row, j, row_best), _observe(column, i, column_best)
        if _all_best(row.scores, row_best, rows) and _all_best(column.scores, column_best, columns):
            return period
    return 0


@kernel
def _all_best(scores: Floats, best: float, played: np.ndarray) -> bool:
    worst = best
    for action in range(len(scores)):
        worst = min(worst, scores[action] if played[action] else best)
    return worst >= best - TOLERANCE
