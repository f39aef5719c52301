"""Reference rules of Dice of the Undead."""

from collections import Counter
from itertools import combinations, combinations_with_replacement

from . import BaseGame

COLOURS = RED, YELLOW, BLUE = "red", "yellow", "blue"
SEGMENTS = [(RED, RED), (RED, YELLOW), (YELLOW, YELLOW), (YELLOW, BLUE), (BLUE, BLUE), (BLUE, RED)]
SPACE_COLOURS = [colour for segment in SEGMENTS for colour in segment]
SPACES = range(12)
VALUES = range(1, 7)

HANDS = list(combinations_with_replacement(COLOURS, 3))  # Actions 0 to 9: RRR, RRY, ... BBB.
DRAW, PLAY_ON = 10, 11
FIRST_SPACE = 12
FIRST_PLAYER = 24

PLAIN_SETTINGS = {
    "rolls": 3,
    "passing": True,
    "pair": None,
    "one_way": False,
    "wild": None,
    "straight": None,
    "rot": False,
    "rainbow": False,
}

HOUSE_GREEN = [
    ("Haste", {"rolls": 2}),
    ("Overtime", {"rolls": 4}),
    ("Selfish", {"passing": False}),
    ("Purist", {"pair": "same"}),
    ("Mixer", {"pair": "mixed"}),
    ("One Way", {"one_way": True}),
    ("Lucky Six", {"wild": 6}),
    ("Lucky One", {"wild": 1}),
    ("Curiosity", {"straight": "must"}),
    ("Cold Feet", {"straight": "never"}),
    ("Rot", {"rot": True}),
    ("Rainbow", {"rainbow": True}),
]

HOUSE_RED = (
    4 * [("Spare Part", [("gain", 1)])]
    + 2 * [("Lightning", [("gain", 2)])]
    + 3 * [("Grave Robber", [("strike", 1), ("gain", 1)])]
    + 2 * [("Sabotage", [("strike", 2)])]
    + 2 * [("Plague", [("plague", 1)])]
    + 2 * [("Body Swap", [("swap", None)])]
    + 1 * [("Carousel", [("rotate", None)])]
    + 2 * [("Purge", [("purge", None)])]
    + 2 * [("Gamble", [("gamble", 2)])]
)


class Board:
    """`filled` is a set of spaces; `cogwheel` is the value of segment 0, or None when empty."""

    def __init__(self):
        self.filled = set()
        self.cogwheel = None

    def value(self, space):
        return (self.cogwheel - 1 + space // 2) % 6 + 1

    def start(self, segment, value):
        self.filled = {2 * segment, 2 * segment + 1}
        self.cogwheel = (value - 1 - segment) % 6 + 1

    def remove(self, space):
        self.filled.remove(space)
        if not self.filled:
            self.cogwheel = None


class RoundWon(Exception):
    """A full board cuts short whatever was going on, even a red card or a pass."""

    def __init__(self, seat):
        self.seat = seat


class Game(BaseGame):
    """One game. `chance.roll(colours)` returns a (colour, value) for each die, `chance.die()` a
    value, and `chance.card(deck, unseen)` one of the names in `unseen`.

    A deck is None or a list with one entry for each physical card: (name, settings) if green,
    (name, [(step, n or None), ...]) if red.

    Attributes, beside those of `BaseGame`:
        boards: a `Board` for each seat.
        scores: brains won, by seat; `brains` is the number that wins.
        supply: a Counter of the colours that are neither on a board nor in hand.
        turn_seat: whose turn it is, which is not always `actor`.
        hand: (colour, value) pairs as last rolled, in placing order. A die stays here while its
            space or receiver is being chosen.
        rolls_left: rolls not yet made this turn; the full number while dice are being chosen.
        placed: dice that `turn_seat` has put on their own board from hand this turn.
        green_card, settings: the round's card name or None, and all the settings in force.
        red_card: the name of the card being carried out, or None.
        unseen: for "green" and "red", the names not drawn since that deck's shuffle. It stays
            empty after the last card, until the next draw.
        question: "dice", "straight", "space" or "player"; None once the game is over.
        purpose: why a space or player is asked for: "place", "pass", "start", "gain", "lose" or
            "strike"; otherwise None.
        die: the (colour, value) being placed or passed, otherwise None.
        target: the seat whose board a space question is about, otherwise None.
        repeats: spaces that the current gain, lose or strike has yet to ask for, counting this
            one and ignoring whether the board can supply them; otherwise 0.
        turns: finished turns, of all seats.
    """

    def __init__(
        self,
        chance,
        green_deck=HOUSE_GREEN,
        red_deck=HOUSE_RED,
        *,
        players=2,
        brains=None,
        max_turns=2000,
    ):
        if brains is None:
            brains = 3 if players == 2 else 2
        assert 2 <= players <= 4
        assert max_turns >= 1
        assert brains >= 1
        assert players * (brains - 1) + 1 <= 13
        self.chance = chance
        self.players = players
        self.brains = brains
        self.max_turns = max_turns
        self.decks = {"green": list(green_deck or []), "red": list(red_deck or [])}
        self._check_decks()
        self.unseen = {deck: [name for name, _ in cards] for deck, cards in self.decks.items()}
        self.scores = [0] * players
        self.turn_seat = 0
        self.turns = 0
        self.red_card = None
        self._describe(None)
        self._start()

    def _check_decks(self):
        for cards in self.decks.values():
            # Chance names the card it draws, so a name must mean one thing.
            assert all(dict(cards)[name] == text for name, text in cards)
        for _, settings in self.decks["green"]:
            assert set(settings) <= set(PLAIN_SETTINGS), f"unknown setting in {settings}"
            assert not (settings.get("rainbow") and settings.get("pair") == "same")

    # Rounds and turns

    def _run(self):
        self._new_round()
        while True:
            round_winner = None
            try:
                yield from self._turn(self.turn_seat)
            except RoundWon as won:
                round_winner = won.seat
                self.scores[round_winner] += 1
            self._return_hand()
            self.red_card = None
            self.turns += 1
            if max(self.scores) == self.brains:
                self.winners = {round_winner}
                return
            if self.turns == self.max_turns:
                self.truncated = True
                return
            if round_winner is None:
                self.turn_seat = self._left(self.turn_seat)
            else:
                self.turn_seat = self._left(round_winner)
                self._new_round()

    def _new_round(self):
        self.boards = [Board() for _ in range(self.players)]
        self.supply = Counter(dict.fromkeys(COLOURS, 4 * self.players))
        self.hand = []
        self.green_card, changes = self._draw("green") if self.decks["green"] else (None, {})
        self.settings = PLAIN_SETTINGS | changes

    def _turn(self, seat):
        self.rolls_left = self.settings["rolls"]
        self.placed = 0
        colours = yield from self._choose_dice(seat)
        self.supply.subtract(colours)
        while True:
            self._roll(colours)
            if (yield from self._goes_for_red_card(seat)):
                self._return_hand()
                yield from self._play_red_card(seat)
                return
            yield from self._place_own_dice(seat)
            colours = [colour for colour, _ in self.hand]
            if not (self.rolls_left and self._roll_could_help(seat, colours)):
                break
        if self.settings["passing"] and all(board.filled for board in self.boards):
            yield from self._pass_dice(seat)
        if self.settings["rot"] and not self.placed:
            yield from self._lose(seat, 1)

    def _choose_dice(self, seat):
        if self.supply.total() < 3:
            return list(self.supply.elements())
        hands = [hand for hand in HANDS if all(hand.count(c) <= self.supply[c] for c in hand)]
        if self.settings["rainbow"] and COLOURS in hands:
            hands = [COLOURS]
        action = yield from self._decide(seat, [HANDS.index(hand) for hand in hands], "dice")
        return list(HANDS[action])

    def _roll(self, colours):
        rolled = [(colour, value) for colour, value in self.chance.roll(list(colours))]
        assert sorted(colour for colour, _ in rolled) == sorted(colours), f"{colours}: {rolled}"
        assert all(value in VALUES for _, value in rolled), f"rolled {rolled}"
        self.hand = sorted(rolled, key=self._placing_order)
        self.rolls_left -= 1

    def _placing_order(self, die):
        colour, value = die
        return value == self.settings["wild"], value, COLOURS.index(colour)

    def _goes_for_red_card(self, seat):
        if len(self.hand) != 3:
            return False
        low, middle, high = sorted(value for _, value in self.hand)
        if low == high:
            return True
        if not (self.decks["red"] and low + 1 == middle == high - 1):
            return False
        forced = {"must": [DRAW], "never": [PLAY_ON]}
        actions = forced.get(self.settings["straight"], [DRAW, PLAY_ON])
        return (yield from self._decide(seat, actions, "straight")) == DRAW

    def _roll_could_help(self, seat, colours):
        if not self.boards[seat].filled:
            return True
        return any(SPACE_COLOURS[space] in colours for space in self.open_spaces(seat))

    def _return_hand(self):
        self.supply.update(colour for colour, _ in self.hand)
        self.hand = []

    # Placing and passing

    def open_spaces(self, seat):
        filled = self.boards[seat].filled
        sides = [-1] if self.settings["one_way"] else [-1, 1]
        return [
            space
            for space in SPACES
            if space not in filled and any((space + side) % 12 in filled for side in sides)
        ]

    def fitting_spaces(self, seat, die):
        colour, value = die
        return [
            space
            for space in self.open_spaces(seat)
            if SPACE_COLOURS[space] == colour
            and value in (self.boards[seat].value(space), self.settings["wild"])
        ]

    def _first_die_that_fits(self, seats):
        for die in self.hand:
            if any(self.fitting_spaces(seat, die) for seat in seats):
                return die
        return None

    def _place_own_dice(self, seat):
        if not self.boards[seat].filled:
            self._place_starting_pair(seat)
        while die := self._first_die_that_fits([seat]):
            yield from self._place(seat, die, "place")
            self.placed += 1

    def _place_starting_pair(self, seat):
        for first, second in combinations(self.hand, 2):
            kind = "same" if first[0] == second[0] else "mixed"
            required = self.settings["pair"]
            if first[1] == second[1] and (required == kind or required not in ("same", "mixed")):
                segment = [set(colours) for colours in SEGMENTS].index({first[0], second[0]})
                self.boards[seat].start(segment, first[1])
                self.hand.remove(first)
                self.hand.remove(second)
                self.placed += 2
                return

    def _pass_dice(self, seat):
        others = self._others(seat)
        while die := self._first_die_that_fits(others):
            takers = [other for other in others if self.fitting_spaces(other, die)]
            receiver = yield from self._choose_player(seat, takers, "pass", die=die)
            yield from self._place(receiver, die, "pass")

    def _place(self, seat, die, purpose):
        spaces = self.fitting_spaces(seat, die)
        space = yield from self._choose_space(seat, spaces, purpose, target=seat, die=die)
        self.hand.remove(die)
        self._fill(seat, space)

    def _fill(self, seat, space):
        self.boards[seat].filled.add(space)
        if len(self.boards[seat].filled) == 12:
            raise RoundWon(seat)

    def _empty(self, seat, space):
        self.boards[seat].remove(space)
        self.supply[SPACE_COLOURS[space]] += 1

    # Cards

    def _draw(self, deck):
        if not self.unseen[deck]:
            self.unseen[deck] = [name for name, _ in self.decks[deck]]
        name = self.chance.card(deck, list(self.unseen[deck]))
        assert name in self.unseen[deck], f"drew {name} from {self.unseen[deck]}"
        self.unseen[deck].remove(name)
        return name, dict(self.decks[deck])[name]

    def _roll_one_die(self):
        value = self.chance.die()
        assert value in VALUES, f"rolled {value}"
        return value

    def _play_red_card(self, seat):
        if not self.decks["red"]:
            return
        self.red_card, steps = self._draw("red")
        for step, n in steps:
            yield from self._step(seat, step, n)

    def _step(self, seat, step, n):
        if step == "gamble":
            step = "lose" if self._roll_one_die() <= 3 else "gain"
        if step == "gain":
            yield from self._gain(seat, n)
        elif step == "lose":
            yield from self._lose(seat, n)
        elif step == "strike":
            yield from self._strike(seat, n)
        elif step == "plague":
            for other in self._others(seat):
                yield from self._lose(other, n)
        elif step == "swap":
            left = self._left(seat)
            self.boards[seat], self.boards[left] = self.boards[left], self.boards[seat]
        elif step == "rotate":
            self.boards = [self.boards[self._left(each)] for each in range(self.players)]
        else:
            assert step == "purge", f"unknown step {step}"
            self._purge(self._roll_one_die())

    def _gain(self, seat, n):
        if not self.boards[seat].filled:
            space = yield from self._choose_space(seat, SPACES, "start", target=seat)
            self.boards[seat].start(space // 2, self._roll_one_die())
            self.supply.subtract(SEGMENTS[space // 2])
            return
        for repeats in range(n, 0, -1):
            spaces = self.open_spaces(seat)
            space = yield from self._choose_space(
                seat, spaces, "gain", target=seat, repeats=repeats
            )
            self.supply[SPACE_COLOURS[space]] -= 1
            self._fill(seat, space)

    def _lose(self, seat, n):
        yield from self._take_dice(seat, seat, n, "lose")

    def _strike(self, seat, n):
        victims = [other for other in self._others(seat) if self.boards[other].filled]
        if victims:
            victim = yield from self._choose_player(seat, victims, "strike", repeats=n)
            yield from self._take_dice(seat, victim, n, "strike")

    def _take_dice(self, chooser, owner, n, purpose):
        for repeats in range(n, 0, -1):
            if spaces := sorted(self.boards[owner].filled):
                space = yield from self._choose_space(
                    chooser, spaces, purpose, target=owner, repeats=repeats
                )
                self._empty(owner, space)

    def _purge(self, value):
        for seat, board in enumerate(self.boards):
            for space in [space for space in board.filled if board.value(space) == value]:
                self._empty(seat, space)

    # Questions

    def _left(self, seat):
        return (seat + 1) % self.players

    def _choose_space(self, seat, spaces, purpose, **details):
        if len(spaces) == 1:
            return spaces[0]
        actions = [FIRST_SPACE + space for space in spaces]
        action = yield from self._decide(seat, actions, "space", purpose=purpose, **details)
        return action - FIRST_SPACE

    def _choose_player(self, seat, candidates, purpose, **details):
        if len(candidates) == 1:
            return candidates[0]
        others = self._others(seat)
        actions = [FIRST_PLAYER + others.index(candidate) for candidate in candidates]
        action = yield from self._decide(seat, actions, "player", purpose=purpose, **details)
        return others[action - FIRST_PLAYER]

    def _decide(self, seat, actions, question, **details):
        self._describe(question, **details)
        action = yield from self._ask(seat, actions)
        self._describe(None)
        return action

    def _describe(self, question, purpose=None, die=None, target=None, repeats=0):
        self.question = question
        self.purpose = purpose
        self.die = die
        self.target = target
        self.repeats = repeats
