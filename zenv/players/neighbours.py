"""The modules that lie beside a user's file, and which that file may import by their plain names.

Python keeps one module under each name, but two bots may each have a `helper.py`. So while a bot
runs, its own modules replace any others of the same names in `sys.modules`.
"""

import functools
import site
import sys
import sysconfig
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from types import ModuleType
from typing import Any, cast


class Neighbours:
    """The modules in one folder."""

    def __init__(self, folder: str) -> None:
        self._folder = folder
        self._put_aside: dict[str, ModuleType] = {}  # ours, while namesakes have their places
        self.scan()

    def scan(self) -> None:
        """Note the names of the modules and packages that the folder holds now."""
        self.names: set[str] = set()
        with suppress(OSError):  # a worker has the file's text, and not its folder
            entries = Path(self._folder).iterdir()
            self.names = {entry.stem for entry in entries if entry.suffix in ("", ".py")}
        self.names.discard("zenv")

    @contextmanager
    def activate(self) -> Iterator[None]:
        """Put the folder first on `sys.path`, and its modules in place of any namesakes."""
        loaded_names = sys.modules.keys() & self.names
        clashes = [name for name in loaded_names if self._is_foreign(name)]
        displaced = _remove_modules(clashes)
        for name, module in self._put_aside.items():
            top_level_name = name.partition(".")[0]
            if top_level_name in clashes:
                sys.modules[name] = module
        sys.path.insert(0, self._folder)
        try:
            yield
        finally:
            sys.path.remove(self._folder)
            self._put_aside.update(_remove_modules(clashes))
            sys.modules.update(displaced)

    def _is_foreign(self, name: str) -> bool:
        """Whether the module that is loaded under this name is a user's, from another folder."""
        for each in _with_submodules(name):  # a package may have no __init__.py, and so no file
            file = getattr(sys.modules[each], "__file__", None)
            if file:
                return _belongs_elsewhere(str(file), self._folder, name)
        return False


@contextmanager
def all_at_once(folders: Collection[str]) -> Iterator[None]:
    """For bots that run at the same time. None may then import a module that has a namesake."""
    if len(folders) == 1:
        with neighbours_in(*folders).activate():
            yield
        return
    counts = Counter(name for folder in folders for name in neighbours_in(folder).names)
    shared = [name for name, count in counts.items() if count > 1 and not _is_installed(name)]
    displaced = _remove_modules(shared)
    sys.modules.update(cast(Any, dict.fromkeys(shared)))  # None makes the import fail
    sys.path[:0] = folders
    try:
        yield
    finally:
        for folder in folders:
            sys.path.remove(folder)
        for name in shared:
            del sys.modules[name]
        sys.modules.update(displaced)


def _is_installed(name: str) -> bool:
    """Whether a loaded module of this name is Python's own or a library's."""
    file = getattr(sys.modules.get(name), "__file__", None)
    return name in sys.stdlib_module_names or bool(file and not _belongs_elsewhere(file, "", "?"))


@functools.cache
def neighbours_in(folder: str) -> Neighbours:
    """The one `Neighbours` of a folder."""
    return Neighbours(folder)


@functools.cache
def _belongs_elsewhere(file: str, folder: str, name: str) -> bool:
    """Whether `file` is neither an installed module, nor part of the module `name` in `folder`."""
    installed = [sysconfig.get_path("stdlib"), site.getusersitepackages(), *site.getsitepackages()]
    homes = [Path(folder, name), Path(folder, f"{name}.py"), *map(Path, installed)]
    return not any(Path(file).resolve().is_relative_to(home.resolve()) for home in homes)


def _with_submodules(name: str) -> Iterator[str]:
    """Yield a loaded module's name, and then those of the loaded modules within it."""
    if name not in sys.modules:
        return
    yield name
    is_package = hasattr(sys.modules[name], "__path__")
    if is_package:
        yield from [each for each in list(sys.modules) if each.startswith(f"{name}.")]


def _remove_modules(names: list[str]) -> dict[str, ModuleType]:
    """Take these modules and their submodules out of `sys.modules`, and return them by name."""
    removed = {}
    for name in names:
        for each in list(_with_submodules(name)):
            removed[each] = sys.modules.pop(each)
    return removed
