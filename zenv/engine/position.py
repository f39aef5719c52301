"""`zenv.position`: have a game build a record from the fields that a user typed."""

import copy
import os
import zlib
from collections.abc import Mapping
from typing import Annotated, Any

import numpy as np

from zenv.engine._numba.jit import interpreted
from zenv.engine.batch import Batch
from zenv.engine.chance import game_keys
from zenv.engine.field_values import check_value, entry_name, implied_players, match_to_fields
from zenv.engine.game import Game, find_game
from zenv.engine.layout import Field
from zenv.engine.phrases import counted
from zenv.engine.setup import Setup, merge_options, overridden
from zenv.engine.view import View
from zenv.engine.view_maker import view_encoder
from zenv.errors import ZenvError
from zenv.support.checking import Between, Checked, canonical_name, check_version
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
    game = find_game(game)
    options = merge_options(options, more_options)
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
    """Build the position in a YAML file. `options` take precedence over the file's own."""
    data = read_yaml(path)
    if not isinstance(data, Mapping):
        raise ZenvError(f"{path}: expected fields with values, not {brief(data)}")
    check_version(data, "position", POSITION_VERSION, path)
    header_keys = {key for key in data if canonical_name(str(key)) in _Header.model_fields}
    fields = {key: value for key, value in data.items() if key not in header_keys}
    header = _Header.check({key: value for key, value in data.items() if key in header_keys}, path)
    try:
        files_game = game if header.game is None else find_game(header.game)
        if files_game.name != game.name:
            raise ZenvError(f"this is a position of {files_game.name}, not {game.name}")
        return _from_fields(game, fields, overridden(header.options or {}, options))
    except ZenvError as error:
        raise ZenvError(f"{path}: {error}") from None


def _from_fields(game: Game, typed: Mapping[str, Any], options: Mapping[str, Any]) -> View:
    """Build the position, and check that observing it gives back every field that was typed."""
    given = match_to_fields(game, typed)
    seats_described = implied_players(game, given)
    if seats_described:
        options = overridden({"players": seats_described}, options)
    players = game.options.check(options, game.name).players
    fields = {field.name: check_value(field, value, players) for field, value in given.items()}
    setup = Setup(game, overridden(game.options.implied_by(fields), options))
    batch = Batch.blank(setup, 1)
    observer = _arrange(batch, fields)

    encoder = view_encoder(game, players)
    numbers, _ = encoder.read(batch.states, batch.rows, observer)
    for field, span in encoder.layout:
        if field.name in fields:
            observed = numbers[0, span].reshape(field.shape_for(players))
            _require_same(field, fields[field.name], observed)

    batch.collect_rewards(batch.rows, shaped=True)  # discard rewards earned before the start
    # Seed the future dice from the position, so that equal positions have equal futures.
    seed = zlib.crc32(numbers.tobytes())
    batch.resample(batch.rows, game_keys(seed, batch.rows), observer)
    return batch.view(0, observer)


def _arrange(batch: Batch, fields: Fields) -> int:
    """Have the game write the position into a blank batch of one. Returns the observer's seat."""
    setup = batch.setup
    game = setup.game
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
    differences = np.argwhere(given != found)
    if len(differences):
        index = tuple(differences[0])
        raise ZenvError(
            f"{entry_name(field, index)}: the other fields and the options make this "
            f"{found[index]}, not {np.asarray(given)[index]}"
        )


def seat_in(fields: Fields, name: str, players: int) -> int:
    """A field that holds a seat, 0 by default, checked against the actual number of players."""
    seat = fields.get(name, 0)
    if seat >= players:
        raise ZenvError(f"{name}: with {counted(players, 'player')}, this is at most {players - 1}")
    return seat
