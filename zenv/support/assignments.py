"""Reading `key=value`, as flags and agents' names have it."""

from contextlib import suppress
from typing import Any

from zenv.errors import ZenvError
from zenv.support.documents import parse_yaml
from zenv.support.paths import exists
from zenv.support.wording import brief


def parse_assignments(assignments: list[str], source: str) -> dict[str, Any]:
    """Parse `key=value` texts, reading values as YAML. `source` starts any error message."""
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
    """Read a value as YAML. The path of a file stays as it is, even if it has `: `, `#` or `?`."""
    if not exists(text):
        return parse_yaml(text, source)
    with suppress(ZenvError):
        if isinstance(value := parse_yaml(text, source), int | float):
            return value
    return text
