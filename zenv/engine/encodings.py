"""The four encodings of what a player may know."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from gymnasium import spaces

from zenv.engine._numba.build import build
from zenv.engine._numba.intrinsics import LANES
from zenv.engine._numba.jit import bind_arguments
from zenv.engine.forms import form_of
from zenv.engine.game import Game
from zenv.engine.layout import Layout, fields_dtype
from zenv.engine.state import record_dtype
from zenv.support.checking import choice

ENCODINGS = ("features", "raw", "onehot", "dict")

Observations = Any
"""An array `[games, size]`, or under the `dict` encoding a dict of such arrays."""

Reading = tuple[np.ndarray, np.ndarray]
"""An encoder's numbers `[games, size]`, and the int8 action masks `[games, actions]`."""

_COPY = record_dtype([("source", "u4"), ("target", "u4"), ("is_block", "?")])


class Encoder:
    """Has a game write one of its forms, to get a flat row of clipped numbers for each game.

    The rows are the observations, except under `dict`, where `finish` splits them into fields.
    """

    def __init__(self, game: Game, players: int, form: str, clip: bool = True) -> None:
        """`form` is `view`, `features` or `raw`."""
        max_players = game.player_counts[-1]
        self.name = form
        self._kernel = getattr(build(game), f"encode_{form}")
        self.layout = Layout(form_of(game, form).fields, players)
        is_whole = form == "view" or form_of(game, form).is_default
        self._number_type: type = np.int32 if is_whole else np.float32
        self._action_count = len(game.action_names(players))
        self._blank = np.zeros(1, fields_dtype(self.layout.fields, max_players, self._number_type))
        self._sources = self.layout.sources(max_players)
        self._copies = _block_copies(self._sources, self._blank["numbers"].size)
        self._bounds = np.array(self.layout.bounds(), self._number_type)  # [low and high, numbers]
        if not clip:
            widest = np.iinfo(np.int32)
            self._bounds[0], self._bounds[1] = widest.min, widest.max

    def allocate(self, count: int) -> Reading:
        """Uninitialised arrays for `count` games."""
        numbers: np.ndarray = np.empty((count, self.layout.size), self._number_type)
        masks = np.empty((count, self._action_count), np.int8)
        return numbers, masks

    def fill(
        self,
        states: np.ndarray,
        rows: np.ndarray,
        observer: int,
        numbers: np.ndarray,
        masks: np.ndarray,
    ) -> None:
        """Write what `observer` sees of the games `states[rows]`, and the actor's legal actions.

        `observer` is a seat, or `THE_ACTOR` or `THE_LEARNER` of each game. The outputs are `numbers
        [rows, size]` and `masks [rows, actions]`.
        """
        self._kernel(
            states, rows, observer, self._blank, self._copies, self._bounds, numbers, masks
        )

    def read(self, states: np.ndarray, rows: np.ndarray, observer: int) -> Reading:
        """Like `fill`, into new arrays."""
        numbers, masks = self.allocate(len(rows))
        self.fill(states, rows, observer, numbers, masks)
        return numbers, masks

    def filler(
        self, states: np.ndarray, observer: int, numbers: np.ndarray, masks: np.ndarray
    ) -> Callable[[], object]:
        """A low-overhead `fill` of the first games, as many as `numbers` has rows."""
        rows = np.arange(len(numbers))
        constants = self._blank, self._copies, self._bounds
        return bind_arguments(self._kernel, states, rows, observer, *constants, numbers, masks)

    def bound_to(self, states: np.ndarray, observer: int) -> Callable[[], Reading]:
        """A low-overhead function that reads `states[0]` as `numbers [size]`, `mask [actions]`."""
        numbers, masks = self.allocate(1)
        fill = self.filler(states, observer, numbers, masks)
        copy_numbers = numbers[0].copy
        copy_mask = masks[0].copy

        def read() -> Reading:
            fill()
            return copy_numbers(), copy_mask()

        return read

    def space(self) -> spaces.Space:
        """The Gymnasium space of one game's observation."""
        low, high = self._bounds.astype(np.float32)
        return spaces.Box(low, high)

    def finish(self, numbers: np.ndarray) -> Observations:
        """Observations from the numbers of one game or of a batch."""
        return numbers


def _block_copies(sources: np.ndarray, available: int) -> np.ndarray:
    """Plan the gather `out = numbers[sources]` as (source, target, is_block) copies.

    A block moves `LANES` adjacent numbers, and is used wherever it stays inside both arrays
    (`available` is `len(numbers)`). If only its first few are wanted, the next copy overwrites the
    rest.
    """
    copies = []
    target = 0
    while target < len(sources):
        source = sources[target]
        is_block = target + LANES <= len(sources) and source + LANES <= available
        copies.append((source, target, is_block))
        width = LANES if is_block else 1
        copied = source + np.arange(width)
        wanted = sources[target : target + width]
        target += int((copied == wanted).sum())  # sources ascend, so the right ones come first
    return np.array(copies, _COPY)


def _single_copies(sources: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """Plan a copy of each number on its own, from `sources[i]` to `targets[i]`."""
    copies = np.zeros(len(sources), _COPY)
    copies["source"] = sources
    copies["target"] = targets
    return copies


class _ScaledView(Encoder):
    """The `features` or `raw` of a game that does not define them, scaled to [0, 1]."""

    def __init__(self, game: Game, players: int, form: str) -> None:
        super().__init__(game, players, form)
        self._number_type = np.float32
        scaled = [replace(field, low=0, high=1) for field in self.layout.fields]
        self.layout = Layout(scaled, players)
        self._copies = _single_copies(self._sources, np.arange(self.layout.size))

    def space(self) -> spaces.Space:
        return spaces.Box(0, 1, (self.layout.size,), np.float32)


class _OneHot(Encoder):
    """The view, with each number as a one-hot vector over its field's range."""

    def __init__(self, game: Game, players: int) -> None:
        super().__init__(game, players, "view")
        self.name = "onehot"
        self._kernel = build(game).encode_onehot
        self._number_type = np.int8
        self.layout = Layout(game.view, players, one_hot=True)
        low, high = self._bounds
        widths = high - low + 1
        starts = np.cumsum(widths) - widths
        self._copies = _single_copies(self._sources, starts)

    def space(self) -> spaces.Space:
        return spaces.Box(0, 1, (self.layout.size,), np.int8)


class _Named(Encoder):
    """The view, as a dict with a flat array for each field."""

    def __init__(self, game: Game, players: int) -> None:
        super().__init__(game, players, "view")
        self.name = "dict"

    def space(self) -> spaces.Space:
        boxes: dict[str, spaces.Space] = {
            field.name: spaces.Box(field.low, field.high, (span.stop - span.start,), np.int32)
            for field, span in self.layout
        }
        return spaces.Dict(boxes)

    def finish(self, numbers: np.ndarray) -> Observations:
        return {name: numbers[..., span].copy() for name, span in self.layout.slices.items()}


def make_encoder(game: Game, players: int, encoding: str) -> Encoder:
    encoding = choice("encoding", encoding, ENCODINGS)
    if encoding == "dict":
        return _Named(game, players)
    if encoding == "onehot":
        return _OneHot(game, players)
    if form_of(game, encoding).is_default:
        return _ScaledView(game, players, encoding)
    return Encoder(game, players, encoding)


def select(
    observations: Observations, index: int | np.integer | slice | np.ndarray
) -> Observations:
    """Index a batch of observations of any encoding."""
    if isinstance(observations, dict):
        return {name: select(part, index) for name, part in observations.items()}
    return observations[index]


def among_zeros(part: Observations, chosen: np.ndarray) -> Observations:
    """A whole batch of observations: `part` in the rows where `chosen` is True, else zeros."""
    if isinstance(part, dict):
        return {name: among_zeros(each, chosen) for name, each in part.items()}
    full = np.zeros((len(chosen), *part.shape[1:]), part.dtype)
    full[chosen] = part
    return full
