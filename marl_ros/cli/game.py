"""`marl-ros game`: equilibria and learning in a two-player game of the user's own."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from marl_ros.cli.output import Json, report, report_table
from marl_ros.errors import InputError
from marl_ros.files import check_outputs, replacing
from marl_ros.tables import write_csv

if TYPE_CHECKING:
    from marl_ros.games import MatrixGame

MAX_TABLE_CELLS = 5_000_000

app = typer.Typer(
    help="Solve a two-player game, or learn in it.", no_args_is_help=True, rich_markup_mode=None
)

Game = Annotated[
    str, typer.Argument(metavar="GAME", help="A YAML file, or a name from 'game list'.")
]
Seed = Annotated[int, typer.Option(help="Seed of the random choices.", min=0)]
Csv = Annotated[Path | None, typer.Option(help="Write the whole table to this file.")]
Plot = Annotated[Path | None, typer.Option(help="Draw to this .png, .pdf or .svg file.")]
Column = Annotated[
    str | None, typer.Option(help="The same for a second population, which plays the columns.")
]


@app.command("list")
def list_names(as_json: Json = False) -> None:
    """Name the built-in games and opponents."""
    from marl_ros.games import GAMES, STRATEGIES

    report({"games": list(GAMES), "opponents": list(STRATEGIES)}, as_json)


@app.command()
def solve(source: Game, as_json: Json = False) -> None:
    """List the Nash equilibria, and say which are stable."""
    import numpy as np

    from marl_ros import games

    game = games.load_game(source)
    table = []
    for row, column in games.nash_equilibria(game):
        second = None if game.symmetric and np.allclose(row, column) else column
        table.append(
            {
                "row": row.tolist(),
                "column": column.tolist(),
                "row_payoff": float(row @ game.payoffs @ column),
                "column_payoff": float(row @ game.column_payoffs @ column),
                "populations": 1 if second is None else 2,
                "replicator": games.stability(game, row, second),
                "ess": games.is_evolutionarily_stable(game, row, second),
            }
        )
    report_table({**_actions(game), "equilibria": len(table)}, table, as_json)


@app.command()
def check(
    source: Game,
    row: Annotated[str, typer.Option(help="A probability for each action, such as 1/3,2/3.")],
    column: Column = None,
    background: Annotated[
        float | None, typer.Option(help="Judge stability in discrete time, with this background.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Test whether a strategy is steady, stable, Nash and evolutionarily stable."""
    from marl_ros import games

    point = (games.load_game(source), _numbers(row, "--row"), _numbers(column, "--column"))
    result = {
        "steady": games.is_steady(*point),
        "stability": games.stability(*point, background=background),
        "nash": games.is_nash(*point),
        "regret": games.regret(*point),
        "ess": games.is_evolutionarily_stable(*point),
    }
    report(result, as_json)


@app.command()
def fictitious(
    source: Game,
    rounds: Annotated[int, typer.Option(help="How many to play.")] = 1000,
    row_weights: Annotated[
        str | None, typer.Option(help="Initial weights on the rows, such as 1,1.5.")
    ] = None,
    column_weights: Annotated[str | None, typer.Option(help="And on the columns.")] = None,
    ties: Annotated[str, typer.Option(help="Which best reply: first, last or random.")] = "first",
    column_script: Annotated[
        str | None,
        typer.Option(help="Actions that the column player takes instead of learning, such as c,d."),
    ] = None,
    show: Annotated[int, typer.Option(help="Rounds to print.", min=1, max=50)] = 10,
    seed: Seed = 0,
    csv: Csv = None,
    plot: Plot = None,
    as_json: Json = False,
) -> None:
    """Let both players best-respond to each other's frequencies."""
    from marl_ros import games

    check_outputs([csv, plot], [source])
    game = games.load_game(source)
    most = MAX_TABLE_CELLS // (3 + 2 * sum(game.payoffs.shape))
    if csv and rounds > most:
        raise InputError(f"--csv: this game's table takes at most {most:,} rounds (got {rounds:,})")
    play = games.fictitious_play(
        game,
        rounds,
        row_weights=_numbers(row_weights, "--row-weights"),
        column_weights=_numbers(column_weights, "--column-weights"),
        ties=ties,
        column_script=[name.strip() for name in column_script.split(",")] if column_script else (),
        seed=seed,
    )
    if plot:
        from marl_ros.figures import save_figure
        from marl_ros.games.plots import beliefs_figure

        save_figure(plot, beliefs_figure(play))
    if csv:
        write_csv(csv, play.table())
    row, column = play.frequencies
    result = {
        "rounds": rounds,
        "row_frequencies": row.tolist(),
        "column_frequencies": column.tolist(),
        "regret": games.regret(game, row, column),
        "cycle_start": play.cycle and play.cycle.start,
        "cycle_period": play.cycle and play.cycle.period,
    }
    report_table({**_actions(game), **result}, play.first(show).table(), as_json)


@app.command()
def replicator(
    source: Game,
    row: Annotated[
        str | None,
        typer.Option(help="Initial shares, such as 0.6,0.2,0.2; by default n : … : 2 : 1."),
    ] = None,
    column: Column = None,
    time: Annotated[float, typer.Option(help="The duration, or the number of generations.")] = 50,
    discrete: Annotated[bool, typer.Option("--discrete", help="Step in generations.")] = False,
    background: Annotated[
        float, typer.Option(help="A generation grows by this plus its payoff.")
    ] = 1,
    csv: Csv = None,
    plot: Plot = None,
    as_json: Json = False,
) -> None:
    """Let strategies spread in proportion to their payoffs."""
    from marl_ros import games

    check_outputs([csv, plot], [source])
    game = games.load_game(source)
    rows = _numbers(row, "--row") or _off_centre(len(game.rows))
    columns = _numbers(column, "--column") or (
        None if game.symmetric else _off_centre(len(game.columns))
    )
    if not discrete:
        path = games.replicator(game, rows, columns, duration=time)
    elif float(time).is_integer():
        path = games.discrete_replicator(
            game, rows, columns, steps=int(time), background=background
        )
    else:
        raise InputError(f"--time: should be a whole number of generations (got {time})")
    if plot:
        from marl_ros.figures import save_figure
        from marl_ros.games.plots import trajectory_figure

        save_figure(plot, trajectory_figure(game, path))
    if csv:
        write_csv(csv, path.table(game))
    result = {
        "final_row_shares": path.row[-1].tolist(),
        "final_column_shares": None if path.column is None else path.column[-1].tolist(),
    }
    report_table({**_actions(game), **result}, path.table(game, samples=11), as_json)


@app.command()
def exploit(
    source: Game,
    opponent: Annotated[
        str, typer.Option(help="A YAML file, a name from 'game list', or 'random'.")
    ] = "random",
    states: Annotated[int, typer.Option(help="Of a random opponent.", min=1, max=64)] = 10,
    rounds: Annotated[int, typer.Option(help="How many to play.")] = 5000,
    discount: Annotated[float, typer.Option(help="Of the best response.")] = 0.99,
    seed: Seed = 0,
    dot: Annotated[Path | None, typer.Option(help="Write the learned model as Graphviz.")] = None,
    response_dot: Annotated[Path | None, typer.Option(help="And its best response.")] = None,
    as_json: Json = False,
) -> None:
    """Learn the column player's automaton with US-L*, and play the best response."""
    from marl_ros import games

    check_outputs([dot, response_dot], [source, opponent])
    game = games.load_game(source)
    if opponent == "random":
        machine = games.random_machine(game, states, seed)
    else:
        machine = games.load_opponent(opponent, game)
    match = games.exploit(game, machine, rounds, discount, seed)
    response = games.best_response(game, match.model, discount).machine.minimal()
    for path, drawing in (
        (dot, match.model.to_graphviz(game.columns, game.rows)),
        (response_dot, response.to_graphviz(game.rows, game.columns)),
    ):
        if path:
            with replacing(path) as stream:
                stream.write(drawing.encode())
    result = {"opponent_states": len(machine.minimal()), "identified": match.model == machine}
    report({**result, **match.summary()}, as_json)


def _actions(game: "MatrixGame") -> dict[str, Any]:
    return {"rows": list(game.rows), "columns": list(game.columns)}


def _off_centre(actions: int) -> list[float]:
    """Shares to start from. Equal ones would be steady in many games."""
    return [share / sum(range(actions + 1)) for share in range(actions, 0, -1)]


def _numbers(text: str | None, option: str) -> Any:
    from marl_ros.games.loading import parse_number

    if text is None:
        return None
    try:
        return [parse_number(part) for part in text.strip("[]() ").split(",")]
    except InputError as error:
        raise InputError(f"{option}: {error}; separate numbers with commas") from error
