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
    return Encoder(game, players, features=False, clip=False)


class View:
    """What the actor may know: the game's named fields, as numbers and tuples of numbers.

    Fields with an entry for each seat start at the actor and go left. Views of the same position
    are equal and hash alike, so they can be the keys of a Q-table.
    """

    def __init__(
        self,
        worlds: Worlds,
        row: int,
        numbers: list[int],
        mask: list[int],
        seed: int,
        observer: int = -1,
    ) -> None:
        """A negative `observer` stands for the actor."""
        # `worlds` has been resampled, so nothing here leads to the real hidden cards or dice.
        self._worlds, self._row, self._numbers, self._seed = worlds, row, numbers, seed
        self._observer, self.legal_actions = observer, tuple(compress(range(len(mask)), mask))

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, View):
            return NotImplemented
        is_alike = (self._numbers, self.legal_actions) == (other._numbers, other.legal_actions)
        return is_alike and self._worlds.setup == other._worlds.setup

    def __hash__(self) -> int:
        return hash(tuple(self._numbers))

    @property
    def text(self) -> str:
        """The position in words, whose it is, and the legal actions; as for a language model."""
        if "text" in self._fields:  # a game's own field of that name
            return self._fields["text"]
        worlds, actor = self._worlds, int(self._worlds.states["actor"][self._row])
        seat, game = actor if self._observer < 0 else self._observer, worlds.setup.game
        is_asked = seat == actor and len(worlds.running(np.array([self._row]))) > 0
        # Other hands are resampled. The drawing would show one as if it were real, both to a seat
        # that is waiting and at a showdown, so those views give only their fields.
        can_draw = game.drawing and (is_asked or not game.has_private_hands)
        lines = [worlds.text(self._row)] if can_draw else []
        if not can_draw or (game.has_private_hands and not game.drawing.scene_for):
            lines += [f"{f.name} ({f.meaning}): {self._spelled_out(f)}" for f in game.view]
        legal = ", ".join(self.action_names[action] for action in self.legal_actions)
        return "\n".join(
            [*lines, f"You are Player {seat}." + f" Legal actions: {legal}" * is_asked]
        )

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
        setup = self._worlds.setup
        return {
            field.name: _nested(self._numbers[at], field.shape_for(setup.players))
            for field, at in view_encoder(setup.game, setup.players).layout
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

    def _lines(self) -> dict[str, str]:
        lines = {field.name: self._spelled_out(field) for field in self._worlds.setup.game.view}
        legal = (f"{action} ({self.action_names[action]})" for action in self.legal_actions)
        return lines | ({"legal_actions": ", ".join(legal)} if self.legal_actions else {})

    def __repr__(self) -> str:
        width = max(map(len, lines := self._lines()))
        return "\n".join(f"{name:<{width}}  {text}" for name, text in lines.items())

    def _repr_html_(self) -> str:
        meanings = {field.name: field.meaning for field in self._worlds.setup.game.view}
        rows = (
            {"field": k, "value": v, "meaning": meanings.get(k, "")}
            for k, v in self._lines().items()
        )
        return Table(
            rows, [Column.text(key, key) for key in ("field", "value", "meaning")]
        )._repr_html_()


def _nested(numbers: list[int], shape: tuple[int, ...]) -> int | tuple:
    """Reshape a flat list into nested tuples, or into one number if `shape` is empty."""
    if len(shape) < 2:
        return tuple(numbers) if shape else numbers[0]
    step = len(numbers) // shape[0]
    return tuple(_nested(numbers[at : at + step], shape[1:]) for at in range(0, len(numbers), step))


def _spelled_out(value: int | tuple, labels: tuple[str, ...]) -> str:
    """A field's value as text, with labels if it has them, and `|` between rows."""
    if not isinstance(value, tuple):
        return str(value)
    if isinstance(value[0], tuple):
        return " | ".join(_spelled_out(row, labels) for row in value)
    if labels:
        return ", ".join(f"{label}: {number}" for label, number in zip(labels, value, strict=True))
    return " ".join(map(str, value))
