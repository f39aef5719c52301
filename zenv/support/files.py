"""Where zenv keeps things, and how it reads and writes them safely."""

import atexit
import functools
import json
import os
import re
import secrets
import shlex
import shutil
import stat
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from zenv.errors import ZenvError

MAX_TEXT_BYTES = 1 << 20

StrPath = str | os.PathLike[str]

# The signatures of safetensors, zip, HDF5 and SQLite files, and of replays and Minari's metadata.
_STORED_WORK = re.compile(
    rb'\A(.{4}\0{4}\{"|PK\x03\x04|\x89HDF|SQLite format)|"zenv-replay"|"minari_version"', re.DOTALL
)


def shipped(folder: str) -> Path:
    """The folder `agents` or `configs`: beside the package in a checkout, inside in a wheel."""
    package = Path(__file__).parents[1]
    in_checkout = not (package / "data" / folder).is_dir()
    return package.parent / folder if in_checkout else package / "data" / folder


def _cache_root() -> Path:
    import platformdirs

    return Path(os.environ.get("ZENV_CACHE_DIR") or platformdirs.user_cache_dir("zenv"))


def find_cached(folder: str, name: str) -> Path:
    """Where to read a cached file: in `cache_folder`, or in the read-only one it replaces."""
    own = cache_folder(folder) / name
    return own if exists(own) else _cache_root() / folder / name


def cache_folder(name: str) -> Path:
    """A writable folder for things that can be rebuilt, under `$ZENV_CACHE_DIR` if that is set."""
    folder = _cache_root() / name
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:
        with suppress(OSError):  # on a full disk, whoever writes there goes on without a cache
            folder = _private_cache() / name
            folder.mkdir(parents=True, exist_ok=True)
    return folder


@functools.cache
def _private_cache() -> Path:
    """A temporary folder that replaces an unwritable cache, and is deleted on exit."""
    folder, owner = tempfile.mkdtemp(prefix="zenv-"), os.getpid()

    @atexit.register
    def remove() -> None:
        if os.getpid() == owner:  # a forked worker must not take the folder from its parent
            shutil.rmtree(folder, ignore_errors=True)

    return Path(folder)


def exists(path: StrPath) -> bool:
    """Unlike `Path.exists`, it never raises, even for text that is too long to be a path."""
    return os.path.exists(path)  # noqa: PTH110


def quoted(path: StrPath) -> str:
    """Quote a path for a shell command that a message suggests."""
    text = os.fspath(path)
    if sys.platform == "win32":  # cmd.exe knows only double quotes, which no path there contains
        return text if re.fullmatch(r"[\w./\\:-]+", text) else f'"{text}"'
    return shlex.quote(text)


@contextmanager
def reading(path: StrPath, limit: int) -> Iterator[None]:
    """Require a regular file of at most `limit` bytes, and report the block's read errors."""
    try:
        status = Path(path).stat()
        if not stat.S_ISREG(status.st_mode):
            raise ZenvError(f"{path} is not a file")
        if status.st_size > limit:
            raise ZenvError(f"{path} is larger than the limit of {limit:,} bytes")
        yield
    except ZenvError:
        raise
    except (OSError, ValueError) as error:
        raise ZenvError(f"cannot read {path}: {getattr(error, 'strerror', 0) or error}") from None


def read_bytes(path: StrPath, limit: int) -> bytes:
    with reading(path, limit), Path(path).open("rb") as file:
        return file.read(limit)


def decode(data: bytes, source: object) -> str:
    """Text as editors save it: UTF-8 with or without a BOM, or UTF-16 with one."""
    try:
        text = data.decode(json.detect_encoding(data))
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise ZenvError(f"{source}, line {line}: not UTF-8 text; save the file as UTF-8") from None
    if "\0" in text:
        raise ZenvError(f"{source} is not UTF-8 text; save the file as UTF-8")
    return text


def read_text(path: StrPath, limit: int = MAX_TEXT_BYTES) -> str:
    return decode(read_bytes(path, limit), path)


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
    """Windows refuses while `path` is open, so wait briefly for a reader or a virus scanner."""
    for pause in (0.05, 0.2, 0.5) if sys.platform == "win32" else ():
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
    folder = next(parent for parent in path.parents if exists(parent))
    if (exists(path) and path.is_dir()) or not (folder.is_dir() and os.access(folder, os.W_OK)):
        raise ZenvError(f"cannot write {path}: give a file's name, in a folder that is writable")
    if not overwrite and exists(path) and path.is_file() and _holds_stored_work(path):
        raise ZenvError(f"{path} holds a policy, a data set or a replay: give another name")


def _holds_stored_work(path: Path) -> bool:
    with suppress(OSError), path.open("rb") as file:
        return bool(_STORED_WORK.search(file.read(1 << 16)))
    return False


def write(
    path: StrPath, content: str | bytes, limit: int | None = None, overwrite: bool = True
) -> None:
    """Write a file atomically. `limit` is the largest size that its reader accepts."""
    data = content.encode(errors="backslashreplace") if isinstance(content, str) else content
    if limit is not None and (size := len(data)) > limit:
        raise ZenvError(
            f"cannot write {path}: it would take {size:,} bytes, and zenv reads up to {limit:,}"
        )
    with atomic(path, overwrite) as draft:
        draft.write_bytes(data)
