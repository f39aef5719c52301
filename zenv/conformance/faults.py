"""How a check fails."""

from typing import Any

import numpy as np

from zenv.engine._numba.compile_errors import location_of


class Fault(AssertionError):
    """Mistakes in a game, one to an argument. Each starts with its file and line, if it has one."""


def require(condition: Any, message: str, function: Any = None) -> None:
    """Raise unless `condition` is all true. `function` is the part of the game to look at."""
    if not np.all(condition):
        raise Fault(f"{location_of(function)}: {message}" if function else message)


def require_same(first: Any, second: Any, message: str, function: Any = None) -> None:
    """Like `require`, for equality through dicts, tuples and arrays."""
    try:
        np.testing.assert_equal(first, second)
    except AssertionError:
        require(False, message, function)
