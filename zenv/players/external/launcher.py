"""Starting a bot's process, on this machine or on a Ray worker that lacks the bot's files."""

import tempfile
from abc import ABC, abstractmethod
from pathlib import Path
from typing import NamedTuple, Self

from zenv.engine.setup import Setup
from zenv.players.external.limits import Limits
from zenv.players.external.process import BotProcess

MISSING_FILE = ("FileNotFoundError", "ModuleNotFoundError", "No such file", "Cannot find module")
"""How the usual languages say it."""


class _PackedFile(NamedTuple):
    content: bytes
    mode: int

    @classmethod
    def read(cls, file: Path) -> Self:
        return cls(file.read_bytes(), file.stat().st_mode)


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
    def _files(self) -> list[Path]:
        """The absolute paths of the files that the bot needs."""

    def pack(self) -> None:
        """Read the bot's files into memory, so that they are pickled along with this object."""
        self._packed_files = {file: _PackedFile.read(file) for file in self._files()}

    def explain(self, complaint: str) -> str:
        """A complaint about the bot, with any cause that lies in how it was started."""
        if self._packed_files is not None and any(words in complaint for words in MISSING_FILE):
            return f"{complaint}. A Ray worker gets only the files that the bot's code names"
        return complaint

    def _unpack(self) -> Path | None:
        """`_copy`, after `pack`. Before that the bot runs among its own files, and this is None."""
        return None if self._packed_files is None else self._copy()

    def _copy(self) -> Path:
        """Write the bot's files under a new temporary root, and return that."""
        root = Path(tempfile.mkdtemp(prefix="zenv-bot-"))
        relocated(self._folder, root).mkdir(parents=True, exist_ok=True)
        packed_files = self._packed_files
        for path in self._files() if packed_files is None else packed_files:
            packed = _PackedFile.read(path) if packed_files is None else packed_files[path]
            copy = relocated(path, root)
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.write_bytes(packed.content)
            owners_rights = packed.mode & 0o700
            copy.chmod(owners_rights | 0o600)  # private, and still executable if it was
        return root


def relocated(path: Path, root: Path | None) -> Path:
    """Where an absolute path lies once the files are copied under `root`, if they were."""
    return root / "files" / path.relative_to(path.anchor) if root else path
