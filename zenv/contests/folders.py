"""The submissions in a folder of bots: listing them, and loading one."""

import itertools
import os
import re
import sys
import warnings
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from types import ModuleType

from zenv.contests.finding import bot_class_names, find_bot
from zenv.engine.setup import Setup
from zenv.errors import ZenvError, ZenvWarning
from zenv.players.agent import Agent
from zenv.players.external.parcel import files_under, within_limits
from zenv.players.plain import PlainAgent
from zenv.players.policy import Policy, PolicyAgent
from zenv.players.sources import describe, member, read_code, run_as_module
from zenv.players.zombiedice_package import prepare_for
from zenv.support.checking import canonical_name
from zenv.support.paths import StrPath
from zenv.support.wording import printable

PROGRAM = "run"
"""The executable that makes a folder a bot in any language."""

_PACKAGE = "zenv_submission"
_ARCHIVE_SUFFIXES = (".zip", ".rar", ".7z", ".tar", ".gz", ".tgz")
_DEFINES_A_BOT = re.compile(rb"^\s*(async )?def (act|act_batch|turn)\b|^act\s*=", re.MULTILINE)


@dataclass(frozen=True)
class Submission:
    """A file or folder in `--bots`, which has not been run yet."""

    path: Path
    member: str | None = None
    """The class to play, if its file has several."""
    shared: str = "_*"
    """A pattern for what it gets of the files and folders beside it."""

    @property
    def is_program(self) -> bool:
        return (self.path / PROGRAM).is_file() and os.access(self.path / PROGRAM, os.X_OK)

    def files(self) -> list[Path]:
        """Its own files, and the shared ones."""
        beside = sorted(self.path.parent.glob(self.shared))
        paths = [self.path, *(path for path in beside if path.name != "__pycache__")]
        return within_limits(itertools.chain.from_iterable(map(files_under, paths)), "it")

    @property
    def folder(self) -> Path:
        """The folder that it runs in: the one that holds its code."""
        if self.is_program:
            return self.path
        with suppress(ZenvError):  # loading it will report that
            return self.main_file().parent
        return self.path

    def main_file(self) -> Path:
        return _main_file(self.path) if self.path.is_dir() else self.path

    def load(self, name: str, setup: Setup) -> Agent:
        """Run its code. This changes `sys.path` for good, so call it in the bot's own process."""
        file = self.main_file()
        module = _run_in_its_folder(file)
        bot = member(module, self.member, file.name) if self.member else find_bot(module, file.name)
        if isinstance(bot, Policy):
            return PolicyAgent(name, setup, bot)
        if hasattr(bot, "turn") and not hasattr(bot, "act"):
            from zenv.players.zombiedice import ZombieDiceAgent

            return ZombieDiceAgent(name, setup, bot, arguments={}, file=None)
        return PlainAgent(name, setup, bot)


def submissions(
    folder: StrPath, taken: Collection[str] = ()
) -> tuple[dict[str, Submission], dict[str, str]]:
    """Return two dicts by name: the bots in a folder, and why each other entry was skipped.

    No name is one of `taken`. Entries that start with `_` or `.` are ignored. `folder` may also be
    one bot's file.
    """
    place = Path(os.path.abspath(Path(folder).expanduser()))  # noqa: PTH100 (with no `..` left)
    if place.is_file():
        alone = Submission(place, shared="_*.py")  # the rest may be anything of the user's
        reason = _reason_to_skip(alone)
        if reason:
            raise ZenvError(f"bots: {folder} cannot enter: {reason}")
        return _submissions_in(alone, _entrants_name(place, taken)), {}
    try:
        entries = sorted(place.iterdir())
    except OSError as error:
        raise ZenvError(f"bots: cannot read the folder {folder}: {error.strerror}") from None
    found: dict[str, Submission] = {}
    skipped = {}
    for path in entries:
        if path.name.startswith(("_", ".")):
            continue
        reason = _reason_to_skip(Submission(path))
        if reason:
            skipped[_printable_name(path)] = reason
            warnings.warn(f"{path} is left out: {reason}", ZenvWarning, stacklevel=2)
        else:
            name = _entrants_name(path, taken=[*taken, *found])
            found |= _submissions_in(Submission(path), name)
    if not found:
        raise ZenvError(f"bots: {folder} holds no .py file, and no folder with one")
    return found, skipped


def _printable_name(path: Path) -> str:
    return printable(path.name.encode(errors="replace").decode())


def _entrants_name(path: Path, taken: Collection[str]) -> str:
    """`ann` for the file ann.py or the folder ann; or if that is taken, `ann.py` or `ann/`."""
    full_name = _printable_name(path)
    short_name = full_name if path.is_dir() else full_name[: -len(".py")]
    if canonical_name(short_name) not in map(canonical_name, taken):
        return short_name
    return f"{full_name}/" if path.is_dir() else full_name


def _submissions_in(whole: Submission, name: str) -> dict[str, Submission]:
    """One submission called `name`; or if it has several bot classes, a `name.Class` for each."""
    if whole.is_program:
        return {name: whole}
    try:
        class_names = bot_class_names(read_code(whole.main_file()))
    except ZenvError:  # loading it will report that
        class_names = []
    if len(class_names) <= 1:
        return {name: whole}
    return {f"{name}.{each}": replace(whole, member=each) for each in class_names}


def _reason_to_skip(submission: Submission) -> str | None:
    """Why an entry of the folder cannot be a bot; None if it may be one."""
    reason = None if submission.is_program else _why_not_python(submission.path)
    if reason:
        return reason
    try:
        submission.files()
    except ZenvError as error:
        return str(error)
    return None


def _why_not_python(path: Path) -> str | None:
    if (path / PROGRAM).is_file() and not _python_files(path):
        return f"its file {PROGRAM} is not executable, so use chmod +x on it"
    if path.is_dir():
        return None if _python_files(path) else "it holds no .py file"
    suffix = path.suffix.lower()
    if suffix in _ARCHIVE_SUFFIXES:
        return "it is an archive, so unpack it first"
    if suffix == ".ipynb":
        return "it is a notebook, so export it as a .py file first"
    return None if suffix == ".py" else "it is not a .py file"


def _python_files(folder: Path) -> list[Path]:
    """A folder's .py files; if it has none, those one level down, as in an unpacked archive."""
    return sorted(folder.glob("[!.]*.[pP][yY]")) or sorted(folder.glob("[!._]*/[!.]*.[pP][yY]"))


def _main_file(folder: Path) -> Path:
    """The file that holds a folder's bot, judged by its name and by whether it defines one."""
    files = _python_files(folder)
    defining_a_bot = [file for file in files if _DEFINES_A_BOT.search(read_code(file))]
    usual_stems = ("bot", folder.name.lower(), "main", "__init__")
    usually_named = [file for stem in usual_stems for file in files if file.stem.lower() == stem]
    for file in usually_named:
        if file.stem.lower() == "bot" or file in defining_a_bot:
            return file
    if len(defining_a_bot) == 1:
        return defining_a_bot[0]
    if usually_named:
        return usually_named[0]
    if len(files) == 1:
        return files[0]
    names = ", ".join(file.name for file in files)
    raise ZenvError(f"which of {names} is the bot? Call it bot.py")


def _run_in_its_folder(file: Path) -> ModuleType:
    """Run a file so that it can import its neighbours, both relatively and by plain name."""
    code = read_code(file)
    prepare_for(code)
    sys.path.insert(0, str(file.parent))
    package = ModuleType(_PACKAGE)
    package.__path__ = [str(file.parent)]
    sys.modules[_PACKAGE] = package
    try:
        return run_as_module(f"{_PACKAGE}._bot", file, code)
    except (Exception, SystemExit) as error:
        raise ZenvError(describe(error)) from error
