"""Set positions and played games for the tests. A card is written as the text shows it: `Qr`."""

import numpy as np

from zenv.engine.batch import Batch
from zenv.engine.chance import game_keys
from zenv.engine.lineup import CompiledBot, pack
from zenv.engine.setup import Setup
from zenv.games.village import GAME
from zenv.games.village.cards import COPIES, KINDS, NO_CARD, RANK_NAMES
from zenv.games.village.deal import PLACES, VILLAGE

FILLER = "2r 3r 4r"


def cards(text):
    return [2 * RANK_NAMES.index(word[:-1]) + "rb".index(word[-1]) for word in text.split()]


def tally(some):
    return np.bincount(np.array(some, int), minlength=KINDS).reshape(-1, 2)


def piles_of(s):
    """Each seat's A, each seat's B, and the zombie pile, top card first."""

    def pile(number, length):
        return s.deck[number * int(s.dealt_to_pile) :][:length][::-1].tolist()

    seats = range(s.players)
    a, b = ([pile(2 * seat + which, s.left[seat, which]) for seat in seats] for which in (0, 1))
    return a, b, pile(2 * int(s.players), s.zombies_left)


def hidden_cards(s):
    a, b, zombies = piles_of(s)
    village = s.deck[VILLAGE:]
    face_down = village[(village != NO_CARD) & (s.face_up == 0)].tolist()
    return [*face_down, *zombies, *(c for pile in a + [p[1:] for p in b] for c in pile)]


def summaries(s):
    """The record's running counts, worked out from its cards."""
    village = s.deck[VILLAGE:]
    showing = tally(village[s.face_up == 1])[:, 0]
    pile_count = s.piles.any(axis=3).sum(axis=2)
    tops = [pile[0] if pile else NO_CARD for pile in piles_of(s)[1]]
    return {
        "top_of_b": tops + [0] * (4 - len(tops)),
        "unseen": tally(hidden_cards(s)),
        "showing": showing,
        "all_showing": showing.sum(),
        "face_down": (village != NO_CARD).sum() - showing.sum(),
        "held": s.piles.sum(axis=2),
        "pile_count": pile_count,
        "spaces_used": pile_count.sum(axis=1),
    }


def cards_in_play(s):
    loose = [card for card in (*s.deck, s.hand) if card != NO_CARD]
    return tally(loose) + s.piles.sum(axis=(0, 2))


def dealt(count, seed=0, **options):
    return Batch.dealt(Setup("village", options), game_keys(seed, np.arange(count)))


def compiled_bot(name, setup):
    names = ["random", *(bot.name for bot in GAME.bots)]
    if name == "heuristic":
        return CompiledBot(names.index(name), table=GAME.bots[-1].table(setup.options))
    return CompiledBot(names.index(name))


def advice(batch, name, rows=None):
    rows = batch.running() if rows is None else rows
    actions = np.empty(len(rows), np.int64)
    bots, lookups = pack([compiled_bot(name, batch.setup)])
    batch.setup.kernels.advise(batch.states, rows, bots, lookups, actions)
    return actions


def positions_of(batch, name):
    """Let a bot play the games out, pausing before each move with the running rows."""
    rows = batch.running()
    while len(rows):
        yield rows
        batch.play(rows, advice(batch, name, rows))
        rows = batch.running()


def played_out(name, count, seed=0, **options):
    batch = dealt(count, seed, **options)
    for _ in positions_of(batch, name):
        pass
    return batch


class Position:
    """Seat 0 is about to draw. The cards that are not named have been discarded.

    `held` has a string for each seat, with commas between piles. Teammates draw `FILLER`.
    """

    def __init__(self, showing="Kr", face_down="", a="", b="", zombies="", held=("",), **options):
        self.batch = Batch.blank(Setup("village", {"players": len(held), **options}), 1)
        s = self.s = self.batch.states[0]
        s.hand = s.last_zombie = s.deck[:] = NO_CARD
        s.dealt_to_pile = 8
        s.attacked = bool(showing)
        village = cards(showing) + cards(face_down)
        s.deck[VILLAGE:][: len(village)] = village
        s.face_up[:] = np.arange(PLACES) < len(cards(showing))
        piles = [cards(pile) for pile in (a, b, *(FILLER, "") * (len(held) - 1), zombies)]
        for number, pile in enumerate(piles):
            s.deck[8 * number :][: len(pile)] = pile[::-1]
        s.left[: len(held)] = np.reshape([len(pile) for pile in piles[:-1]], (-1, 2))
        s.zombies_left = len(piles[-1])
        for seat, reserve in enumerate(held):
            for pile in filter(None, map(cards, reserve.split(","))):
                rank = pile[0] // 2
                s.piles[seat, rank, s.piles[seat, rank].any(axis=1).sum()] = tally(pile)[rank]
        s.discards[:] = COPIES - cards_in_play(s)
        assert s.discards.min() >= 0, "the position holds a fifth copy of a card"
        for name, value in summaries(s).items():
            s[name] = value
        self.batch.refresh_masks()
        self.events = []

    def play(self, *names):
        for name in names:
            assert name in self.legal
            self.events += self.batch.play_logged(0, self.batch.setup.check_action(name))
        return self

    def choice(self, bot):
        return self.batch.setup.action_names[advice(self.batch, bot)[0]]

    @property
    def legal(self):
        return {self.batch.setup.action_names[a] for a in np.flatnonzero(self.s.legal)}

    @property
    def scene(self):
        return self.batch.scene(0)

    @property
    def village(self):
        """The places as the text shows them, without the empty ones at the end."""
        cells = []
        for place in self.scene.village:
            if place.card:
                cells.append(place.card.short)
            else:
                cells.append("##" if place.face_down else ".")
        return " ".join(cells).rstrip(" .")

    def held(self, seat=0):
        piles = self.scene.seats[seat].reserve
        return ", ".join(" ".join(card.short for card in pile.cards) for pile in piles)
