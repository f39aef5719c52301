"""Loading a user's Python code, by file or by module name."""

import contextvars
import functools
import hashlib
import importlib
import os
import signal
import site
import sys
import sysconfig
import traceback
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from pathlib import Path
from types import FrameType, ModuleType
from typing import Any

from zenv.errors import ZenvError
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
        name = f"zenv_file_{hashlib.sha256(bytes(self.path) + self.code).hexdigest()[:16]}"
        if name not in sys.modules:
            module = sys.modules[name] = ModuleType(name)
            module.__file__ = str(self.path)
            try:
                with _importing(path, self.folder):
                    exec(compile(self.code, self.path, "exec"), vars(module))
            except BaseException:
                del sys.modules[name]
                raise
        self.module = sys.modules[name]

    def __reduce__(self) -> tuple[Any, ...]:
        return SourceFile, (self.path, self.code)


@contextmanager
def running(name: str, file: SourceFile | None) -> Iterator[None]:
    """Surrounds calls of the bot `name`, which may import the modules beside its `file` late."""
    token = _running_bot.set(name)
    try:
        with _folder(file.folder).activate() if file else nullcontext():
            yield
    finally:
        _running_bot.reset(token)


def naming_stuck_bots() -> AbstractContextManager[None]:
    """Within this block, Ctrl-C first names the bot that is `running`, which nothing can time."""
    usual: Any = signal.getsignal(signal.SIGINT)

    def name_it(number: int, frame: FrameType | None) -> None:
        if name := _running_bot.get():
            where = _last_users_line(traceback.extract_stack(frame))
            hint = "If it is stuck, press Ctrl-C again; --move-time makes such a bot forfeit"
            message = f"\nzenv: Ctrl-C came while {name} was choosing a move{where}. {hint}\n"
            with suppress(OSError):  # not print, which the bot may be in the middle of
                os.write(2, printable(message).encode())
        usual(number, frame)

    return handling(signal.SIGINT, name_it) if callable(usual) else nullcontext()


def read_code(path: Path) -> bytes:
    """A Python file for `compile`, which reads any encoding but UTF-16, as PowerShell writes it."""
    code = read_bytes(path, MAX_TEXT_BYTES)
    return decode(code, path).encode() if b"\0" in code else code


def import_module(name: str) -> ModuleType:
    """Import as `python` would from the current folder, which a console script leaves out."""
    with _importing(name, str(Path.cwd())):
        return importlib.import_module(name)


def run(file_or_module: str) -> None:
    """Run a file or import a module for its side effects, as `--load` does."""
    if file_or_module.lower().endswith(".py"):
        SourceFile(Path(file_or_module))
    else:
        import_module(file_or_module)


def member(module: ModuleType, name: str, source: object) -> Any:
    if not hasattr(module, name):
        public = [key for key, value in vars(module).items() if callable(value) and key[0] != "_"]
        raise ZenvError(f"{source}: {unknown('name', name, public)}")
    return getattr(module, name)


@contextmanager
def _importing(source: object, path: str) -> Iterator[None]:
    (folder := _folder(path)).scan()
    token = loading.set(True)
    try:
        with folder.activate():
            yield
    except (Exception, SystemExit) as error:
        raise ZenvError(f"cannot load {source}: {describe(error)}") from error
    finally:
        loading.reset(token)


class _Folder:
    """The modules beside a bot.

    Python keeps one module under each name, but two bots may each have a `helper.py`. So while a
    bot runs, its own modules replace any others of the same names in `sys.modules`.
    """

    def __init__(self, path: str) -> None:
        self._path = path
        self._own: dict[str, ModuleType] = {}
        self.scan()

    def scan(self) -> None:
        self._names: set[str] = set()
        with suppress(OSError):  # a worker has the file's text, and not its folder
            entries = Path(self._path).iterdir()
            self._names = {each.stem for each in entries if each.suffix in ("", ".py")} - {"zenv"}

    @contextmanager
    def activate(self) -> Iterator[None]:
        """Put the folder first on `sys.path`, and its modules in place of any namesakes."""
        clashes = [name for name in sys.modules.keys() & self._names if self._is_foreign(name)]
        displaced = _remove_modules(clashes)
        sys.modules.update({n: m for n, m in self._own.items() if n.split(".")[0] in clashes})
        sys.path.insert(0, self._path)
        try:
            yield
        finally:
            sys.path.remove(self._path)
            self._own.update(_remove_modules(clashes))
            sys.modules.update(displaced)

    def _is_foreign(self, name: str) -> bool:
        """Whether the module that is loaded under this name is a user's, from another folder."""
        files = (getattr(sys.modules[each], "__file__", None) for each in _with_submodules(name))
        file = str(next(filter(None, files), ""))  # a package may have no __init__.py
        return bool(file) and _belongs_elsewhere(file, self._path, name)


@functools.cache
def _folder(path: str) -> _Folder:
    return _Folder(path)


@functools.cache
def _belongs_elsewhere(file: str, folder: str, name: str) -> bool:
    """Whether `file` is neither an installed module, nor part of the module `name` in `folder`."""
    installed = sysconfig.get_path("stdlib"), site.getusersitepackages(), *site.getsitepackages()
    places = [Path(folder, name), Path(folder, f"{name}.py"), *map(Path, installed)]
    return not any(Path(file).resolve().is_relative_to(place.resolve()) for place in places)


def _with_submodules(name: str) -> Iterator[str]:
    """A loaded module's name, and those of the modules within it."""
    if name in sys.modules:
        yield name
        if hasattr(sys.modules[name], "__path__"):
            yield from [each for each in list(sys.modules) if each.startswith(f"{name}.")]


def _remove_modules(names: list[str]) -> dict[str, ModuleType]:
    return {each: sys.modules.pop(each) for name in names for each in list(_with_submodules(name))}


def describe(error: BaseException) -> str:
    """An exception from a user's code on one line, with the place in that code where it arose."""
    where = _last_users_line(traceback.extract_tb(error.__traceback__))
    return printable(f"{type(error).__name__}: {' '.join(str(error).split())}{where}")


def _last_users_line(frames: traceback.StackSummary) -> str:
    """` (file.py, line 3)` for the innermost frame that is not zenv's or the import system's."""
    ours = (f"{Path(__file__).parents[1]}{os.sep}", "<frozen", str(Path(importlib.__file__).parent))
    theirs = [frame for frame in frames if not frame.filename.startswith(ours)]
    return f" ({Path(theirs[-1].filename).name}, line {theirs[-1].lineno})" if theirs else ""
