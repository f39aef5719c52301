"""Where zenv's own data lies: the shipped folders, and the cache."""

import atexit
import functools
import os
import shutil
import tempfile
from contextlib import suppress
from pathlib import Path

from zenv.support.paths import exists


def shipped(folder: str) -> Path:
    """The folder `agents` or `configs`: beside the package in a checkout, inside in a wheel."""
    package = Path(__file__).parents[1]
    in_wheel = package / "data" / folder
    return in_wheel if in_wheel.is_dir() else package.parent / folder


def cache_root() -> Path:
    import platformdirs

    return Path(os.environ.get("ZENV_CACHE_DIR") or platformdirs.user_cache_dir("zenv"))


def find_cached(folder: str, name: str) -> Path:
    """The path from which to read a cached file, which may not exist.

    That is in `cache_folder` if the file is there, and else in the usual cache, which may be a
    read-only one.
    """
    in_writable_cache = cache_folder(folder) / name
    return in_writable_cache if exists(in_writable_cache) else cache_root() / folder / name


def cache_folder(name: str) -> Path:
    """Make and return a folder for things that can be rebuilt, under `$ZENV_CACHE_DIR` if set.

    If the cache cannot be written, the folder is a temporary one that lasts until exit.
    """
    folder = cache_root() / name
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
    folder = tempfile.mkdtemp(prefix="zenv-")
    owner = os.getpid()

    @atexit.register
    def remove() -> None:
        if os.getpid() == owner:  # a forked worker must not take the folder from its parent
            shutil.rmtree(folder, ignore_errors=True)

    return Path(folder)
