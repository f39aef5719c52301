"""A solver's results, kept in the user's cache folder and rebuilt when damaged or stale."""

import contextlib
import sys
from collections.abc import Callable, Iterable, Iterator
from contextvars import ContextVar
from pathlib import Path

import numpy as np

from zenv.engine._numba.code_cache import COPIES_KEPT
from zenv.engine._numba.jit import digest
from zenv.errors import ZenvError
from zenv.support.locations import cache_folder, find_cached
from zenv.support.tensors import read_tensors, write_tensors

SOLUTION_VERSION = 1

Arrays = dict[str, np.ndarray]

_may_solve = ContextVar("may_solve", default=True)


class UnsolvedError(BaseException):
    """The named solution is not cached, and the caller asked not to wait for a solve.

    It is a `BaseException`, to pass through the handlers that blame a user's bot for any error.
    """


@contextlib.contextmanager
def without_solving() -> Iterator[None]:
    """Within this, whatever would start a solve raises `UnsolvedError` instead."""
    token = _may_solve.set(False)
    try:
        yield
    finally:
        _may_solve.reset(token)


def cached_solution(
    name: str, source: Path | Iterable[Path], solve: Callable[[], Arrays]
) -> Arrays:
    """What `solve` returns, cached by `name` (which includes the options) and by the code.

    `source` is a folder of code, or the files themselves.
    """
    source_files = source.rglob("*.py") if isinstance(source, Path) else source
    stamp = {"version": SOLUTION_VERSION, "name": name, "source": digest(source_files)}
    file_name = f"{name}.{stamp['source']}.safetensors"
    with contextlib.suppress(ZenvError):  # the file is missing or damaged
        arrays, stored_stamp = read_tensors(find_cached("solved", file_name), "solution")
        if stored_stamp == stamp | _shapes(arrays):
            return arrays

    if not _may_solve.get():
        raise UnsolvedError(name)
    print(f"zenv: solving {name}; later starts reuse the result", file=sys.stderr)
    arrays = solve()
    folder = cache_folder("solved")
    with contextlib.suppress(ZenvError, OSError):  # a full disk costs only time
        write_tensors(folder / file_name, arrays, stamp | _shapes(arrays))
        _delete_stale_copies(folder, name)
    return arrays


def _delete_stale_copies(folder: Path, name: str) -> None:
    """Delete all but the newest few files of one solution, which other code wrote."""
    oldest_first = sorted(folder.glob(f"{name}.*"), key=lambda copy: copy.stat().st_mtime)
    for stale in oldest_first[:-COPIES_KEPT]:
        stale.unlink()


def _shapes(arrays: Arrays) -> dict[str, object]:
    """Dtypes and shapes to store with the arrays, since the file's checksum omits them."""
    return {"shapes": {name: [array.dtype.str, *array.shape] for name, array in arrays.items()}}
