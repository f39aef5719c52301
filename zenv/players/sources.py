"""Loading a user's Python code, by file or by module name."""

import contextvars
import hashlib
import importlib
import os
import signal
import sys
import traceback
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from pathlib import Path
from types import FrameType, ModuleType
from typing import Any

from zenv.errors import ZenvError
from zenv.players.neighbours import neighbours_in
from zenv.support.reading import MAX_TEXT_BYTES, decode, read_bytes
from zenv.support.signals import handling
from zenv.support.wording import printable, unknown

loading = contextvars.ContextVar("loading", default=False)
"""Whether a user's file or module is being run, to find a bot or a game in it."""
_running_bot = contextvars.ContextVar("running_bot", default="")


class SourceFile:
    """A file that has been run. It pickles as its text, so a worker needs no copy on disk."""

    def __init__(self, path: Path, code: bytes | None = None) -> None:
        self.path = path.absolute()
        self.folder = os.path.realpath(self.path.parent)
        self.code = read_code(path) if code is None else code
        digest = hashlib.sha256(bytes(self.path) + self.code).hexdigest()
        name = f"zenv_file_{digest[:16]}"  # so the same file with the same text runs only once
        if name not in sys.modules:
            with _importing(path, self.folder):
                run_as_module(name, self.path, self.code)
        self.module = sys.modules[name]

    def __reduce__(self) -> tuple[Any, ...]:
        return SourceFile, (self.path, self.code)


def run_as_module(name: str, path: Path, code: bytes) -> ModuleType:
    """Run a user's code as a new module, and return it. It stays in `sys.modules` if it succeeds.

    With a dotted `name`, its relative imports are from the package before the dot.
    """
    module = ModuleType(name)
    module.__file__ = str(path)
    module.__package__ = name.rpartition(".")[0] or None
    sys.modules[name] = module
    try:
        with _marked_as_loading():
            exec(compile(code, path, "exec"), vars(module))
    except BaseException:
        del sys.modules[name]
        raise
    return module


class running:
    """Surrounds calls of the bot `name`, which may import the modules beside its `file` late."""

    def __init__(self, name: str, file: SourceFile | None) -> None:
        self._name = name
        self._neighbours = neighbours_in(file.folder).activate() if file else None

    def __enter__(self) -> None:
        if self._neighbours:
            self._neighbours.__enter__()
        self._token = _running_bot.set(self._name)

    def __exit__(self, *_: object) -> None:
        _running_bot.reset(self._token)
        if self._neighbours:
            self._neighbours.__exit__(None, None, None)


def naming_stuck_bots() -> AbstractContextManager[None]:
    """Within this block, Ctrl-C first prints which bot is `running`, and at which of its lines.

    A bot in our own process has no time limit, so this is how a user finds one that is stuck.
    """
    usual_handler: Any = signal.getsignal(signal.SIGINT)

    def name_the_bot(number: int, frame: FrameType | None) -> None:
        name = _running_bot.get()
        if name:
            where = _last_users_line(traceback.extract_stack(frame))
            hint = "If it is stuck, press Ctrl-C again; --move-time makes such a bot forfeit"
            message = f"\nzenv: Ctrl-C came while {name} was choosing a move{where}. {hint}\n"
            with suppress(OSError):  # not print, which the bot may be in the middle of
                os.write(2, printable(message).encode())
        usual_handler(number, frame)

    return handling(signal.SIGINT, name_the_bot) if callable(usual_handler) else nullcontext()


def read_code(path: Path) -> bytes:
    """A Python file's bytes for `compile`. UTF-16, which PowerShell writes, becomes UTF-8."""
    code = read_bytes(path, MAX_TEXT_BYTES)
    is_utf_16 = b"\0" in code
    return decode(code, path).encode() if is_utf_16 else code


def import_module(name: str) -> ModuleType:
    """Import as `python` would from the current folder, which a console script leaves out."""
    with _importing(name, str(Path.cwd())), _marked_as_loading():
        return importlib.import_module(name)


def run(file_or_module: str) -> None:
    """Run a file or import a module for its side effects, as `--load` does."""
    if file_or_module.lower().endswith(".py"):
        SourceFile(Path(file_or_module))
    else:
        import_module(file_or_module)


def member(module: ModuleType, name: str, source: object) -> Any:
    """The module's attribute `name`. If it has none, the error lists what it could have meant."""
    if not hasattr(module, name):
        public = [
            key
            for key, value in vars(module).items()
            if callable(value) and not key.startswith("_")
        ]
        raise ZenvError(f"{source}: {unknown('name', name, public)}")
    return getattr(module, name)


@contextmanager
def _importing(source: object, folder: str) -> Iterator[None]:
    """Let the block import the modules in `folder`. Any failure is a `ZenvError` about `source`."""
    neighbours = neighbours_in(folder)
    neighbours.scan()
    try:
        with neighbours.activate():
            yield
    except (Exception, SystemExit) as error:
        raise ZenvError(f"cannot load {source}: {describe(error)}") from error


@contextmanager
def _marked_as_loading() -> Iterator[None]:
    token = loading.set(True)
    try:
        yield
    finally:
        loading.reset(token)


def describe(error: BaseException) -> str:
    """An exception from a user's code on one line, with the place in that code where it arose."""
    message = " ".join(str(error).split())
    where = _last_users_line(traceback.extract_tb(error.__traceback__))
    return printable(f"{type(error).__name__}: {message}{where}")


def _last_users_line(frames: traceback.StackSummary) -> str:
    """` (file.py, line 3)` for the innermost frame that is not zenv's or the import system's.

    It is empty if there is no such frame.
    """
    zenv_folder = f"{Path(__file__).parents[1]}{os.sep}"
    importlib_folder = str(Path(importlib.__file__).parent)
    for frame in reversed(frames):
        if not frame.filename.startswith((zenv_folder, importlib_folder, "<frozen")):
            return f" ({Path(frame.filename).name}, line {frame.lineno})"
    return ""


def is_model(thing: object) -> bool:
    """Whether it is a Stable-Baselines3 algorithm or policy. This must not import that library."""
    if "stable_baselines3" not in sys.modules:
        return False
    return hasattr(getattr(thing, "policy", thing), "obs_to_tensor")
