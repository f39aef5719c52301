"""Printing: reports go to standard output, and progress to standard error."""

import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, nullcontext, redirect_stdout
from typing import TYPE_CHECKING, Any

from zenv.arena.wording import interval as interval
from zenv.arena.wording import percent as percent
from zenv.arena.wording import title as title
from zenv.arena.wording import unfinished
from zenv.errors import printable

if TYPE_CHECKING:
    from rich.console import Console


def console(stderr: bool = False) -> "Console":
    from rich.console import Console

    # No markup, so that a user's names print as they are. Pipes get whole lines.
    stream = sys.stderr if stderr else sys.stdout
    width = None if stream.isatty() else 200
    return Console(file=stream, width=width, markup=False, highlight=False, emoji=False)


def say(text: str = "", style: str | None = None) -> None:
    console().print(printable(text), style=style, soft_wrap=True)


def print_table(
    headings: Sequence[str], rows: Iterable[Sequence[str]], text_columns: int = 1
) -> None:
    """The first `text_columns` are set left, and the others, which hold numbers, right."""
    from rich import box
    from rich.table import Table

    made = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for column, heading in enumerate(headings):
        is_text = column < text_columns
        justify: Any = "left" if is_text else "right"
        made.add_column(printable(heading), justify=justify, overflow="fold", no_wrap=not is_text)
    for row in rows:
        made.add_row(*map(printable, row))
    console().print(made)


def say_unfinished(truncated: int, forfeited: int, agents: Iterable[Any] = ()) -> None:
    """Under a table: the games that did not end by the rules, and which agents forfeited."""
    for note in unfinished(truncated, forfeited, ((each.name, each.forfeits) for each in agents)):
        say(f"\n{note}")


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
