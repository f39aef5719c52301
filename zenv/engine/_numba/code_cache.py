"""The disk cache of compiled code. A damaged file or a full disk only causes recompilation."""

import hashlib
import os
import pickle
import re
import shutil
import sys
import time
from contextlib import suppress
from pathlib import Path

import numba
from numba.core import caching, serialize
from numba.core.base import BaseContext
from numba.core.compiler import CompileResult

from zenv.errors import ZenvError
from zenv.support.locations import cache_folder, find_cached
from zenv.support.writing import write

COPIES_KEPT = 3  # versions of each entry, so that two installations do not evict each other
DAYS_KEPT = 60
_SECONDS_PER_DAY = 86_400
_CHECKSUM_BYTES = hashlib.sha256().digest_size


def patch(owner: object, name: str, value: object) -> None:
    """Replace a private attribute of Numba's, and raise if this version of Numba lacks it."""
    if not hasattr(owner, name):
        raise ImportError(
            f"zenv relies on Numba's private {name!r}, which Numba {numba.__version__} lacks: "
            "install a version that zenv's requirements allow"
        )
    setattr(owner, name, value)


def folder_for(family: str, digest: str) -> Path:
    """The cache folder for one version of a compiled template. A new one evicts stale ones.

    `family` names the game and the template, and `digest` stands for the version of their source.
    """
    folder = cache_folder(f"code/{family}-{digest}")
    with suppress(OSError):
        os.utime(folder)
        if not any(folder.iterdir()):
            _prune(folder.parent, family)
    return folder


def _prune(parent: Path, family: str) -> None:
    """Delete all but the family's newest folders, and any folder that has long been unused."""
    ours = [each for each in parent.iterdir() if re.fullmatch(r".+-[0-9a-f]{12}", each.name)]
    last_used = {folder: folder.stat().st_mtime for folder in ours}
    newest_first = sorted(ours, key=lambda folder: (last_used[folder], folder), reverse=True)
    versions = [folder for folder in newest_first if folder.name.rpartition("-")[0] == family]
    cutoff = time.time() - DAYS_KEPT * _SECONDS_PER_DAY
    unused = [folder for folder in ours if last_used[folder] < cutoff]
    for stale in {*versions[COPIES_KEPT:], *unused}:
        shutil.rmtree(stale, ignore_errors=True)


class KernelCache(caching.NullCache):  # type: ignore[misc]
    """Replaces Numba's cache, which cannot be read-only, and has paths too long for Windows.

    Each compiled signature is one file that starts with a checksum, since loading damaged machine
    code would crash.
    """

    def __init__(self, folder: Path, kernel: str) -> None:
        self._folder = f"code/{folder.name}"
        self._kernel = kernel

    def _file_name(self, signature: object, context: BaseContext) -> str:
        """A name that differs with the arguments' types, the processor, Numba and Python."""
        processor = context.codegen().magic_tuple()
        key = (signature, processor, numba.__version__, sys.version)
        key_hash = hashlib.sha256(repr(key).encode()).hexdigest()[:16]
        return f"{self._kernel}-{key_hash}.nbc"

    def has_entries(self) -> bool:
        return any(cache_folder(self._folder).glob(f"{self._kernel}-*"))

    def load_overload(self, signature: object, context: BaseContext) -> CompileResult | None:
        """The cached code for a signature, or None if its file is missing or damaged."""
        context.refresh()
        with suppress(OSError):
            data = find_cached(self._folder, self._file_name(signature, context)).read_bytes()
            checksum, entry = data[:_CHECKSUM_BYTES], data[_CHECKSUM_BYTES:]
            if checksum == hashlib.sha256(entry).digest():
                return CompileResult._rebuild(context, *pickle.loads(entry))
        return None

    def save_overload(self, signature: object, code: CompileResult) -> None:
        if code.library.has_dynamic_globals:  # it holds addresses, which are this process's alone
            return
        entry = serialize.dumps(code._reduce())
        name = self._file_name(signature, code.target_context)
        with suppress(ZenvError):
            write(cache_folder(self._folder) / name, hashlib.sha256(entry).digest() + entry)
