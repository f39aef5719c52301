"""Checks of what a game shows: observations and pictures are valid, and leak nothing hidden.

A leak is found by comparing positions with copies in which only hidden information differs.
"""

from collections.abc import Callable, Iterator

import numpy as np

from zenv.conformance.faults import Fault, require, require_same, where_written
from zenv.conformance.sample import Sample, any_legal
from zenv.engine._numba.build import all_bots
from zenv.engine.batch import Batch
from zenv.engine.chance import game_keys
from zenv.engine.encodings import ENCODINGS, Encoder, select
from zenv.engine.kernels import THE_ACTOR
from zenv.engine.setup import Setup
from zenv.players.bots import bot_names

_ROUNDING = 1e-5


def _unclipped_encoders(setup: Setup) -> Iterator[tuple[Encoder, Callable]]:
    """For the view and the features: an encoder that does not clip, and the game's function."""
    game = setup.game
    for features, function in ((False, game.observe), (True, game.featurize)):
        if function:
            yield Encoder(game, setup.players, features, clip=False), function


def check_bounds(sample: Sample) -> None:
    """Before clipping, each field is within its `low` and `high`, unless it `saturates`."""
    faults = {}
    for encoder, function in _unclipped_encoders(sample.setup):
        for batch in (sample.positions(5000), sample.finished):
            for seat in range(sample.setup.players):
                before = batch.states.copy()
                encoded, _ = encoder.read(batch.states, batch.rows, seat)
                require_same(batch.states, before, "observing changes the game", function)
                for field, columns in encoder.layout:
                    values = encoded[:, columns]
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
    draw = drawing.picture if drawing else None
    require(len({picture.shape for picture in pictures}) == 1, "pictures differ in size", draw)
    require(pictures[0].dtype == np.uint8, "a picture must be of np.uint8", draw)
    changes = len({picture.tobytes() for picture in pictures}) > 1
    require(changes or len(texts) == 1, "the picture does not change with the game", draw)


def check_hidden_fields(sample: Sample) -> None:
    """Changing what a seat may not know must change nothing that it observes, does or is shown."""
    real, is_private = sample.positions(sample.varied), sample.game.has_private_hands
    for seat in range(sample.setup.players):
        if not is_private:
            message = "private_hands is False, but hidden differs from seat to seat"
            require_same(real.hidden_from(seat), real.hidden_from(0), message)
        acting = np.flatnonzero(real.states["actor"] == seat)
        for what, other in _variations(real, seat):
            _compare_observations(real, other, real.rows, seat, what)
            _compare_choices(sample, real, other, acting, what)
            _compare_drawings(real, other, real.rows if is_private else acting, seat, what)
            _compare_logs(real, other, seat, what)


def _variations(real: Batch, seat: int) -> Iterator[tuple[str, Batch]]:
    """Copies of the games in which only things that `seat` may not know differ, each named."""
    rng, hidden = np.random.default_rng(seat), real.hidden_from(seat)
    for name, is_hidden in hidden.items():
        other = real.take(real.rows)
        other.states[name] = _shuffle_hidden(real.states[name], is_hidden, rng)
        other.refresh_masks()
        yield f"the hidden field {name}", other
    if real.setup.game.has_private_hands:  # a shuffle cannot change a hand of one card
        other = real.take(real.rows)
        other.resample(other.rows, game_keys(2, other.rows), seat)
        for name in ("dice_stream", "bot_stream"):
            other.states[name] = real.states[name]
        yield f"another player's hand ({', '.join(hidden)})", other


def check_resample(sample: Sample) -> None:
    """`resample` redraws every hidden field, and changes nothing that can be seen."""
    real, game = sample.positions(sample.varied), sample.game
    other = real.take(real.rows)
    other.resample(other.rows, game_keys(1, other.rows))
    other.states["bot_stream"] = real.states["bot_stream"]
    require(other.states["dice_stream"] != real.states["dice_stream"], "the dice are not redrawn")

    from_actor = real.hidden_from(None)
    for name, is_hidden in from_actor.items():
        changed = (other.states[name] != real.states[name]).any() or not is_hidden.any()
        message = f"the hidden field {name} needs a resample that redraws it, or search can read it"
        require(changed, message, game.resample)

    # `resample` redraws what the actor cannot know. Another seat may rightly know some of that,
    # such as its own hand, so compare its observations only in positions where it does not.
    what = "the future dice or what resample redraws"
    for seat in range(sample.setup.players):
        knows_no_more = np.ones(len(real), bool)
        for name, is_hidden in real.hidden_from(seat).items():
            knows_more = from_actor.get(name, False) & ~is_hidden
            knows_no_more &= ~knows_more.reshape(len(real), -1).any(axis=1)
        _compare_observations(real, other, np.flatnonzero(knows_no_more), seat, what)
    _compare_drawings(real, other, real.rows, THE_ACTOR, what)
    # A view holds a resampled game. That must not depend on the real hidden values either.
    for views in zip(real.views(real.rows), other.views(other.rows), strict=True):
        message = "the result of resample depends on how the cards lay: sort them, then shuffle"
        require_same(views[0].world().states, views[1].world().states, message, game.resample)
    _compare_choices(sample, real, other, real.rows, what)


def _shuffle_hidden(
    values: np.ndarray, is_hidden: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Shuffle the hidden values of a field `[games, ...]` along its last axis.

    That keeps the counts, which a card counter may know. A scalar field is shuffled across games.
    """
    varied = values.copy()
    length = varied.size if varied.size == len(varied) else varied.shape[-1]
    for line, places in zip(varied.reshape(-1, length), is_hidden.reshape(-1, length), strict=True):
        line[places] = rng.permutation(line[places])
    return varied


def _compare_observations(
    real: Batch, other: Batch, rows: np.ndarray, seat: int, what: str
) -> None:
    """Raise if `seat` observes two batches differently. `what` names how they differ."""
    for encoder, function in _unclipped_encoders(real.setup):
        seen, seen_instead = (encoder.read(batch.states, rows, seat)[0] for batch in (real, other))
        for field, columns in encoder.layout:
            if not np.array_equal(seen[:, columns], seen_instead[:, columns], equal_nan=True):
                raise Fault(f"{where_written(function, field.name)}: {field.name} leaks {what}")


def _compare_choices(
    sample: Sample, real: Batch, other: Batch, rows: np.ndarray, what: str
) -> None:
    """Raise if the legal actions, or any bot's choice, differ between two batches."""
    message = f"the legal actions leak {what}"
    require_same(real.masks(rows), other.masks(rows), message, sample.game.legal)
    parts = dict(zip(bot_names(sample.game), all_bots(sample.game), strict=True))
    for bot in sample.bots():
        copies = real.take(rows), other.take(rows)
        first, second = (bot.choose(batch, batch.rows) for batch in copies)
        require_same(first, second, f"the bot {bot.name} reads {what}", parts[bot.name].play)


def _compare_drawings(real: Batch, other: Batch, rows: np.ndarray, seat: int, what: str) -> None:
    """Raise if everybody's scene, or that for `seat`, differs between two batches."""
    if not (drawing := real.setup.game.drawing):
        return
    advice = ". Everybody is shown it: draw a seat's own hand in scene_for"
    message = f"the scene leaks {what}{advice * real.setup.game.has_private_hands}"
    for row in rows.tolist():
        require(real.scene(row, None) == other.scene(row, None), message, drawing.scene)
        if drawing.scene_for:
            is_same = real.scene(row, seat) == other.scene(row, seat)
            require(is_same, f"the scene for a seat leaks {what}", drawing.scene_for)


def _compare_logs(real: Batch, other: Batch, seat: int, what: str) -> None:
    """Make the same move in both batches, and raise if the log tells `seat` what stays hidden."""
    setup, drawing = real.setup, real.setup.game.drawing
    if not (drawing and setup.game.events and setup.game.has_private_hands):
        return
    real, other = real.take(real.rows), other.take(other.rows)
    shared = real.masks(real.rows) & other.masks(other.rows)
    actions = any_legal(shared, np.random.default_rng(seat))
    for row in np.flatnonzero(shared.any(axis=1)).tolist():
        logs = [batch.play_logged(row, actions[row]) for batch in (real, other)]
        for events in zip(*logs, strict=False):
            moment = Batch(setup, np.array([event.state for event in events], setup.dtype))
            for name, is_hidden in moment.hidden_from(seat).items():
                moment.states[name][is_hidden] = 0
            moment.states["legal"] = 0
            if moment.states[0] != moment.states[1] or not len(real.running(np.array([row]))):
                break  # the move has revealed something
            for reader, tell in ((None, drawing.narrate), (seat, drawing.narrate_for)):
                told = {drawing.tell(e, reader, real.seat_names, setup.options) for e in events}
                require(len(told) == 1, f"the log of {events[0].kind.name} leaks {what}", tell)
