"""Writing files atomically, and never over stored work."""

import os
import re
import secrets
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from zenv.errors import ZenvError
from zenv.support.paths import StrPath, exists

# The signatures of safetensors, zip, HDF5 and SQLite files, and of replays and Minari's metadata.
_STORED_WORK = re.compile(
    rb'\A(.{4}\0{4}\{"|PK\x03\x04|\x89HDF|SQLite format)|"zenv-replay"|"minari_version"', re.DOTALL
)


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


def require_writable(path: StrPath, overwrite: bool = False) -> None:
    """Check an output path before long work begins. Replacing stored work needs `overwrite`."""
    path = Path(path).absolute()
    nearest_existing = next(parent for parent in path.parents if exists(parent))
    is_in_writable_folder = nearest_existing.is_dir() and os.access(nearest_existing, os.W_OK)
    is_folder = exists(path) and path.is_dir()
    if is_folder or not is_in_writable_folder:
        raise ZenvError(f"cannot write {path}: give a file's name, in a folder that is writable")
    if not overwrite and exists(path) and path.is_file() and _holds_stored_work(path):
        raise ZenvError(f"{path} holds a policy, a data set or a replay: give another name")


def _holds_stored_work(path: Path) -> bool:
    """Whether the start of a file shows it to be a policy, a data set, a replay or the like."""
    with suppress(OSError), path.open("rb") as file:
        return bool(_STORED_WORK.search(file.read(1 << 16)))
    return False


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
