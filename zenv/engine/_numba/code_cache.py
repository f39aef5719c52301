"""Compiled code on disk. A damaged file or a full disk costs time, and nothing else."""

import hashlib
import os
import pickle
import re
import shutil
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

import numba
from numba.core import caching, serialize

from zenv.support.files import cache_folder

COPIES_KEPT = 3  # of one name, so that two installed versions do not keep evicting each other
DAYS_KEPT = 60

_cache_setting = threading.Lock()


def patch(owner: Any, name: str, value: Any) -> None:
    """Replace a private part of Numba. Were it gone, setting it would silently do nothing."""
    if not hasattr(owner, name):
        raise ImportError(
            f"zenv relies on Numba's private {name!r}, which Numba {numba.__version__} lacks: "
            "install a version that zenv's requirements allow"
        )
    setattr(owner, name, value)


def folder_for(family: str, digest: str) -> Path:
    """Where one version of some code is kept. Making room for it removes older ones."""
    folder = cache_folder(f"code/{family}-{digest}")
    with suppress(OSError):
        os.utime(folder)
        if not any(folder.iterdir()):
            _prune(folder.parent, family)
    return folder


def _prune(parent: Path, family: str) -> None:
    ours = (each for each in parent.iterdir() if re.fullmatch(r".+-[0-9a-f]{12}", each.name))
    newest_first = sorted(((each.stat().st_mtime, each) for each in ours), reverse=True)
    copies = [each for _, each in newest_first if each.name.rpartition("-")[0] == family]
    unused = [each for used, each in newest_first if used < time.time() - DAYS_KEPT * 86_400]
    for stale in {*copies[COPIES_KEPT:], *unused}:
        shutil.rmtree(stale, ignore_errors=True)


def enable_cache(dispatcher: Any, folder: Path) -> None:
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
    def __init__(self, function: Any) -> None:
        super().__init__(function)
        patch(self, "_cache_file", _CheckedFiles(getattr(self, "_cache_file", None)))

    def save_overload(self, signature: Any, code: Any) -> None:
        with suppress(OSError):
            super().save_overload(signature, code)


class _CheckedFiles:
    """Numba's index and data files, with a checksum: damaged machine code would crash us.

    Each entry also holds its key, since a failed write can leave the index pointing at another's.
    """

    def __init__(self, files: Any) -> None:
        self._files = files

    def load(self, key: Any) -> Any:
        with suppress(Exception):  # a miss, or any of the things that unpickling rubbish raises
            checksum, entry = self._files.load(key)
            if checksum == hashlib.sha256(entry).digest():
                stored_key, code = pickle.loads(entry)
                return code if stored_key == key else None
        return None

    def save(self, key: Any, code: Any) -> None:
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
