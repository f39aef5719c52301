"""Which files belong to a bot: those that go into its private copy, or to a Ray worker."""

import itertools
import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from zenv.errors import ZenvError
from zenv.support.reading import MAX_TEXT_BYTES

MAX_BYTES = 256 << 20
MAX_FILES = 10_000

_QUOTED = re.compile(r"""["'`]([^"'`\n\0]{1,200})["'`]""")
_FILE_NAME = re.compile(r"(?<![\w./-])[\w./-]{1,200}\.\w{1,20}\b")
_IMPORT_LINE = re.compile(r"(?m)^\s*(?:from|import) (.*)")
_CODE_SUFFIXES = (".py", ".js", ".mjs", ".cjs", ".ts", ".rb", ".pl", ".lua", ".r", ".jl", ".sh")


def within_limits(files: Iterable[Path], owner: object) -> list[Path]:
    """The files, each once. Too many or too large are refused."""
    found = list(dict.fromkeys(itertools.islice(files, MAX_FILES + 1)))
    if len(found) > MAX_FILES or sum(file.stat().st_size for file in found) > MAX_BYTES:
        limit = f"{MAX_BYTES >> 20} MiB or {MAX_FILES:,} files"
        raise ZenvError(f"{owner} has more than {limit}, which is too much to copy")
    return found


def files_under(path: Path) -> Iterator[Path]:
    """The readable files at or under `path`, without hidden ones and bytecode caches.

    A link within it counts only if it leads to one of those files, or it could fetch any other.
    """
    if path.is_file() and os.access(path, os.R_OK):
        yield path
    real_root = path.resolve()
    for folder, subfolders, names in os.walk(path):  # which enters no linked folder
        subfolders[:] = sorted(name for name in subfolders if not _is_left_out(name))
        for name in sorted(names):
            file = Path(folder, name)
            is_inside = Path(os.path.realpath(file)).is_relative_to(real_root)
            if not _is_left_out(name) and is_inside and file.is_file() and os.access(file, os.R_OK):
                yield file


def _is_left_out(name: str) -> bool:
    return name.startswith(".") or name == "__pycache__"


def needed_by(files: Iterable[Path], working_folder: Path) -> Iterator[Path]:
    """Some files, and all that their code imports or names, beside them or in the folder."""
    waiting = list(files)
    seen = set(waiting)
    while waiting:
        file = waiting.pop()
        yield file
        if not _is_code(file):
            continue
        for name in _names_in(file):
            for folder in {file.parent, working_folder}:
                path = Path(os.path.normpath(folder / name))
                is_below = folder in path.parents and not _is_left_out(path.name)
                if is_below and os.path.exists(path):  # noqa: PTH110 (Path's raises for odd names)
                    new = set(itertools.islice(files_under(path), MAX_FILES + 1)) - seen
                    seen |= new
                    waiting += sorted(new)


def _is_code(file: Path) -> bool:
    is_script = file.suffix.lower() in _CODE_SUFFIXES or os.access(file, os.X_OK)
    return is_script and file.stat().st_size <= MAX_TEXT_BYTES


def _names_in(file: Path) -> set[str]:
    """The paths that some code may mean: what it imports or quotes, and words like `data.csv`."""
    code = file.read_text(errors="replace")
    lines = _IMPORT_LINE.findall(code) if file.suffix.lower() == ".py" else []
    imported = {word for line in lines for word in re.findall(r"\w+", line.partition("#")[0])}
    names = imported | set(_QUOTED.findall(code))
    return names | {name + file.suffix for name in names} | set(_FILE_NAME.findall(code))
