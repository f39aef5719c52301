"""How a check fails, and reading a game's bytecode to say on which line the mistake is."""

import dis
import inspect
import random
import sys
import textwrap
import traceback
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from types import CodeType, FrameType, FunctionType, ModuleType
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from zenv.engine import Game
from zenv.engine._numba.build import dtype_of, source_files
from zenv.engine._numba.compile_errors import location, location_of
from zenv.errors import ZenvError
from zenv.support.wording import unknown

MAX_LINES = 1_000_000
"""A call to a game's function that runs more is reported as one that never returns."""

_MAX_ERROR_LENGTH = 300
_GENERATORS = (random.Random, np.random.RandomState, np.random.Generator)
_SIGNATURES = {
    "start": "s",
    "legal": "s, mask",
    "apply": "s, action",
    "resample": "s",
    "observe": "s, seat, view",
    "featurize": "s, seat, features",
    "observe_raw": "s, seat, raw",
    "shaped": "s, seat",
    "chapter": "s",
}


class Fault(AssertionError):
    """Mistakes in a game, one in each argument. Each starts with its file and line, if known."""


def require(condition: ArrayLike, message: str, function: Callable | None = None) -> None:
    """Raise `Fault` unless `condition` is all true, pointing to the game's `function` if given."""
    if not np.all(condition):
        raise Fault(f"{location_of(function)}: {message}" if function else message)


def require_same(
    first: object, second: object, message: str, function: Callable | None = None
) -> None:
    """Like `require`, for equality through dicts, tuples and arrays."""
    try:
        np.testing.assert_equal(first, second)
    except AssertionError:
        require(False, message, function)


class _Reference(NamedTuple):
    """One use of a name in a game's code. `value` is the global that it refers to, or None."""

    name: str
    value: Any
    code: CodeType
    line: int

    @property
    def location(self) -> str:
        return location(self.code.co_filename, self.line)


def faults_in_source(game: Game) -> Iterator[str]:
    """Faults that show without running the game: wrong signatures, and unseeded randomness."""
    for part, arguments in _SIGNATURES.items():
        function = getattr(game, part)
        if function is None:
            continue
        try:
            inspect.signature(function).bind(*arguments.split())
        except TypeError:
            yield f"{location_of(function)}: {part} must take ({arguments})"
    for found in _references(_entry_points(game)):
        # A function such as `random.randrange` is a method of a hidden generator.
        owner = getattr(found.value, "__self__", found.value)
        if owner is random or owner is np.random or isinstance(owner, _GENERATORS):
            yield (
                f"{found.location}: no seed repeats the numbers of np.random or random. Use "
                "zenv.engine's randint(s, n) or shuffle(s, array), or in a bot bot_randint(s, n)"
            )


def where_written(function: Callable, field: str) -> str:
    """The file and line that first names `field`, in `function` or in one that it calls."""
    lines = (found.location for found in _references([function]) if found.name == field)
    return next(lines, location_of(function))


def describe(error: Exception, game: Game) -> list[str]:
    """Turn an exception into fault messages, located at the game's last line in its traceback."""
    messages = error.args if isinstance(error, Fault) else [_explain(error, game)]
    where = _last_line_in_game(error, game)
    return [f"{where}: {message}" if where else message for message in messages]


def _last_line_in_game(error: Exception, game: Game) -> str | None:
    """The innermost place in an error's traceback that is in one of the game's files, if any."""
    files = {found.code.co_filename for found in _references(_entry_points(game))}
    files |= {str(file) for file in source_files(game)}
    for frame in reversed(traceback.extract_tb(error.__traceback__)):
        if frame.filename in files:
            return location(frame.filename, frame.lineno or 0)
    return None


def _explain(error: Exception, game: Game) -> str:
    """An exception from a game's code as one line, with advice for the common mistakes."""
    text = " ".join(str(error).split())
    if isinstance(error, AttributeError) and text.startswith("'record' object"):
        missing = text.split("'")[-2]  # from "'record' object has no attribute 'name'"
        observed = [field.name for field in (*game.view, *game.features, *game.raw)]
        fields = dict.fromkeys([*(dtype_of(game).names or ()), *observed])
        return str(unknown("field", missing, fields))
    if isinstance(error, OverflowError | RuntimeWarning) and "divide" not in text:
        return f"{text}. Give the field a wider type, or wrap it in int() before adding to it"
    if isinstance(error, ZenvError):
        return text
    return f"{type(error).__name__}: {textwrap.shorten(text, _MAX_ERROR_LENGTH)}"


@contextmanager
def stopping_endless_loops(game: Game) -> Iterator[None]:
    """Trace the game's functions in plain Python, and raise if one call runs too many lines."""
    entries = {_python_function(function).__code__ for function in _entry_points(game)}
    watched = entries | {found.code for found in _references(_entry_points(game))}
    lines = 0

    def is_called_by_game(frame: FrameType) -> bool:
        # A `compiled` wrapper may stand in between, so look two frames up.
        caller = frame.f_back
        callers_caller = caller.f_back if caller else None
        return any(each and each.f_code in watched for each in (caller, callers_caller))

    def on_call(frame: FrameType, *_: object) -> Callable | None:
        """Restart the count when the engine calls the game, and trace only the game's lines."""
        nonlocal lines
        if frame.f_code in entries and not is_called_by_game(frame):
            lines = 0
        return on_line if frame.f_code in watched else None

    def on_line(frame: FrameType, *_: object) -> Callable | None:
        nonlocal lines
        lines += 1
        if lines > MAX_LINES:
            raise Fault(f"the game never ends: one call is still running after {lines - 1:,} lines")
        return on_line

    previous = sys.gettrace()
    sys.settrace(on_call)
    try:
        yield
    finally:
        sys.settrace(previous)


def _entry_points(game: Game) -> list[Callable]:
    """The game's functions that the engine calls directly: its rules and its bots."""
    parts = [getattr(game, part) for part in _SIGNATURES]
    rules = [function for function in parts if function is not None]
    return rules + [bot.play for bot in game.bots]


def _python_function(function: object) -> Any:
    """The plain function behind a compiled one. Anything else is returned as it is."""
    return getattr(function, "py_func", function)


def _references(functions: Iterable[Callable]) -> Iterator[_Reference]:
    """Every name used in these functions, and in those of the game's functions that they use."""
    queue = [_python_function(function) for function in functions]
    for function in queue:  # the loop also visits the functions that it appends
        for found in _names_in(function.__code__, function):
            yield found
            used = _python_function(found.value)
            module = str(getattr(used, "__module__", ""))
            is_library = module.startswith(("zenv.engine", "numpy"))
            if isinstance(used, FunctionType) and not is_library and used not in queue:
                queue.append(used)


def _names_in(code: CodeType, function: FunctionType) -> Iterator[_Reference]:
    """The names in `code`, which is `function`'s or nested in it, with `np.x.y` resolved too."""
    cells = zip(function.__code__.co_freevars, function.__closure__ or (), strict=True)
    scope = {**function.__globals__, **{name: cell.cell_contents for name, cell in cells}}
    value = None  # what the last instruction loaded, if it is a global or a module's attribute
    for instruction in dis.get_instructions(code):
        if instruction.opname in ("LOAD_GLOBAL", "LOAD_DEREF"):
            value = scope.get(instruction.argval)
        elif instruction.opname in ("LOAD_ATTR", "LOAD_METHOD") and isinstance(value, ModuleType):
            value = getattr(value, instruction.argval, None)
        else:
            value = None
        if isinstance(instruction.argval, CodeType):
            yield from _names_in(instruction.argval, function)
        elif instruction.positions and instruction.positions.lineno:
            yield _Reference(str(instruction.argval), value, code, instruction.positions.lineno)
