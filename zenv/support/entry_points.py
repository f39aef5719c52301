"""Keeping zenv's own frames out of the traceback of a user's mistake."""

import functools
from collections.abc import Callable
from typing import ParamSpec, TypeVar

from zenv.errors import ZenvError

Arguments = ParamSpec("Arguments")

Returned = TypeVar("Returned")


def entry_point(function: Callable[Arguments, Returned]) -> Callable[Arguments, Returned]:
    """Decorate a public function, so that the traceback of a user's mistake ends at their call.

    The exception that caused the error, such as a bot's own, keeps its traceback. To see zenv's
    frames, call `function.__wrapped__`.
    """

    @functools.wraps(function)
    def call(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Returned:
        __tracebackhide__ = True  # IPython and pytest then hide this frame too
        try:
            return function(*args, **kwargs)
        except ZenvError as error:
            cause = error.__cause__
            while isinstance(cause, ZenvError):  # its message is part of this one's
                cause = cause.__cause__
            raise error.with_traceback(None) from cause

    return call
