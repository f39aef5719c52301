"""The `raw` encoding: the features' counts, with every pile and option, and no estimate."""

from dataclasses import replace

from zenv.engine import Field, Record, inlined, seat_after
from zenv.engine._numba.intrinsics import lowest, without_lowest
from zenv.engine.layout import fields_named
from zenv.games.village import features
from zenv.games.village.cards import BLACK, RED
from zenv.games.village.features import (
    copy_rows,
    describe_cards,
    describe_piles,
    describe_village,
    ranks_with,
)

_IN_PLACE_OF = {
    "uncovered": ("second_reds", "reds in the second oldest of the seat's piles, / 2"),
    "stuck": ("second_blacks", "blacks in that pile, / 2"),
    "risk": ("third_reds", "reds in the third oldest, / 2"),
    "risk_without": ("third_blacks", "blacks in that pile, / 2"),
}
COLUMNS = dict(_IN_PLACE_OF.get(name, (name, text)) for name, text in features.COLUMNS.items())
"""Those of the features, each in the same place, but with other counts for the four estimates."""
SECOND_REDS, SECOND_BLACKS, THIRD_REDS, THIRD_BLACKS = (
    list(COLUMNS).index(name) for name, _ in _IN_PLACE_OF.values()
)

[_RANKS] = fields_named(features.FEATURES, "ranks")
RAW = (
    replace(_RANKS, labels=tuple(COLUMNS)),
    *fields_named(features.FEATURES, "hand_row", "b_row", "phase", "showing", "face_down"),
    *fields_named(features.FEATURES, "zombies_left", "attack_to_come", "attacked", "free_spaces"),
    *fields_named(features.FEATURES, "full", "cards_left", "acting", "closes", "variant"),
    Field("reserve", "the option of that name, / 8", high=1.625),
    Field("zombie_pile", "the option of that name, / 40", high=1.5),
)


@inlined
def observe_raw(s: Record, seat: int, raw: Record) -> None:
    """Fill in `RAW` for the observer `seat`."""
    describe_village(s, raw)
    raw.reserve = s.reserve / 8
    raw.zombie_pile = s.zombie_pile / 40
    for steps in range(s.players):
        other = seat_after(s, seat, steps)
        describe_cards(s, other, steps, raw)
        describe_every_pile(s, other, steps, raw)
    copy_rows(s, seat, raw)


@inlined
def describe_every_pile(s: Record, seat: int, steps: int, raw: Record) -> None:
    """Write the Reserve of `seat`. A rank's oldest pile holds what its other two do not."""
    ranks = ranks_with(s.pile_count[seat])
    while ranks:
        rank = lowest(ranks)
        ranks = without_lowest(ranks)
        describe_piles(s, seat, rank, steps, raw)
        raw.ranks[rank, steps, SECOND_REDS] = s.piles[seat, rank, 1, RED] / 2
        raw.ranks[rank, steps, SECOND_BLACKS] = s.piles[seat, rank, 1, BLACK] / 2
        raw.ranks[rank, steps, THIRD_REDS] = s.piles[seat, rank, 2, RED] / 2
        raw.ranks[rank, steps, THIRD_BLACKS] = s.piles[seat, rank, 2, BLACK] / 2
