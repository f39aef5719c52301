"""Checks that nothing hidden leaks: into observations, masks, bots' choices, scenes or logs.

A leak is found by comparing `real` positions with `other` copies, in which only hidden information
differs. `what` names that difference, for the fault's message.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from zenv.conformance.faults import Fault, require, require_same, where_written
from zenv.conformance.sample import Sample, any_legal, bot_function, unclipped_encoders
from zenv.engine.batch import Batch
from zenv.engine.chance import game_keys
from zenv.engine.events import Event
from zenv.engine.kernels import THE_ACTOR
from zenv.engine.setup import Setup


def check_hidden_fields(sample: Sample) -> None:
    """Changing what a seat may not know must change nothing that it observes, does or is shown."""
    real = sample.positions(sample.varied)
    has_private_hands = sample.game.has_private_hands
    for seat in range(sample.setup.players):
        if not has_private_hands:
            message = "private_hands is False, but hidden differs from seat to seat"
            require_same(real.hidden_from(seat), real.hidden_from(0), message)
        acting = np.flatnonzero(real.states["actor"] == seat)
        for what, other in _variations(real, seat):
            _compare_observations(real, other, real.rows, seat, what)
            _compare_choices(sample, real, other, acting, what)
            _compare_drawings(real, other, real.rows if has_private_hands else acting, seat, what)
            _compare_logs(real, other, seat, what)


def _variations(real: Batch, seat: int) -> Iterator[tuple[str, Batch]]:
    """Copies of the games in which only things that `seat` may not know differ, each named."""
    rng = np.random.default_rng(seat)
    hidden = real.hidden_from(seat)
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


def _shuffle_hidden(
    values: np.ndarray, is_hidden: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """A copy of a field `[games, ...]`, with its hidden values shuffled along the last axis.

    That keeps the counts, which a card counter may know. A scalar field is shuffled across games.
    """
    varied = values.copy()
    is_scalar = varied.size == len(varied)
    length = varied.size if is_scalar else varied.shape[-1]
    for line, places in zip(varied.reshape(-1, length), is_hidden.reshape(-1, length), strict=True):
        line[places] = rng.permutation(line[places])
    return varied


def check_resample(sample: Sample) -> None:
    """`resample` redraws every hidden field, and changes nothing that can be seen."""
    resample = sample.game.resample
    real = sample.positions(sample.varied)
    other = real.take(real.rows)
    other.resample(other.rows, game_keys(1, other.rows))
    other.states["bot_stream"] = real.states["bot_stream"]
    require(other.states["dice_stream"] != real.states["dice_stream"], "the dice are not redrawn")

    for name, is_hidden in real.hidden_from(None).items():
        has_changed = (other.states[name] != real.states[name]).any()
        message = f"the hidden field {name} needs a resample that redraws it, or search can read it"
        require(has_changed or not is_hidden.any(), message, resample)

    # `resample` redraws what the actor cannot know. Another seat may rightly know some of that,
    # such as its own hand, so compare its observations only in positions where it does not.
    what = "the future dice or what resample redraws"
    for seat in range(sample.setup.players):
        rows = np.flatnonzero(~_knows_more_than_actor(real, seat))
        _compare_observations(real, other, rows, seat, what)
    _compare_drawings(real, other, real.rows, THE_ACTOR, what)
    # A view holds a resampled game. That must not depend on the real hidden values either.
    for real_view, other_view in zip(real.views(real.rows), other.views(other.rows), strict=True):
        message = "the result of resample depends on how the cards lay: sort them, then shuffle"
        require_same(real_view.world().states, other_view.world().states, message, resample)
    _compare_choices(sample, real, other, real.rows, what)


def _knows_more_than_actor(games: Batch, seat: int) -> np.ndarray:
    """`[games]`: whether `seat` can see anything that is hidden from the actor."""
    hidden_from_actor = games.hidden_from(None)
    knows_more = np.zeros(len(games), bool)
    for name, is_hidden in games.hidden_from(seat).items():
        is_extra = hidden_from_actor.get(name, False) & ~is_hidden
        knows_more |= is_extra.reshape(len(games), -1).any(axis=1)
    return knows_more


def _compare_observations(
    real: Batch, other: Batch, rows: np.ndarray, seat: int, what: str
) -> None:
    """Raise if `seat` observes two batches differently."""
    for encoder, function in unclipped_encoders(real.setup):
        seen, _ = encoder.read(real.states, rows, seat)
        seen_instead, _ = encoder.read(other.states, rows, seat)
        for field, columns in encoder.layout:
            if not np.array_equal(seen[:, columns], seen_instead[:, columns], equal_nan=True):
                raise Fault(f"{where_written(function, field.name)}: {field.name} leaks {what}")


def _compare_choices(
    sample: Sample, real: Batch, other: Batch, rows: np.ndarray, what: str
) -> None:
    """Raise if the legal actions, or any bot's choice, differ between two batches."""
    message = f"the legal actions leak {what}"
    require_same(real.masks(rows), other.masks(rows), message, sample.game.legal)
    for bot in sample.bots():
        # A bot may draw from a game's random stream, so it gets copies.
        real_copy, other_copy = real.take(rows), other.take(rows)
        chosen = bot.choose(real_copy, real_copy.rows)
        chosen_instead = bot.choose(other_copy, other_copy.rows)
        play = bot_function(sample.game, bot.name)
        require_same(chosen, chosen_instead, f"the bot {bot.name} reads {what}", play)


def _compare_drawings(real: Batch, other: Batch, rows: np.ndarray, seat: int, what: str) -> None:
    """Raise if everybody's scene, or that for `seat`, differs between two batches."""
    game = real.setup.game
    drawing = game.drawing
    if drawing is None:
        return
    message = f"the scene leaks {what}"
    if game.has_private_hands:
        message += ". Everybody is shown it: draw a seat's own hand in scene_for"
    for row in rows.tolist():
        require(real.scene(row, None) == other.scene(row, None), message, drawing.scene)
        if drawing.scene_for:
            is_same = real.scene(row, seat) == other.scene(row, seat)
            require(is_same, f"the scene for a seat leaks {what}", drawing.scene_for)


def _compare_logs(real: Batch, other: Batch, seat: int, what: str) -> None:
    """Make the same move in both batches, and raise if the log tells `seat` what stays hidden."""
    setup = real.setup
    drawing = setup.game.drawing
    if not (drawing and setup.game.events and setup.game.has_private_hands):
        return
    real, other = real.take(real.rows), other.take(other.rows)
    is_legal_in_both = real.masks(real.rows) & other.masks(other.rows)
    actions = any_legal(is_legal_in_both, np.random.default_rng(seat))
    for row in np.flatnonzero(is_legal_in_both.any(axis=1)).tolist():
        real_log = real.play_logged(row, actions[row])
        other_log = other.play_logged(row, actions[row])
        if not len(real.running(np.array([row]))):
            continue  # the end of a game may reveal anything
        for events in zip(real_log, other_log, strict=False):
            if not _look_alike(events, seat, setup):
                break  # the move has revealed something
            message = f"the log of {events[0].kind.name} leaks {what}"
            for reader, function in ((None, drawing.narrate), (seat, drawing.narrate_for)):
                sentences = {
                    drawing.tell(event, reader, real.seat_names, setup.options) for event in events
                }
                require(len(sentences) == 1, message, function)


def _look_alike(events: Sequence[Event], seat: int, setup: Setup) -> bool:
    """Whether two events' snapshots differ only in their masks, and in what `seat` cannot see."""
    snapshots = Batch(setup, np.array([event.state for event in events], setup.dtype))
    for name, is_hidden in snapshots.hidden_from(seat).items():
        snapshots.states[name][is_hidden] = 0
    snapshots.states["legal"] = 0
    return bool(snapshots.states[0] == snapshots.states[1])
