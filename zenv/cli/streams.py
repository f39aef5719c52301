"""Standard output and error that cannot make a command's work fail."""

import codecs
import errno
import io
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout, suppress
from typing import Any, TextIO

from zenv.errors import ZenvError

_IN_ASCII = str.maketrans({"±": "+-", "×": "x", "–": "-", "…": "...", "─": "-"})


def _spell_out(error: Any) -> tuple[str, int]:
    """A codec error handler that writes a symbol's ASCII look-alike, or else its escape code."""
    text = error.object[error.start : error.end].translate(_IN_ASCII)
    return text.encode("ascii", "backslashreplace").decode(), error.end


codecs.register_error("zenv-spell-out", _spell_out)


class _LossyFile(io.FileIO):
    """Drops what it cannot write, unless that is a result which somebody is still waiting for."""

    carries_result = False
    """Whether this is standard output, where any failure but a closed pipe is an error."""

    def write(self, data: Any) -> int:
        try:
            return super().write(data)
        except OSError as error:
            is_closed_pipe = error.errno in (errno.EPIPE, errno.EINVAL)  # the second on Windows
            if self.carries_result and not is_closed_pipe:
                raise ZenvError(f"cannot write to standard output: {error.strerror}") from None
            return len(data)


def _forgiving(stream: TextIO | None) -> TextIO:
    """The stream, changed to accept any character, and to outlast a pipe's reader."""
    if stream is None:  # it was closed before Python started
        return io.TextIOWrapper(_LossyFile(os.devnull, "w"))
    if not isinstance(stream, io.TextIOWrapper):
        return stream
    stream.reconfigure(errors="zenv-spell-out")
    with suppress(io.UnsupportedOperation):  # it has no file descriptor
        if not stream.isatty():
            file = _LossyFile(stream.fileno(), "w", closefd=False)
            file.carries_result = stream is sys.stdout
            return io.TextIOWrapper(file, stream.encoding, stream.errors, write_through=True)
    return stream


@contextmanager
def forgiving_streams() -> Iterator[None]:
    with redirect_stdout(_forgiving(sys.stdout)), redirect_stderr(_forgiving(sys.stderr)):
        yield
