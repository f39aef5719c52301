"""A position as a plain-Python bot sees it."""

import functools
from itertools import compress
from typing import Any

import numpy as np

from zenv.engine.encodings import Encoder
from zenv.engine.game import Game
from zenv.engine.layout import Field
from zenv.reports.tables import Column, Table
from zenv.support.wording import unknown

Worlds = Any
"""A `Batch`. That class makes views, so this module cannot import it."""


@functools.cache
def view_encoder(game: Game, players: int) -> Encoder:
    """The encoder behind a `View`: the game's named fields, with no clipping."""
    return Encoder(game, players, features=False, clip=False)


class View:
    """What the actor may know: the game's named fields, as numbers and tuples of numbers.

    Fields with an entry for each seat start at the actor and go left. Views of the same position,
    with the same seat to move, are equal and hash alike, so they can be the keys of a Q-table.
    """

    def __init__(
        self,
        worlds: Worlds,
        row: int,
        numbers: list[int],
        mask: list[int],
        seed: int,
        actor: int,
        observer: int = -1,
    ) -> None:
        """A negative `observer` stands for the actor."""
        # `worlds` has been resampled, so nothing here leads to the real hidden cards or dice.
        self._worlds = worlds
        self._row = row
        self._numbers = numbers
        self._seed = seed
        self._actor = actor
        self._observer = observer
        self.legal_actions = tuple(compress(range(len(mask)), mask))

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, View):
            return NotImplemented
        return (
            self._numbers == other._numbers
            and self._actor == other._actor
            and self.legal_actions == other.legal_actions
            and self._worlds.setup == other._worlds.setup
        )

    def __hash__(self) -> int:
        return hash((self._actor, *self._numbers))

    @property
    def text(self) -> str:
        """The position in words, whose it is, and the legal actions; as for a language model."""
        if "text" in self._fields:  # a game's own field of that name
            return self._fields["text"]
        seat = self._actor if self._observer < 0 else self._observer
        is_running = len(self._worlds.running(np.array([self._row]))) > 0
        is_asked = is_running and seat == self._actor

        last_line = f"You are Player {seat}."
        if is_asked:
            legal = ", ".join(self.action_names[action] for action in self.legal_actions)
            last_line += f" Legal actions: {legal}"
        return "\n".join([*self._describe_position(is_asked), last_line])

    def _describe_position(self, is_asked: bool) -> list[str]:
        """The game's drawing as text, and a line for each field if the drawing lacks something.

        `is_asked` says whether the observer is to move.
        """
        game = self._worlds.setup.game
        # Other hands are resampled. The drawing would show one as if it were real, both to a seat
        # that is waiting and at a showdown, so those views give only their fields.
        can_draw = game.drawing and (is_asked or not game.has_private_hands)
        lines = [self._worlds.text(self._row)] if can_draw else []
        if not can_draw or (game.has_private_hands and not game.drawing.scene_for):
            for field in game.view:
                lines.append(f"{field.name} ({field.meaning}): {self._spelled_out(field)}")
        return lines

    @property
    def game(self) -> str:
        """The game's name."""
        return self._worlds.setup.game.name

    @property
    def options(self) -> dict[str, Any]:
        """The game's options, with every default filled in."""
        return self._worlds.setup.stored_options

    @property
    def action_names(self) -> tuple[str, ...]:
        """The name of every action, by number."""
        return self._worlds.setup.action_names

    @functools.cached_property
    def rng(self) -> np.random.Generator:
        """Seeded from the game, so that a bot's random choices repeat with the match's seed."""
        return np.random.default_rng(self._seed)

    def world(self) -> Worlds:
        """A batch of one game in this position, with made-up hidden cards and future dice."""
        return self._worlds.take(np.array([self._row]))

    @functools.cached_property
    def _fields(self) -> dict[str, Any]:
        """Each field's value, by name."""
        setup = self._worlds.setup
        return {
            field.name: _nested(self._numbers[span], field.shape_for(setup.players))
            for field, span in view_encoder(setup.game, setup.players).layout
        }

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        if name not in self._fields:
            raise AttributeError(str(unknown("field", name, self._fields)))
        return self._fields[name]

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self._fields]

    def _spelled_out(self, field: Field) -> str:
        return _spelled_out(self._fields[field.name], field.labels)

    def _texts_by_name(self) -> dict[str, str]:
        """Each field's value as text, and then the legal actions, if there are any."""
        texts = {field.name: self._spelled_out(field) for field in self._worlds.setup.game.view}
        if self.legal_actions:
            legal = (f"{action} ({self.action_names[action]})" for action in self.legal_actions)
            texts["legal_actions"] = ", ".join(legal)
        return texts

    def __repr__(self) -> str:
        texts = self._texts_by_name()
        width = max(len(name) for name in texts)
        return "\n".join(f"{name:<{width}}  {text}" for name, text in texts.items())

    def _repr_html_(self) -> str:
        meanings = {field.name: field.meaning for field in self._worlds.setup.game.view}
        rows = [
            {"field": name, "value": text, "meaning": meanings.get(name, "")}
            for name, text in self._texts_by_name().items()
        ]
        columns = [Column.text(key, key) for key in ("field", "value", "meaning")]
        return Table(rows, columns)._repr_html_()


def _nested(numbers: list[int], shape: tuple[int, ...]) -> int | tuple:
    """Reshape a flat list into nested tuples, or into one number if `shape` is empty."""
    if not shape:
        return numbers[0]
    if len(shape) == 1:
        return tuple(numbers)
    row_size = len(numbers) // shape[0]
    starts = range(0, len(numbers), row_size)
    return tuple(_nested(numbers[start : start + row_size], shape[1:]) for start in starts)


def _spelled_out(value: int | tuple, labels: tuple[str, ...]) -> str:
    """A field's value as text, with labels if it has them, and `|` between rows."""
    if not isinstance(value, tuple):
        return str(value)
    if isinstance(value[0], tuple):
        return " | ".join(_spelled_out(row, labels) for row in value)
    if labels:
        return ", ".join(f"{label}: {number}" for label, number in zip(labels, value, strict=True))
    return " ".join(map(str, value))
