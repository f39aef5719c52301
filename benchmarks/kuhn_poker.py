"""Kuhn poker as a zenv game, to time beside Pgx's.

Each of two players antes a chip, and is dealt one of three cards. They bet a chip or pass, in turn.
To pass a bet is to fold; after two bets or two passes, the higher card takes the pot.

With `encoding="onehot"` an observation is Pgx's seven bits, and `reward="shaped"` pays in chips.
"""

from typing import Annotated

import numpy as np

from zenv.engine import (
    PLAYERS,
    Between,
    Field,
    Game,
    Options,
    Record,
    inlined,
    is_over,
    randint,
    win,
)

BET, PASS = range(2)
DEALS = np.array([(0, 1), (0, 2), (1, 0), (1, 2), (2, 0), (2, 1)], np.int8)


class KuhnOptions(Options):
    players: Annotated[int, Between(2, 2)] = 2
    """How many play."""


@inlined
def start(s: Record) -> None:
    deal = randint(s, len(DEALS))
    s.cards[0], s.cards[1] = DEALS[deal, 0], DEALS[deal, 1]


@inlined
def legal(s: Record, mask: np.ndarray) -> None:
    mask[BET] = mask[PASS] = True


@inlined
def apply(s: Record, action: int) -> None:
    other, bets = 1 - s.actor, action == BET
    folds, shows = s.bets[other] > bets, s.opened & (s.bets[other] == bets)
    s.bets[s.actor] = bets
    if folds | shows:
        win(s, folds * other + shows * (s.cards[1] > s.cards[0]))
    s.actor, s.opened = other, True


@inlined
def observe(s: Record, seat: int, view: Record) -> None:
    view.card = s.cards[seat]
    view.bets[0], view.bets[1] = s.bets[seat], s.bets[1 - seat]


@inlined
def chips_won(s: Record, seat: int) -> float:
    if not is_over(s):
        return 0.0
    return (2.0 * s.won[seat] - 1) * (1 + min(s.bets[0], s.bets[1]))


@inlined
def redeal_other_card(s: Record) -> None:
    s.cards[1 - s.actor] = (s.cards[s.actor] + 1 + randint(s, 2)) % 3


KUHN_POKER = Game(
    name="kuhn-poker",
    title="Kuhn poker",
    summary="Poker with three cards and one bet.",
    options=KuhnOptions,
    state=[("cards", "i1", 2), ("bets", "i1", 2), ("opened", "i1")],
    actions=["bet", "pass"],
    start=start,
    legal=legal,
    apply=apply,
    resample=redeal_other_card,
    hidden=lambda s, seat: {"cards": 1 - seat},
    view=[
        Field("card", "0 jack, 1 queen, 2 king", high=2),
        Field("bets", "1 for a seat that has bet", (PLAYERS,)),
    ],
    observe=observe,
    shaped=chips_won,
)
