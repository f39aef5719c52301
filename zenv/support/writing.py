"""Writing files atomically, and not over a file that somebody may want to keep."""

import os
import re
import secrets
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from zenv.errors import ZenvError
from zenv.support.paths import StrPath, exists

MARK = "Made by zenv"
"""It stands in every page and picture, so that zenv can tell them from a user's own files."""

_SNIFFED_BYTES = 1 << 16


class Purpose(NamedTuple):
    """A kind of output. A new one may replace an earlier one without being told to."""

    noun: str
    signature: bytes
    """A regular expression, found in the start and the end of each such file, joined."""


@contextmanager
def atomic(path: StrPath, overwrite: bool = True) -> Iterator[Path]:
    """A temporary path to write to, which becomes `path` only if the block succeeds."""
    path = Path(path)
    draft = path.parent / f".{secrets.token_hex(4)}.draft{path.suffix}"
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield draft
            with draft.open("rb+") as file:
                os.fsync(file.fileno())
            if not overwrite:
                path.touch(exist_ok=False)  # of two processes, only one gets the name
            _replace(draft, path)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise ZenvError(f"cannot write {path}: {error.strerror or error}") from error


def _replace(draft: Path, path: Path) -> None:
    """Rename `draft` to `path`, in place of any file that is there."""
    if sys.platform == "win32":  # which refuses while a reader or a virus scanner has `path` open
        for pause in (0.05, 0.2, 0.5):
            with suppress(PermissionError):
                draft.replace(path)
                return
            time.sleep(pause)
    draft.replace(path)


def is_draft(path: Path) -> bool:
    """Whether this is a temporary file of `atomic`, which a SIGKILL can leave behind."""
    return path.match(".*.draft*")


def require_writable(path: StrPath, overwrite: bool, purpose: Purpose | None = None) -> None:
    """Check an output path before long work begins.

    Without `overwrite`, a file that is there must be empty, or one that zenv wrote for `purpose`.
    """
    absolute = Path(path).absolute()
    nearest_existing = next(parent for parent in absolute.parents if exists(parent))
    is_in_writable_folder = nearest_existing.is_dir() and os.access(nearest_existing, os.W_OK)
    is_no_file = exists(absolute) and not absolute.is_file()
    if is_no_file or not is_in_writable_folder:
        raise ZenvError(f"cannot write {path}: give a file's name, in a folder that is writable")
    if overwrite or not exists(absolute) or absolute.stat().st_size == 0:
        return
    if not (purpose and re.search(purpose.signature, _start_and_end(absolute), re.DOTALL)):
        what = f", and is not {purpose.noun} from zenv" if purpose else ""
        raise ZenvError(f"{path} already exists{what}: give another name, or use --overwrite")


def _start_and_end(path: Path) -> bytes:
    with suppress(OSError), path.open("rb") as file:
        start = file.read(_SNIFFED_BYTES)
        file.seek(max(len(start), path.stat().st_size - _SNIFFED_BYTES))
        return start + file.read()
    return b""


def write(
    path: StrPath, content: str | bytes, limit: int | None = None, overwrite: bool = True
) -> None:
    """Write a file atomically. `limit` is the largest size that its reader accepts."""
    data = content.encode(errors="backslashreplace") if isinstance(content, str) else content
    size = len(data)
    if limit is not None and size > limit:
        raise ZenvError(
            f"cannot write {path}: it would take {size:,} bytes, and zenv reads up to {limit:,}"
        )
    with atomic(path, overwrite) as draft:
        draft.write_bytes(data)
