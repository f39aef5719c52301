"""Dice of the Undead: the actor's view is compared, and the scene."""

import functools
from collections import Counter

from tests.reference import undead_dice as reference
from tests.soak import decks
from tests.soak.pairing import DicePairing, flat_lists, seats_from
from zenv.games.undead_dice.state import HAND, QUESTIONS, EventKind

COLOURS = reference.COLOURS
PURPOSES = {"receive": "pass", "receiver": "pass", "victim": "strike"}
"""The reference's word for a question, where it is not the engine's."""
CHOICES_OF_PLAYER = ("receiver", "victim")


class UndeadDicePairing(DicePairing):
    game = "undead-dice"
    soak_games = 50_000
    seat_counts = range(2, 5)
    bots = ("random", "greedy", "heuristic")
    default_seats = 2
    ample_turns = 250

    @staticmethod
    def draw_options(rng, players):
        return {
            "brains": rng.choice([1, rng.randint(1, 12 // players + 1)]),
            "green_deck": decks.draw_deck(rng, decks.draw_green_effect),
            "red_deck": decks.draw_deck(rng, decks.draw_red_effect),
            "max_turns": rng.randint(1, 200),
        }

    @classmethod
    def landmarks(cls):
        """Also each house card; and at each table, all events and questions of the house decks."""
        marks = {("card", name) for name, _ in reference.HOUSE_GREEN + reference.HOUSE_RED}
        for seats in cls.seat_counts:
            questions = [each for each in QUESTIONS if seats > 2 or each not in CHOICES_OF_PLAYER]
            marks |= {(_house_table(seats), each) for each in (*EventKind, *questions)}
        return super().landmarks() | marks

    def deal(self):
        self.met = set()  # kinds of event, and questions
        super().deal()

    def new_reference(self):
        options = dict(self.options)
        green = decks.for_reference(options.pop("green_deck", "house"), reference.HOUSE_GREEN)
        red = decks.for_reference(options.pop("red_deck", "house"), reference.HOUSE_RED)
        return reference.Game(self, green, red, **options)

    def ending(self):
        return "truncated" if self.reference.truncated else "won"

    def compare(self, found):
        super().compare(found)
        if not self.reference.over:
            self.met.add(found["question"])

    def finish(self):
        super().finish()
        if self.setup.options.green_deck == self.setup.options.red_deck == "house":
            self.reached.update((_house_table(self.setup.players), each) for each in self.met)

    # Chance

    def note(self, events):
        options = self.setup.options
        for kind, _, (number, *_), s in events:
            self.met.add(kind)
            if kind == EventKind.ROLL:
                dice = zip(s["colours"].tolist(), s["values"].tolist(), strict=True)
                hand = [(COLOURS[colour], value) for colour, value in dice]
                self.outcomes.append(("roll", hand[: s["held"]]))
            elif kind == EventKind.CARD_ROLL:
                self.outcomes.append(("die", number))
            elif kind == EventKind.CARD:
                self.outcomes.append(("red", options.red_cards[number].name))
            elif kind == EventKind.ROUND and options.green_cards:
                self.outcomes.append(("green", options.green_cards[number].name))

    def roll(self, colours):
        return self.next_outcome("roll")

    def die(self):
        return self.next_outcome("die")

    def card(self, deck, unseen):
        name = self.next_outcome(deck)
        self.reached.add(("card", name))
        return name

    # Positions

    @classmethod
    def found(cls, batch, rows):
        view, _ = batch.observe(rows, "dict")
        lists = ("boards", "cogwheels", "scores", "supply", "hand_colours", "hand_values")
        numbers = ("turn", "target", "die", "repeats", "rolls_left", "has_placed", "brains")
        numbers += ("green_unseen", "red_unseen")
        questions = [(*QUESTIONS, None)[code] for code in view["question"][:, 0].tolist()]
        found = {
            **super().found(batch, rows),
            **{name: flat_lists(view[name]) for name in lists},
            **{name: view[name][:, 0].tolist() for name in numbers},
            "turns": batch.states["turns"][rows].tolist(),
            "question": questions,
            "purpose": [PURPOSES.get(question, question) for question in questions],
        }
        # Two dice in hand can be alike, so the die is compared, and not its place.
        dice = zip(found["die"], found["hand_colours"], found["hand_values"], strict=True)
        found["die"] = [
            (COLOURS[colours[die - 1] - 1], values[die - 1]) if die else None
            for die, colours, values in dice
        ]
        return found

    def expected(self):
        game = self.reference
        fields = super().expected() | {"turns": game.turns, "brains": game.brains}
        if game.over:
            return fields
        seats = seats_from(game.actor, game.players)
        boards = [game.boards[seat] for seat in seats]
        values = []
        for board in boards:
            values += _values_on(frozenset(board.filled), board.cogwheel)
        no_dice = [0] * (HAND - len(game.hand))
        return {
            **fields,
            "boards": values,
            "cogwheels": [board.cogwheel or 0 for board in boards],
            "scores": [game.scores[seat] for seat in seats],
            "supply": [game.supply[colour] for colour in COLOURS],
            "hand_colours": [1 + COLOURS.index(colour) for colour, _ in game.hand] + no_dice,
            "hand_values": [value for _, value in game.hand] + no_dice,
            "purpose": game.purpose or game.question,
            "turn": seats.index(game.turn_seat),
            "target": 0 if game.target is None else seats.index(game.target),
            "die": game.die,
            "repeats": game.repeats,
            "rolls_left": game.rolls_left,
            "has_placed": game.placed > 0,
            "green_unseen": len(self._unseen("green")),
            "red_unseen": len(self._unseen("red")),
        }

    def shown(self, scene):
        rings = [list(enumerate(board.spaces)) for board in scene.boards]
        fields = {
            "actor": scene.actor,
            "winners": set(scene.winners),
            "goal": scene.goal,
            "supply": Counter(scene.supply),
            "hand": [(die.colour, die.value) for die in scene.hand],
            "scores": [board.brains for board in scene.boards],
            "cogwheels": [board.cogwheel for board in scene.boards],
            "filled": [{number for number, space in ring if space.filled} for ring in rings],
            "open": [[number for number, space in ring if space.open] for ring in rings],
        }
        for colour, deck in (("green", scene.green), ("red", scene.red)):
            fields[f"{colour} card"] = deck.face_up and deck.face_up.name
            fields[f"{colour} unseen"] = Counter({card.name: card.unseen for card in deck.cards})
        return fields

    def expected_scene(self):
        game = self.reference
        return {
            "actor": game.actor,
            "winners": game.winners,
            "goal": game.brains,
            "supply": game.supply,
            "hand": game.hand,
            "scores": game.scores,
            "cogwheels": [board.cogwheel for board in game.boards],
            "filled": [board.filled for board in game.boards],
            "open": [game.open_spaces(seat) for seat in range(game.players)],
            "green card": game.green_card,
            "green unseen": Counter(self._unseen("green")),
            "red card": game.red_card,
            "red unseen": Counter(self._unseen("red")),
        }

    def _unseen(self, deck):
        """The engine reshuffles as soon as a deck runs out, and the reference at its next draw."""
        return self.reference.unseen[deck] or [name for name, _ in self.reference.decks[deck]]


@functools.cache
def _values_on(filled, cogwheel):
    """The value of the die on each space of a board, or 0."""
    board = reference.Board()
    board.cogwheel = cogwheel
    return [board.value(space) if space in filled else 0 for space in reference.SPACES]


def _house_table(seats):
    return f"house decks, {seats} players"
