"""The folder that a run writes. One process holds it at a time, and none overwrites another's."""

import datetime
import itertools
import json
import platform
import shlex
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path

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
_LIBRARIES = ("gymnasium", "numba", "numpy", "sb3-contrib", "stable-baselines3", "torch")


@dataclass(frozen=True)
class RunFolder:
    path: Path

    @property
    def config(self) -> Path:
        return self.path / "config.yaml"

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

    def read_config(self, steps: int | None = None) -> Config:
        """As it stands now, which the user may have edited; or for another number of steps."""
        config = load_config(self.config)
        return config.changed(
            written_out(config) | {"steps": config.steps if steps is None else steps}
        )

    @contextmanager
    def held(self) -> Iterator[None]:
        """The system drops this lock when its process dies, however it dies."""
        lock = FileLock(self.path / _LOCK, timeout=0)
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
        versions = {name: metadata.version(name) for name in _LIBRARIES}
        record = {
            "version": RUN_VERSION,
            "command": shlex.join([Path(sys.argv[0]).name, *sys.argv[1:]]),
            "started": datetime.datetime.now().astimezone().isoformat(timespec="seconds"),
            "platform": platform.platform(),
            "versions": {"zenv": zenv.__version__, "python": platform.python_version(), **versions},
        }
        write_yaml(self.config, config.model_dump(mode="json"))
        files.write(self.path / "run.json", json.dumps(record, indent=2) + "\n")


def require_unused(path: Path) -> None:
    if path.exists() and (not path.is_dir() or any(f.name != _LOCK for f in path.iterdir())):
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
