"""What an environment's `reset` takes: a seed, a date, positions to start from, and options."""

import warnings
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from zenv.engine.batch import Batch
from zenv.engine.episodes import BaseEpisodes
from zenv.engine.setup import Setup
from zenv.engine.view import View, setup_of
from zenv.errors import ZenvError, ZenvWarning
from zenv.support.checking import choice
from zenv.support.wording import brief

Seed = int | Sequence[int | None] | None
"""One seed for all games, a list with one for each game, or None to continue the sequence."""
ResetOptions = Mapping[str, Any] | None

_OWN_KEYS = ("date", "position", "reset_mask")


def reset_games(
    episodes: BaseEpisodes, rows: np.ndarray, seed: Seed, options: ResetOptions
) -> None:
    """Start a new episode in the games `rows`: from `options["position"]`, or with a fresh deal."""
    own, game_options = _split(episodes.setup, {} if options is None else options)
    views = _start_views(episodes, rows, own.get("position"))
    by_setup = _checked_positions(episodes, views, game_options)
    if seed is not None:
        episodes.seed(seed, rows)
    dealt = rows[~np.isin(rows, list(views))] if views else rows
    episodes.reset(dealt, own.get("date"), options=game_options)
    for own_rows, positions in by_setup:
        episodes.reset(own_rows, own.get("date"), positions)


def _split(setup: Setup, options: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """`reset`'s own keys, and the game's options. Any other key only warns: API tests pass some."""
    if not isinstance(options, Mapping):
        raise ZenvError(f"options: give a dict such as {{'date': ...}}, not {brief(options)}")
    own: dict[str, Any] = {}
    game_options: dict[str, Any] = {}
    for key, value in options.items():
        try:
            name = choice("option of reset", key, [*_OWN_KEYS, *setup.game.options.model_fields])
        except ZenvError as error:
            warnings.warn(f"{error}. It has no effect", ZenvWarning, stacklevel=5)
            continue
        if name == "reset_mask" and key != name:
            raise ZenvError(f"write {key!r} as 'reset_mask'")
        chosen = own if name in _OWN_KEYS else game_options
        chosen[name] = value
    return own, game_options


def _start_views(
    episodes: BaseEpisodes, rows: np.ndarray, position: View | Sequence[View | None] | None
) -> dict[int, View]:
    """By row, from the `position` option: one view for all games, or a view or None for each."""
    if position is None:
        return {}
    if not isinstance(position, list | tuple):
        return dict.fromkeys(rows.tolist(), position)  # type: ignore[arg-type]
    if len(position) != len(episodes.batch):
        raise ZenvError(f"position: give one view or {len(episodes.batch)}, not {len(position)}")
    return {row: view for row in rows.tolist() if (view := position[row]) is not None}


def _checked_positions(
    episodes: BaseEpisodes, views: Mapping[int, View], game_options: Mapping[str, Any]
) -> list[tuple[np.ndarray, Batch]]:
    """For each set of options among the views: their rows, and their positions.

    A position must have options that a deal could have had.
    """
    rows_by_options = defaultdict(list)
    for row, view in views.items():
        rows_by_options[setup_of(view) if isinstance(view, View) else None].append(row)
    found = []
    for rows in rows_by_options.values():
        positions = Batch.of_views([views[row] for row in rows])
        theirs = positions.setup.stored_options
        varied = episodes.variants.vary.items()
        drawn = {name: theirs[name] for name, values in varied if theirs.get(name) in values}
        wanted = Setup(
            episodes.setup.game, {**episodes.setup.stored_options, **drawn, **game_options}
        )
        wanted.require_same(positions.setup, "the environment", "the position")
        if len(positions.running()) < len(positions):
            raise ZenvError("position: that game is over")
        found.append((np.array(rows), positions))
    return found
