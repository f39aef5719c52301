"""A view's fields as people type them, checked for their names, shapes and ranges."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from zenv.engine.game import Game
from zenv.engine.layout import PLAYERS, Field
from zenv.engine.phrases import counted
from zenv.errors import ZenvError, brief
from zenv.support.checking import canonical_name, check_int, choice

MAX_SATURATING = 10_000
"""The most that may be given for a field that has no true limit, such as a score."""


def by_field(game: Game, given: Mapping[str, Any]) -> dict[Field, Any]:
    """The values, still unchecked, under the fields that their keys name."""
    fields = {field.name: field for field in game.view}
    options = {canonical_name(name) for name in game.options.model_fields if name not in fields}
    found = {}
    for key, value in given.items():
        if isinstance(key, str) and canonical_name(key) in options:
            raise ZenvError(f"{brief(key)} is an option, not a field: give it among the options")
        field = fields[choice("field", key, fields)]
        if field in found:
            raise ZenvError(f"the field {field.name!r} appears twice")
        found[field] = _plain(value)
    return found


def players_in(game: Game, given: Mapping[Field, Any]) -> int | None:
    """The number of players, if a field with an entry for each seat shows it."""
    for field, value in given.items():
        if field.shape[:1] != (PLAYERS,) or PLAYERS in field.shape[1:]:
            continue
        players = len(value) if _is_list(value) else 1
        if _is_flat(value):
            players = max(1, players // field.size_for(1))
        if players not in (allowed := game.player_counts):
            raise ZenvError(
                f"{field.name}: this describes {counted(players, 'seat')}, and {game.name} is for "
                f"{allowed[0]} to {allowed[-1]} players"
            )
        return players
    return None


def check_value(field: Field, value: Any, players: int) -> Any:
    """An int, or an array in the field's shape."""
    shape = field.shape_for(players)
    if shape[:1] == (1,) and not _is_list(value):  # a lone seat needs no list
        value = [value]
    if _is_flat(value) and len(value) == math.prod(shape):  # as the `dict` encoding has it
        numbers = [_number(field, at, x) for at, x in zip(np.ndindex(shape), value, strict=True)]
        array = np.reshape(numbers, shape)
    else:
        array = np.zeros(shape, np.int64)
        _fill(array, field, (), value, padded=False)
    return array if shape else int(array)


def seat_in(fields: Mapping[str, Any], name: str, players: int) -> int:
    """A field that counts seats, or 0. Its own bounds allow for the most players, not for these."""
    seat = fields.get(name, 0)
    if seat >= players:
        raise ZenvError(f"{name}: with {counted(players, 'player')}, this is at most {players - 1}")
    return seat


def entry_name(field: Field, index: Sequence[int]) -> str:
    """How a message names a part of a field, as in `cup[green]` or `boards[1][4]`."""
    labels = (_labels(field, axis) for axis in range(len(index)))
    names = (named[at] if named else at for at, named in zip(index, labels, strict=True))
    return field.name + "".join(f"[{name}]" for name in names)


def _fill(into: np.ndarray, field: Field, index: tuple[int, ...], value: Any, padded: bool) -> None:
    """Write `value` to `into[index]`. Under a label, whatever is left out stays 0."""
    value, axis = _plain(value), len(index)
    if axis == into.ndim:
        into[index] = _number(field, index, value)
        return
    name, length, labels = entry_name(field, index), into.shape[axis], _labels(field, axis)
    if labels and isinstance(value, Mapping):
        for at, part in _by_label(name, value, labels).items():
            _fill(into, field, (*index, at), part, padded=True)
        return
    parts = [value] if padded and not _is_list(value) else value
    if not _is_list(parts) or len(parts) > length or (len(parts) < length and not padded):
        each = ", one for each seat" if field.shape[axis] == PLAYERS else ""
        named = f", or values by name ({', '.join(labels)})" if labels else ""
        raise ZenvError(f"{name}: expected a list of {length}{each}{named}, not {brief(value)}")
    for at, part in enumerate(parts):
        _fill(into, field, (*index, at), part, padded)


def _by_label(name: str, parts: Mapping[Any, Any], labels: Sequence[str]) -> dict[int, Any]:
    try:
        places = [labels.index(choice("name", str(key), labels)) for key in parts]
    except ZenvError as error:
        raise ZenvError(f"{name}: {error}") from None
    if len(set(places)) < len(places):
        raise ZenvError(f"{name}: a name appears twice in {brief(parts)}")
    return dict(zip(places, parts.values(), strict=True))


def _number(field: Field, index: Sequence[int], value: Any) -> int:
    value, low, high = _plain(value), int(field.low), int(field.high)
    if field.saturates:
        low, high = low if low >= 0 else min(low, -MAX_SATURATING), max(high, MAX_SATURATING)
    if isinstance(value, bool) and (low, high) == (0, 1):
        return int(value)
    return check_int(entry_name(field, index), value, low, high)


def _labels(field: Field, axis: int) -> tuple[str, ...]:
    return {1: field.labels, 2: field.row_labels}.get(len(field.shape) - axis, ())


def _plain(value: Any) -> Any:
    """Arrays, tensors and their scalars as Python's own lists and numbers."""
    return value.tolist() if hasattr(value, "tolist") else value


def _is_list(value: Any) -> bool:
    return isinstance(value, list | tuple | range)


def _is_flat(value: Any) -> bool:
    """Whether it is a list of numbers, going by its first entry."""
    if not _is_list(value) or not value:
        return False
    first = _plain(value[0])
    return not _is_list(first) and not isinstance(first, Mapping)
