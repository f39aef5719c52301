"""Printing: reports go to standard output, and progress to standard error."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from typing import TYPE_CHECKING

from zenv.reports import tables
from zenv.reports.parts import print_report
from zenv.reports.results import Result
from zenv.support.console import console as console_for
from zenv.support.progress import Bar, progress_bar
from zenv.support.wording import printable

if TYPE_CHECKING:
    from rich.console import Console


def console() -> "Console":
    """A console on standard output, as that is now: it may have been redirected."""
    return console_for(sys.stdout)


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
    columns = []
    for index, heading in enumerate(headings):
        column = tables.Column.text(heading, key=str(index))  # a list's row has indices for keys
        columns.append(column._replace(is_text=index < text_columns))
    console().print(tables.Table(rows, columns))


@contextmanager
def progress(description: str) -> Iterator[Bar]:
    """Show a bar. What users' bots print meanwhile goes to standard error too."""
    with progress_bar(True, description) as bar, redirect_stdout(sys.stderr):
        yield bar
