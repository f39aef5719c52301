"""Finding the bots in a folder, and the bot in a file."""

import ast
import inspect
import re
import sys
import warnings
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import Any

from zenv.engine.setup import Setup
from zenv.errors import ZenvError, ZenvWarning
from zenv.players.agent import Agent
from zenv.players.plain import PlainAgent
from zenv.players.policy import Policy, PolicyAgent
from zenv.players.sources import describe, loading, member, read_code
from zenv.players.zombiedice_package import prepare_for
from zenv.support.checking import canonical_name
from zenv.support.paths import StrPath
from zenv.support.wording import printable

_PACKAGE = "zenv_submission"
_DEFINES_A_BOT = re.compile(rb"^\s*def (act|turn)\b|^act\s*=", re.MULTILINE)


@dataclass(frozen=True)
class Submission:
    """A file or folder in `--bots`, which has not been run yet."""

    path: Path
    member: str | None = None
    """The class to play, if its file has several."""

    @property
    def folder(self) -> Path:
        """The folder that it runs in: the one that holds its code."""
        with suppress(ZenvError):  # loading it will report that
            return self.main_file().parent
        return self.path

    def main_file(self) -> Path:
        return _main_file(self.path) if self.path.is_dir() else self.path

    def load(self, name: str, setup: Setup) -> Agent:
        """Run its code. This changes `sys.path` for good, so call it in the bot's own process."""
        module = _run(file := self.main_file())
        bot = (
            member(module, self.member, file.name) if self.member else _find_bot(module, file.name)
        )
        if isinstance(bot, Policy):
            return PolicyAgent(name, setup, bot)
        if hasattr(bot, "turn") and not hasattr(bot, "act"):
            from zenv.players.zombiedice import ZombieDiceAgent

            return ZombieDiceAgent(name, setup, bot, {}, None)
        return PlainAgent(name, setup, bot)


def submissions(
    folder: StrPath, taken: Collection[str] = ()
) -> tuple[dict[str, Submission], dict[str, str]]:
    """By name: the bots in a folder, and why each other entry was skipped.

    No name is one of `taken`. Entries that start with `_` or `.` are ignored.
    """
    try:
        entries = sorted(Path(folder).expanduser().absolute().iterdir())
    except OSError as error:
        raise ZenvError(f"bots: cannot read the folder {folder}: {error.strerror}") from None
    found: dict[str, Submission] = {}
    skipped = {}
    for path in (each for each in entries if not each.name.startswith(("_", "."))):
        full_name = printable(path.name.encode(errors="replace").decode())
        if reason := _reason_to_skip(path):
            skipped[full_name] = reason
            warnings.warn(f"{path} is left out: {reason}", ZenvWarning, 2)
            continue
        name = full_name if path.is_dir() else full_name[:-3]
        if canonical_name(name) in map(canonical_name, [*taken, *found]):
            name = f"{full_name}/" if path.is_dir() else full_name
        classes = _class_names(Submission(path))
        several = {f"{name}.{each}": Submission(path, each) for each in classes}
        found |= several if len(several) > 1 else {name: Submission(path)}
    if not found:
        raise ZenvError(f"bots: {folder} holds no .py file, and no folder with one")
    return found, skipped


def _reason_to_skip(path: Path) -> str | None:
    if path.is_dir():
        return None if _python_files(path) else "it holds no .py file"
    if (suffix := path.suffix.lower()) in (".zip", ".rar", ".7z", ".tar", ".gz", ".tgz"):
        return "it is an archive, so unpack it first"
    if suffix == ".ipynb":
        return "it is a notebook, so export it as a .py file first"
    return None if suffix == ".py" else "it is not a .py file"


def _class_names(submission: Submission) -> list[str]:
    """The bots that `_bot_classes` would find, read from the syntax tree so that no code runs."""
    try:
        with warnings.catch_warnings(action="ignore"):
            body = ast.parse(read_code(submission.main_file())).body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return []  # loading it will report that
    methods: dict[str, set[str]] = {}
    bases: set[str] = set()
    for node in (each for each in body if isinstance(each, ast.ClassDef)):
        bases.update(parents := [ast.unparse(base) for base in node.bases])
        inherited = ({"turn"} if "examples." in each else methods.get(each, ()) for each in parents)
        methods[node.name] = _defined_names(node.body).union(*inherited)
    with_act, with_turn = ([c for c in methods if name in methods[c]] for name in ("act", "turn"))
    return (
        []
        if "act" in _defined_names(body)
        else [c for c in with_act or with_turn if c not in bases]
    )


def _defined_names(body: list[ast.stmt]) -> set[str]:
    """The names of the functions and variables that these statements define."""
    functions = {node.name for node in body if isinstance(node, ast.FunctionDef)}
    assigned = (node.targets for node in body if isinstance(node, ast.Assign))
    return functions | {ast.unparse(target) for targets in assigned for target in targets}


def _python_files(folder: Path) -> list[Path]:
    """A folder's .py files; if it has none, those one level down, as in an unpacked archive."""
    return sorted(folder.glob("[!.]*.[pP][yY]")) or sorted(folder.glob("[!._]*/[!.]*.[pP][yY]"))


def _main_file(folder: Path) -> Path:
    """The file that holds a folder's bot, judged by its name and by whether it defines one."""
    files = _python_files(folder)
    defining = [file for file in files if _DEFINES_A_BOT.search(read_code(file))]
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
    code = read_code(file)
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
        raise ZenvError(
            f"{file} has several bots ({names}): choose one with a line such as act = MyBot"
        )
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
