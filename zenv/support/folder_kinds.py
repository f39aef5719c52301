"""The kinds of folder that training writes, told apart by their files."""

import enum
from pathlib import Path

from zenv.errors import ZenvError
from zenv.support.paths import StrPath, exists, quoted

CONFIG_FILE = "config.yaml"
STUDY_FILE = "study.db"
TRACKER_FILE = "tracker.json"
WINNER_FILE = "best.yaml"


class FolderKind(enum.Enum):
    RUN = "a training run"
    SEEDS = "the runs of several seeds"
    STUDY = "a tuning study"
    TRACKED = "a tracked run"


def kind_of(path: StrPath) -> FolderKind | None:
    """The kind of folder at `path`. None for any other folder, a file, or a missing path."""
    if exists(Path(path, TRACKER_FILE)):
        return FolderKind.TRACKED
    if exists(Path(path, STUDY_FILE)):  # a study has a config too
        return FolderKind.STUDY
    if seed_folders(path):
        return FolderKind.SEEDS
    return FolderKind.RUN if exists(Path(path, CONFIG_FILE)) else None


def seed_folders(parent: StrPath) -> list[Path]:
    """The run folders that `--seeds` wrote in `parent`, in the order of their seeds."""
    if not exists(parent):
        return []
    runs = [config.parent for config in Path(parent).glob(f"seed-*/{CONFIG_FILE}")]
    return sorted(runs, key=lambda run: (len(run.name), run.name))  # seed-9 before seed-10


def how_to_resume(path: StrPath) -> str:
    """A sentence that names the command with which to go on with this kind of folder."""
    kind = kind_of(path)
    if kind is FolderKind.TRACKED:
        return f"To go on with it, use zenv.Tracker(..., out={str(path)!r}, resume=True)"
    if kind is FolderKind.STUDY:
        winner = f"to train its winner: zenv train {quoted(Path(path, WINNER_FILE))}"
        return f"To go on with it: zenv tune --resume {quoted(path)}; {winner}"
    return f"To go on with it: zenv train --resume {quoted(path)}"


def wrong_kind(path: StrPath, wanted: str) -> ZenvError:
    """The error for a path that is not what was `wanted`."""
    kind = kind_of(path)
    if kind is None:
        return ZenvError(f"{path} is not {wanted}")
    return ZenvError(f"{path} holds {kind.value}, not {wanted}. {how_to_resume(path)}")
