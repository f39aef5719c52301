"""The disk cache of compiled code. A damaged file or a full disk only causes recompilation."""

import hashlib
import os
import pickle
import re
import shutil
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import numba
from numba.core import caching, serialize
from numba.core.dispatcher import Dispatcher

from zenv.support.files import cache_folder

COPIES_KEPT = 3  # versions of each entry, so that two installations do not evict each other
DAYS_KEPT = 60

_cache_setting = threading.Lock()


def patch(owner: object, name: str, value: object) -> None:
    """Replace a private attribute of Numba's, and raise if this version of Numba lacks it."""
    if not hasattr(owner, name):
        raise ImportError(
            f"zenv relies on Numba's private {name!r}, which Numba {numba.__version__} lacks: "
            "install a version that zenv's requirements allow"
        )
    setattr(owner, name, value)


def folder_for(family: str, digest: str) -> Path:
    """The cache folder for one version (`digest`) of a template. A new one evicts stale ones."""
    folder = cache_folder(f"code/{family}-{digest}")
    with suppress(OSError):
        os.utime(folder)
        if not any(folder.iterdir()):
            _prune(folder.parent, family)
    return folder


def _prune(parent: Path, family: str) -> None:
    """Delete all but the family's newest folders, and any folder that has long been unused."""
    ours = (each for each in parent.iterdir() if re.fullmatch(r".+-[0-9a-f]{12}", each.name))
    newest_first = sorted(((each.stat().st_mtime, each) for each in ours), reverse=True)
    copies = [each for _, each in newest_first if each.name.rpartition("-")[0] == family]
    unused = [each for used, each in newest_first if used < time.time() - DAYS_KEPT * 86_400]
    for stale in {*copies[COPIES_KEPT:], *unused}:
        shutil.rmtree(stale, ignore_errors=True)


def enable_cache(dispatcher: Dispatcher, folder: Path) -> None:
    """Numba's `cache=True`, but in `folder`."""
    with _cache_setting:
        usual = numba.config.CACHE_DIR
        patch(numba.config, "CACHE_DIR", str(folder))
        try:
            with suppress(RuntimeError):  # Numba has found nowhere to write
                patch(dispatcher, "_cache", _Cache(dispatcher.py_func))
        finally:
            numba.config.CACHE_DIR = usual


class _Cache(caching.FunctionCache):  # type: ignore[misc]
    def __init__(self, function: Callable) -> None:
        super().__init__(function)
        patch(self, "_cache_file", _CheckedFiles(getattr(self, "_cache_file", None)))

    def save_overload(self, signature: object, code: object) -> None:
        with suppress(OSError):
            super().save_overload(signature, code)


class _CheckedFiles:
    """Wraps Numba's cache files with a checksum, since loading damaged machine code would crash.

    Each entry also stores its key, since a failed write can leave the index pointing at another.
    """

    def __init__(self, files: caching.IndexDataCacheFile) -> None:
        self._files = files

    def load(self, key: object) -> object:
        with suppress(Exception):  # a miss, or any error from unpickling a damaged file
            checksum, entry = self._files.load(key)
            if checksum == hashlib.sha256(entry).digest():
                stored_key, code = pickle.loads(entry)
                return code if stored_key == key else None
        return None

    def save(self, key: object, code: object) -> None:
        entry = serialize.dumps((key, code))
        checked = hashlib.sha256(entry).digest(), entry
        try:
            self._files.save(key, checked)
        except OSError:
            raise
        except Exception:  # the index is damaged
            self.flush()
            self._files.save(key, checked)

    def flush(self) -> None:
        self._files.flush()
