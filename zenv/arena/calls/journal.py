"""Every answered call of a recorded match, in a file that is only ever appended to.

Its first line says which match it is. Each other is `[match, game, entries]`, in JSON, or a
`Status`.
"""

import json
import os
import threading
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from filelock import FileLock, Timeout

from zenv.errors import ZenvError
from zenv.players.answers import shortened
from zenv.support.checking import check_version
from zenv.support.wording import brief
from zenv.support.writing import write

JOURNAL_FILE = "calls.jsonl"
JOURNAL_VERSION = 1
_LOCK_FILE = ".lock"

GameId = tuple[str, int]
"""A match, and the number of a game in it."""


class Entry(NamedTuple):
    """One answer."""

    decision: int
    """How many moves the game had before it."""
    position: int
    """A checksum of the position."""
    action: int
    note: str | None = None
    stream: int | None = None
    """The game's random stream for bots afterwards, if the agent may have drawn from it."""


class Status(NamedTuple):
    """Written when a match begins, and when it has finished with no failed call."""

    fingerprints: dict[str, str]
    """By the agents' names."""
    finished: bool


def has_answers(folder: Path) -> bool:
    path = folder / JOURNAL_FILE
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return any(line.startswith(b"[") for line in file)


def read_heading(folder: Path) -> dict[str, Any] | None:
    """Which match the folder's journal is of; None if it has none."""
    path = folder / JOURNAL_FILE
    if not path.is_file():
        return None
    try:
        with path.open("rb") as file:
            heading = dict(json.loads(file.readline()))
    except (ValueError, TypeError, RecursionError):
        raise ZenvError(f"{path}, line 1: this is no journal of zenv's") from None
    check_version(heading, "journal", JOURNAL_VERSION, path)
    return heading


class Journal:
    """Threads may share one. Until it is closed, no other process can record in its folder."""

    def __init__(self, folder: Path) -> None:
        self._path = folder / JOURNAL_FILE
        self._descriptor: int | None = None
        self.earlier_status: Status | None = None
        """The last one that `resume` has found."""
        self._writing = threading.Lock()
        self._folder_lock = FileLock(folder.absolute() / _LOCK_FILE, timeout=0, thread_local=False)
        try:
            self._folder_lock.acquire()
        except Timeout:
            raise ZenvError(f"record: {folder} is in use by another match") from None

    def begin(self, heading: Mapping[str, Any]) -> None:
        """Start the file anew."""
        write(self._path, json.dumps({"version": JOURNAL_VERSION, **heading}) + "\n")
        self._open()

    def resume(self, heading: Mapping[str, Any]) -> dict[GameId, dict[int, Entry]]:
        """Go on with the file, if it is of the same match. Returns its entries, by decision."""
        stored = read_heading(self._path.parent) or {}
        for key, value in heading.items():
            if stored.get(key) != value:
                raise ZenvError(_another_match(self._path.parent, key, stored.get(key), value))
        entries: dict[GameId, dict[int, Entry]] = defaultdict(dict)
        with self._path.open("rb+") as file:
            complete_bytes = len(file.readline())
            for number, line in enumerate(file, 2):
                if not line.endswith(b"\n"):  # it was being written when the process died
                    break
                if line.startswith(b"{"):
                    self.earlier_status = self._parse_status(line, number)
                else:
                    game, of_line = self._parse(line, number)
                    entries[game].update((entry.decision, entry) for entry in of_line)
                complete_bytes += len(line)
            file.truncate(complete_bytes)
        self._open()
        return dict(entries)

    def _parse(self, line: bytes, number: int) -> tuple[GameId, list[Entry]]:
        try:
            match, game, listed = json.loads(line)
            entries = [Entry(*fields) for fields in listed]
            if all(map(_is_sound, entries)):
                return (str(match), int(game)), entries
        except (ValueError, TypeError, RecursionError):
            pass
        raise ZenvError(f"{self._path}, line {number}: damaged. Delete it, to make that call again")

    def _parse_status(self, line: bytes, number: int) -> Status:
        try:
            status = Status(**json.loads(line))
            return status._replace(fingerprints=dict(status.fingerprints))
        except (ValueError, TypeError, RecursionError):
            raise ZenvError(f"{self._path}, line {number}: damaged. Delete it") from None

    def _open(self) -> None:
        binary = getattr(os, "O_BINARY", 0)
        self._descriptor = os.open(self._path, os.O_WRONLY | os.O_APPEND | binary)

    def append(self, game: GameId, entries: list[Entry]) -> None:
        self._append([*game, entries])

    def note(self, status: Status) -> None:
        self._append(status._asdict())

    def _append(self, data: object) -> None:
        """Hand a line to the system at once, so that it outlives even a SIGKILL."""
        line = (json.dumps(data, separators=(",", ":")) + "\n").encode()
        with self._writing:
            try:
                while line and self._descriptor is not None:
                    line = line[os.write(self._descriptor, line) :]
            except OSError as error:
                self._descriptor = None  # since a next line would be joined to this broken one
                raise ZenvError(f"cannot write {self._path}: {error.strerror}") from error

    def sync(self) -> None:
        """Have it outlive a power cut too."""
        if self._descriptor is not None:
            os.fsync(self._descriptor)

    def close(self) -> None:
        with self._writing:
            if self._descriptor is not None:
                os.close(self._descriptor)
                self._descriptor = None
        self._folder_lock.release()


def _is_sound(entry: Entry) -> bool:
    numbers = entry.decision, entry.position, entry.action
    are_numbers = all(type(number) is int and abs(number) < 2**32 for number in numbers)
    is_stream = entry.stream is None or (type(entry.stream) is int and 0 <= entry.stream < 2**64)
    is_note = entry.note is None or (
        type(entry.note) is str and entry.note == shortened(entry.note)
    )
    return are_numbers and is_stream and is_note


def _another_match(folder: Path, key: str, stored: Any, given: Any) -> str:
    if isinstance(stored, dict) and isinstance(given, dict):
        key = next(name for name in {**stored, **given} if stored.get(name) != given.get(name))
        stored, given = stored.get(key), given.get(key)
    return f"{folder} holds another match: it has {key}={brief(stored)}, not {brief(given)}"
