"""YAML and JSON from users, parsed within limits and without surprises."""

import json
import math
import re
from collections.abc import Iterable
from typing import Any

import yaml

from zenv.errors import ZenvError
from zenv.support.paths import StrPath
from zenv.support.reading import MAX_TEXT_BYTES, read_text
from zenv.support.wording import brief
from zenv.support.writing import write

MAX_DEPTH = 32
MAX_YAML_NODES = 20_000


def read_yaml(path: StrPath) -> Any:
    return parse_yaml(read_text(path), path)


def write_yaml(path: StrPath, data: object) -> None:
    """Write a YAML file. If `read_yaml` would refuse it, raise and leave any old file."""
    text = to_yaml(data)
    parse_yaml(text, f"cannot write {path}")
    write(path, text, MAX_TEXT_BYTES)


def parse_yaml(text: str, source: object) -> Any:
    """The data in a YAML text. A mistake is a `ZenvError` that starts with `source`."""
    try:
        return yaml.load(text, _Loader)
    except yaml.MarkedYAMLError as error:
        line_number = error.problem_mark.line + 1 if error.problem_mark else None
        lines_so_far = text.splitlines()[:line_number]
        cause = _whitespace_mistake(lines_so_far) or f"line {line_number}: {error.problem}"
        raise ZenvError(f"{source}, {cause}") from None
    except KeyError as error:  # how PyYAML refuses `!!bool maybe`
        raise ZenvError(f"{source}: {error} is neither true nor false") from None
    except (yaml.YAMLError, ValueError, OverflowError) as error:
        raise ZenvError(f"{source}: {str(error).splitlines()[0]}") from None


def parse_json(text: str, source: object) -> Any:
    """The data in a JSON text. Repeated keys, NaN, infinity and deep nesting are refused."""
    try:
        data = json.loads(
            text,
            object_pairs_hook=_unique_keys,
            parse_constant=_finite_float,
            parse_float=_finite_float,
        )
        _check_depth(data, MAX_DEPTH)
    except json.JSONDecodeError as error:
        raise ZenvError(f"{source}, line {error.lineno}: not valid JSON ({error.msg})") from None
    except RecursionError:
        raise ZenvError(f"{source}: nested more than {MAX_DEPTH} deep") from None
    except ValueError as error:
        raise ZenvError(f"{source}: {error}") from None
    return data


def to_yaml(data: object) -> str:
    return yaml.dump(data, Dumper=_Dumper, sort_keys=False, allow_unicode=True)


def _whitespace_mistake(lines: list[str]) -> str | None:
    """A message about a tab or no-break space in these lines, which PyYAML's errors never name."""
    for number, line in enumerate(lines, 1):
        if re.match(r" *\t", line):
            return f"line {number}: indent with spaces, not tabs"
        if re.match(r"[^#]*[:-]\xa0| *\xa0", line):
            return f"line {number}: replace the no-break space with an ordinary one"
    return None


def _unique_keys(pairs: Iterable[tuple[Any, Any]]) -> dict[Any, Any]:
    """Like `dict(pairs)`, but a repeated key raises `ValueError`."""
    mapping = {}
    for key, value in pairs:
        if key in mapping:
            raise ValueError(f"the key {brief(key)} appears twice")
        mapping[key] = value
    return mapping


def _finite_float(text: str) -> float:
    number = float(text)
    if not math.isfinite(number):
        raise ValueError(f"{brief(text)} is not a finite number")
    return number


def _check_depth(data: object, allowed: int) -> None:
    """Raise `RecursionError` if lists and dicts are nested more than `allowed` deep."""
    if not isinstance(data, dict | list):
        return
    if allowed == 0:
        raise RecursionError
    children = data.values() if isinstance(data, dict) else data
    for child in children:
        _check_depth(child, allowed - 1)


class _Loader(yaml.SafeLoader):
    """Reads numbers as people write them: PyYAML takes `3e-4` for text and `010` for eight.

    A YAML 1.2 parser would too, but it would change stored files: `no` and `on` would become text,
    and `0x10`, `.inf` and `2027-01-31` would stop being text.
    """

    def __init__(self, text: str) -> None:
        super().__init__(text)
        self._depth = 0
        self._node_count = 0
        self._nodes_by_anchor: dict[str, int] = {}  # how many nodes an alias of it stands for

    def compose_node(self, parent: yaml.Node | None, index: Any) -> Any:
        """Parse the next node, refusing tags of objects, deep nesting and too many nodes.

        An alias counts as all that it expands to, which refuses a "billion laughs" document.
        """
        event = self.peek_event()  # type: ignore[no-untyped-call]
        is_alias = isinstance(event, yaml.AliasEvent)
        if is_alias and event.anchor not in self._nodes_by_anchor:
            raise ValueError(f"the alias *{event.anchor} has no finished anchor before it")
        tag = getattr(event, "tag", None)
        if tag and tag not in _PLAIN_TAGS:
            raise ValueError(f"the YAML tag {brief(tag.replace(_TAG, '!!'))} is not accepted")
        if self._depth == MAX_DEPTH and isinstance(event, yaml.CollectionStartEvent):
            raise ValueError(f"nested more than {MAX_DEPTH} deep")

        count_before = self._node_count
        self._node_count += self._nodes_by_anchor[event.anchor] if is_alias else 1
        if self._node_count > MAX_YAML_NODES:
            raise ValueError(f"more than {MAX_YAML_NODES:,} values, with aliases written out")
        self._depth += 1
        node = super().compose_node(parent, index)
        self._depth -= 1
        self._nodes_by_anchor[event.anchor] = self._node_count - count_before
        return node

    def construct_mapping(self, node: yaml.Node, deep: bool = False) -> dict[Any, Any]:
        """Build a dict, but refuse a repeated key, of which PyYAML would keep the last value."""
        if not isinstance(node, yaml.MappingNode):
            raise ValueError("the tag !!map needs keys and values")
        scalar_keys = [key.value for key, _ in node.value if isinstance(key.value, str)]
        _unique_keys((key, None) for key in scalar_keys)
        return super().construct_mapping(node, deep)


class _Dumper(yaml.SafeDumper):
    """Quotes any text that `_Loader` would take for a number, or would fold as a line break."""

    def represent_scalar(self, tag: str, value: str, style: str | None = None) -> yaml.ScalarNode:
        return super().represent_scalar(tag, value, style if value.isprintable() else '"')


_TAG = "tag:yaml.org,2002:"
_PLAIN_TAGS = {_TAG + kind for kind in ("str", "int", "float", "bool", "null", "seq", "map")}
_DIGITS = r"[0-9]+(?:_[0-9]+)*"
_NUMBERS = {
    "int": rf"[-+]?{_DIGITS}$",
    "float": rf"[-+]?(?:{_DIGITS}\.?(?:{_DIGITS})?|\.{_DIGITS})(?:[eE][-+]?[0-9]+)?$",
}


def _install_number_syntax() -> None:
    """Have `_Loader` recognise `_NUMBERS` in place of PyYAML's numbers and dates.

    `_Dumper` learns the same patterns, and so quotes any text that matches them.
    """
    kept_tags = {_TAG + kind for kind in ("bool", "null", "merge")}
    _Loader.yaml_implicit_resolvers = {
        first_character: [(tag, pattern) for tag, pattern in resolvers if tag in kept_tags]
        for first_character, resolvers in yaml.SafeLoader.yaml_implicit_resolvers.items()
    }
    first_characters = list("+-.0123456789")
    for kind, pattern in _NUMBERS.items():
        _Loader.add_implicit_resolver(_TAG + kind, re.compile(pattern), first_characters)
        _Dumper.add_implicit_resolver(_TAG + kind, re.compile(pattern), first_characters)
    _Loader.add_constructor(_TAG + "int", lambda _, node: int(_text_of(node)))
    _Loader.add_constructor(_TAG + "float", lambda _, node: _finite_float(_text_of(node)))


def _text_of(node: yaml.Node) -> str:
    if not isinstance(node, yaml.ScalarNode):
        raise ValueError("the tags !!int and !!float need a number")
    return node.value


_install_number_syntax()
