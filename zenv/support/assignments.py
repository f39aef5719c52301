"""Reading `key=value`, as flags and agents' names have it."""

from contextlib import suppress
from typing import Any

from zenv.errors import ZenvError
from zenv.support.documents import parse_yaml
from zenv.support.paths import exists
from zenv.support.wording import brief


def parse_assignments(assignments: list[str], source: str) -> dict[str, Any]:
    """Return `key=value` texts as a dict, with values read as YAML. `source` starts any error."""
    values: dict[str, Any] = {}
    for assignment in assignments:
        key, _, text = assignment.partition("=")
        key = key.strip()
        text = text.strip()
        if not key or not text:
            raise ZenvError(f"{source}: expected key=value, not {brief(assignment)}")
        if key in values:
            raise ZenvError(f"{source}: {key} is given twice")
        values[key] = parse_value(text, f"{source}: {key}")
    return values


def parse_value(text: str, source: str) -> Any:
    """Read a value as YAML. The path of a file stays as it is, even if it has `: `, `#` or `?`."""
    if not exists(text):
        return parse_yaml(text, source)
    with suppress(ZenvError):
        value = parse_yaml(text, source)
        if isinstance(value, int | float):  # a number, even if a file has it for a name
            return value
    return text
