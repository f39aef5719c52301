"""Village: the whole record is compared, with its hidden cards and its running counts."""

import numpy as np

import zenv
from tests.games.village.positions import piles_of
from tests.reference import village as reference
from tests.soak.pairing import Pairing, flat_lists
from zenv.engine.batch import Batch
from zenv.games.village.cards import COLOURS, COPIES, KINDS, NO_CARD, RANKS
from zenv.games.village.deal import PLACES, VILLAGE
from zenv.games.village.reserve import MAX_PILES
from zenv.games.village.state import PHASES

CARDS = [(rank, colour) for rank in range(RANKS) for colour in COLOURS]
NUMBERS = {card: number for number, card in enumerate(CARDS)}
PLAIN = np.fromiter([*CARDS, None], object)
"""The reference's card for each of the engine's numbers, the last of which is `NO_CARD`."""
EARLY_BOMB = ("move", "a bomb before the first attack")
"""No red shows then, and yet it is no win. That is half of a condition, so no branch of its own."""


class VillagePairing(Pairing):
    game = "village"
    soak_games = 200_000
    seat_counts = range(1, 5)
    bots = ("random", "greedy", "heuristic")
    default_seats = 1

    @staticmethod
    def draw_options(rng, players):
        return {
            "reserve": rng.randint(1, 13),
            "zombie_pile": rng.choice([rng.randint(1, 60), rng.randint(1, 20), 1, 60]),
            "refill_cured": rng.choice([True, False]),
            "overflow": rng.choice(["lose", "discard"]),
        }

    @staticmethod
    def kind_of(action_name):
        has_rank = action_name.startswith(("spend", "detonate", "drop"))
        return action_name.rpartition("-")[0] if has_rank else action_name

    @classmethod
    def landmarks(cls):
        cards = {("card", card) for card in reference.CARDS}
        return super().landmarks() | cards | {EARLY_BOMB}

    def load_agent(self, name):
        if name == "heuristic":  # its lookup table depends on the options
            return zenv.load_agent(name, self.game, options=self.options)
        return super().load_agent(name)

    def deal(self):
        s = Batch.dealt(self.setup, self.key).states[0]
        piles_a, piles_b, zombies = piles_of(s)
        self.reference = reference.Game(
            village=PLAIN[s.deck[VILLAGE:]],
            piles_a=[PLAIN[pile] for pile in piles_a],
            piles_b=[PLAIN[pile] for pile in piles_b],
            zombies=PLAIN[zombies],
            **self.options,
        )
        self.dealt_sizes = [len(pile) for pile in self._piles()]

    def advance(self, action):
        game = self.reference
        if action == reference.DRAW_A:
            self.reached.add(("card", game.piles_a[game.actor][0]))
        elif reference.DETONATE <= action < reference.DROP and not game.attacked:
            self.reached.add(EARLY_BOMB)
        super().advance(action)

    def ending(self):
        return self.reference.ending

    @classmethod
    def found(cls, batch, rows):
        s = batch.states.take(rows)
        seats = slice(batch.setup.players)
        return super().found(batch, rows) | {
            "phase": [PHASES[phase] for phase in s["phase"].tolist()],
            "attacked": s["attacked"].tolist(),
            "hand": PLAIN[s["hand"]].tolist(),
            "deck": PLAIN[s["deck"]].tolist(),
            "pile sizes": flat_lists(np.c_[flat_lists(s["left"][:, seats]), s["zombies_left"]]),
            "top of b": PLAIN[s["top_of_b"][:, seats]].tolist(),
            "face up": s["face_up"].tolist(),
            "showing": s["showing"].tolist(),
            "all showing": s["all_showing"].tolist(),
            "face down": s["face_down"].tolist(),
            "discards": flat_lists(s["discards"]),
            "seen": flat_lists(COPIES - s["unseen"]),
            "piles": flat_lists(s["piles"]),
            "held": flat_lists(s["held"]),
            "pile count": flat_lists(s["pile_count"]),
            "spaces used": s["spaces_used"].tolist(),
            "copies of each card": _copies(s).tolist(),
        }

    def expected(self):
        game = self.reference
        fields = super().expected() | self._expected_cards() | self._expected_reserves()
        if not game.over:
            fields["phase"] = game.phase
        return fields

    def _piles(self):
        """The reference's piles, in the order of the engine's deck."""
        game = self.reference
        piles = [pile for pair in zip(game.piles_a, game.piles_b, strict=True) for pile in pair]
        return [*piles, game.zombies]

    def _expected_cards(self):
        game = self.reference
        piles = self._piles()
        deck = []
        for pile, dealt in zip(piles, self.dealt_sizes, strict=True):
            deck += pile[::-1] + [None] * (dealt - len(pile))
        showing = [0] * RANKS
        for card, is_face_up in zip(game.village, game.face_up, strict=True):
            if is_face_up:
                showing[card[0]] += 1
        discards = [0] * KINDS
        for card in game.discards:
            discards[NUMBERS[card]] += 1
        seen = game.seen
        return {
            "attacked": game.attacked,
            "hand": game.hand,
            "deck": deck + game.village,
            "pile sizes": [len(pile) for pile in piles],
            "top of b": [pile[0] if pile else None for pile in game.piles_b],
            "face up": game.face_up,
            "showing": showing,
            "all showing": sum(showing),
            "face down": PLACES - game.village.count(None) - sum(showing),
            "discards": discards,
            "seen": [seen.get(card, 0) for card in CARDS],
            "copies of each card": [COPIES] * KINDS,
        }

    def _expected_reserves(self):
        """The record's arrays, flattened. They have room for the most seats."""
        seats = self.seat_counts[-1]
        piles = [0] * (seats * RANKS * MAX_PILES * 2)  # [seat, rank, pile, colour]
        held = [0] * (seats * RANKS * 2)  # [seat, rank, colour]
        pile_count = [0] * (seats * RANKS)  # [seat, rank]
        spaces_used = [0] * seats
        for seat, reserve in enumerate(self.reference.reserves):
            spaces_used[seat] = len(reserve.piles)
            for pile in reserve.piles:
                rank_at = seat * RANKS + reference.rank_of(pile)
                pile_at = rank_at * MAX_PILES + pile_count[rank_at]
                pile_count[rank_at] += 1
                for _, colour in pile:
                    is_black = colour == reference.BLACK
                    piles[2 * pile_at + is_black] += 1
                    held[2 * rank_at + is_black] += 1
        return {"piles": piles, "held": held, "pile count": pile_count, "spaces used": spaces_used}


def _copies(s):
    """`[games, kinds]`: how many of each card the records hold, wherever they are."""
    loose = np.c_[s["deck"], s["hand"]]
    games, places = np.nonzero(loose != NO_CARD)
    counts = np.bincount(games * KINDS + loose[games, places], minlength=len(s) * KINDS)
    reserved = s["piles"].sum(axis=1, dtype=np.int8).sum(axis=2)
    return counts.reshape(-1, KINDS) + (reserved + s["discards"]).reshape(-1, KINDS)
