"""The rules treat the three colours alike, but for the order in which dice are placed.

So a network may share weights between three *rows*, one for each colour. A colour's row is the game
rotated so that this colour's spaces come first.
"""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from zenv.engine import Symmetry
from zenv.games.undead_dice import state
from zenv.games.undead_dice.features import SETTINGS
from zenv.games.undead_dice.ring import COLOUR_COUNT, SPACES, SPACES_PER_COLOUR
from zenv.games.undead_dice.state import HANDS

_ROTATED_FIELDS = (
    "open",
    "nearly_open",
    "empty",
    "passes",
    "boards",
    "wild",
    "supply",
    "hand",
    "matches",
)
"""The features whose last axis goes round the ring: by colour, by segment or by space."""
_ROTATED_RAW_FIELDS = (
    "open",
    "open_spaces",
    "empty",
    "boards",
    "wild",
    "supply",
    "hand",
    "matches",
)
_SHARED_SETTINGS = [SETTINGS.index(name) for name in ("no-passing", "one-way", "wild")]


def _hands(colour: int) -> list[int]:
    """The three hands that hold at least two dice of this colour, as indices into `HANDS`.

    Their third die is of this colour, of the next, and of the one after that.
    """
    with_colour_first = np.roll(HANDS, -colour, axis=1).tolist()
    return [with_colour_first.index(hand) for hand in ([3, 0, 0], [2, 1, 0], [2, 0, 1])]


def _spaces(colour: int) -> list[int]:
    """The four spaces of a colour, clockwise. Red's start at the last space of the ring."""
    first = SPACES_PER_COLOUR * colour - 1
    return [(first + step) % SPACES for step in range(SPACES_PER_COLOUR)]


def _row(places: Mapping[str, np.ndarray], colour: int) -> Iterator[np.ndarray]:
    """The indices of the features that make up one colour's row. `places` has each field's."""
    yield places["hands"][_hands(colour)]
    yield places["spaces"][_spaces(colour)]
    yield from _rotated_and_shared(places, colour, _ROTATED_FIELDS)
    yield places["distance"]


def _raw_row(places: Mapping[str, np.ndarray], colour: int) -> Iterator[np.ndarray]:
    """Like `_row`, for the `raw` encoding."""
    return _rotated_and_shared(places, colour, _ROTATED_RAW_FIELDS)


def _rotated_and_shared(
    places: Mapping[str, np.ndarray], colour: int, rotated: Sequence[str]
) -> Iterator[np.ndarray]:
    """The fields `rotated`, with this colour first, and then some that every row has alike."""
    for name in rotated:
        entries_per_colour = places[name].shape[-1] // COLOUR_COUNT
        yield np.roll(places[name], -colour * entries_per_colour, axis=-1)
    yield places["offsets"][1:]  # the observer's offset from itself says nothing
    yield places["settings"][_SHARED_SETTINGS]
    yield places["question"]


def _actions(colour: int) -> list[int]:
    """The actions that concern one colour: choosing one of its hands, or one of its spaces."""
    return _hands(colour) + [state.FIRST_SPACE + space for space in _spaces(colour)]


SYMMETRY = Symmetry(_row, [_actions(colour) for colour in range(COLOUR_COUNT)], raw=_raw_row)
