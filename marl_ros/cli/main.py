"""The entry point. Commands import what they need when they run, so that `--help` is quick."""

import sys

import typer

from marl_ros.cli import author, game, hardware, run, show, sweep, train
from marl_ros.cli.explain import explain
from marl_ros.cli.reproduce import reproduce
from marl_ros.errors import InputError

app = typer.Typer(
    help="Multi-agent reinforcement learning over ROS 2 coordination graphs.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
app.command()(train.train)
app.command("eval")(train.evaluate)
app.command()(run.run)
app.command()(hardware.doctor)
app.command()(hardware.calibrate)
app.command()(hardware.guard)
app.command()(explain)
app.command()(show.plot)
app.command()(show.render)
app.command()(show.graph)
app.command()(author.new)
app.command()(author.check)
app.command()(sweep.sweep)
app.command()(reproduce)
app.add_typer(game.app, name="game")


def main() -> None:
    try:
        app(prog_name="marl-ros")
    except InputError as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(2)
    except IndexError as error:
        if str(error) != "index is out of bounds":  # as compiled code words it
            raise
        print(f"error: in your compiled code an {error}; --python shows the line", file=sys.stderr)
        sys.exit(2)
    except MemoryError as error:
        print(f"error: out of memory: {error}; use fewer bins or agents", file=sys.stderr)
        sys.exit(2)
