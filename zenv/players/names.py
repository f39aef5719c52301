"""The grammar of an agent's name: what to load, then `:key=value,key=value` if it takes any."""

import enum
import os
import re
from contextlib import suppress
from pathlib import Path
from typing import Any

from zenv.errors import ZenvError, brief
from zenv.support.documents import parse_yaml
from zenv.support.files import exists

MAX_LENGTH = 4096
IN_A_FILE = re.compile(r"(.+\.py)(?::(\w+))?", re.IGNORECASE)


class Form(enum.Enum):
    """What a name stands for, unless it is one of a game's own."""

    PROGRAM = enum.auto()
    MODEL = enum.auto()
    ZOMBIEDICE = enum.auto()
    PYTHON = enum.auto()
    STORED = enum.auto()
    """A run folder or a policy file."""
    UNKNOWN = enum.auto()


_PREFIXES = {"sb3": Form.MODEL, "zombiedice": Form.ZOMBIEDICE, "py": Form.PYTHON}


def form_of(what: str) -> tuple[Form, str]:
    """The form of a name without arguments, and the name without its prefix."""
    if (command := command_of(what)) is not None:
        return Form.PROGRAM, command
    if os.path.isdir(path_of(what)):  # noqa: PTH112 (Path's raises for text that is too long)
        return Form.STORED, what
    prefix, _, rest = what.partition(":")
    if rest and prefix.lower() in _PREFIXES:
        return _PREFIXES[prefix.lower()], rest
    if IN_A_FILE.fullmatch(what):
        return Form.PYTHON, what
    is_stored = exists(path_of(what)) and not what.lower().endswith(".zip")
    return Form.STORED if is_stored else Form.UNKNOWN, what


def path_of(text: str) -> Path:
    return Path(os.path.expanduser(text))  # noqa: PTH111 (Path's raises for an unknown user)


def split_arguments(name: str) -> tuple[str, dict[str, Any]]:
    if not 0 < len(name.strip()) <= MAX_LENGTH or not name.isprintable():
        raise ZenvError(f"an agent's name is 1 to {MAX_LENGTH} printable characters: {brief(name)}")
    name = name.strip()
    if command_of(name) is not None:
        return name, {}
    colons = [found.start() for found in re.finditer(r"(?<=.):\s*\w[\w-]*\s*=", name)]
    # A path that exists may itself look like arguments, as in runs/ppo:lr=0.1
    paths = (end for end in [len(name), *colons[::-1]] if split_path(name[:end]))
    end = next(paths, colons[0]) if colons else len(name)
    if end == len(name):
        return name, {}
    return name[:end], parse_assignments(name[end + 1 :].split(","), brief(name))


def command_of(name: str) -> str | None:
    """What follows `exec:`, all of which belongs to the program."""
    prefix, colon, command = name.strip().partition(":")
    return command if colon and prefix.lower() == "exec" else None


def split_path(what: str) -> tuple[str, str, str] | None:
    """Its prefix, its path and its `:member`, if `what` names something on disk."""
    found = re.fullmatch(r"(sb3:|zombiedice:|py:|)(.+\.py(?=:\w+$)|.+)(.*)", what, re.IGNORECASE)
    if not found or (found[1].lower() in ("py:", "zombiedice:") and found[2][-3:].lower() != ".py"):
        return None
    path = os.path.expanduser(found[2])  # noqa: PTH111 (Path's raises for an unknown user)
    return (found[1], path, found[3]) if exists(path) else None


def parse_assignments(assignments: list[str], source: str) -> dict[str, Any]:
    """`key=value` texts, with values read as in YAML."""
    values: dict[str, Any] = {}
    for assignment in assignments:
        key, equals, text = (part.strip() for part in assignment.partition("="))
        if not (key and equals and text):
            raise ZenvError(f"{source}: expected key=value, not {brief(assignment)}")
        if key in values:
            raise ZenvError(f"{source}: {key} is given twice")
        values[key] = parse_value(text, f"{source}: {key}")
    return values


def parse_value(text: str, source: str) -> Any:
    """As in YAML, unless it is the path of a file, in which `: `, `#` and `?` are no syntax."""
    if not exists(text):
        return parse_yaml(text, source)
    with suppress(ZenvError):
        if isinstance(value := parse_yaml(text, source), int | float):
            return value
    return text
