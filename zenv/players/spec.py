"""The grammar of an agent's name: `[LABEL=][PREFIX:]TARGET[:MEMBER][:key=value,key=value]`."""

import enum
import os
import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from zenv.engine import Game
from zenv.engine.solver import may_be_tabular
from zenv.errors import ZenvError
from zenv.players.bots import OPTIMAL, bot_names, match_bot
from zenv.players.roster import roster
from zenv.support.assignments import parse_assignments
from zenv.support.checking import canonical_name, check_name
from zenv.support.paths import StrPath, exists
from zenv.support.wording import brief

MAX_LENGTH = 4096

_PYTHON_FILE = re.compile(r"(.+\.py)(?::(\w+))?", re.IGNORECASE)
_START_OF_ARGUMENTS = re.compile(r"(?<=.):\s*\w[\w-]*\s*=")


class Kind(enum.Enum):
    BOT = enum.auto()
    """One of the game's compiled bots."""
    SOLVED = enum.auto()
    """`optimal`, in a game that has no such bot."""
    SEARCH = enum.auto()
    ROSTER = enum.auto()
    """A trained policy that ships with zenv."""
    STORED = enum.auto()
    """A run folder or a policy file."""
    MODEL = enum.auto()
    """A Stable-Baselines3 `model.zip`."""
    PYTHON = enum.auto()
    ZOMBIEDICE = enum.auto()
    """A class that was written for the `zombiedice` package."""
    PROGRAM = enum.auto()
    UNKNOWN = enum.auto()


_PREFIXES = {
    "exec": Kind.PROGRAM,
    "py": Kind.PYTHON,
    "sb3": Kind.MODEL,
    "zombiedice": Kind.ZOMBIEDICE,
}


@dataclass(frozen=True)
class AgentSpec:
    """An agent's name, parsed. Nothing has been loaded or run."""

    text: str
    """The name as it was given, less its label."""
    kind: Kind
    target: str
    """A built-in name, a path, a module or a command, as it stands in `text` after `prefix`."""
    prefix: str = ""
    member: str | None = None
    """The function or class to take from a Python file or module."""
    arguments: dict[str, Any] = field(default_factory=dict)
    label: str | None = None

    @property
    def name(self) -> str:
        """What reports call the agent."""
        return self.label or self.text

    @property
    def is_python(self) -> bool:
        return self.kind in (Kind.PYTHON, Kind.ZOMBIEDICE)

    @property
    def path(self) -> Path | None:
        """The file or folder that `target` names, if it names one. It may not exist."""
        is_python_file = self.is_python and self.target.lower().endswith(".py")
        is_path = is_python_file or self.kind in (Kind.STORED, Kind.MODEL)
        return _expanded(self.target) if is_path else None

    def with_target(self, target: StrPath) -> str:
        """The name of the same agent in another place, with no label."""
        member_and_arguments = self.text[len(self.prefix) + len(self.target) :]
        return f"{self.prefix}{os.fspath(target)}{member_and_arguments}"


def parse_agent(name: StrPath, game: Game) -> AgentSpec:
    """Parse an agent's name. A path object is taken whole: it is never a built-in name."""
    if not isinstance(name, str):
        path = os.fspath(name)
        return AgentSpec(text=path, kind=_kind_of_path(path), target=path)
    if not 0 < len(name.strip()) <= MAX_LENGTH or not name.isprintable():
        raise ZenvError(f"an agent's name is 1 to {MAX_LENGTH} printable characters: {brief(name)}")
    label, text = split_label(name.strip(), _has_no_label)
    head, arguments = split_arguments(text)
    built_in_kind = _built_in_kind(head, game)
    if built_in_kind:
        return AgentSpec(text, built_in_kind, target=head, arguments=arguments, label=label)
    return replace(_classify(head), text=text, arguments=arguments, label=label)


def _kind_of_path(path: str) -> Kind:
    """The kind of agent at a path. A zip file is of none: only `sb3:` may ask to unpickle one."""
    if path.lower().endswith(".zip") and not _expanded(path).is_dir():
        return Kind.UNKNOWN
    if path.lower().endswith(".py") and not _expanded(path).is_dir():
        return Kind.PYTHON
    return Kind.STORED


def split_label(text: str, is_unlabelled: Callable[[str], object]) -> tuple[str | None, str]:
    """Split `LABEL=REST` at the first `=`, and return the label and the rest.

    The label is None if there is no `=`, or if `is_unlabelled(text)` says that it is no label's.
    """
    label, equals, rest = text.partition("=")
    if not equals or is_unlabelled(text):
        return None, text
    if not rest.strip():
        raise ZenvError(f"{brief(text)} is a label with nothing after it")
    return check_name(label), rest.strip()


def _has_no_label(name: str) -> bool:
    """Whether the name's first `=` is part of a command, of an argument, or of a path."""
    before_equals = name.partition("=")[0]
    if _classify(before_equals).prefix:
        return True
    if _START_OF_ARGUMENTS.search(f"{before_equals}="):
        return True
    folder = os.path.dirname(before_equals)  # noqa: PTH120
    if folder and exists(_expanded(folder)):
        return True
    return any(_is_on_disk(name[:end]) for end in _possible_ends(name))


def split_arguments(name: str) -> tuple[str, dict[str, Any]]:
    """The name without its `:key=value,...`, and those arguments."""
    if _classify(name).kind is Kind.PROGRAM:  # all of the text belongs to the command
        return name, {}
    possible_ends = _possible_ends(name)
    # A path that exists may itself look like arguments, as runs/ppo:lr=0.1 does.
    ends_on_disk = [end for end in possible_ends if _is_on_disk(name[:end])]
    end = ends_on_disk[-1] if ends_on_disk else possible_ends[0]
    if end == len(name):
        return name, {}
    assignments = name[end + 1 :].split(",")
    return name[:end], parse_assignments(assignments, brief(name))


def _possible_ends(name: str) -> list[int]:
    """The indices at which arguments could begin, and then the name's length."""
    return [*(found.start() for found in _START_OF_ARGUMENTS.finditer(name)), len(name)]


def known_names(game: Game) -> list[str]:
    """The agents that can be named without a path."""
    solved = [OPTIMAL] if _built_in_kind(OPTIMAL, game) is Kind.SOLVED else []
    return [*bot_names(game), *solved, "search", *roster(game.name)]


def _built_in_kind(name: str, game: Game) -> Kind | None:
    """The kind of the agent that ships with zenv under this name; None if none does."""
    if match_bot(name, game):
        return Kind.BOT
    if canonical_name(name) == OPTIMAL and may_be_tabular(game):
        return Kind.SOLVED
    if canonical_name(name) == "search":
        return Kind.SEARCH
    return Kind.ROSTER if canonical_name(name) in roster(game.name) else None


def _classify(name: str) -> AgentSpec:
    """Parse a name that has no label and no arguments, and is not built in."""
    if os.path.isdir(_expanded(name)):  # noqa: PTH112 (Path's raises for text that is too long)
        return AgentSpec(name, Kind.STORED, target=name)

    word, colon, _ = name.partition(":")
    kind = _PREFIXES.get(word.lower()) if colon else None
    prefix = f"{word}:" if kind else ""
    target = name.removeprefix(prefix)
    if kind in (Kind.PROGRAM, Kind.MODEL):
        return AgentSpec(name, kind, target, prefix)

    python_file = _PYTHON_FILE.fullmatch(target)
    if python_file:
        file, member = python_file.groups()
        return AgentSpec(name, kind or Kind.PYTHON, file, prefix, member)
    if kind:
        module, _, member = target.partition(":")
        return AgentSpec(name, kind, module, prefix, member or None)
    is_stored = exists(_expanded(name)) and not name.lower().endswith(".zip")
    return AgentSpec(name, Kind.STORED if is_stored else Kind.UNKNOWN, target=name)


def _is_on_disk(name: str) -> bool:
    """Whether this text, read with no label or arguments, names a file or folder that exists."""
    spec = _classify(name)
    has_valid_member = spec.member is None or spec.member.isidentifier()
    return exists(spec.path or _expanded(name)) and has_valid_member


def _expanded(path: str) -> Path:
    return Path(os.path.expanduser(path))  # noqa: PTH111 (Path's raises for an unknown user)


def with_absolute_paths(name: str, game: Game) -> str:
    """An agent's name with any relative path in it made absolute, to be loaded from anywhere."""
    spec = parse_agent(name, game)
    rollout_bot = spec.arguments.get("bot")
    if spec.kind is Kind.SEARCH and isinstance(rollout_bot, str):
        return _with_argument(name, "bot", rollout_bot, with_absolute_paths(rollout_bot, game))
    if spec.path is None or not exists(spec.path):
        return name
    absolute = spec.with_target(spec.path.absolute())
    statistics = spec.arguments.get("normalize")
    if spec.kind is Kind.MODEL and isinstance(statistics, str):
        absolute = _with_argument(
            absolute, "normalize", statistics, _expanded(statistics).absolute()
        )
    return f"{spec.label}={absolute}" if spec.label else absolute


def _with_argument(name: str, key: str, old: str, new: StrPath) -> str:
    old_argument = rf"(?<=[:,])\s*{key}\s*=\s*{re.escape(old)}"
    return re.sub(old_argument, lambda _: f"{key}={new}", name)  # a path may have backslashes
