"""A game in a set position, with loaded dice."""

import numpy as np

import zenv
from zenv.engine import chance
from zenv.engine.batch import Batch
from zenv.engine.setup import Setup
from zenv.games.undead_dice import GAME
from zenv.games.undead_dice.ring import COLOUR_OF
from zenv.games.undead_dice.state import EventKind

HOUSE = GAME.options()
CARDS = {card.name: card for card in (*HOUSE.green_cards, *HOUSE.red_cards)}


def deck(card):
    """One house card, by name, or one with these settings or steps.

    There are two copies, so that no reshuffle comes between a test's rolls.
    """
    if card is None:
        return "none"
    if isinstance(card, str):
        return [CARDS[card].model_dump() | {"copies": 2}]
    return [{"name": "Test", "copies": 2, "settings" if isinstance(card, dict) else "steps": card}]


def loaded_stream(rolls):
    """A dice stream that starts with these rolls: tuples for the hand, numbers for a card's die."""
    starts = counters = np.arange(1 << (8 + 5 * len(rolls)), dtype=np.uint64)
    for roll in rolls:
        counters = chance._tick(counters)
        values, outcomes = (roll, 216) if isinstance(roll, tuple) else ((roll,), 6)
        drawn = (chance._mix(counters) >> 32) * outcomes >> 32
        wanted = drawn % 6 ** len(values) == sum((v - 1) * 6**n for n, v in enumerate(values))
        starts = starts[wanted]
        counters = counters[wanted]
    return starts[0]


class Tabletop:
    """Seat 0 is to choose dice. A board is its filled spaces, and has cogwheel 1 unless told."""

    def __init__(self, *boards, cogwheels=(1, 1, 1, 1), green=None, red=None, **options):
        self.options = {"players": len(boards), "green_deck": deck(green), "red_deck": deck(red)}
        self.options |= options
        self.batch = Batch.dealt(Setup(GAME, self.options), chance.game_keys(0, 0))
        self.s = s = self.batch.states[0]
        for seat, spaces in enumerate(boards):
            s.boards[seat] = sum(1 << space for space in spaces)
            s.cogwheels[seat] = cogwheels[seat] if spaces else 0
            s.supply -= np.bincount(COLOUR_OF[list(spaces)], minlength=3).astype(np.int8)
        self.batch.refresh_masks()
        self.events = []

    def play(self, action, *rolls):
        """A roll gives the values of the dice in their order in hand."""
        assert action in self.legal
        self.s.dice_stream = loaded_stream(rolls)
        self.events += self.batch.play_logged(0, self.batch.setup.check_action(action))
        return self

    def draw_card(self, *card_rolls):
        return self.play(self.legal[0], (1, 1, 1), *card_rolls)

    def advice(self, bot):
        agent = zenv.load_agent(bot, GAME.name, **self.options)
        return self.batch.setup.action_names[agent.choose(self.batch, self.batch.rows)[0]]

    def count(self, kind):
        return sum(event.kind == EventKind[kind] for event in self.events)

    @property
    def scene(self):
        return self.batch.scene(0)

    @property
    def legal(self):
        return [answer.name for answer in self.scene.question.answers]

    @property
    def asked(self):
        return self.scene.actor, self.scene.question.kind

    @property
    def boards(self):
        rings = (board.spaces for board in self.scene.boards)
        return [{number for number, space in enumerate(ring) if space.filled} for ring in rings]
