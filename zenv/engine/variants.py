"""Options that change from episode to episode. Each choice of their values is a *variant*."""

import itertools
import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from zenv.engine.chance import VARIANT, derive
from zenv.engine.setup import Setup
from zenv.errors import ZenvError
from zenv.support.checking import canonical_name, choice
from zenv.support.wording import brief

MAX_DRAWN = 4096
MAX_VARIANTS = 16_384
"""With those that resets have asked for."""

Vary = Mapping[str, Sequence[Any]]
"""For each option to vary, its values."""


class Variants:
    """The setups that some episodes may have. One of the first `drawn` is drawn for each.

    With an `encoding`, an option may change only if an agent can see it there.
    """

    def __init__(self, base: Setup, vary: Vary | None = None, encoding: str | None = None) -> None:
        self.base = base
        self._encoding = encoding
        self.vary = _checked_vary(base, {} if vary is None else vary)
        for option in self.vary:
            self._require_variable(option)
        combinations = itertools.product(*self.vary.values())
        self.setups = [
            self._changed(base, dict(zip(self.vary, values, strict=True)))
            for values in combinations
        ]
        self.drawn = len(self.setups)
        self._chosen: dict[Setup, int] = {}

    @property
    def fixed_options(self) -> dict[str, Any]:
        """The stored options, less those that vary."""
        return {
            name: value for name, value in self.base.stored_options.items() if name not in self.vary
        }

    def draw(self, keys: np.ndarray) -> np.ndarray:
        """`[keys]`: the variant of each game's key, as the kernels draw it."""
        top_bits = derive(keys, VARIANT) >> np.uint64(32)
        return (top_bits * np.uint64(self.drawn) >> np.uint64(32)).astype(np.int64)

    def with_options(self, variant: int, options: Mapping[str, Any]) -> int:
        """The number of the variant that differs from this one in `options`. It may be new."""
        setup = self._changed(self.setups[variant], options)
        before = self.setups[variant].stored_options
        for option, value in setup.stored_options.items():
            if value != before[option]:
                self._require_variable(option)
        if setup == self.setups[variant]:
            return variant
        if setup not in self._chosen:
            if len(self.setups) >= MAX_VARIANTS:
                raise ZenvError(f"one environment takes at most {MAX_VARIANTS:,} sets of options")
            self._chosen[setup] = len(self.setups)
            self.setups.append(setup)
        return self._chosen[setup]

    def forget_from(self, variant: int) -> None:
        """Take back the variants that were added from this one on."""
        for setup in self.setups[variant:]:
            del self._chosen[setup]
        del self.setups[variant:]

    def _require_variable(self, option: str) -> None:
        game = self.base.game
        if option == "players":
            raise ZenvError(
                "players cannot change between episodes, since that changes the observation and "
                "action spaces: make an environment for each number"
            )
        if self._encoding is None:
            return
        if option not in self.base.encoder(self._encoding).layout.shown_options():
            is_in_raw = option in self.base.encoder("raw").layout.shown_options()
            remedy = "use the encoding raw" if is_in_raw else "make an environment for each value"
            raise ZenvError(
                f"{option} cannot change between episodes, since an agent cannot see it in "
                f"{game.name}'s encoding {self._encoding}: {remedy}"
            )

    @staticmethod
    def _changed(setup: Setup, options: Mapping[str, Any]) -> Setup:
        return Setup(setup.game, setup.stored_options | dict(options)) if options else setup


def _checked_vary(base: Setup, vary: Vary) -> dict[str, list[Any]]:
    """`vary` with the options' proper names, and their values as they are stored."""
    example = "such as {'reserve': [5, 6, 7]}"
    if not isinstance(vary, Mapping):
        raise ZenvError(f"vary: give a dict {example}, not {brief(vary)}")
    checked: dict[str, list[Any]] = {}
    for key, values in vary.items():
        option = choice("option", key, base.game.options.model_fields)
        if not isinstance(values, list | tuple | range | np.ndarray) or not len(values):
            raise ZenvError(f"vary: {option}: give a list of values, not {brief(values)}")
        if option in checked:
            raise ZenvError(f"vary: {option} is given twice")
        if len(values) * math.prod(map(len, checked.values())) > MAX_DRAWN:
            raise ZenvError(f"vary: more than {MAX_DRAWN:,} combinations of values")
        plain = values.tolist() if isinstance(values, np.ndarray) else values
        checked[option] = [_stored_value(base, option, value) for value in plain]
        if any(checked[option].count(value) > 1 for value in checked[option]):
            raise ZenvError(f"vary: {option} has a value twice, but values are drawn evenly")
    return checked


def _stored_value(base: Setup, option: str, value: object) -> Any:
    if option == "players":  # which is refused later, with the reason
        return value
    options = base.game.options.check(base.stored_options | {option: value}, "vary")
    return options.model_dump(mode="json")[option]


def refuse_fixed_and_varied(options: Iterable[str], vary: Vary | None) -> None:
    """Raise for an option that is given a value, and is also to vary."""
    varied = {canonical_name(str(key)) for key in vary} if isinstance(vary, Mapping) else set()
    for option in options:
        if canonical_name(option) in varied:
            raise ZenvError(f"the option {option} is given twice: with a value, and in vary")
