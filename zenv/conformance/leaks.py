"""Checks that nothing a player sees, and nothing a bot does, depends on what is hidden.

Each compares positions with copies in which only hidden things differ.
"""

import numpy as np

from zenv.conformance.faults import Fault, require, require_same
from zenv.conformance.observations import unclipped_encoders
from zenv.conformance.sample import Sample
from zenv.conformance.source import where_written
from zenv.engine._numba.build import all_bots
from zenv.engine.batch import Batch
from zenv.engine.chance import game_keys
from zenv.players.bots import bot_names


def check_hidden_fields(sample: Sample) -> None:
    """Vary what the game declares `hidden`. This does not rely on the game's `resample`."""
    real, rng = sample.positions(sample.varied), np.random.default_rng(0)
    for seat in range(sample.setup.players):
        for name, is_hidden in _hidden_from(real, seat).items():
            other = real.take(real.rows)
            other.states[name] = _varied(real.states[name], is_hidden, rng)
            other.refresh_masks()
            what = f"the hidden field {name}"
            _compare_observations(real, other, real.rows, seat, what)
            acting = np.flatnonzero(real.states["actor"] == seat)
            _compare_choices(sample, real, other, acting, what)
            _compare_drawings(real, other, acting, what)


def check_resample(sample: Sample) -> None:
    """`resample` redraws every hidden field, and changes nothing that can be seen."""
    real, other, game = (
        sample.positions(sample.varied),
        sample.positions(sample.varied),
        sample.game,
    )
    other.resample(other.rows, game_keys(1, other.rows))
    other.states["bot_stream"] = real.states["bot_stream"]
    require(other.states["dice_stream"] != real.states["dice_stream"], "the dice are not redrawn")

    from_actor = _hidden_from(real, None)
    for name, is_hidden in from_actor.items():
        changed = (other.states[name] != real.states[name]).any() or not is_hidden.any()
        message = f"the hidden field {name} needs a resample that redraws it, or search can read it"
        require(changed, message, game.resample)

    what = "the future dice or what resample redraws"
    for seat in range(sample.setup.players):
        knows_no_more = np.ones(len(real), bool)
        for name, is_hidden in _hidden_from(real, seat).items():
            knows_more = from_actor.get(name, False) & ~is_hidden
            knows_no_more &= ~knows_more.reshape(len(real), -1).any(axis=1)
        _compare_observations(real, other, np.flatnonzero(knows_no_more), seat, what)
    _compare_drawings(real, other, real.rows, what)
    # Even the made-up world inside a view is the same, so a bot has nothing to dig for.
    for views in zip(real.views(real.rows), other.views(other.rows), strict=True):
        message = "the result of resample depends on how the cards lay: sort them, then shuffle"
        require_same(views[0].world().states, views[1].world().states, message, game.resample)
    _compare_choices(sample, real, other, real.rows, what)


def _hidden_from(batch: Batch, seat: int | None) -> dict[str, np.ndarray]:
    """For each hidden field, which of its numbers a seat, or else the actor, may not know."""
    hidden, states = batch.setup.game.hidden, batch.states
    if not callable(hidden):
        return {name: np.ones(states[name].shape, bool) for name in hidden}
    found: dict[str, np.ndarray] = {}
    for row, s in enumerate(states):
        for name, index in hidden(s, int(s.actor) if seat is None else seat).items():
            if name not in found:
                found[name] = np.zeros(states[name].shape, bool)
            found[name][row, ...][index] = True
    return found


def _varied(values: np.ndarray, is_hidden: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Hidden numbers shuffled along the last axis, which keeps what a card counter knows.

    A field that is one number takes it from another position instead.
    """
    varied = values.copy()
    length = varied.size if varied.size == len(varied) else varied.shape[-1]
    for line, places in zip(varied.reshape(-1, length), is_hidden.reshape(-1, length), strict=True):
        line[places] = rng.permutation(line[places])
    return varied


def _compare_observations(
    real: Batch, other: Batch, rows: np.ndarray, seat: int, what: str
) -> None:
    """The encodings are all made from these numbers."""
    for encoder, function in unclipped_encoders(real.setup):
        seen, seen_instead = (encoder.read(batch.states, rows, seat)[0] for batch in (real, other))
        for field, at in encoder.layout:
            if not np.array_equal(seen[:, at], seen_instead[:, at], equal_nan=True):
                raise Fault(f"{where_written(function, field.name)}: {field.name} leaks {what}")


def _compare_choices(
    sample: Sample, real: Batch, other: Batch, rows: np.ndarray, what: str
) -> None:
    message = f"the legal actions leak {what}"
    require_same(real.masks(rows), other.masks(rows), message, sample.game.legal)
    parts = dict(zip(bot_names(sample.game), all_bots(sample.game), strict=True))
    for bot in sample.bots():
        copies = real.take(rows), other.take(rows)
        first, second = (bot.choose(batch, batch.rows) for batch in copies)
        require_same(first, second, f"the bot {bot.name} reads {what}", parts[bot.name].play)


def _compare_drawings(real: Batch, other: Batch, rows: np.ndarray, what: str) -> None:
    if drawing := real.setup.game.drawing:
        for row in rows.tolist():
            is_same = real.scene(row) == other.scene(row) and real.text(row) == other.text(row)
            require(is_same, f"the scene leaks {what}", drawing.scene)
