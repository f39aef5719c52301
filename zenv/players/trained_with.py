"""The options that a policy was trained with, and the warning when it plays with others."""

import contextvars
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Self

from zenv.engine.game import Game
from zenv.engine.setup import Setup, setup_without_files
from zenv.engine.variants import MAX_DRAWN, Variants
from zenv.errors import ZenvWarning
from zenv.support.checking import Checked
from zenv.support.wording import brief

_variants = contextvars.ContextVar[Variants | None]("variants", default=None)


@contextmanager
def playing_variants(variants: Variants) -> Iterator[None]:
    """Policies that are loaded in this context are to play all these setups, and not just one."""
    token = _variants.set(variants)
    try:
        yield
    finally:
        _variants.reset(token)


class TrainedWith(Checked):
    game: str
    options: dict[str, Any]
    """Those that did not vary."""
    vary: dict[str, list[Any]] = {}  # noqa: RUF012

    @classmethod
    def of_variants(cls, variants: Variants) -> Self:
        return cls(game=variants.base.game.name, options=variants.fixed_options, vary=variants.vary)

    def variants(self, game: Game) -> Variants:
        """Its setups. They come from a file, so no option of theirs may name another."""
        for option, values in self.vary.items():
            for value in values[:MAX_DRAWN]:
                setup_without_files(game, self.options | {option: value})
        return Variants(setup_without_files(game, self.options), self.vary)

    def values(self) -> dict[str, list[Any]]:
        """For each option, every value that it had."""
        return {name: [value] for name, value in self.options.items()} | self.vary

    def differences(self, setup: Setup) -> str:
        """The options that `setup` has a new value of, in words; or an empty string."""
        trained = self.values()
        played = TrainedWith.of_variants(_variants.get() or Variants(setup)).values()
        return ", ".join(
            f"{in_words(option, trained[option])} (here {in_words('', values)})"
            for option, values in played.items()
            if any(value not in trained.get(option, values) for value in values)
        )

    def warn_of_differences(self, name: str, setup: Setup) -> None:
        differences = self.differences(setup)
        if differences:
            warnings.warn(f"{name} was trained with {differences}", ZenvWarning, stacklevel=3)


def in_words(option: str, values: list[Any]) -> str:
    """Such as `goal=3` or `reserve=5/6/7`. With no option's name, just the values."""
    listed = "/".join(brief(value, 40) for value in values)
    return f"{option}={listed}" if option else listed
