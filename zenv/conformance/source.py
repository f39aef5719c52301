"""Reading a game's code, to find mistakes in it and to say on which line they are."""

import dis
import inspect
import random
import sys
import textwrap
import traceback
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from types import CodeType, FrameType, FunctionType, ModuleType
from typing import Any, NamedTuple

import numpy as np

from zenv.conformance.faults import Fault
from zenv.engine import Game
from zenv.engine._numba.build import dtype_of, source_files
from zenv.engine._numba.compile_errors import location, location_of
from zenv.errors import ZenvError, unknown

MAX_LINES = 1_000_000
"""A call to a game's function that runs more is reported as one that never returns."""

_GENERATORS = random.Random, np.random.RandomState, np.random.Generator
_ARGUMENTS = {
    "start": "s",
    "legal": "s, mask",
    "apply": "s, action",
    "resample": "s",
    "observe": "s, seat, view",
    "featurize": "s, seat, features",
    "shaped": "s, seat",
    "chapter": "s",
}


class _Reference(NamedTuple):
    """A name in some code, with the global that it stands for, if any."""

    name: str
    value: Any
    code: CodeType
    line: int

    @property
    def location(self) -> str:
        return location(self.code.co_filename, self.line)


def faults_in_source(game: Game) -> Iterator[str]:
    for part, arguments in _ARGUMENTS.items():
        if function := getattr(game, part):
            try:
                inspect.signature(function).bind(*arguments.split())
            except TypeError:
                yield f"{location_of(function)}: {part} must take ({arguments})"
    for found in _references(_entry_points(game)):
        owner = getattr(found.value, "__self__", found.value)
        if owner is random or owner is np.random or isinstance(owner, _GENERATORS):
            yield (
                f"{found.location}: no seed repeats the numbers of np.random or random. Use "
                "zenv.engine's randint(s, n) or shuffle(s, array), or in a bot bot_randint(s, n)"
            )


def where_written(function: Any, field: str) -> str:
    """The first line that names a field, in an observing function or in what it calls."""
    lines = (found.location for found in _references([function]) if found.name == field)
    return next(lines, location_of(function))


def describe(error: Exception, game: Game) -> list[str]:
    """The faults that an exception stands for, with the game's last line that it came through."""
    files = {found.code.co_filename for found in _references(_entry_points(game))}
    files |= set(map(str, source_files(game)))
    frames = [f for f in traceback.extract_tb(error.__traceback__) if f.filename in files]
    where = f"{location(frames[-1].filename, frames[-1].lineno or 0)}: " if frames else ""
    if isinstance(error, Fault):
        return [where + message for message in error.args]
    text = " ".join(str(error).split())
    if isinstance(error, AttributeError) and text.startswith("'record' object"):
        observed = (field.name for field in (*game.view, *game.features))
        fields = dict.fromkeys([*(dtype_of(game).names or ()), *observed])
        text = str(unknown("field", text.split("'")[-2], fields))
    elif isinstance(error, OverflowError | RuntimeWarning) and "divi" not in text:
        text += ". Give the field a wider type, or wrap it in int() before adding to it"
    elif not isinstance(error, ZenvError):
        text = f"{type(error).__name__}: {textwrap.shorten(text, 300)}"
    return [where + text]


@contextmanager
def stopping_endless_loops(game: Game) -> Iterator[None]:
    """Count the lines that the game's functions run in plain Python, and raise after too many."""
    entries = {_plain(function).__code__ for function in _entry_points(game)}
    watched = entries | {found.code for found in _references(_entry_points(game))}
    lines = 0

    def on_call(frame: FrameType, *_: Any) -> Any:
        nonlocal lines
        if frame.f_code in entries and not any(_callers(frame, watched)):
            lines = 0
        return on_line if frame.f_code in watched else None

    def on_line(frame: FrameType, *_: Any) -> Any:
        nonlocal lines
        lines += 1
        if lines > MAX_LINES:
            raise Fault(f"the game never ends: one call is still running after {lines - 1:,} lines")
        return on_line

    usual = sys.gettrace()
    sys.settrace(on_call)
    try:
        yield
    finally:
        sys.settrace(usual)


def _callers(frame: FrameType, codes: set[CodeType]) -> Iterator[FrameType]:
    """Of the two frames above, which span a `compiled` wrapper, those that run these codes."""
    above = frame.f_back, frame.f_back and frame.f_back.f_back
    return (caller for caller in above if caller and caller.f_code in codes)


def _entry_points(game: Game) -> list[Any]:
    parts = (getattr(game, part) for part in _ARGUMENTS)
    return [*filter(None, parts), *(bot.play for bot in game.bots)]


def _plain(function: Any) -> Any:
    return getattr(function, "py_func", function)


def _references(functions: Iterable[Any]) -> Iterator[_Reference]:
    """Every name in these functions, and in the functions of the game's own that they use."""
    queue = list(map(_plain, functions))
    for function in queue:
        for found in _names_in(function.__code__, function):
            yield found
            used = _plain(found.value)
            is_ours = str(getattr(used, "__module__", "")).startswith(("zenv.engine", "numpy"))
            if isinstance(used, FunctionType) and not is_ours and used not in queue:
                queue.append(used)


def _names_in(code: CodeType, function: FunctionType) -> Iterator[_Reference]:
    cells = zip(function.__code__.co_freevars, function.__closure__ or (), strict=True)
    scope = {**function.__globals__, **{name: cell.cell_contents for name, cell in cells}}
    value = None
    for step in dis.get_instructions(code):
        if step.opname in ("LOAD_GLOBAL", "LOAD_DEREF"):
            value = scope.get(step.argval)
        elif step.opname in ("LOAD_ATTR", "LOAD_METHOD") and isinstance(value, ModuleType):
            value = getattr(value, step.argval, None)
        else:
            value = None
        if isinstance(step.argval, CodeType):
            yield from _names_in(step.argval, function)
        elif step.positions and step.positions.lineno:
            yield _Reference(str(step.argval), value, code, step.positions.lineno)
