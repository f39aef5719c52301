"""The folder that a run writes. One process holds it at a time, and none overwrites another's."""

import datetime
import itertools
import json
import platform
import shlex
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock, Timeout

import zenv
from zenv.errors import ZenvError
from zenv.players.stored import POLICY_FILE
from zenv.support import files
from zenv.support.documents import write_yaml
from zenv.support.files import StrPath
from zenv.training.config import Config
from zenv.training.presets import load_config, written_out

RUN_VERSION = 1

_LOCK = ".lock"
_GAME_LIBRARIES = ("gymnasium", "numba", "numpy")
_TRAINING_LIBRARIES = ("sb3-contrib", "stable-baselines3", "torch")


class Resumption(NamedTuple):
    config: Config
    is_extended: bool
    """Whether its steps differ from those in the folder's file."""


@dataclass(frozen=True)
class RunFolder:
    path: Path

    @property
    def config(self) -> Path:
        return self.path / "config.yaml"

    @property
    def tracking(self) -> Path:
        """What a tracked run has in place of a config."""
        return self.path / "tracker.json"

    @property
    def origin(self) -> Path:
        return self.path / "run.json"

    @property
    def policy(self) -> Path:
        return self.path / POLICY_FILE

    @property
    def model(self) -> Path:
        return self.path / "model.zip"

    @property
    def checkpoint(self) -> Path:
        return self.path / "checkpoint.safetensors"

    @property
    def metrics(self) -> Path:
        return self.path / "metrics.csv"

    @property
    def curve(self) -> Path:
        return self.path / "learning-curve.png"

    @property
    def results(self) -> Path:
        return self.path / "results.json"

    @property
    def tensorboard(self) -> Path:
        return self.path / "tensorboard"

    def kept_policy(self, steps: int) -> Path:
        return self.path / "policies" / f"step-{steps}.safetensors"

    def resumption(self, steps: int | None = None) -> Resumption:
        """The config as it stands now, which the user may have edited; or for other `steps`."""
        stored = load_config(self.config)
        config = stored.changed(
            written_out(stored) | {"steps": stored.steps if steps is None else steps}
        )
        return Resumption(config, config.steps != stored.steps)

    @contextmanager
    def held(self) -> Iterator[None]:
        """The system drops this lock when its process dies, however it dies."""
        lock = FileLock(self.path / _LOCK, timeout=0, thread_local=False)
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

    def begin(self, config: Config) -> None:
        """Record what is about to run. Call it while the folder is held."""
        require_unused(self.path)
        write_yaml(self.config, config.model_dump(mode="json"))
        self.record_origin(_TRAINING_LIBRARIES)

    def record_origin(self, libraries: Iterable[str] = ()) -> None:
        """Write `run.json`, with the versions of these libraries beside those that games need."""
        versions = {name: metadata.version(name) for name in (*_GAME_LIBRARIES, *libraries)}
        record = {
            "version": RUN_VERSION,
            "command": shlex.join([Path(sys.argv[0]).name, *sys.argv[1:]]),
            "started": datetime.datetime.now().astimezone().isoformat(timespec="seconds"),
            "platform": platform.platform(),
            "versions": {"zenv": zenv.__version__, "python": platform.python_version(), **versions},
        }
        files.write(self.origin, json.dumps(record, indent=2) + "\n")


def is_unused(path: Path) -> bool:
    """A process that was killed before it had written anything leaves its lock, or a draft."""
    return not files.exists(path) or (
        path.is_dir() and all(f.name == _LOCK or files.is_draft(f) for f in path.iterdir())
    )


def require_unused(path: Path) -> None:
    if not is_unused(path):
        raise ZenvError(f"{path} already exists: choose another folder, or go on with --resume")


def new_folder(out: StrPath | None, name: str) -> Path:
    """`out`, which must be new or empty, or else `runs/NAME-1`, `runs/NAME-2`, ..."""
    try:
        if out is not None:
            require_unused(Path(out))
            Path(out).mkdir(parents=True, exist_ok=True)
            return Path(out)
        Path("runs").mkdir(exist_ok=True)
        for number in itertools.count(1):
            with suppress(FileExistsError):
                (path := Path("runs", f"{name}-{number}")).mkdir()
                break
    except OSError as error:
        raise ZenvError(f"cannot make {error.filename}: {error.strerror}") from None
    return path
