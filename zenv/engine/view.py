"""A position as a plain-Python bot sees it."""

import functools
from typing import Any

import numpy as np

from zenv.engine.encodings import Encoder
from zenv.engine.game import Game
from zenv.errors import unknown

Worlds = Any
"""A `Batch`. That class makes views, so this module cannot import it."""


@functools.cache
def view_encoder(game: Game, players: int) -> Encoder:
    return Encoder(game, players, features=False, clip=False)


class View:
    """What the actor may know: the game's named fields, as numbers and tuples of numbers.

    Fields with an entry for each seat start at the actor and go left.
    """

    def __init__(
        self, worlds: Worlds, row: int, numbers: list[int], mask: list[int], seed: int
    ) -> None:
        # `worlds` has been resampled, so nothing here leads to the real hidden cards or dice.
        self._worlds, self._row, self._numbers, self._seed = worlds, row, numbers, seed
        self.legal_actions = tuple(action for action, legal in enumerate(mask) if legal)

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

    def __repr__(self) -> str:
        lines = {
            field.name: _spelled_out(self._fields[field.name], field.labels)
            for field in self._worlds.setup.game.view
        }
        lines["legal_actions"] = ", ".join(
            f"{action} ({self.action_names[action]})" for action in self.legal_actions
        )
        width = max(map(len, lines))
        return "\n".join(f"{name:<{width}}  {text}" for name, text in lines.items())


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
