"""Games and opponents, by name or from a YAML file."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from pydantic import BeforeValidator, Field

from marl_ros.config import Settings, read_yaml, validate
from marl_ros.errors import InputError, suggest
from marl_ros.games.automata import MooreMachine
from marl_ros.games.catalogue import GAMES, STRATEGIES
from marl_ros.games.matrix import MatrixGame, action_indices


def parse_number(value: object) -> float:
    """A number as people type it: 2, -0.5, 1e3 or 1/3."""
    text = str(value).strip().replace("−", "-")
    try:
        return float(Fraction(text) if "/" in text else text)
    except (ValueError, ArithmeticError) as error:
        raise InputError(f"'{value}' is not a number such as 2, -0.5 or 1/3") from error


def _cell(value: object) -> list[float]:
    if isinstance(value, str) and set(value) & set("(),"):
        raise ValueError("write a pair in square brackets, and decimals with a point: [3, 0.5]")
    return [parse_number(part) for part in (value if isinstance(value, list) else [value])]


def _name(value: object) -> object:
    if isinstance(value, bool):
        raise ValueError("YAML reads yes, no, on and off as truth values; put the name in quotes")
    return value


_Name = Annotated[str, BeforeValidator(_name)]
_Cell = Annotated[list[Any], BeforeValidator(_cell), Field(min_length=1, max_length=2)]


class _GameFile(Settings):
    name: str | None = None  # for the reader
    rows: list[_Name] | None = None
    columns: list[_Name] | None = None
    payoffs: list[list[_Cell]]
    column_payoffs: list[list[Annotated[Any, BeforeValidator(parse_number)]]] | None = None


class _State(Settings):
    plays: _Name
    after: dict[_Name, _Name]


class _MachineFile(Settings):
    name: str | None = None
    states: dict[_Name, _State] = Field(min_length=1)


def load_game(source: str | Path) -> MatrixGame:
    """One of `GAMES`, or a file's game. A cell of its `payoffs` is a number or a pair."""
    if str(source) in GAMES:
        return GAMES[str(source)]
    file = validate(_GameFile, _document(source, GAMES), str(source))
    with _blaming(source):
        players = {len(cell) for row in file.payoffs for cell in row}
        if 2 in players and (1 in players or file.column_payoffs is not None):
            raise InputError(
                "payoffs: give a pair in every cell, or in none if column_payoffs has the rest"
            )
        first, second = ([[cell[i] for cell in row] for row in file.payoffs] for i in (0, -1))
        return MatrixGame(
            first, second if 2 in players else file.column_payoffs, file.rows, file.columns
        )


def load_opponent(source: str | Path, game: MatrixGame) -> MooreMachine:
    """A column player: one of `STRATEGIES`, or a file's, whose first state is its start."""
    if str(source) in STRATEGIES:
        if game.payoffs.shape != (2, 2):
            raise InputError(f"{source} plays only games of two actions each")
        return STRATEGIES[str(source)]
    states = validate(_MachineFile, _document(source, STRATEGIES), str(source)).states
    names, outputs, transitions = list(states), [], np.zeros((len(states), len(game.rows)), int)
    with _blaming(source):
        for row, (name, state) in zip(transitions, states.items(), strict=True):
            outputs += action_indices([state.plays], game.columns, f"states.{name}.plays")
            key = f"states.{name}.after"
            seen = action_indices(list(state.after), game.rows, key)
            if len(seen) < len(row):
                raise InputError(f"{key}: needs a next state for each of {', '.join(game.rows)}")
            for action, target in zip(seen, state.after.values(), strict=True):
                if target not in states:
                    raise InputError(
                        f"{key}: no state is named '{target}'; {suggest(target, names)}"
                    )
                row[action] = names.index(target)
    return MooreMachine(outputs, transitions)


def _document(source: str | Path, known: Iterable[str]) -> dict[str, Any]:
    path = Path(source)
    if not path.suffix and len(path.parts) == 1 and not path.exists():
        raise InputError(
            f"'{source}' is neither a file nor a known name; {suggest(str(source), known)}"
        )
    return read_yaml(path)


@contextmanager
def _blaming(source: str | Path) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{source}: {error}") from error
