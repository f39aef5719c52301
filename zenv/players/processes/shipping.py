"""A bot's files, packed up for a machine that does not have them."""

import ast
import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from zenv.errors import ZenvError
from zenv.support.files import MAX_TEXT_BYTES, exists, read_bytes

MAX_BYTES, MAX_FILES = 256 << 20, 10_000


@dataclass(frozen=True)
class Parcel:
    files: dict[Path, tuple[bytes, int]]
    """By absolute path, the contents and the mode."""

    @classmethod
    def of(cls, paths: Iterable[Path], owner: str) -> "Parcel":
        """These files and folders, with the helpers of each file."""
        files: dict[Path, tuple[bytes, int]] = {}
        pending, size = [path.absolute() for path in paths], 0
        seen = set(pending)
        while pending:
            if (path := pending.pop()).is_dir():
                found = [
                    each for each in path.iterdir() if not each.name.startswith((".", "__pyc"))
                ]
            elif path.is_file():
                files[path] = read_bytes(path, MAX_BYTES), path.stat().st_mode
                found, size = list(_helpers(path, files[path][0])), size + len(files[path][0])
            else:
                continue
            pending += set(found) - seen
            seen.update(found)
            if size > MAX_BYTES or len(seen) > MAX_FILES:
                limit = f"{MAX_BYTES >> 20} MiB or {MAX_FILES:,} files"
                raise ZenvError(f"{owner} has more than {limit}, which is too much to send")
        return cls(files)

    def unpack(self) -> Path:
        """A new temporary folder, which stands for the sender's root: see `moved`."""
        root = Path(tempfile.mkdtemp(prefix="zenv-bot-"))
        for path, (content, mode) in self.files.items():
            (copy := moved(path, root)).parent.mkdir(parents=True, exist_ok=True)
            copy.write_bytes(content)
            copy.chmod(mode & 0o700 | 0o600)
        return root


def moved(path: Path, root: Path | None) -> Path:
    """Where an absolute path is to be found, once a parcel has been unpacked at `root`, if any."""
    return root / path.relative_to(path.anchor) if root else path


def _helpers(file: Path, content: bytes) -> Iterator[Path]:
    """The neighbours that Python code imports or names. Of other code, those of the same type."""
    if file.suffix.lower() != ".py":
        yield from file.parent.glob(f"*{file.suffix}") if file.suffix else ()
        return
    try:
        nodes = list(ast.walk(ast.parse(content[:MAX_TEXT_BYTES])))
    except (SyntaxError, ValueError, RecursionError):  # it will be blamed when it is loaded
        return
    for node in nodes:
        if isinstance(node, ast.Import | ast.ImportFrom):
            module = getattr(node, "module", None)
            names = [module] if module else [alias.name for alias in node.names]
            for name in {name.partition(".")[0] for name in names} - {"zenv"}:
                yield from (file.with_name(name), file.with_name(f"{name}.py"))
        elif isinstance(node, ast.Constant) and _is_beside(file, node.value):
            yield file.parent / str(node.value)


def _is_beside(file: Path, name: object) -> bool:
    is_relative = isinstance(name, str) and name[:1].isalnum() and ".." not in name
    return is_relative and exists(file.parent / str(name))
