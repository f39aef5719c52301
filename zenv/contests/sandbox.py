"""What a confined bot may read and write. `confine.py` then holds it to that."""

import functools
import glob
import json
import subprocess
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

from zenv.contests.messages import GameSource
from zenv.engine._numba.build import source_files
from zenv.engine.game import Game
from zenv.errors import ZenvError
from zenv.support.locations import cache_root, shipped
from zenv.support.paths import StrPath

_CONFINE = [sys.executable, "-P", str(Path(__file__).with_name("confine.py"))]
_PARTS_OF_A_PREFIX = ("bin", "sbin", "lib", "lib32", "lib64", "libexec", "share", "include")
_SYSTEM_FILES = (
    "/nix/store",
    "/etc/ld.so.*",
    "/etc/alternatives",
    "/etc/localtime",
    "/etc/passwd",
    "/etc/group",
    "/etc/nsswitch.conf",
    "/etc/mime.types",
    "/etc/ssl/openssl.cnf",
    "/etc/fonts",
    "/etc/java*",
    "/etc/perl",
    "/etc/python3*",
    "/etc/R",
    "/proc/cpuinfo",
    "/proc/meminfo",
    "/proc/stat",
    "/proc/vmstat",
    "/sys/devices/system/cpu",
    "/dev/zero",
    "/dev/random",
    "/dev/urandom",
)
"""What programs read as they start. The rest of /etc and /proc tells of other people's work."""


def require_sandbox(bots: Path) -> None:
    """Raise unless this system can confine the bots in this file or folder."""
    cause = _why_unavailable()
    for folder in _installed():
        if bots.resolve().is_relative_to(folder.resolve()):
            cause = f"they lie in {folder}, which every bot may read"
    if cause:
        raise ZenvError(
            f"cannot confine the bots: {cause}. If you trust them with your files, use "
            "--no-sandbox (in Python, sandbox=False)"
        )


@functools.cache
def _why_unavailable() -> str | None:
    if sys.platform != "linux":
        return "that needs Linux"
    rules = json.dumps({"readable": [], "listable": [], "writable": []})
    trial = subprocess.run([*_CONFINE, rules], capture_output=True, text=True)
    return trial.stderr.strip().rpartition("\n")[2] or "it failed" if trial.returncode else None


def wrapper(game: Game, source: GameSource, root: Path, writable: Sequence[Path]) -> list[str]:
    """A command that confines the one which follows it. The bot may read all of `root`."""
    compiled_and_solved = [cache_root() / "code", cache_root() / "solved"]
    game_folder = Path(source.file).parent if source.file else source.folder
    game_files = list(_game_files(game, source)) if game_folder else []
    rules: dict[str, Sequence[StrPath]] = {
        "readable": [root, *_installed(), *compiled_and_solved, *game_files],
        "listable": [game_folder] if game_folder else [],  # importing lists it
        "writable": [*writable, "/dev/null"],
    }
    absolute = {kind: [str(Path(path).absolute()) for path in rules[kind]] for kind in rules}
    return [*_CONFINE, json.dumps(absolute)]


def library_folders() -> list[str]:
    """The entries of `sys.path` that hold installed packages, and not somebody's own work."""
    return [entry for entry in sys.path if Path(entry).name in ("site-packages", "dist-packages")]


def _installed() -> list[Path]:
    """The system's programs and libraries, Python's, and zenv."""
    prefixes = dict.fromkeys(["/", "/usr", "/usr/local", sys.base_prefix, sys.prefix])
    return [
        *(Path(prefix, part) for prefix in prefixes for part in _PARTS_OF_A_PREFIX),
        Path(sys.prefix, "pyvenv.cfg"),
        *map(Path, library_folders()),
        *(Path(path) for pattern in _SYSTEM_FILES for path in glob.glob(pattern)),  # noqa: PTH207
        Path(__file__).parents[1],
        shipped("agents"),
        shipped("configs"),
    ]


def _game_files(game: Game, source: GameSource) -> Iterator[Path]:
    """The files of a user's own game, which a bot's process must load too."""
    yield from source_files(game)
    yield from filter(None, [game.rules_file, *game.house_files.values()])
    if source.folder:
        *packages, _ = game.start.__module__.split(".")
        for depth in range(1, len(packages) + 1):
            yield Path(source.folder, *packages[:depth], "__init__.py")
