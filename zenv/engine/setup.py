"""A game with its options chosen."""

import functools
import numbers
from collections.abc import Mapping
from typing import Any, cast

import numpy as np
from numpy.typing import ArrayLike

from zenv.engine._numba.build import build, dtype_of
from zenv.engine.encodings import Encoder, make_encoder
from zenv.engine.endings import ending_names
from zenv.engine.game import Game, find_game
from zenv.engine.kernels import THE_ACTOR
from zenv.errors import ZenvError
from zenv.support.checking import canonical_name, check_int, choice
from zenv.support.wording import brief, unknown


class Setup:
    """A game and its checked options. Immutable, so batches, agents and threads can share it."""

    def __init__(self, game: Game | str, options: Mapping[str, Any] | None = None) -> None:
        self.game = find_game(game)
        self.options = self.game.options.check(options or {}, self.game.name)
        self.players = self.options.players
        self.is_team = self.game.cooperative or self.players == 1
        self.action_names = self.game.action_names(self.players)
        self.endings = ending_names(self.game.endings)
        self.dtype = dtype_of(self.game)
        self.blank = np.zeros(1, self.dtype)
        self.options.configure(self.blank[0])
        self.kernels = build(self.game)
        self.view_maker: Any = None
        """Filled in by `batch.view_maker`."""
        self._encoders: dict[str, Encoder] = {}

    @property
    def stored_options(self) -> dict[str, Any]:
        """Every option, in a new dict of plain data. One that names a file has its contents."""
        return self.options.model_dump(mode="json")

    @property
    def why_no_rival(self) -> str:
        """For a message about a setup that `is_team`: a clause that says why it is one."""
        reason = "is co-operative" if self.game.cooperative else "has one player here"
        return f"{self.game.name} {reason}"

    @functools.cached_property
    def _stored(self) -> dict[str, Any]:
        """A cached `stored_options`. Comparing two views compares these, so it must be quick."""
        return self.stored_options

    @functools.cached_property
    def _hash(self) -> int:
        return hash((self.game.name, repr(self._stored)))

    def __repr__(self) -> str:
        return f"Setup({self.game.name!r}, {self.stored_options})"

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Setup) or other.game is not self.game:
            return False
        return other is self or other._stored == self._stored

    def __hash__(self) -> int:
        return self._hash

    def __deepcopy__(self, memo: object) -> "Setup":
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return Setup, (self.game, self.stored_options)

    def require_same(self, other: "Setup", this: str, that: str) -> None:
        """Raise if the game or an option differs. The message calls the two `this` and `that`."""
        if other.game is not self.game:
            raise ZenvError(f"{that} is of {other.game.name}, but {this} is of {self.game.name}")
        if other != self:
            ours, theirs = self.stored_options, other.stored_options
            name = next(name for name in ours if ours[name] != theirs[name])
            raise ZenvError(
                f"{that} has {name}={brief(theirs[name])}, but {this} has {brief(ours[name])}"
            )

    def encoder(self, encoding: str) -> Encoder:
        """The encoder for one of `ENCODINGS`, which is built on first use."""
        key = str(encoding)
        if key not in self._encoders:
            self._encoders[key] = make_encoder(self.game, self.players, encoding)
        return self._encoders[key]

    def check_observer(self, seat: object) -> int:
        """A seat's number; None stands for each game's actor."""
        return THE_ACTOR if seat is None else check_int("seat", seat, 0, self.players - 1)

    def check_action(self, action: Any) -> int:
        """An action's number, from a whole number of any type or from its name."""
        if type(action) is int and 0 <= action < len(self.action_names):
            return action
        if isinstance(action, str):
            if action in self.action_names:
                return self.action_names.index(action)
            if canonical_name(action) not in self.action_names:
                raise unknown("action", action, self.action_names)
            return self.action_names.index(canonical_name(action))
        is_array_scalar = getattr(action, "ndim", None) == 0
        number = action.item() if is_array_scalar else action
        count = len(self.action_names)
        is_in_range = isinstance(number, numbers.Real) and 0 <= cast(float, number) < count
        if is_in_range and number % 1 == 0:
            return int(float(number))
        raise ZenvError(f"action: {brief(action)} is not a whole number from 0 to {count - 1}")

    def check_actions(self, actions: ArrayLike, count: int) -> np.ndarray:
        """Validate a user's actions for `count` games, and return them as int64, `[count]`."""
        try:
            array = np.asarray(actions)
        except ValueError:
            raise ZenvError(f"expected {count} actions, not {brief(actions)}") from None
        if array.shape != (count,):
            raise ZenvError(f"expected {count} actions, not an array of shape {array.shape}")
        if array.dtype.kind in "iub":  # integers or bools, which can be checked all at once
            checked = np.array(array, np.int64)
            # Read as unsigned, a negative number is too large as well.
            unsigned = checked.view(np.uint64)
            largest = unsigned.item(unsigned.argmax()) if count else 0  # `max` has more overhead
            if largest < len(self.action_names):
                return checked
        return np.array([self.check_action(action) for action in array.tolist()], np.int64)


def merge_options(options: Mapping[str, Any] | None, keywords: Mapping[str, Any]) -> dict[str, Any]:
    """A game's options, from a public function's `options={...}` and its other keywords."""
    if options is None:
        return dict(keywords)
    if not isinstance(options, Mapping):
        raise ZenvError(f"options: give a dict such as {{'players': 2}}, not {brief(options)}")
    in_dict = {canonical_name(str(name)) for name in options}
    for name in keywords:
        if canonical_name(name) in in_dict:
            raise ZenvError(f"the option {name} is given twice: in options, and as a keyword")
    return {**options, **keywords}


def overridden(options: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """`options` with `changes` in the place of any of the same name, however it is spelled."""
    changed = {canonical_name(str(name)) for name in changes}
    kept = {
        name: value for name, value in options.items() if canonical_name(str(name)) not in changed
    }
    return {**kept, **changes}


def option_words(game: Game, option: str) -> list[str]:
    """The fixed words that an option takes, if any."""
    schema = game.options.model_json_schema()["properties"][option]
    alternatives = [schema, *schema.get("anyOf", ())]
    return [word for alternative in alternatives for word in alternative.get("enum", ())]


def setup_without_files(game: Game | str, options: Mapping[str, Any]) -> Setup:
    """A setup from untrusted options, in which a deck may be given inline but not as a path."""
    game = find_game(game)
    for key, value in options.items():
        option = choice("option", key, game.options.model_fields)
        if option in game.house_files and isinstance(value, str):
            words = option_words(game, option)
            if canonical_name(value) not in words:
                raise ZenvError(
                    f"{option}: no file is read here; give {', '.join(words)} or the contents"
                )
    return Setup(game, options)
