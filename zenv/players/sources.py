"""Loading a user's Python code, by file or by module name."""

import hashlib
import importlib
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType
from typing import Any

from zenv.errors import ZenvError, unknown
from zenv.files import MAX_TEXT_BYTES, read_bytes


class SourceFile:
    """A file that has been run. It pickles as its text, so a worker needs no copy on disk."""

    def __init__(self, path: Path, code: bytes | None = None) -> None:
        self.path = path.absolute()
        self.code = read_bytes(path, MAX_TEXT_BYTES) if code is None else code
        name = f"zenv_file_{hashlib.sha256(bytes(self.path) + self.code).hexdigest()[:16]}"
        if name not in sys.modules:
            module = sys.modules[name] = ModuleType(name)
            module.__file__ = str(self.path)
            try:
                with _importing(path, self.path.parent):
                    exec(compile(self.code, self.path, "exec"), vars(module))
            except BaseException:
                del sys.modules[name]
                raise
        self.module = sys.modules[name]

    def __reduce__(self) -> tuple[Any, ...]:
        return SourceFile, (self.path, self.code)


def import_module(name: str) -> ModuleType:
    """Import as `python` would from the current folder, which a console script leaves out."""
    with _importing(name, Path.cwd()):
        return importlib.import_module(name)


def run(file_or_module: str) -> None:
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
def _importing(source: object, folder: Path) -> Iterator[None]:
    sys.path.insert(0, str(folder))
    try:
        yield
    except (Exception, SystemExit) as error:
        raise ZenvError(f"cannot load {source}: {describe(error)}") from error
    finally:
        sys.path.remove(str(folder))


def describe(error: BaseException) -> str:
    """An exception from a user's code, with the last line of theirs that it came through."""
    package = Path(__file__).parents[1]
    frames = traceback.extract_tb(error.__traceback__)
    ours = (str(package), "<frozen", str(Path(importlib.__file__).parent))
    theirs = [frame for frame in frames if not frame.filename.startswith(ours)]
    where = f" ({Path(theirs[-1].filename).name}, line {theirs[-1].lineno})" if theirs else ""
    return f"{type(error).__name__}: {' '.join(str(error).split())}{where}"
