"""Starting a bot's process, on this machine or on a Ray worker that lacks the bot's files."""

import itertools
import os
import tempfile
from abc import ABC, abstractmethod
from collections.abc import Iterator
from pathlib import Path

from zenv.engine.setup import Setup
from zenv.errors import ZenvError
from zenv.players.external.limits import Limits
from zenv.players.external.process import BotProcess

MAX_BYTES, MAX_FILES = 256 << 20, 10_000


class Launcher(ABC):
    """A picklable description of a bot, from which any number of processes can be started."""

    games_at_once: int
    _folder: Path
    """The working directory of the bot's process."""
    _parcel: dict[Path, tuple[bytes, int]] | None = None
    """After `pack`: the contents and the mode of each of the bot's files, by absolute path."""

    @abstractmethod
    def launch(self, setup: Setup, limits: Limits, forgets: bool) -> BotProcess:
        """Start a process. `forgets` says that its `forget` will be called between tables."""

    @abstractmethod
    def _paths(self) -> list[Path]:
        """The absolute paths of the files and folders by which the user named the bot."""

    def pack(self) -> None:
        """Read the bot's files into memory, so that they are pickled along with this object.

        The named paths must fit within the limits. Whatever lies beside a named file may be a
        helper or data, so that is added too, smallest first, as far as the limits allow.
        """
        named = self._paths()
        beside = {each for path in named if path.is_file() for each in path.parent.glob("[!.]*")}
        optional = sorted(map(_file_sizes, sorted(beside)), key=lambda sizes: sum(sizes.values()))
        chosen: set[Path] = set()
        total_bytes = 0
        for number, sizes in enumerate([*map(_file_sizes, named), *optional]):
            new = {file: size for file, size in sizes.items() if file not in chosen}
            if len(chosen) + len(new) <= MAX_FILES and total_bytes + sum(new.values()) <= MAX_BYTES:
                chosen.update(new)
                total_bytes += sum(new.values())
            elif number < len(named):
                limit = f"{MAX_BYTES >> 20} MiB or {MAX_FILES:,} files"
                raise ZenvError(f"{named[number]} has more than {limit}, which is too much to send")
        self._parcel = {file: (file.read_bytes(), file.stat().st_mode) for file in chosen}

    def _unpack(self) -> Path | None:
        """Write any packed files under a new temporary root folder, and return that root."""
        if self._parcel is None:
            return None
        root = Path(tempfile.mkdtemp(prefix="zenv-bot-"))
        relocated(self._folder, root).mkdir(parents=True, exist_ok=True)
        for path, (content, mode) in self._parcel.items():
            (copy := relocated(path, root)).parent.mkdir(parents=True, exist_ok=True)
            copy.write_bytes(content)
            copy.chmod(mode & 0o700 | 0o600)
        return root


def relocated(path: Path, root: Path | None) -> Path:
    """Where an absolute path lies once the files are unpacked under `root`, if they were."""
    return root / path.relative_to(path.anchor) if root else path


def _file_sizes(path: Path) -> dict[Path, int]:
    """The size of a file, or of each file in a folder. It stops once there are too many."""
    return {file: file.stat().st_size for file in itertools.islice(_walk(path), MAX_FILES + 1)}


def _walk(path: Path) -> Iterator[Path]:
    """The readable regular files at or under `path`, without hidden ones and bytecode caches."""
    if os.access(path, os.R_OK) and path.name != "__pycache__":
        if path.is_file():
            yield path
        for child in path.glob("[!.]*"):
            yield from _walk(child)
