"""`tracker.json`: what a tracked run is, where one of ours has its config."""

from pathlib import Path
from typing import Annotated, Any

import pydantic

from zenv.errors import ZenvError, brief
from zenv.support import files
from zenv.support.checking import Between, Checked, check_version
from zenv.support.documents import parse_json
from zenv.training.config import MAX_SEED, Games

TRACKING_VERSION = 1
MAX_LABEL_LENGTH = 200


def check_label(label: object) -> str:
    """A method's name."""
    if (
        isinstance(label, str)
        and label.isprintable()
        and 0 < len(label.strip()) <= MAX_LABEL_LENGTH
    ):
        return label.strip()
    raise ZenvError(
        f"a method's name is 1 to {MAX_LABEL_LENGTH} printable characters, not {brief(label)}"
    )


class Tracking(Checked):
    version: Annotated[int, Between(1, TRACKING_VERSION)] = TRACKING_VERSION
    method: Annotated[str, pydantic.BeforeValidator(check_label)]
    game: str
    options: dict[str, Any]
    opponent: str | None
    """None in a co-operative game."""
    seed: Annotated[int, Between(0, MAX_SEED)]
    games: Games
    """In each measurement."""
    finished: bool = False

    @classmethod
    def read(cls, path: Path) -> "Tracking":
        data = parse_json(files.read_text(path), path)
        check_version(data, "tracked run", TRACKING_VERSION, path)
        return cls.check(data, path)

    def write(self, path: Path) -> None:
        files.write(path, self.model_dump_json(indent=2) + "\n", files.MAX_TEXT_BYTES)


def first_difference(ours: dict[str, Any], theirs: dict[str, Any]) -> tuple[str, Any, Any] | None:
    """The first dotted key at which two nested dicts differ, with both of its values."""
    for key in ours | theirs:
        a, b = ours.get(key), theirs.get(key)
        if a != b:
            inner = isinstance(a, dict) and isinstance(b, dict) and first_difference(a, b)
            return (f"{key}.{inner[0]}", *inner[1:]) if inner else (key, a, b)
    return None
