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
