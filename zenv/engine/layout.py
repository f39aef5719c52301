"""Observations as named fields, and where each lies in a flat row of numbers."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from zenv.engine.state import record_dtype

PLAYERS = -1
"""In a field's shape, an axis with an entry for each seat: the observer's, then leftwards."""


@dataclass(frozen=True)
class Field:
    """One named part of an observation. Encodings clip its values to `low` and `high`."""

    name: str
    meaning: str
    shape: tuple[int, ...] = ()
    low: float = 0
    high: float = 1
    labels: tuple[str, ...] = ()
    """Names along the last axis."""
    saturates: bool = False
    """Whether its values are meant to pass the bounds at times. If not, `zenv check` objects."""
    row_labels: tuple[str, ...] = ()
    """Names along the axis before the last. A position by hand may use both kinds of label."""
    shows: tuple[str, ...] = ()
    """The options that an agent can tell from it, besides one of its own name. Only an option that
    is shown may vary between episodes."""

    def shape_for(self, players: int) -> tuple[int, ...]:
        """The field's shape, with this number of players in place of `PLAYERS`."""
        return tuple(players if length == PLAYERS else length for length in self.shape)

    def size_for(self, players: int) -> int:
        """How many numbers the field has."""
        return math.prod(self.shape_for(players))


def fields_named(fields: Sequence[Field], *names: str) -> list[Field]:
    """Some of `fields`, for a second encoding that has them too."""
    by_name = {field.name: field for field in fields}
    return [by_name[name] for name in names]


def fields_dtype(fields: Sequence[Field], max_players: int, kind: type) -> np.dtype:
    """The record that a game fills in, sized for the most players so that it compiles once.

    Every number has the type `kind`. An extra field, `numbers`, overlays all the others as one flat
    array.
    """
    named = record_dtype([(field.name, kind, field.shape_for(max_players)) for field in fields])
    number_count = named.itemsize // np.dtype(kind).itemsize
    types_and_offsets: dict = dict(named.fields or {})
    types_and_offsets["numbers"] = (np.dtype((kind, (number_count,))), 0)
    return np.dtype((np.record, types_and_offsets))


class Layout:
    """The fields of one encoding, laid end to end for a number of players."""

    def __init__(self, fields: Sequence[Field], players: int, one_hot: bool = False) -> None:
        self.fields = tuple(fields)
        self.players = players
        self.slices: dict[str, slice] = {}
        self.size = 0
        for field in fields:
            width = int(field.high) - int(field.low) + 1 if one_hot else 1
            end = self.size + field.size_for(players) * width
            self.slices[field.name] = slice(self.size, end)
            self.size = end

    def __iter__(self) -> Iterator[tuple[Field, slice]]:
        return zip(self.fields, self.slices.values(), strict=True)

    def __repr__(self) -> str:
        places = ", ".join(f"{field.name}[{span.start}:{span.stop}]" for field, span in self)
        return f"Layout({places})"

    def shown_options(self) -> set[str]:
        """Names among which are all the options that these fields show."""
        return {name for field in self.fields for name in (field.name, *field.shows)}

    def places(self) -> dict[str, np.ndarray]:
        """For each field, the indices of its numbers in the flat row, in the field's shape."""
        return {
            field.name: np.arange(span.start, span.stop).reshape(field.shape_for(self.players))
            for field, span in self
        }

    def names(self) -> list[tuple]:
        """`(field name, *index)` for each number, which identifies it across numbers of players."""
        names: list[tuple] = []
        for field, span in self:
            one_hot_width = (span.stop - span.start) // field.size_for(self.players)
            indices = np.ndindex(*field.shape_for(self.players), one_hot_width)
            names += [(field.name, *index) for index in indices]
        return names

    def bounds(self) -> tuple[np.ndarray, np.ndarray]:
        """The lowest and highest value of every number, before any one-hot expansion."""
        sizes = [field.size_for(self.players) for field in self.fields]
        low = np.repeat([field.low for field in self.fields], sizes)
        high = np.repeat([field.high for field in self.fields], sizes)
        return low, high

    def sources(self, max_players: int) -> np.ndarray:
        """For each number of the flat row, its index in the `numbers` of `fields_dtype`."""
        full_size_places = Layout(self.fields, max_players).places()
        sources = []
        for field in self.fields:
            used_part = tuple(slice(length) for length in field.shape_for(self.players))
            sources.append(np.ravel(full_size_places[field.name][used_part]))
        return np.concatenate(sources)
