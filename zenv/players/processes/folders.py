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
    """A file or folder in `--bots`, which has not been run yet."""

    path: Path

    def load(self, name: str, setup: Setup) -> Agent:
        """Run its code. This changes `sys.path` for good, so call it in the bot's own process."""
        file = _main_file(self.path) if self.path.is_dir() else self.path
        bot = _find_bot(_run(file), file.name)
        if isinstance(bot, Policy):
            return PolicyAgent(name, setup, bot)
        if hasattr(bot, "turn") and not hasattr(bot, "act"):
            from zenv.players.zombiedice import ZombieDiceAgent

            return ZombieDiceAgent(name, setup, bot, {}, None)
        return PlainAgent(name, setup, bot)


def submissions(folder: StrPath) -> dict[str, Submission]:
    """By name, each .py file and each subfolder with one, unless it starts with `_` or `.`."""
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
    """A folder's .py files; if it has none, those one level down, as in an unpacked archive."""
    return sorted(folder.glob("[!.]*.[pP][yY]")) or sorted(folder.glob("[!._]*/[!.]*.[pP][yY]"))


def _main_file(folder: Path) -> Path:
    """The file that holds a folder's bot, judged by its name and by whether it defines one."""
    files = _python_files(folder)
    defining = [file for file in files if _DEFINES_A_BOT.search(read_bytes(file, MAX_TEXT_BYTES))]
    usual_stems = ("bot", folder.name.lower(), "main", "__init__")
    named = [file for stem in usual_stems for file in files if file.stem.lower() == stem]
    best_first = [
        *(file for file in named if file.stem.lower() == "bot" or file in defining),
        *(defining if len(defining) == 1 else ()),
        *named,
        *(files if len(files) == 1 else ()),
    ]
    if not best_first:
        names = ", ".join(file.name for file in files)
        raise ZenvError(f"which of {names} is the bot? Call it bot.py")
    return best_first[0]


def _run(file: Path) -> ModuleType:
    """Run a file so that it can import its neighbours, both relatively and by plain name."""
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


def _find_bot(module: ModuleType, file: str) -> object:
    """The module's `act`, or else its only bot class, or else its only `Policy`."""
    if hasattr(module, "act"):
        return module.act
    members = vars(module)
    found = _bot_classes(module) or [each for each in members.values() if isinstance(each, Policy)]
    if not found:
        raise ZenvError(f"{file} has no function act, and no class with an act or turn method")
    if len(found) > 1:
        names = ", ".join(name for name, each in members.items() if id(each) in map(id, found))
        raise ZenvError(f"{file} has several bots ({names}): choose one, with act = its name")
    return found[0]


def _bot_classes(module: ModuleType) -> list[Any]:
    """The module's classes that have `act` or `turn`, less any that is another one's base class.

    Classes defined in the module take precedence over imported ones, and `act` over `turn`.
    """
    classes = dict.fromkeys(filter(inspect.isclass, vars(module).values()))  # without aliases
    bots = [each for each in classes if hasattr(each, "act") or hasattr(each, "turn")]
    bots = [each for each in bots if each.__module__ == module.__name__] or bots
    bots = [each for each in bots if hasattr(each, "act")] or bots
    return [each for each in bots if not any(each in other.__mro__[1:] for other in bots)]
