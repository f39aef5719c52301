"""The rules treat the three colours alike, but for the order in which dice are placed.

A colour's row is the table turned so that its four spaces come first. It scores those spaces, and
the three hands that hold at least two such dice.
"""

from collections.abc import Iterator, Mapping

import numpy as np

from zenv.engine import Symmetry
from zenv.games.undead_dice.features import SETTINGS
from zenv.games.undead_dice.ring import SPACES
from zenv.games.undead_dice.state import FIRST_SPACE, HANDS

_TURNING = ("open", "nearly_open", "empty", "passes", "boards", "wild", "supply", "hand", "matches")
_ALIKE = ("question", "distance")
_WEIGHTIEST = [SETTINGS.index(name) for name in ("no-passing", "one-way", "wild")]


def _hands(colour: int) -> list[int]:
    turned = np.roll(HANDS, -colour, axis=1).tolist()
    return [turned.index(hand) for hand in ([3, 0, 0], [2, 1, 0], [2, 0, 1])]


def _spaces(colour: int) -> list[int]:
    return [(4 * colour + step) % SPACES for step in range(-1, 3)]


def _row(places: Mapping[str, np.ndarray], colour: int) -> Iterator[np.ndarray]:
    yield places["hands"][_hands(colour)]
    yield places["spaces"][_spaces(colour)]
    for field in (places[name] for name in _TURNING):
        yield np.roll(field, -colour * field.shape[-1] // 3, axis=-1)
    yield places["offsets"][1:]
    yield places["settings"][_WEIGHTIEST]
    yield from (places[name] for name in _ALIKE)


def _actions(colour: int) -> list[int]:
    return [*_hands(colour), *(FIRST_SPACE + space for space in _spaces(colour))]


SYMMETRY = Symmetry(_row, [_actions(colour) for colour in range(3)])
