"""Finding the bots in a folder, and the bot in a file."""

import inspect
import re
import sys
import warnings
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import Any

from zenv.engine.setup import Setup
from zenv.errors import ZenvError, ZenvWarning, printable
from zenv.players.agent import Agent
from zenv.players.plain import PlainAgent
from zenv.players.policy import Policy, PolicyAgent
from zenv.players.sources import describe, loading
from zenv.players.zombiedice_package import prepare_for
from zenv.support.files import MAX_TEXT_BYTES, StrPath, read_bytes

_PACKAGE = "zenv_submission"
_DEFINES_A_BOT = re.compile(rb"^\s*def (act|turn)\b|^act\s*=", re.MULTILINE)


@dataclass(frozen=True)
class Submission:
    """A file or folder in which a bot is yet to be found."""

    path: Path

    def load(self, name: str, setup: Setup) -> Agent:
        """Run its code. That changes `sys.path` for good, so it is for the bot's own process."""
        file = _main_file(self.path) if self.path.is_dir() else self.path
        bot = _find_bot(_run(file), file.name)
        if isinstance(bot, Policy):
            return PolicyAgent(name, setup, bot)
        if hasattr(bot, "turn") and not hasattr(bot, "act"):
            from zenv.players.zombiedice import ZombieDiceAgent

            return ZombieDiceAgent(name, setup, bot, {}, None)
        return PlainAgent(name, setup, bot)


def submissions(folder: StrPath) -> dict[str, Submission]:
    """By name, each .py file and each subfolder with one. A leading `_` or `.` leaves it out."""
    try:
        entries = sorted(Path(folder).expanduser().absolute().iterdir())
    except OSError as error:
        raise ZenvError(f"bots: cannot read the folder {folder}: {error.strerror}") from None
    found: dict[str, Submission] = {}
    for path in entries:
        if path.name.startswith(("_", ".")):
            continue
        if path.is_dir() and not _python_files(path):
            warnings.warn(f"{path} holds no .py file, and is left out", ZenvWarning, 2)
        elif path.is_dir() or path.suffix.lower() == ".py":
            name = path.name if path.is_dir() or path.stem in found else path.stem
            found[printable(name.encode(errors="replace").decode())] = Submission(path)
    if not found:
        raise ZenvError(f"bots: {folder} holds no .py file, and no folder with one")
    return found


def _python_files(folder: Path) -> list[Path]:
    """Those at its top, or else in the one folder that it wraps, as an unpacked archive does."""
    return sorted(folder.glob("[!.]*.[pP][yY]")) or sorted(folder.glob("[!._]*/[!.]*.[pP][yY]"))


def _main_file(folder: Path) -> Path:
    files = _python_files(folder)
    defining = [file for file in files if _DEFINES_A_BOT.search(read_bytes(file, MAX_TEXT_BYTES))]
    usual = ("bot", folder.name.lower(), "main", "__init__")
    named = [file for stem in usual for file in files if file.stem.lower() == stem]
    if named and named[0].stem.lower() == "bot":
        return named[0]
    if likeliest := [file for file in named if file in defining] or (
        len(defining) == 1 and defining
    ):
        return likeliest[0]
    if named or len(files) == 1:
        return (named or files)[0]
    names = ", ".join(file.name for file in files)
    raise ZenvError(f"which of {names} is the bot? Call it bot.py")


def _run(file: Path) -> ModuleType:
    """As a module of a package, and with its folder on the path, so both kinds of import work."""
    code = read_bytes(file, MAX_TEXT_BYTES)
    prepare_for(code)
    sys.path.insert(0, str(file.parent))
    sys.modules[_PACKAGE] = ModuleType(_PACKAGE)
    sys.modules[_PACKAGE].__path__ = [str(file.parent)]
    module = sys.modules[f"{_PACKAGE}._bot"] = ModuleType(f"{_PACKAGE}._bot")
    module.__file__, module.__package__ = str(file), _PACKAGE
    token = loading.set(True)
    try:
        exec(compile(code, file, "exec"), vars(module))
    except (Exception, SystemExit) as error:
        raise ZenvError(describe(error)) from error
    finally:
        loading.reset(token)
    return module


def _find_bot(module: ModuleType, file: str) -> Any:
    if hasattr(module, "act"):
        return module.act
    things = list(vars(module).values())
    classes = {
        each: None
        for each in things
        if inspect.isclass(each) and (hasattr(each, "act") or hasattr(each, "turn"))
    }
    own = [each for each in classes if each.__module__ == module.__name__] or list(classes)
    own = [each for each in own if hasattr(each, "act")] or own
    leaves = [each for each in own if not any(each in other.__mro__[1:] for other in own)]
    found: list[Any] = [*leaves] or [each for each in things if isinstance(each, Policy)]
    if not found:
        raise ZenvError(f"{file} has no function act, and no class with an act or turn method")
    if len(found) > 1:
        names = ", ".join(name for name, each in vars(module).items() if id(each) in map(id, found))
        raise ZenvError(f"{file} has several bots ({names}): choose one, with act = its name")
    return found[0]
