"""Packing positions into views, and all that the views of one setup share."""

import functools
import struct
from collections.abc import Callable
from itertools import compress
from typing import Any

import numpy as np

from zenv.engine.encodings import Encoder
from zenv.engine.game import Game
from zenv.engine.kernels import THE_ACTOR
from zenv.engine.setup import Setup
from zenv.engine.view import View

MAX_SHARED_MASKS = 4096


@functools.cache
def view_encoder(game: Game, players: int) -> Encoder:
    """The encoder behind a `View`: the game's named fields, with no clipping."""
    return Encoder(game, players, "view", clip=False)


class ViewMaker:
    """A view may be one of a million keys, so it holds only bytes, which its maker can unpack.

    Its numbers take a byte each if they all fit in one, and otherwise four.
    """

    def __init__(self, setup: Setup, batch_of: Callable[[Setup, bytearray], Any]) -> None:
        """`batch_of` is `Batch.of_records`. Batches make views, so it cannot be imported here."""
        self.setup = setup
        self._batch_of = batch_of
        fields: Any = setup.dtype.fields
        self.actor_offset: int = fields["actor"][1]  # in a record's bytes
        layout = view_encoder(setup.game, setup.players).layout
        self._size = layout.size
        self.fields = {field.name: field for field in layout.fields}
        self._places = {
            field.name: (span.start, span.stop - span.start, field.shape_for(setup.players))
            for field, span in layout
        }
        self._legal_actions = functools.lru_cache(MAX_SHARED_MASKS)(_legal_actions)

    def __reduce__(self) -> tuple[Any, ...]:
        return ViewMaker, (self.setup, self._batch_of)

    def views(
        self,
        worlds: np.ndarray,  # [games]: records whose hidden parts have been redrawn
        numbers: np.ndarray,  # [games, size], int32
        masks: np.ndarray,  # [games, actions], int8
        keys: np.ndarray,  # [games]
        observer: int = THE_ACTOR,
    ) -> list[View]:
        narrow = numbers.astype(np.int8)
        packed = _bytes_by_row(narrow)
        is_too_large = narrow != numbers
        if is_too_large.any():
            for row in np.flatnonzero(is_too_large.any(axis=1)).tolist():
                packed[row] = numbers[row].tobytes()
        legal = map(self._legal_actions, _bytes_by_row(masks))
        by_game = zip(_bytes_by_row(worlds), packed, legal, keys.tolist(), strict=True)
        return [View(self, *parts, observer) for parts in by_game]

    def view(self, record: bytes, numbers: np.ndarray, mask: np.ndarray, key: int) -> View:
        """Like `views`, for the actor of one game."""
        narrow = numbers.astype(np.int8)
        wide = numbers.tobytes()
        packed = narrow.tobytes() if narrow.astype(np.int32).tobytes() == wide else wide
        return View(self, record, packed, self._legal_actions(mask.tobytes()), key, THE_ACTOR)

    def batch(self, record: bytes) -> Any:
        return self._batch_of(self.setup, bytearray(record))

    def numbers(self, packed: bytes, start: int = 0, count: int | None = None) -> tuple[int, ...]:
        """Some or all of a view's numbers."""
        count = self._size if count is None else count
        if len(packed) == self._size:
            return struct.unpack_from(f"{count}b", packed, start)
        return struct.unpack_from(f"{count}i", packed, 4 * start)

    def value(self, packed: bytes, name: str) -> int | tuple:
        """One field, as a number or as nested tuples."""
        start, count, shape = self._places[name]
        value: tuple = self.numbers(packed, start, count)
        if not shape:
            return value[0]
        for length in reversed(shape[1:]):
            value = tuple(zip(*[iter(value)] * length, strict=True))  # in runs of that length
        return value


def _legal_actions(mask: bytes) -> tuple[int, ...]:
    return tuple(compress(range(len(mask)), mask))


def _bytes_by_row(array: np.ndarray) -> list[bytes]:
    if len(array) == 0:
        return []
    return np.frombuffer(array.tobytes(), f"V{array.nbytes // len(array)}").tolist()
