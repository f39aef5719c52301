"""Solved tables, kept in the user's cache folder and rebuilt when damaged or stale."""

import contextlib
import sys
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from pathlib import Path

import numpy as np

from zenv.engine.code_cache import COPIES_KEPT
from zenv.engine.jit import digest
from zenv.errors import ZenvError
from zenv.files import cache_folder
from zenv.tensors import read_tensors, write_tensors

TABLES_VERSION = 1

Tables = dict[str, np.ndarray]

_may_solve = ContextVar("may_solve", default=True)


class UnsolvedError(BaseException):
    """The table that it names is not in the cache, and the caller will not wait for it.

    Like a cancellation, it passes through the handlers that blame a user's bot for any `Exception`.
    """


@contextlib.contextmanager
def without_solving() -> Iterator[None]:
    """Within this, whatever would start a solve raises `UnsolvedError` instead."""
    token = _may_solve.set(False)
    try:
        yield
    finally:
        _may_solve.reset(token)


def remembered(name: str, source: Path, solve: Callable[[], Tables]) -> Tables:
    """What `solve` returns. `name` spells out the options, and `source` is the game's folder."""
    stamp = {"version": TABLES_VERSION, "name": name, "source": digest(source.rglob("*.py"))}
    path = cache_folder("solved") / f"{name}.{stamp['source']}.safetensors"
    with contextlib.suppress(ZenvError):
        tables, found = read_tensors(path, "solved table")
        if found == stamp | _shapes(tables):
            return tables

    if not _may_solve.get():
        raise UnsolvedError(name)
    print(f"zenv: solving {name}; later starts reuse the result", file=sys.stderr)
    tables = solve()
    with contextlib.suppress(ZenvError, OSError):  # a full disk costs only time
        write_tensors(path, tables, stamp | _shapes(tables))
        copies = sorted(path.parent.glob(f"{name}.*"), key=lambda copy: copy.stat().st_mtime)
        for stale in copies[:-COPIES_KEPT]:
            stale.unlink()
    return tables


def _shapes(tables: Tables) -> dict[str, object]:
    """The file's checksum covers the bytes alone, and compiled code trusts the shapes too."""
    return {"shapes": {name: [table.dtype.str, *table.shape] for name, table in tables.items()}}
