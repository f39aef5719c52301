"""Checks that what a game shows has the form that it declares: bounds, spaces and pictures."""

from collections.abc import Callable, Iterator

import numpy as np

from zenv.conformance.faults import Fault, require, require_same, where_written
from zenv.conformance.sample import Sample, unclipped_encoders
from zenv.engine.encodings import ENCODINGS, select
from zenv.engine.layout import Field

_ROUNDING = 1e-5


def check_bounds(sample: Sample) -> None:
    """Before clipping, each field is within its `low` and `high`, unless it `saturates`."""
    messages = {}
    for function, field, values in _observed_values(sample):
        is_inside = (field.low - _ROUNDING <= values) & (values <= field.high + _ROUNDING)
        is_wrong = np.isnan(values) if field.saturates else ~is_inside
        if is_wrong.any():
            messages[function, field] = (
                f"{where_written(function, field.name)}: {field.name} reaches "
                f"{values[is_wrong][0]:g}, outside {field.low:g} to {field.high:g}. Widen the "
                "Field's bounds, or give it saturates=True if it is meant to be clipped"
            )
    if messages:
        raise Fault(*messages.values())


def _observed_values(sample: Sample) -> Iterator[tuple[Callable, Field, np.ndarray]]:
    """Observe running and finished games from every seat, and raise if that changes them.

    Yields the game's function, a field that it writes, and its unclipped values `[games, size]`.
    """
    for encoder, function in unclipped_encoders(sample.setup):
        for batch in (sample.positions(5000), sample.finished):
            for seat in range(sample.setup.players):
                before = batch.states.copy()
                encoded, _ = encoder.read(batch.states, batch.rows, seat)
                require_same(batch.states, before, "observing changes the game", function)
                for field, columns in encoder.layout:
                    yield function, field, encoded[:, columns]


def check_spaces(sample: Sample) -> None:
    """Every encoding's observations belong to its Gymnasium space."""
    for encoding in ENCODINGS:
        space = sample.setup.encoder(encoding).space()
        for batch in (sample.positions(60), sample.finished):
            for seat in range(sample.setup.players):
                observations, _ = batch.observe(batch.rows, encoding, seat)
                inside = [select(observations, row) in space for row in batch.rows]
                require(inside, f"an observation is outside the space of the {encoding} encoding")


def check_pictures(sample: Sample) -> None:
    """Pictures are bytes of one size, and change with the game."""
    running = sample.positions(3)
    pictures = [running.picture(row) for row in range(len(running))]
    pictures.append(sample.finished.picture(0))
    texts = {running.text(row) for row in range(len(running))}
    texts.add(sample.finished.text(0))

    draw = sample.game.drawing.picture if sample.game.drawing else None
    require(len({picture.shape for picture in pictures}) == 1, "pictures differ in size", draw)
    require(pictures[0].dtype == np.uint8, "a picture must be of np.uint8", draw)
    if len(texts) > 1:
        distinct = {picture.tobytes() for picture in pictures}
        require(len(distinct) > 1, "the picture does not change with the game", draw)
