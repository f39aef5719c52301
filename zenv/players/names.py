"""The grammar of an agent's name: what to load, then `:key=value,key=value` if it takes any."""

import re
from typing import Any

from zenv.documents import parse_yaml
from zenv.errors import ZenvError, brief

MAX_LENGTH = 4096


def split_arguments(name: str) -> tuple[str, dict[str, Any]]:
    if not 0 < len(name.strip()) <= MAX_LENGTH or not name.isprintable():
        raise ZenvError(f"an agent's name is 1 to {MAX_LENGTH} printable characters: {brief(name)}")
    found = re.fullmatch(r"(.+?):(\s*\w[\w-]*\s*=.*)", name.strip())
    if not found:
        return name.strip(), {}
    return found[1], parse_assignments(found[2].split(","), brief(name))


def parse_assignments(assignments: list[str], source: str) -> dict[str, Any]:
    """`key=value` texts, with values read as in YAML."""
    values: dict[str, Any] = {}
    for assignment in assignments:
        key, equals, text = (part.strip() for part in assignment.partition("="))
        if not (key and equals and text):
            raise ZenvError(f"{source}: expected key=value, not {brief(assignment)}")
        if key in values:
            raise ZenvError(f"{source}: {key} is given twice")
        values[key] = parse_yaml(text, f"{source}: {key}")
    return values
