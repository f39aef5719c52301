"""Callbacks through which long work reports its progress, and the bars that show it."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from html import escape

from zenv.errors import ZenvError
from zenv.support.console import console
from zenv.support.wording import brief, printable

Progress = Callable[[int, int], None]
"""Called as `progress(done, total)`."""

StagedProgress = Callable[[int, int, str], None]
"""Called as `progress(done, total, stage)`, where the counts are those of the named stage."""

Bar = Callable[..., None]
"""Serves as either of those."""


def no_progress(done: int, total: int, stage: str = "") -> None:
    pass


def stage(progress: StagedProgress | None, name: str) -> Progress:
    """Adapt a staged callback to work that reports only `(done, total)`."""
    return (lambda done, total: progress(done, total, name)) if progress else no_progress


def part(progress: Bar | None, number: int, parts: int) -> Bar:
    """Report one of several equal parts, numbered from 0, as its share of the whole."""
    if progress is None:
        return no_progress
    return lambda done, total, *note: progress(number * total + done, parts * total, *note)


_current: ContextVar[Bar] = ContextVar("bar", default=no_progress)


def current_bar() -> Bar:
    """The bar that is on show, for a wait that no caller foresaw, such as a first solve."""
    return _current.get()


@contextmanager
def progress_bar(progress: Bar | bool | None, description: str) -> Iterator[Bar]:
    """The callback for a public function's `progress` argument.

    True shows a bar until the block ends, and so does None in a notebook. A function is passed on.
    """
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    in_notebook = hasattr(shell, "kernel")
    if callable(progress):
        yield progress
    elif progress not in (True, False, None):
        raise ZenvError(f"progress: expected True, False or a function, not {brief(progress)}")
    elif not (in_notebook if progress is None else progress):
        yield no_progress
    else:
        kind = (
            _notebook_bar if in_notebook else _terminal_bar if sys.stderr.isatty() else _log_lines
        )
        with contextmanager(kind)(description) as bar:
            token = _current.set(bar)
            try:
                yield bar
            finally:
                _current.reset(token)


def _notebook_bar(description: str) -> Iterator[Bar]:
    """Plain HTML, which unlike a widget needs no extension."""
    from IPython.display import display

    def bar(attributes: str = "", note: str = "") -> dict[str, str]:
        html = f"{escape(description)} <progress {attributes}></progress> {escape(note)}"
        return {"text/html": html, "text/plain": f"{description} {note}"}

    handle, shown_at = display(bar(), raw=True, display_id=True), 0.0

    def show(done: int, total: int, note: str = "") -> None:
        nonlocal shown_at
        if time.monotonic() - shown_at > 0.2:  # Jupyter drops the output of a flood of messages
            shown_at = time.monotonic()
            handle.update(bar(f'value="{done}" max="{total}"', note), raw=True)

    try:
        yield show
    finally:
        handle.update({"text/plain": ""}, raw=True)


def _terminal_bar(description: str) -> Iterator[Bar]:
    from rich import progress as bars

    columns = (
        bars.TextColumn("{task.description}", markup=False),
        bars.BarColumn(20),
        bars.TaskProgressColumn(),
        bars.TimeRemainingColumn(),
        bars.TextColumn("{task.fields[note]}", markup=False),
    )
    terminal = console(sys.stderr)
    with bars.Progress(*columns, console=terminal, transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(description, total=None, note="")
        yield lambda done, total, note="": bar.update(
            task, completed=done, total=total, note=printable(note)
        )


def _log_lines(description: str) -> Iterator[Bar]:
    """For standard error that is a file or a pipe: at most one line for each tenth of the work."""
    tenths, shown_at = 0, time.monotonic()

    def show(done: int, total: int, note: str = "") -> None:
        nonlocal tenths, shown_at
        if 10 * done // total != tenths and time.monotonic() - shown_at > 2:
            tenths, shown_at = 10 * done // total, time.monotonic()
            print(f"{description} {done / total:4.0%}  {printable(note)}".rstrip(), file=sys.stderr)

    yield show
