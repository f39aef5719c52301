"""Positions typed by hand: `zenv.position`."""

import copy
import os
import zlib
from collections.abc import Mapping
from typing import Annotated, Any

import numpy as np

from zenv.engine._numba.jit import interpreted
from zenv.engine.batch import Batch
from zenv.engine.chance import game_keys
from zenv.engine.field_values import by_field, check_value, entry_name, players_in
from zenv.engine.game import Game, find_game
from zenv.engine.layout import Field
from zenv.engine.setup import Setup, merge_options, overridden
from zenv.engine.view import View, view_encoder
from zenv.errors import ZenvError, brief
from zenv.support.checking import Between, Checked, canonical_name, check_version
from zenv.support.documents import read_yaml
from zenv.support.files import StrPath

POSITION_VERSION = 1


class _Header(Checked):
    """The keys of a position file that are not fields."""

    version: Annotated[int, Between(1, POSITION_VERSION)] = POSITION_VERSION
    game: str | None = None
    options: dict[str, Any] | None = None


def position(
    game: Game | str,
    fields: Mapping[str, Any] | StrPath,
    *,
    options: Mapping[str, Any] | None = None,
    **more_options: Any,
) -> View:
    """Build a view from some of its fields. The rest follow from them, or are as a game opens.

    Args:
        game: A game's name, or a `Game`.
        fields: Values by the names of the view's fields; or the path of a YAML file of them. Those
            with an entry for each seat start at the observer, and give the number of players.
        options: The game's options, such as `{"players": 3}`. They may also be given as keywords,
            and take the place of a file's own.

    Returns:
        A `View`, with made-up hidden cards and future dice.

    Raises:
        ZenvError: If the position is impossible, naming the field and the reason.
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

    batch.collect_rewards(batch.rows, shaped=True)  # what came before is nobody's reward
    # Different positions get different dice, and the same one the same.
    batch.resample(batch.rows, game_keys(zlib.crc32(numbers.tobytes()), batch.rows))
    return batch.view(0, observer)


def _arrange(batch: Batch, fields: Mapping[str, Any]) -> int:
    """Have the game write the position into a blank batch of one. Returns the observer's seat."""
    setup, game = batch.setup, batch.setup.game
    assert game.arrange is not None
    with interpreted():  # the game may call its rules, which must check their indices
        observer = game.arrange(batch.states[0], copy.deepcopy(fields), setup.options)
    if observer not in range(setup.players):
        raise ZenvError(f"{game.name}: arrange returned {brief(observer)}, not the observer's seat")
    if not batch.is_valid():
        raise ZenvError(f"{game.name}: arrange wrote a record that is outside the game's limits")
    batch.refresh_masks()
    if not len(batch.running()) or not batch.masks(batch.rows).any():
        raise ZenvError("the game is over, or leaves no legal action, in this position")
    return int(observer)


def _require_same(field: Field, given: Any, found: np.ndarray) -> None:
    """A field that follows from others may be given too, but it must agree."""
    for index in map(tuple, np.argwhere(given != found)):
        raise ZenvError(
            f"{entry_name(field, index)}: the other fields and the options make this "
            f"{found[index]}, not {np.asarray(given)[index]}"
        )
