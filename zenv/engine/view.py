"""A position as a plain-Python bot sees it."""

from typing import Any, ClassVar

import numpy as np

from zenv.engine.layout import Field
from zenv.reports.tables import Column, Table
from zenv.support.wording import unknown


class View:
    """What the actor may know: the game's named fields, as numbers and tuples of numbers.

    Fields with an entry for each seat start at the actor and go left. Views of the same position,
    with the same seat to move, are equal and hash alike, so they can be the keys of a Q-table.
    """

    # A field that has been read is kept in `__dict__`, until another view is read.
    __slots__ = (
        "__dict__", "__weakref__", "_hash", "_maker", "_numbers", "_observer", "_record", "_rng",
        "_seed", "legal_actions",
    )  # fmt: skip
    _last_read: ClassVar[list["View | None"]] = [None]

    def __init__(
        self,
        maker: Any,
        record: bytes,
        numbers: bytes,
        legal_actions: tuple[int, ...],
        seed: int,
        observer: int,
    ) -> None:
        """Only a `ViewMaker` makes views. A negative `observer` stands for the actor."""
        self._maker = maker
        self._record = record  # redrawn, so nothing here leads to the real hidden cards or dice
        self._numbers = numbers
        self.legal_actions = legal_actions
        self._seed = seed
        self._observer = observer
        self._hash: int | None = None
        self._rng: np.random.Generator | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        parts = self._record, self._numbers, self.legal_actions, self._seed, self._observer
        return View, (self._maker, *parts), (None, {"_rng": self._rng}) if self._rng else None

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, View):
            return NotImplemented
        return (
            self._numbers == other._numbers
            and self._actor == other._actor
            and self.legal_actions == other.legal_actions
            and self._maker.setup == other._maker.setup
        )

    def __hash__(self) -> int:
        if self._hash is None:  # of the numbers, since that of bytes differs between processes
            self._hash = hash((self._actor, self._maker.numbers(self._numbers)))
        return self._hash

    @property
    def _actor(self) -> int:
        return self._record[self._maker.actor_offset]

    @property
    def text(self) -> str:
        """The position in words, whose it is, and the legal actions; as for a language model."""
        if "text" in self._maker.fields:  # a game's own field of that name
            return self._maker.value(self._numbers, "text")
        world = self.world()
        seat = self._actor if self._observer < 0 else self._observer
        is_running = len(world.running()) > 0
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
        game = self._maker.setup.game
        # Other hands are resampled. The drawing would show one as if it were real, both to a seat
        # that is waiting and at a showdown, so those views give only their fields.
        can_draw = game.drawing and (is_asked or not game.has_private_hands)
        lines = [self.world().text(0)] if can_draw else []
        if not can_draw or (game.has_private_hands and not game.drawing.scene_for):
            for field in game.view:
                lines.append(f"{field.name} ({field.meaning}): {self._spelled_out(field)}")
        return lines

    @property
    def game(self) -> str:
        """The game's name."""
        return self._maker.setup.game.name

    @property
    def options(self) -> dict[str, Any]:
        """The game's options, with every default filled in."""
        return self._maker.setup.stored_options

    @property
    def action_names(self) -> tuple[str, ...]:
        """The name of every action, by number."""
        return self._maker.setup.action_names

    @property
    def rng(self) -> np.random.Generator:
        """Seeded from the game, so that a bot's random choices repeat with the match's seed."""
        if self._rng is None:
            self._rng = np.random.default_rng(self._seed)
        return self._rng

    def world(self) -> Any:
        """A batch of one game in this position, with made-up hidden cards and future dice."""
        return self._maker.batch(self._record)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        if name not in self._maker.fields:
            raise AttributeError(str(unknown("field", name, self._maker.fields)))
        previous = self._last_read[0]
        if previous is not self:
            self._last_read[0] = self
            if previous is not None:
                previous._forget_fields()
        value = self._maker.value(self._numbers, name)
        self.__dict__[name] = value
        return value

    def _forget_fields(self) -> None:
        """Free the tuples, which take many times the room of the bytes that they came from."""
        if self.__dict__.keys() <= self._maker.fields.keys():  # and nothing of a user's own
            del self.__dict__

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self._maker.fields]

    def _spelled_out(self, field: Field) -> str:
        return _spelled_out(self._maker.value(self._numbers, field.name), field.labels)

    def _texts_by_name(self) -> dict[str, str]:
        """Each field's value as text, and then the legal actions, if there are any."""
        texts = {field.name: self._spelled_out(field) for field in self._maker.setup.game.view}
        if self.legal_actions:
            legal = (f"{action} ({self.action_names[action]})" for action in self.legal_actions)
            texts["legal_actions"] = ", ".join(legal)
        return texts

    def __repr__(self) -> str:
        texts = self._texts_by_name()
        width = max(len(name) for name in texts)
        return "\n".join(f"{name:<{width}}  {text}" for name, text in texts.items())

    def _repr_html_(self) -> str:
        meanings = {field.name: field.meaning for field in self._maker.setup.game.view}
        rows = [
            {"field": name, "value": text, "meaning": meanings.get(name, "")}
            for name, text in self._texts_by_name().items()
        ]
        columns = [Column.text(key, key) for key in ("field", "value", "meaning")]
        return Table(rows, columns)._repr_html_()


def _spelled_out(value: int | tuple, labels: tuple[str, ...]) -> str:
    """A field's value as text, with labels if it has them, and `|` between rows."""
    if not isinstance(value, tuple):
        return str(value)
    if isinstance(value[0], tuple):
        return " | ".join(_spelled_out(row, labels) for row in value)
    if labels:
        return ", ".join(f"{label}: {number}" for label, number in zip(labels, value, strict=True))
    return " ".join(map(str, value))


def setup_of(view: View) -> Any:
    """A view's `Setup`. It is no attribute, since any name may be that of a game's field."""
    return view._maker.setup


def has_drawn_lots(view: View) -> bool:
    """Whether somebody has asked for its `rng`."""
    return view._rng is not None
