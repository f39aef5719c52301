"""Naming and probing paths that users give."""

import os
import re
import shlex
import sys

StrPath = str | os.PathLike[str]


def exists(path: StrPath) -> bool:
    """Unlike `Path.exists`, it never raises, even for text that is too long to be a path."""
    return os.path.exists(path)  # noqa: PTH110


def quoted(path: StrPath) -> str:
    """Quote a path for a shell command that a message suggests."""
    text = os.fspath(path)
    if sys.platform == "win32":  # cmd.exe knows only double quotes, which no path there contains
        return text if re.fullmatch(r"[\w./\\:-]+", text) else f'"{text}"'
    return shlex.quote(text)
