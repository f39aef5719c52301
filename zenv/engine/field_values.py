"""Validating the names, shapes and ranges of the fields that a user gives for a position."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from zenv.engine.game import Game
from zenv.engine.layout import PLAYERS, Field
from zenv.engine.phrases import counted
from zenv.errors import ZenvError
from zenv.support.checking import canonical_name, check_int, choice
from zenv.support.wording import brief

MAX_SATURATING = 10_000
"""The most that may be given for a field that has no true limit, such as a score."""


def match_to_fields(game: Game, given: Mapping[str, Any]) -> dict[Field, Any]:
    """Match a user's keys to the view's fields. The values are not checked yet."""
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


def implied_players(game: Game, given: Mapping[Field, Any]) -> int | None:
    """The number of players that the length of a per-seat field implies, if one is given."""
    for field, value in given.items():
        has_one_entry_per_seat = field.shape[:1] == (PLAYERS,) and PLAYERS not in field.shape[1:]
        if not has_one_entry_per_seat:
            continue
        if _is_flat(value):
            numbers_per_seat = field.size_for(1)
            players = max(1, len(value) // numbers_per_seat)
        elif _is_list(value):
            players = len(value)
        else:
            players = 1
        allowed = game.player_counts
        if players not in allowed:
            raise ZenvError(
                f"{field.name}: this describes {counted(players, 'seat')}, and {game.name} is for "
                f"{allowed[0]} to {allowed[-1]} players"
            )
        return players
    return None


def check_value(field: Field, value: Any, players: int) -> int | np.ndarray:
    """Validate a user's value for a field. Returns an int, or an array in the field's shape."""
    shape = field.shape_for(players)
    if shape[:1] == (1,) and not _is_list(value):  # a lone seat needs no list
        value = [value]
    array = np.zeros(shape, np.int64)
    if _is_flat(value) and len(value) == math.prod(shape):  # as the `dict` encoding has it
        for index, number in zip(np.ndindex(shape), value, strict=True):
            array[index] = _check_number(field, index, number)
    else:
        _fill(array, field, (), value, may_omit=False)
    return array if shape else int(array)


def entry_name(field: Field, index: Sequence[int]) -> str:
    """How a message names a part of a field, as in `cup[green]` or `boards[1][4]`."""
    name = field.name
    for axis, place in enumerate(index):
        labels = _labels(field, axis)
        name += f"[{labels[place] if labels else place}]"
    return name


def _fill(
    array: np.ndarray, field: Field, index: tuple[int, ...], value: Any, may_omit: bool
) -> None:
    """Validate a nested value, and write it to `array[index]`.

    Each level is a list, or a mapping by the axis's labels. Inside a mapping, `may_omit` is true:
    lists may then be short, and the entries that they leave out stay 0.
    """
    value = _plain(value)
    axis = len(index)
    if axis == array.ndim:
        array[index] = _check_number(field, index, value)
        return

    name = entry_name(field, index)
    labels = _labels(field, axis)
    if labels and isinstance(value, Mapping):
        for place, part in _by_index(name, value, labels).items():
            _fill(array, field, (*index, place), part, may_omit=True)
        return

    length = array.shape[axis]
    shortest = 0 if may_omit else length
    parts = [value] if may_omit and not _is_list(value) else value
    if not _is_list(parts) or not shortest <= len(parts) <= length:
        each = ", one for each seat" if field.shape[axis] == PLAYERS else ""
        named = f", or values by name ({', '.join(labels)})" if labels else ""
        raise ZenvError(f"{name}: expected a list of {length}{each}{named}, not {brief(value)}")
    for place, part in enumerate(parts):
        _fill(array, field, (*index, place), part, may_omit)


def _by_index(name: str, parts: Mapping[Any, Any], labels: Sequence[str]) -> dict[int, Any]:
    """Turn a mapping with labels as keys into one with indices as keys."""
    try:
        places = [labels.index(choice("name", str(key), labels)) for key in parts]
    except ZenvError as error:
        raise ZenvError(f"{name}: {error}") from None
    if len(set(places)) < len(places):
        raise ZenvError(f"{name}: a name appears twice in {brief(parts)}")
    return dict(zip(places, parts.values(), strict=True))


def _check_number(field: Field, index: Sequence[int], value: object) -> int:
    """Validate one entry, and return it. A field that saturates takes values beyond its bounds."""
    value = _plain(value)
    low, high = int(field.low), int(field.high)
    if field.saturates:
        high = max(high, MAX_SATURATING)
        if low < 0:
            low = min(low, -MAX_SATURATING)
    if isinstance(value, bool) and (low, high) == (0, 1):
        return int(value)
    return check_int(entry_name(field, index), value, low, high)


def _labels(field: Field, axis: int) -> tuple[str, ...]:
    """The names along one axis of a field. Only the last two axes can have any."""
    last_axis = len(field.shape) - 1
    if axis == last_axis:
        return field.labels
    if axis == last_axis - 1:
        return field.row_labels
    return ()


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
