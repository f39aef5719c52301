"""Kuhn poker: an example of a game with private hands. docs/adding-a-game.md goes through it.

    zenv --load examples/kuhn_poker.py check kuhn-poker
    zenv --load examples/kuhn_poker.py serve

Each of two players antes a chip, and is dealt one of three cards. They bet a chip or pass, in turn.
To pass a bet is to fold; after two bets or two passes, the higher card takes the pot.

With `encoding="onehot"` an observation is Pgx's seven bits, and `reward="shaped"` pays in chips.
"""

import enum
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import numpy as np

import zenv
from zenv.engine import (
    PLAYERS,
    Between,
    Bot,
    Drawing,
    Event,
    Field,
    Game,
    Options,
    Record,
    emit,
    inlined,
    is_over,
    randint,
    text_picture,
    win,
)

BET, PASS = range(2)
CARDS = ("jack", "queen", "king")
DEALS = np.array([(0, 1), (0, 2), (1, 0), (1, 2), (2, 0), (2, 1)], np.int8)


class EventKind(enum.IntEnum):
    DEAL = enum.auto()  # the seat's card
    MOVE = enum.auto()  # the action


class KuhnOptions(Options):
    players: Annotated[int, Between(2, 2)] = 2
    """How many play."""


@inlined
def start(s: Record) -> None:
    deal = randint(s, len(DEALS))
    s.cards[0], s.cards[1] = DEALS[deal, 0], DEALS[deal, 1]
    for seat in range(2):
        emit(s, EventKind.DEAL, seat, s.cards[seat])


@inlined
def legal(s: Record, mask: np.ndarray) -> None:
    mask[BET] = mask[PASS] = True


@inlined
def apply(s: Record, action: int) -> None:
    other, bets = 1 - s.actor, action == BET
    folds, shows = s.bets[other] > bets, s.opened & (s.bets[other] == bets)
    s.bets[s.actor] = bets
    emit(s, EventKind.MOVE, s.actor, action)
    if folds | shows:
        win(s, folds * other + shows * (s.cards[1] > s.cards[0]))
    s.actor, s.opened = other, True


@inlined
def observe(s: Record, seat: int, view: Record) -> None:
    view.card = s.cards[seat]
    view.bets[0], view.bets[1] = s.bets[seat], s.bets[1 - seat]


def arrange(s: Record, fields: Mapping[str, Any], options: KuhnOptions) -> int:
    """For `zenv.position`. Seat 0 is to open, or else seat 1 is to answer its bet."""
    own, other = fields.get("bets", (0, 0))
    if own and other:
        raise zenv.ZenvError("bets: once both have bet, the game is over")
    s.actor = s.opened = s.bets[0] = own | other
    s.cards[:] = fields.get("card", 0)  # `resample` then redeals the other card
    return int(other)


@inlined
def chips_won(s: Record, seat: int) -> float:
    if not is_over(s):
        return 0.0
    return (2.0 * s.won[seat] - 1) * (1 + min(s.bets[0], s.bets[1]))


@inlined
def redeal_other_card(s: Record) -> None:
    """Keep what the actor knows, and draw the other card from the two that remain."""
    s.cards[1 - s.actor] = (s.cards[s.actor] + 1 + randint(s, 2)) % 3


@inlined
def honest(s: Record) -> int:
    calls = s.bets[1 - s.actor] == 1 and s.cards[s.actor] == 1
    return BET if s.cards[s.actor] == 2 or calls else PASS


@dataclass(frozen=True)
class Scene:
    cards: list[str]
    chips: list[int]


def scene_for(s: Record, seat: int | None, options: KuhnOptions) -> Scene:
    """A seat sees its own card. At a showdown, everybody sees both."""
    showdown = s.won.any() and s.bets[0] == s.bets[1]
    cards = [CARDS[s.cards[each]] if showdown or each == seat else "?" for each in range(2)]
    return Scene(cards, [1 + int(bet) for bet in s.bets])


def text(scene: Scene, names: Sequence[str]) -> str:
    seats = zip(names, scene.cards, scene.chips, strict=True)
    return "\n".join(f"{name}: card {card}, {chips} in the pot" for name, card, chips in seats)


def narrate_for(event: Event, seat: int | None, names: Sequence[str], options: KuhnOptions) -> str:
    name, value = names[event.seat], event.values[0]
    if event.kind == EventKind.DEAL:
        return f"{name} is dealt a {CARDS[value] if seat == event.seat else 'card'}."
    return f"{name} {'bets' if value == BET else 'passes'}."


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
    arrange=arrange,
    shaped=chips_won,
    bots=[Bot("honest", "bets with the king, and calls with the queen too", honest)],
    default_opponent="honest",
    rules_file=Path(__file__).with_name("kuhn_poker.md"),
    events=EventKind,
    drawing=Drawing(
        scene=lambda s, options: scene_for(s, None, options),
        text=text,
        picture=lambda scene, names: text_picture(text(scene, names)),
        narrate=lambda event, names, options: narrate_for(event, None, names, options),
        scene_for=scene_for,
        narrate_for=narrate_for,
    ),
)
zenv.register_game(KUHN_POKER)
