"""The three forms in which a game writes what a seat may know, with defaults for the last two."""

import functools
import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

from zenv.engine._numba.jit import inlined_in_kernel
from zenv.engine.game import Game
from zenv.engine.layout import Field, Layout
from zenv.engine.state import Record, state_dtype
from zenv.support.checking import Between

_OPTION_STEPS = 2**24
"""A view holds whole numbers, so an option's range is cut into as many steps as float32 has."""

FillIn = Callable[[Record, int, Record], None]


class Form(NamedTuple):
    fields: Sequence[Field]
    fill_in: FillIn
    """From a game's record and a seat, it writes into a cleared record with these fields."""
    is_default: bool = False
    """Whether it is made from the view, whose numbers are then scaled to [0, 1]."""


@functools.cache
def form_of(game: Game, name: str) -> Form:
    """The game's `view`, `features` or `raw`."""
    if name == "view":
        return Form(game.view, game.observe)
    if name == "features":
        if game.featurize:
            return Form(game.features, game.featurize)
        return Form(game.view, game.observe, is_default=True)
    if game.observe_raw:
        return Form(game.raw, game.observe_raw)
    fields = list(game.view)
    fill_in = game.observe
    for option, bounds in _options_missing_from_view(game).items():
        meaning = "the option of that name, as a share of its range"
        fields.append(Field(option, meaning, high=_OPTION_STEPS))
        fill_in = _also_writing(fill_in, option, bounds)
    return Form(fields, fill_in, is_default=True)


def _options_missing_from_view(game: Game) -> dict[str, Between]:
    """The range of each flag or number among the options that the record holds by its name."""
    record = state_dtype(game.state, max_players=1, actions=1)
    scalars = {name for name in record.names or () if not record[name].shape}
    missing = scalars - Layout(game.view, players=1).shown_options() - {"players"}
    found = {}
    for name, option in game.options.model_fields.items():
        limits = [Between(0, 1)] if option.annotation is bool else option.metadata
        for bounds in limits:
            is_range = isinstance(bounds, Between) and 0 < bounds.high - bounds.low < math.inf
            if name in missing and is_range:
                found[name] = bounds
    return found


def _also_writing(fill_in: FillIn, option: str, bounds: Between) -> FillIn:
    """`fill_in`, followed by writing the field for one option."""
    low = float(bounds.low)
    steps_per_unit = _OPTION_STEPS / (bounds.high - low)

    def fill_in_and_write(s: Record, seat: int, out: Record) -> None:
        fill_in(s, seat, out)
        out[option] = round((float(s[option]) - low) * steps_per_unit)

    return inlined_in_kernel(fill_in_and_write)
