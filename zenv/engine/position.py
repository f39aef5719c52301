"""`zenv.position`: validate the fields that a user typed, and have the game build the record."""

import copy
import math
import os
import zlib
from collections.abc import Mapping, Sequence
from typing import Annotated, Any

import numpy as np

from zenv.engine._numba.jit import interpreted
from zenv.engine.batch import Batch
from zenv.engine.chance import game_keys
from zenv.engine.game import Game, find_game
from zenv.engine.layout import PLAYERS, Field
from zenv.engine.phrases import counted
from zenv.engine.setup import Setup, merge_options, overridden
from zenv.engine.view import View, view_encoder
from zenv.errors import ZenvError
from zenv.support.checking import Between, Checked, canonical_name, check_int, check_version, choice
from zenv.support.documents import read_yaml
from zenv.support.entry_points import entry_point
from zenv.support.paths import StrPath
from zenv.support.wording import brief

POSITION_VERSION = 1

Fields = Mapping[str, Any]
"""The validated fields of a position, by name: ints, and arrays in the field's shape."""


class _Header(Checked):
    """The keys of a position file that are not fields."""

    version: Annotated[int, Between(1, POSITION_VERSION)] = POSITION_VERSION
    game: str | None = None
    options: dict[str, Any] | None = None


@entry_point
def position(
    game: Game | str,
    fields: Mapping[str, Any] | StrPath,
    *,
    options: Mapping[str, Any] | None = None,
    **more_options: Any,
) -> View:
    """Build a view from some of its fields. The others are inferred, or are as the game opens.

    Hidden cards and future dice are made up. An impossible position raises `ZenvError`, which names
    the field and the reason.

    Args:
        fields: Values by the names of the view's fields, or the path of a YAML file of them. A
            field with an entry for each seat starts at the observer, and sets `players`.
        options: They take precedence over a file's own options.
    """
    game, options = find_game(game), merge_options(options, more_options)
    if game.arrange is None:
        raise ZenvError(
            f"{game.name} takes no positions by hand: its Game has no `arrange`. "
            "docs/adding-a-game.md says how to write one"
        )
    if isinstance(fields, Mapping):
        return _from_fields(game, fields, options)
    if isinstance(fields, str | os.PathLike):
        return _from_file(game, fields, options)
    raise ZenvError(f"fields: give a dict of them, or a YAML file's path, not {brief(fields)}")


def _from_file(game: Game, path: StrPath, options: Mapping[str, Any]) -> View:
    data = read_yaml(path)
    if not isinstance(data, Mapping):
        raise ZenvError(f"{path}: expected fields with values, not {brief(data)}")
    check_version(data, "position", POSITION_VERSION, path)
    fields = {k: v for k, v in data.items() if canonical_name(str(k)) not in _Header.model_fields}
    header = _Header.check({k: v for k, v in data.items() if k not in fields}, path)
    try:
        if header.game is not None and find_game(header.game).name != game.name:
            raise ZenvError(f"this is a position of {find_game(header.game).name}, not {game.name}")
        return _from_fields(game, fields, overridden(header.options or {}, options))
    except ZenvError as error:
        raise ZenvError(f"{path}: {error}") from None


def _from_fields(game: Game, typed: Mapping[str, Any], options: Mapping[str, Any]) -> View:
    """Build the position, and check that observing it gives back every field that was typed."""
    given = by_field(game, typed)
    if players := players_in(game, given):
        options = overridden({"players": players}, options)
    players = game.options.check(options, game.name).players
    fields = {field.name: check_value(field, value, players) for field, value in given.items()}
    batch = Batch.blank(Setup(game, overridden(game.options.implied_by(fields), options)), 1)
    observer = _arrange(batch, fields)

    encoder = view_encoder(game, players)
    numbers = encoder.read(batch.states, batch.rows, observer)[0][0]
    for field, at in encoder.layout:
        if field.name in fields:
            _require_same(field, fields[field.name], numbers[at].reshape(field.shape_for(players)))

    batch.collect_rewards(batch.rows, shaped=True)  # discard rewards earned before the start
    # Seed the future dice from the position, so that equal positions have equal futures.
    batch.resample(batch.rows, game_keys(zlib.crc32(numbers.tobytes()), batch.rows), observer)
    return batch.view(0, observer)


def _arrange(batch: Batch, fields: Fields) -> int:
    """Have the game write the position into a blank batch of one. Returns the observer's seat."""
    setup, game = batch.setup, batch.setup.game
    assert game.arrange is not None
    with interpreted():  # if `arrange` calls the rules, a bad index must raise, not crash
        observer = game.arrange(batch.states[0], copy.deepcopy(fields), setup.options)
    if observer not in range(setup.players):
        raise ZenvError(f"{game.name}: arrange returned {brief(observer)}, not the observer's seat")
    if not batch.is_valid():
        raise ZenvError(f"{game.name}: arrange wrote a record that is outside the game's limits")
    batch.refresh_masks()
    if not len(batch.running()) or not batch.masks(batch.rows).any():
        raise ZenvError("the game is over, or leaves no legal action, in this position")
    return int(observer)


def _require_same(field: Field, given: int | np.ndarray, found: np.ndarray) -> None:
    """Raise if a field's given value differs from the one observed in the built position."""
    for index in map(tuple, np.argwhere(given != found)):
        raise ZenvError(
            f"{entry_name(field, index)}: the other fields and the options make this "
            f"{found[index]}, not {np.asarray(given)[index]}"
        )


# Validating the names, shapes and ranges of the fields


MAX_SATURATING = 10_000
"""The most that may be given for a field that has no true limit, such as a score."""


def by_field(game: Game, given: Mapping[str, Any]) -> dict[Field, Any]:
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


def players_in(game: Game, given: Mapping[Field, Any]) -> int | None:
    """The number of players that the length of a per-seat field implies, if one is given."""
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


def check_value(field: Field, value: Any, players: int) -> int | np.ndarray:
    """Validate a user's value for a field. Returns an int, or an array in the field's shape."""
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


def seat_in(fields: Fields, name: str, players: int) -> int:
    """A field that holds a seat, 0 by default, checked against the actual number of players."""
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
    """Validate a nested value into `into[index]`. With `padded`, omitted entries stay 0."""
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
    """Turn a mapping with labels as keys into one with indices as keys."""
    try:
        places = [labels.index(choice("name", str(key), labels)) for key in parts]
    except ZenvError as error:
        raise ZenvError(f"{name}: {error}") from None
    if len(set(places)) < len(places):
        raise ZenvError(f"{name}: a name appears twice in {brief(parts)}")
    return dict(zip(places, parts.values(), strict=True))


def _number(field: Field, index: Sequence[int], value: object) -> int:
    """Validate one entry. A field that saturates accepts values beyond its bounds."""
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
