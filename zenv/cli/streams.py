"""Standard output and error that cannot fail a command's work."""

import codecs
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, redirect_stderr, redirect_stdout, suppress
from pathlib import Path
from typing import Any, TextIO

from zenv.errors import ZenvError

_IN_ASCII = str.maketrans({"±": "+-", "×": "x", "–": "-", "…": "...", "─": "-"})


def _spell_out(error: Any) -> tuple[str, int]:
    text = error.object[error.start : error.end].translate(_IN_ASCII)
    return text.encode("ascii", "backslashreplace").decode(), error.end


codecs.register_error("zenv-spell-out", _spell_out)


class _Forgiving:
    """A stream that spells out what its encoding lacks, and drops what it cannot deliver."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream
        self.failure: OSError | None = None

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def write(self, text: str) -> int:
        encoding = self._stream.encoding or "utf-8"
        self._attempt(self._stream.write, text.encode(encoding, "zenv-spell-out").decode(encoding))
        return len(text)

    def flush(self) -> None:
        self._attempt(self._stream.flush)

    def _attempt(self, action: Callable[..., object], *arguments: str) -> None:
        try:
            action(*arguments)
        except OSError as error:
            self.failure = error
            # Otherwise Python would try the write again as it exits, and print an error.
            with suppress(OSError), Path(os.devnull).open("w") as nowhere:
                os.dup2(nowhere.fileno(), self._stream.fileno())


@contextmanager
def forgiving_streams() -> Iterator[None]:
    with ExitStack() as stack:
        nowhere = stack.enter_context(Path(os.devnull).open("w"))  # for a stream that is closed
        out, errors = (_Forgiving(stream or nowhere) for stream in (sys.stdout, sys.stderr))
        stack.enter_context(redirect_stdout(out))
        stack.enter_context(redirect_stderr(errors))
        stack.callback(out.flush)
        yield


def require_delivered() -> None:
    """A reader that has left, such as `head`, is no error. A full disk is."""
    sys.stdout.flush()
    failure = getattr(sys.stdout, "failure", None)
    if failure and not isinstance(failure, BrokenPipeError):
        raise ZenvError(f"cannot write to standard output: {failure.strerror}")
