"""The errors and warnings that zenv raises on purpose."""

import difflib
import functools
import importlib.util
import re
from collections.abc import Callable, Iterable
from typing import ParamSpec, TypeVar

Arguments = ParamSpec("Arguments")
Returned = TypeVar("Returned")


class ZenvError(ValueError):
    """A mistake in what the user asked for. The message names the cause."""


class IllegalActionError(ZenvError):
    """An action that the rules do not allow in this position."""


class AgentError(ZenvError):
    """An agent raised, or chose something that is not a legal action."""


class NoSolverError(ZenvError):
    """A solver was asked for where none applies."""


class DivergedError(ZenvError):
    """Training has made the network's weights infinite or NaN."""


class StopTraining(Exception):
    """Raised by a `watch` function to end a run early. It is saved, and plays its final matches."""


class ZenvWarning(UserWarning):
    """Something that works, but may not be what the user meant."""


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


def unknown(kind: str, name: object, choices: Iterable[str]) -> ZenvError:
    """The error for a name that is not among `choices`, with the nearest one suggested."""
    choices = list(choices)
    nearest = difflib.get_close_matches(str(name)[:100].lower(), choices, n=1)
    hint = f" Did you mean {nearest[0]!r}?" if nearest else ""
    return ZenvError(f"unknown {kind} {brief(name)}.{hint} Choose from: {', '.join(choices)}")


def brief(value: object, limit: int = 80) -> str:
    """`repr`, cut to fit a one-line message."""
    text = printable(" ".join(repr(value).split()))
    return text if len(text) <= limit else text[: limit - 3] + "..."


def printable(text: str) -> str:
    """With control characters spelled out, so that a terminal shows them and does not obey them."""
    return re.sub(r"[\0-\x08\x0b-\x1f\x7f-\x9f]", lambda found: repr(found[0])[1:-1], text)


def needs_package(package: str, purpose: str) -> str | None:
    """None if a package that a light install lacks is there; or else a line on how to get it."""
    if importlib.util.find_spec(package.replace("-", "_")):
        return None
    return f"{purpose} needs {package}, which a light install leaves out: pip install {package}"


def require_package(package: str, purpose: str) -> None:
    if message := needs_package(package, purpose):
        raise ZenvError(message)


def missing_extra(extra: str, purpose: str) -> ZenvError:
    """The hint installs by path, because the name zenv on PyPI is somebody else's."""
    return ZenvError(f"{purpose} needs an extra: in zenv's folder, run pip install '.[{extra}]'")
