"""Printing: reports go to standard output, and progress to standard error."""

import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, nullcontext, redirect_stdout
from typing import TYPE_CHECKING

from zenv.errors import printable
from zenv.support import tables
from zenv.support.reports import print_report
from zenv.support.results import Result

if TYPE_CHECKING:
    from rich.console import Console


def console(stderr: bool = False) -> "Console":
    return tables.console(sys.stderr if stderr else sys.stdout)


def say(text: str = "", style: str | None = None) -> None:
    console().print(printable(text), style=style, soft_wrap=True)


def print_result(result: Result, json: bool = False) -> None:
    """Print what `print(result)` would, but with styles, and fitted to a terminal."""
    if json:
        print(result.to_json())
    else:
        print_report(result._report(), sys.stdout)


def print_table(
    headings: Sequence[str], rows: Iterable[Sequence[str]], text_columns: int = 1
) -> None:
    """Print rows of text. The first `text_columns` are aligned left, and the others right."""
    columns = [
        tables.Column.text(heading, str(i))._replace(is_text=i < text_columns)
        for i, heading in enumerate(headings)
    ]
    console().print(tables.Table(rows, columns))


@contextmanager
def progress(description: str) -> Iterator[Callable[..., None]]:
    """Yields `show(done, total, note="")`. What users' bots print meanwhile goes to stderr too."""
    from rich import progress as bars

    terminal = console(stderr=True)
    columns = (
        bars.TextColumn("{task.description}", markup=False),
        bars.BarColumn(20),
        bars.TaskProgressColumn(),
        bars.TimeRemainingColumn(),
        bars.TextColumn("{task.fields[note]}", markup=False),
    )
    live = terminal.is_terminal
    bar = bars.Progress(*columns, console=terminal, transient=True, disable=not live)
    task, tenths, last_line = bar.add_task(description, total=None, note=""), 0, time.monotonic()

    def show(done: int, total: int, note: str = "") -> None:
        nonlocal tenths, last_line
        bar.update(task, completed=done, total=total, note=printable(note))
        if not live and 10 * done // total > tenths and time.monotonic() - last_line > 2:
            tenths, last_line = 10 * done // total, time.monotonic()
            print(f"{description} {done / total:4.0%}  {printable(note)}".rstrip(), file=sys.stderr)

    with redirect_stdout(sys.stderr), bar if live else nullcontext():
        yield show
