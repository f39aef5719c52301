"""Callbacks through which long work reports its progress, and the bars that show it."""

import datetime
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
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
    """A callback that shows nothing."""


def stage(progress: StagedProgress | None, name: str) -> Progress:
    """A callback of `(done, total)`, which reports to `progress` as the stage `name`."""
    if not progress:
        return no_progress
    return lambda done, total: progress(done, total, name)


def part(progress: Bar | None, number: int, parts: int) -> Bar:
    """A callback for one of several equal parts, numbered from 0, which reports on the whole."""
    if progress is None:
        return no_progress

    def report(done: int, total: int, *note: str) -> None:
        progress(number * total + done, parts * total, *note)

    return report


_current: ContextVar[Bar] = ContextVar("bar", default=no_progress)


_aside: ContextVar[str | None] = ContextVar("aside", default=None)


def set_aside(text: str | None) -> None:
    """Have our own bars show this beside their counts. A user's callback takes only those."""
    _aside.set(text)


def _with_aside(bar: Bar, has_clock: bool) -> Bar:
    """`bar`, with the aside in place of an empty note; and if it has no clock, the time left."""
    began = time.monotonic()

    def show(done: int, total: int, note: str = "") -> None:
        aside = _aside.get()
        if aside and not note:
            note = aside
            if done and not has_clock:
                seconds = (time.monotonic() - began) * (total - done) / done
                note += f", {datetime.timedelta(seconds=round(min(seconds, 1e9)))} left"
        bar(done, total, note)

    return show


def current_bar() -> Bar:
    """The bar that is on show, for a wait that no caller foresaw, such as a first solve."""
    return _current.get()


@contextmanager
def progress_bar(progress: Bar | bool | None, description: str) -> Iterator[Bar]:
    """Yield the callback for a public function's `progress` argument.

    True shows a bar until the block ends, and so does None in a notebook. A function is passed on.
    """
    if callable(progress):
        yield progress
        return
    if progress not in (True, False, None):
        raise ZenvError(f"progress: expected True, False or a function, not {brief(progress)}")
    is_shown = _is_in_notebook() if progress is None else progress
    if not is_shown:
        yield no_progress
        return
    with _suitable_bar(description) as plain_bar:
        bar = _with_aside(plain_bar, has_clock=sys.stderr.isatty() and not _is_in_notebook())
        token = _current.set(bar)
        try:
            yield bar
        finally:
            _current.reset(token)


def _is_in_notebook() -> bool:
    if "IPython" not in sys.modules:
        return False
    return hasattr(sys.modules["IPython"].get_ipython(), "kernel")


def _suitable_bar(description: str) -> AbstractContextManager[Bar]:
    """The kind of bar that suits where output goes: a notebook, a terminal, or else a log."""
    if _is_in_notebook():
        return _notebook_bar(description)
    if sys.stderr.isatty():
        return _terminal_bar(description)
    return nullcontext(_log_lines(description))


@contextmanager
def _notebook_bar(description: str) -> Iterator[Bar]:
    """Show a bar in plain HTML, which unlike a widget needs no extension, and then erase it."""
    from IPython.display import display

    def mime_bundle(attributes: str = "", note: str = "") -> dict[str, str]:
        html = f"{escape(description)} <progress {attributes}></progress> {escape(note)}"
        return {"text/html": html, "text/plain": f"{description} {note}"}

    handle = display(mime_bundle(), raw=True, display_id=True)
    shown_at = 0.0

    def show(done: int, total: int, note: str = "") -> None:
        nonlocal shown_at
        if time.monotonic() - shown_at > 0.2:  # Jupyter drops the output of a flood of messages
            shown_at = time.monotonic()
            handle.update(mime_bundle(f'value="{done}" max="{total}"', note), raw=True)

    try:
        yield show
    finally:
        handle.update({"text/plain": ""}, raw=True)


@contextmanager
def _terminal_bar(description: str) -> Iterator[Bar]:
    """Show one of Rich's bars on standard error, and then erase it."""
    from rich import progress as bars

    columns = (
        bars.TextColumn("{task.description}", markup=False),
        bars.BarColumn(20),
        bars.TaskProgressColumn(),
        bars.TimeRemainingColumn(),
        bars.TextColumn("{task.fields[note]}", markup=False),
    )
    terminal = console(sys.stderr)
    with bars.Progress(
        *columns, console=terminal, transient=True, redirect_stdout=False, speed_estimate_period=600
    ) as bar:
        task = bar.add_task(description, total=None, note="")

        def show(done: int, total: int, note: str = "") -> None:
            bar.update(task, completed=done, total=total, note=printable(note))

        yield show


def _log_lines(description: str) -> Bar:
    """A callback that prints at most one line for each tenth of the work, and every two seconds."""
    tenths_shown = 0
    shown_at = time.monotonic()

    def show(done: int, total: int, note: str = "") -> None:
        nonlocal tenths_shown, shown_at
        tenths_done = 10 * done // total
        if tenths_done != tenths_shown and time.monotonic() - shown_at > 2:
            tenths_shown = tenths_done
            shown_at = time.monotonic()
            print(f"{description} {done / total:4.0%}  {printable(note)}".rstrip(), file=sys.stderr)

    return show
