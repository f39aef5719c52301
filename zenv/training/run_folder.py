"""The folder of a run, of several seeds, of a study or of a tracked run: its files and its lock."""

import datetime
import json
import platform
import shlex
import sys
import warnings
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from importlib import metadata
from pathlib import Path, PureWindowsPath
from typing import Annotated, Any, NamedTuple, Self

import pydantic
from filelock import FileLock, Timeout

import zenv
from zenv.errors import ZenvError, ZenvWarning
from zenv.players.stored import POLICY_FILE
from zenv.support import folder_kinds
from zenv.support.checking import Between, Checked, check_name, check_version, one_of
from zenv.support.documents import parse_json, write_yaml
from zenv.support.folder_kinds import FolderKind, how_to_resume, kind_of, wrong_kind
from zenv.support.paths import StrPath, exists
from zenv.support.reading import MAX_TEXT_BYTES, read_text
from zenv.support.wording import brief
from zenv.support.writing import is_draft, write
from zenv.training.config import MAX_SEED, Config, Games, Opponent
from zenv.training.presets import explicit_defaults, load_config

RUN_VERSION = 1
TRACKING_VERSION = 2

_LOCK = ".lock"


class Tracking(Checked):
    """`tracker.json`, which a tracked run has in place of a config."""

    version: Annotated[int, Between(1, TRACKING_VERSION)] = TRACKING_VERSION
    method: Annotated[str, pydantic.BeforeValidator(check_name)]
    game: str
    options: dict[str, Any]
    opponent: str | None  # None in a co-operative game
    task: str | None = None  # of the benchmark, which also fixes any teammate and varied options
    encoding: str | None = None  # of the agents that were measured, if they have one
    reward: Annotated[str, one_of("win", "shaped")] | None = None  # as the user has declared it
    seed: Annotated[int, Between(0, MAX_SEED)]
    games: Games  # in each measurement
    finished: bool = False


class RunFolder:
    """Whoever writes to a folder holds its lock. Readers need none, since writes are atomic."""

    def __init__(self, path: StrPath) -> None:
        path = Path(path)
        self.path = path
        self.config = path / folder_kinds.CONFIG_FILE
        self.tracking = path / folder_kinds.TRACKER_FILE
        self.study = path / folder_kinds.STUDY_FILE
        self.origin = path / "run.json"
        self.policy = path / POLICY_FILE
        self.model = path / "model.zip"
        self.checkpoint = path / "checkpoint.safetensors"
        self.metrics = path / "metrics.csv"
        self.pending_metrics = path / "metrics.pending.csv"
        self.curve = path / "learning-curve.png"
        self.imitation = path / "imitation.safetensors"
        self.results = path / "results.json"

    @property
    def kind(self) -> FolderKind | None:
        return kind_of(self.path)

    @property
    def latest_metrics(self) -> Path:
        """`metrics.csv`, or the file that has its rows while another program holds it open."""
        return self.pending_metrics if self.pending_metrics.exists() else self.metrics

    @classmethod
    def existing(cls, path: StrPath, kind: FolderKind) -> Self:
        """The folder at `path`. One of any other kind is refused, and is not touched."""
        folder = cls(path)
        if folder.kind is not kind:
            raise wrong_kind(folder.path, kind.value)
        return folder

    @classmethod
    @contextmanager
    def create(cls, out: StrPath | None, name: str) -> Iterator[Self]:
        """Make a `new_folder`, and yield it with its lock held."""
        folder = cls(new_folder(out, name))
        with folder.locked():
            require_unused(folder.path)  # again: another process may have had the lock first
            yield folder

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Keep other writers out. The system releases the lock even if this process is killed."""
        lock = FileLock(self.path.absolute() / _LOCK, timeout=0, thread_local=False)
        try:
            lock.acquire()
        except Timeout:
            raise ZenvError(f"{self.path} is in use by another training process") from None
        except OSError as error:
            raise ZenvError(f"cannot write to {self.path}: {error.strerror}") from None
        try:
            yield
        finally:
            lock.release()

    def begin(self, settings: Config | Tracking) -> None:
        """Write the settings of what is about to run, and `run.json`."""
        libraries = ["gymnasium", "numba", "numpy"]
        if isinstance(settings, Config):
            libraries += ["sb3-contrib", "stable-baselines3", "torch"]
        origin = {
            "version": RUN_VERSION,
            "command": shlex.join([Path(sys.argv[0]).name, *sys.argv[1:]]),
            "started": datetime.datetime.now().astimezone().isoformat(timespec="seconds"),
            "platform": platform.platform(),
            "versions": _versions(libraries),
        }
        self.write_settings(settings)
        write(self.origin, json.dumps(origin, indent=2) + "\n")

    def write_settings(self, settings: Config | Tracking) -> None:
        if isinstance(settings, Config):
            write_yaml(self.config, settings.model_dump(mode="json"))
        else:
            text = settings.model_dump_json(indent=2) + "\n"
            write(self.tracking, text, MAX_TEXT_BYTES)

    def write_results(self, results: Mapping[str, object]) -> None:
        write(self.results, json.dumps(results, indent=2) + "\n")

    def read_config(self, steps: int | None = None) -> Config:
        """The config to resume with, which the user may have edited. `steps` replaces its own."""
        stored = load_config(self.config)
        steps = stored.steps if steps is None else steps
        opponents = [
            Opponent(agent=self.relocated(opponent.agent), weight=opponent.weight)
            for opponent in stored.opponents
        ]
        stored = stored.changed({"opponents": opponents})
        return stored.changed(explicit_defaults(stored) | {"steps": steps})

    def relocated(self, opponent: str) -> str:
        """A stored opponent's name; but the run's own imitation is where the folder is now."""
        is_imitation = PureWindowsPath(opponent).name == self.imitation.name  # either separator
        return (
            str(self.imitation.absolute()) if is_imitation and exists(self.imitation) else opponent
        )

    def read_tracking(self) -> Tracking:
        data = read_json(self.tracking)
        check_version(data, "tracked run", TRACKING_VERSION, self.tracking)
        return Tracking.check(data, self.tracking)


def _versions(libraries: Iterable[str]) -> dict[str, str]:
    """The versions of zenv, of Python, and of those of the libraries that are installed."""
    versions = {"zenv": zenv.__version__, "python": platform.python_version()}
    for name in libraries:
        with suppress(metadata.PackageNotFoundError):  # as in a light install
            versions[name] = metadata.version(name)
    return versions


@contextmanager
def skipping_if_open(path: Path) -> Iterator[None]:
    """Only warn if the block cannot replace `path`, as on Windows while a program has it open."""
    try:
        yield
    except ZenvError as error:
        if not (isinstance(error.__cause__, PermissionError) and path.exists()):
            raise
        message = f"{path} is not up to date: close the program that has it open"
        warnings.warn(message, ZenvWarning, stacklevel=1)


def read_json(path: Path) -> Any:
    return parse_json(read_text(path), path)


def require_unused(path: Path) -> None:
    """Refuse a folder with files in it, other than the lock or draft that a killed process left."""
    kind = kind_of(path)
    if kind:
        raise ZenvError(f"{path} already exists, and holds {kind.value}. {how_to_resume(path)}")
    if exists(path) and not _is_empty_but_for_leftovers(path):
        raise ZenvError(f"{path} already exists: choose a new or empty folder")


def _is_empty_but_for_leftovers(path: Path) -> bool:
    return path.is_dir() and all(file.name == _LOCK or is_draft(file) for file in path.iterdir())


def new_folder(out: StrPath | None, name: str) -> Path:
    """Make `out`, which must be new or empty; or else the first free `runs/NAME-1`, `-2`, ..."""
    try:
        if out is None:
            return _new_numbered_folder(Path("runs"), name)
        path = Path(out)
        require_unused(path)
        path.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise ZenvError(f"cannot make {error.filename}: {error.strerror}") from None
    return path


def _new_numbered_folder(parent: Path, name: str) -> Path:
    """Make and return `NAME-N` in `parent`, with the lowest N that no process has taken."""
    parent.mkdir(exist_ok=True)
    number = 1
    while True:
        path = parent / f"{name}-{number}"
        with suppress(FileExistsError):
            path.mkdir()
            return path
        number += 1


class Disagreement(NamedTuple):
    """A setting in which two runs differ."""

    key: str  # dotted
    first_value: object
    second_value: object

    def as_error(self, folder: Path) -> ZenvError:
        """The error for resuming the first run, which is in `folder`, as if it were the second."""
        values = f"{brief(self.first_value)}, not {brief(self.second_value)}"
        return ZenvError(f"{folder} holds another run: its {self.key} is {values}")


def first_difference(first: dict[str, Any], second: dict[str, Any]) -> Disagreement | None:
    """The first key at which two runs' nested settings differ; None if they are equal."""
    for key in first | second:
        first_value = first.get(key)
        second_value = second.get(key)
        if first_value == second_value:
            continue
        if isinstance(first_value, dict) and isinstance(second_value, dict):
            inner = first_difference(first_value, second_value)
            if inner:
                return inner._replace(key=f"{key}.{inner.key}")
        return Disagreement(key, first_value, second_value)
    return None
