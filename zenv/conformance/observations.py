"""Checks of what a game shows: its observations and its pictures."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from zenv.conformance.faults import Fault, require, require_same
from zenv.conformance.sample import Sample
from zenv.conformance.source import where_written
from zenv.engine.encodings import ENCODINGS, Encoder, select
from zenv.engine.setup import Setup

_ROUNDING = 1e-5


def unclipped_encoders(setup: Setup) -> Iterator[tuple[Encoder, Any]]:
    """For the view, and for the features if the game has its own: an encoder and the function."""
    game = setup.game
    for features, function in ((False, game.observe), (True, game.featurize)):
        if function:
            yield Encoder(game, setup.players, features, clip=False), function


def check_bounds(sample: Sample) -> None:
    """Before clipping, each field is within its `low` and `high`, unless it `saturates`."""
    faults = {}
    for encoder, function in unclipped_encoders(sample.setup):
        for batch in (sample.positions(5000), sample.finished):
            for seat in range(sample.setup.players):
                before = batch.states.copy()
                numbers, _ = encoder.read(batch.states, batch.rows, seat)
                require_same(batch.states, before, "observing changes the game", function)
                for field, at in encoder.layout:
                    values = numbers[:, at]
                    inside = (field.low - _ROUNDING <= values) & (values <= field.high + _ROUNDING)
                    wrong = values[np.isnan(values) if field.saturates else ~inside]
                    if len(wrong):
                        faults[function, field] = wrong[0]
    if faults:
        raise Fault(
            *(
                f"{where_written(function, field.name)}: {field.name} reaches {value:g}, outside "
                f"{field.low:g} to {field.high:g}. Widen the Field's bounds, or give it "
                "saturates=True if it is meant to be clipped"
                for (function, field), value in faults.items()
            )
        )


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
    running, drawing = sample.positions(3), sample.game.drawing
    pictures = [*map(running.picture, range(len(running))), sample.finished.picture(0)]
    texts = {*map(running.text, range(len(running))), sample.finished.text(0)}
    draw = drawing and drawing.picture
    require(len({picture.shape for picture in pictures}) == 1, "pictures differ in size", draw)
    require(pictures[0].dtype == np.uint8, "a picture must be of np.uint8", draw)
    changes = len({picture.tobytes() for picture in pictures}) > 1
    require(changes or len(texts) == 1, "the picture does not change with the game", draw)
