"""A progress bar on standard error."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

from marl_ros.compiling import is_compiling


@contextmanager
def progress_bar(
    title: str, total: int | None, note: str = ""
) -> Iterator[Callable[[int, str], None]]:
    """Yields `show(done, note)`."""
    console = Console(stderr=True)
    if not console.is_terminal:  # a log gets the bar only once it is full
        console.print(f"{title} ...", markup=False)
    texts = (
        TextColumn(text, markup=False) for text in ("{task.description}", "{task.fields[note]}")
    )
    columns = next(texts), BarColumn(20), TaskProgressColumn(), TimeElapsedColumn(), next(texts)
    hidden = not is_compiling()  # it would draw over a debugger's prompt
    with Progress(
        *columns, console=console, redirect_stdout=False, refresh_per_second=4, disable=hidden
    ) as bar:
        row = bar.add_task(title, total=total, note=note)
        yield lambda done, note: bar.update(row, completed=done, note=note)
