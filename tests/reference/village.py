"""Reference rules of Village. A card is (rank, colour), with ranks 0 (ace) to 12 (king)."""

from collections import Counter

from . import BaseGame

RED, BLACK = "red", "black"
RANKS = range(13)
PLACES = range(16)
CARDS = [(rank, colour) for rank in RANKS for colour in (RED, BLACK) for _ in range(4)]

DRAW_A, DRAW_B, CURE_VILLAGE, CURE_RESERVE, BANK, DISCARD, DONE = range(7)
SPEND_ON_VILLAGE, SPEND_ON_RESERVE, DETONATE, DROP = 7, 20, 33, 46  # Each plus a rank.
CURE_TEAMMATE = 59


def pile_size(players, zombie_pile):
    return (88 - zombie_pile) // (2 * players)


def rank_of(pile):
    return pile[0][0]


def is_bomb(pile):
    return len(pile) == 3 and any(colour == BLACK for _, colour in pile)


class Reserve:
    """`piles` lists the occupied spaces, oldest first; each is a list of cards of one rank."""

    def __init__(self, spaces):
        self.spaces = spaces
        self.piles = []

    def holds(self, card):
        return any(card in pile for pile in self.piles)

    def bombs(self, rank):
        return [pile for pile in self.piles if rank_of(pile) == rank and is_bomb(pile)]

    def unfinished_piles(self, rank):
        return [pile for pile in self.piles if rank_of(pile) == rank and len(pile) < 3]

    def has_room(self, rank):
        return bool(self.unfinished_piles(rank)) or len(self.piles) < self.spaces

    def add(self, card):
        """Put the card in, and return the pile it went on."""
        unfinished = self.unfinished_piles(card[0])
        if unfinished:
            unfinished[0].append(card)
            return unfinished[0]
        self.piles.append([card])
        return self.piles[-1]

    def take(self, card):
        newest = [pile for pile in self.piles if card in pile][-1]
        newest.remove(card)
        self.piles = [pile for pile in self.piles if pile]
        return card

    def take_bomb(self, rank):
        oldest = self.bombs(rank)[0]
        self.piles = [pile for pile in self.piles if pile is not oldest]
        return oldest


class Ended(Exception):
    """The game can end in the middle of a turn, with a card still in hand."""

    def __init__(self, ending):
        self.ending = ending


class Game(BaseGame):
    """One game, on a given deal. Every pile is given, and kept, with its top card first.

    Attributes, beside those of `BaseGame`:
        village: the card at each of the 16 places, or None where the place is empty.
        face_up: for each place, whether it holds a face-up card (which is always red).
        piles_a, piles_b: a list of cards for each seat.
        zombies: the zombie pile.
        reserves: a `Reserve` for each seat.
        hand: the drawn card that has yet to go anywhere, or None.
        phase: what `actor` is deciding: "draw", "black", "room" (for a red) or "wrap-up".
        attacks: how many attacks there have been; `attacked` is whether there has been one.
        discards: the cards that have left the game.
        seen: a Counter of every card that has shown its face, each physical card once.
        turns: cards drawn from A and B, by all seats.
        ending: "won", "overrun", "overflow" or "exhausted"; None during play.
    """

    def __init__(
        self,
        village,
        piles_a,
        piles_b,
        zombies,
        *,
        players=1,
        reserve=None,
        zombie_pile=20,
        refill_cured=True,
        overflow="lose",
    ):
        if reserve is None:
            reserve = 7 if players == 1 else 4
        assert 1 <= players <= 4
        assert 1 <= reserve <= 13
        assert 1 <= zombie_pile <= 60
        assert overflow in ("lose", "discard")
        self.players = players
        self.refill_cured = refill_cured
        self.overflow = overflow
        self.village = [tuple(card) for card in village]
        self.piles_a = [[tuple(card) for card in pile] for pile in piles_a]
        self.piles_b = [[tuple(card) for card in pile] for pile in piles_b]
        self.zombies = [tuple(card) for card in zombies]
        self._check_deal(zombie_pile)
        self.face_up = [False for _ in PLACES]
        self.reserves = [Reserve(reserve) for _ in range(players)]
        self.hand = None
        self.attacks = 0
        self.discards = []
        self.turns = 0
        self.ending = None
        self._start()

    def _check_deal(self, zombie_pile):
        piles = self.piles_a + self.piles_b
        assert len(self.village) == 16
        assert len(self.piles_a) == len(self.piles_b) == self.players
        assert all(len(pile) == pile_size(self.players, zombie_pile) for pile in piles)
        dealt = self.village + self.zombies + [card for pile in piles for card in pile]
        assert Counter(dealt) == Counter(CARDS), "the deal must be exactly two decks"

    @property
    def attacked(self):
        return self.attacks > 0

    @property
    def seen(self):
        cards = self.discards + [pile[0] for pile in self.piles_b if pile]
        cards += [self.village[place] for place in PLACES if self.face_up[place]]
        cards += [card for reserve in self.reserves for pile in reserve.piles for card in pile]
        return Counter(cards + ([self.hand] if self.hand else []))

    # Turns

    def _run(self):
        try:
            while True:
                for seat in range(self.players):
                    yield from self._turn(seat)
                    if not any(self.piles_a + self.piles_b):
                        raise Ended("exhausted")
                self._show_zombie_card()
        except Ended as ended:
            self.ending = ended.ending
            self.phase = None
            if self.ending == "won":
                self.winners = set(range(self.players))

    def _turn(self, seat):
        yield from self._draw(seat)
        if self.hand[1] == BLACK:
            made_bomb = yield from self._play_black(seat)
        else:
            made_bomb = yield from self._play_red(seat)
        if made_bomb or not (self.piles_a[seat] or self.piles_b[seat]):
            yield from self._wrap_up(seat)

    def _draw(self, seat):
        self.phase = "draw"
        piles = {DRAW_A: self.piles_a[seat], DRAW_B: self.piles_b[seat]}
        action = yield from self._decide(seat, lambda: [a for a in piles if piles[a]])
        self.hand = piles[action].pop(0)
        self.turns += 1

    def _play_black(self, seat):
        """Return whether the card made a bomb."""
        self.phase = "black"
        action = yield from self._decide(seat, lambda: self._uses_of_black(seat))
        card, self.hand = self.hand, None
        rank = card[0]
        if action == BANK:
            return is_bomb(self.reserves[seat].add(card))
        self.discards.append(card)
        if action == CURE_VILLAGE:
            self._cure_village(rank)
        elif action == CURE_RESERVE:
            self._discard_from_reserve(seat, (rank, RED))
        elif action != DISCARD:
            self._discard_from_reserve(self._others(seat)[action - CURE_TEAMMATE], (rank, RED))
        return False

    def _uses_of_black(self, seat):
        rank = self.hand[0]
        actions = [DISCARD]
        if self._places_showing(rank):
            actions.append(CURE_VILLAGE)
        if self.reserves[seat].holds((rank, RED)):
            actions.append(CURE_RESERVE)
        if self.reserves[seat].has_room(rank):
            actions.append(BANK)
        for offset, teammate in enumerate(self._others(seat)):
            if self.reserves[teammate].holds((rank, RED)):
                actions.append(CURE_TEAMMATE + offset)
        return actions

    def _play_red(self, seat):
        """Return whether the card made a bomb in the player's own Reserve."""
        self.phase = "room"
        while True:
            for owner in [seat, *self._others(seat)]:
                if self.reserves[owner].has_room(self.hand[0]):
                    pile = self.reserves[owner].add(self.hand)
                    self.hand = None
                    return owner == seat and is_bomb(pile)
            if self.overflow == "discard":
                self.discards.append(self.hand)
                self.hand = None
                return False
            actions = self._free_actions(seat)
            if not actions:
                raise Ended("overflow")
            self._take_free_action(seat, (yield from self._ask(seat, actions)))

    def _wrap_up(self, seat):
        self.phase = "wrap-up"
        while actions := self._free_actions(seat):
            action = yield from self._ask(seat, [DONE, *actions])
            if action == DONE:
                return
            self._take_free_action(seat, action)

    # Free actions

    def _decide(self, seat, main_actions):
        """Ask until the answer is not a free action. Those can change what else is legal."""
        while True:
            free = self._free_actions(seat)
            action = yield from self._ask(seat, main_actions() + free)
            if action not in free:
                return action
            self._take_free_action(seat, action)

    def _free_actions(self, seat):
        reserve = self.reserves[seat]
        actions = []
        for rank in {rank_of(pile) for pile in reserve.piles}:
            if not reserve.holds((rank, BLACK)):
                continue
            actions.append(DROP + rank)
            if self._places_showing(rank):
                actions.append(SPEND_ON_VILLAGE + rank)
            if reserve.holds((rank, RED)):
                actions.append(SPEND_ON_RESERVE + rank)
            if reserve.bombs(rank):
                actions.append(DETONATE + rank)
        return actions

    def _take_free_action(self, seat, action):
        rank = (action - SPEND_ON_VILLAGE) % 13
        kind = action - rank
        if kind == DETONATE:
            self._detonate(seat, rank)
            return
        self._discard_from_reserve(seat, (rank, BLACK))
        if kind == SPEND_ON_VILLAGE:
            self._cure_village(rank)
        elif kind == SPEND_ON_RESERVE:
            self._discard_from_reserve(seat, (rank, RED))

    def _detonate(self, seat, rank):
        self.discards += self.reserves[seat].take_bomb(rank)
        while self.reserves[seat].holds((rank, RED)):
            self._discard_from_reserve(seat, (rank, RED))
        for place in self._places_showing(rank):
            self._clear_place(place, self.refill_cured)
        self._check_village()

    def _discard_from_reserve(self, seat, card):
        self.discards.append(self.reserves[seat].take(card))

    # The Village

    def _places_showing(self, rank):
        return [p for p in PLACES if self.face_up[p] and self.village[p] == (rank, RED)]

    def _cure_village(self, rank):
        self._clear_place(self._places_showing(rank)[0], self.refill_cured)
        self._check_village()

    def _clear_place(self, place, refill):
        self.discards.append(self.village[place])
        self.village[place] = self.zombies.pop(0) if refill and self.zombies else None
        self.face_up[place] = False

    def _show_zombie_card(self):
        if not self.zombies:
            return
        card = self.zombies.pop(0)
        self.discards.append(card)
        if card[1] == RED or not (self.zombies or self.attacked):
            self._attack()

    def _attack(self):
        self.attacks += 1
        for place in PLACES:
            if self.village[place] is None:
                continue
            if self.village[place][1] == RED:
                self.face_up[place] = True
            else:
                self._clear_place(place, refill=True)
        self._check_village()

    def _check_village(self):
        if self.attacked and not any(self.face_up):
            raise Ended("won")
        if all(self.face_up):
            raise Ended("overrun")
