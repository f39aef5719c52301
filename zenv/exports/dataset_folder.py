"""The folder of a Minari data set, which appears only once all of it is written."""

import re
import shutil
import signal
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock

from zenv.errors import ZenvError
from zenv.support.paths import StrPath, exists
from zenv.support.signals import StopRequest, stop_requests, unwinding_on_sigterm
from zenv.support.wording import brief
from zenv.support.writing import write

_DRAFT_PREFIX = ".zenv-draft-"


def dataset_folder(dataset_id: str, out: StrPath | None, overwrite: bool) -> Path:
    """Where a data set goes. Only another data set may be there, and only with `overwrite`."""
    from minari.storage import get_dataset_path

    if not re.fullmatch(r"([\w-]{2,}/)*[\w-]+-v\d+", dataset_id):
        raise ZenvError(f"a data set's id looks like zenv/village-v0, not {brief(dataset_id)}")
    folder = get_dataset_path(dataset_id) if out is None else Path(out, dataset_id)
    if exists(folder) and not overwrite:
        raise ZenvError(f"{folder} already exists: choose another id, or ask with --overwrite")
    if exists(folder) and not (folder / "data" / "metadata.json").is_file():
        raise ZenvError(f"{folder} is not a data set, so it will not be replaced")
    return folder


@contextmanager
def new_dataset(folder: Path, dataset_id: str, overwrite: bool) -> Iterator[Path]:
    """Yield a draft's data folder, which becomes that of the data set if the block succeeds."""
    try:
        with unwinding_on_sigterm(), _draft_of(folder, overwrite) as draft:
            yield draft / "data"
        _mark_namespaces(folder, dataset_id)
    except OSError as error:
        raise ZenvError(f"cannot write {folder}: {error.strerror or error}") from error


@contextmanager
def deferring_signals() -> Iterator[StopRequest]:
    """Inside the block, Ctrl-C or SIGTERM only sets the request; it is raised again at the end.

    h5py would swallow an exception that a signal's handler raised inside it.
    """
    stop = StopRequest()
    try:
        with stop_requests() as stop:
            yield stop
    finally:
        if stop:
            signal.raise_signal(stop.signal)


@contextmanager
def _draft_of(folder: Path, overwrite: bool) -> Iterator[Path]:
    """Yield a hidden folder, which is renamed to `folder` if the block succeeds."""
    parent = folder.parent.absolute()  # Minari fails on a relative path
    parent.mkdir(parents=True, exist_ok=True)
    _delete_abandoned_drafts(parent)
    with (
        tempfile.TemporaryDirectory(prefix=_DRAFT_PREFIX, dir=parent) as scratch,
        FileLock(Path(scratch, "lock")),
    ):
        draft = Path(scratch, "new")
        draft.mkdir()
        yield draft
        if overwrite and folder.exists():
            folder.rename(Path(scratch, "old"))  # and so it is deleted with `scratch`
        draft.rename(folder)


def _delete_abandoned_drafts(parent: Path) -> None:
    """Delete the drafts that killed exports have left, which are those whose lock is free."""
    for lock in parent.glob(f"{_DRAFT_PREFIX}*/lock"):
        scratch = lock.parent
        with suppress(OSError):  # as when the lock is held
            if (scratch / "new").exists():
                with FileLock(lock, timeout=0):
                    pass  # release it first, since Windows cannot delete an open file
                shutil.rmtree(scratch, ignore_errors=True)


def _mark_namespaces(folder: Path, dataset_id: str) -> None:
    """Give each parent folder that the id names the file by which Minari knows a namespace."""
    from minari.namespace import NAMESPACE_METADATA_FILENAME

    for namespace in folder.parents[: dataset_id.count("/")]:
        marker = namespace / NAMESPACE_METADATA_FILENAME
        if not marker.exists():
            write(marker, "{}")
