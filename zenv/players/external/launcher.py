"""Starting a bot's process, on this machine or on a Ray worker that lacks the bot's files."""

import itertools
import os
import tempfile
from abc import ABC, abstractmethod
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from zenv.engine.setup import Setup
from zenv.errors import ZenvError
from zenv.players.external.limits import Limits
from zenv.players.external.process import BotProcess

MAX_BYTES = 256 << 20
MAX_FILES = 10_000

FileSizes = dict[Path, int]


class _PackedFile(NamedTuple):
    content: bytes
    mode: int


class Launcher(ABC):
    """A picklable description of a bot, from which any number of processes can be started."""

    games_at_once: int
    _folder: Path
    """The working directory of the bot's process."""
    _packed_files: dict[Path, _PackedFile] | None = None
    """After `pack`: the bot's files, by absolute path."""

    @abstractmethod
    def launch(self, setup: Setup, limits: Limits, forgets: bool) -> BotProcess:
        """Start a process. `forgets` says that its `forget` will be called between matches."""

    @abstractmethod
    def _paths(self) -> list[Path]:
        """The absolute paths of the files and folders by which the user named the bot."""

    def pack(self) -> None:
        """Read the bot's files into memory, so that they are pickled along with this object.

        The named paths must fit within the limits. Whatever lies beside a named file may be a
        helper or data, so that is added too, smallest first, as far as the limits allow.
        """
        named_paths = self._paths()
        chosen: FileSizes = {}
        for path in named_paths:
            chosen |= _file_sizes(path)
            if not _is_within_limits(len(chosen), sum(chosen.values())):
                limit = f"{MAX_BYTES >> 20} MiB or {MAX_FILES:,} files"
                raise ZenvError(f"{path} has more than {limit}, which is too much to send")

        total_bytes = sum(chosen.values())
        for neighbour in _neighbours_smallest_first(named_paths):
            new = {file: size for file, size in neighbour.items() if file not in chosen}
            new_bytes = sum(new.values())
            if _is_within_limits(len(chosen) + len(new), total_bytes + new_bytes):
                chosen |= new
                total_bytes += new_bytes
        self._packed_files = {
            file: _PackedFile(file.read_bytes(), file.stat().st_mode) for file in chosen
        }

    def _unpack(self) -> Path | None:
        """Write the packed files under a new temporary root. Returns it; None before `pack`."""
        if self._packed_files is None:
            return None
        root = Path(tempfile.mkdtemp(prefix="zenv-bot-"))
        relocated(self._folder, root).mkdir(parents=True, exist_ok=True)
        for path, packed in self._packed_files.items():
            copy = relocated(path, root)
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.write_bytes(packed.content)
            owners_rights = packed.mode & 0o700
            copy.chmod(owners_rights | 0o600)  # private, and still executable if it was
        return root


def relocated(path: Path, root: Path | None) -> Path:
    """Where an absolute path lies once the files are unpacked under `root`, if they were."""
    return root / path.relative_to(path.anchor) if root else path


def _is_within_limits(file_count: int, total_bytes: int) -> bool:
    return file_count <= MAX_FILES and total_bytes <= MAX_BYTES


def _neighbours_smallest_first(named_paths: list[Path]) -> list[FileSizes]:
    """The sizes of the files in each file or folder that lies beside one of the named files."""
    neighbours: set[Path] = set()
    for path in named_paths:
        if path.is_file():
            neighbours.update(path.parent.glob("[!.]*"))
    by_neighbour = [_file_sizes(neighbour) for neighbour in sorted(neighbours)]
    return sorted(by_neighbour, key=lambda sizes: sum(sizes.values()))


def _file_sizes(path: Path) -> FileSizes:
    """The size of a file, or of each file in a folder. It stops once there are too many."""
    return {file: file.stat().st_size for file in itertools.islice(_walk(path), MAX_FILES + 1)}


def _walk(path: Path) -> Iterator[Path]:
    """The readable regular files at or under `path`, without hidden ones and bytecode caches."""
    if os.access(path, os.R_OK) and path.name != "__pycache__":
        if path.is_file():
            yield path
        for child in path.glob("[!.]*"):
            yield from _walk(child)
