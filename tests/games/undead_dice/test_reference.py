"""The engine against the plain rules in tests/reference, move for move."""

import random
from collections import Counter, deque

import hypothesis
import pytest
from hypothesis import strategies as st

from tests.reference import undead_dice as reference
from zenv.engine.batch import Batch
from zenv.engine.setup import Setup
from zenv.games.undead_dice.state import QUESTIONS, EventKind

COLOURS = reference.COLOURS
PURPOSES = {"receive": "pass", "receiver": "pass", "victim": "strike"}


class EngineChance:
    """Hands the reference the dice and cards that the engine's events report."""

    def __init__(self, options):
        self.options = options
        self.queue = deque()

    def note(self, events):
        for kind, _, (number, *_), s in events:
            if kind == EventKind.ROLL:
                dice = [(COLOURS[s.colours[die]], int(s.values[die])) for die in range(s.held)]
                self.queue.append(("hand", dice))
            elif kind == EventKind.CARD_ROLL:
                self.queue.append(("die", number))
            elif kind == EventKind.CARD:
                self.queue.append(("red", self.options.red_cards[number].name))
            elif kind == EventKind.ROUND and self.options.green_cards:
                self.queue.append(("green", self.options.green_cards[number].name))

    def card(self, wanted, unseen=None):
        kind, value = self.queue.popleft()
        assert kind == wanted
        return value

    def roll(self, colours):
        return self.card("hand")

    def die(self):
        return self.card("die")


def plain_deck(deck, house):
    if isinstance(deck, str):
        return house if deck == "house" else None
    return [(card["name"], effect(card)) for card in deck for _ in range(card["copies"])]


def effect(card):
    if "settings" in card:
        return card["settings"]
    return [(kind, int(n[0]) if n else None) for kind, *n in map(str.split, card["steps"])]


def compare(seed, green_deck="house", red_deck="house", **options):
    """Play one random game in both, and return the questions and events that came up."""
    setup = Setup("undead-dice", {"green_deck": green_deck, "red_deck": red_deck, **options})
    batch = Batch.blank(setup, 1)
    chance = EngineChance(setup.options)
    rng = random.Random(seed)
    chance.note(batch.deal_logged(0, seed))
    decks = plain_deck(green_deck, reference.HOUSE_GREEN), plain_deck(red_deck, reference.HOUSE_RED)
    plain = reference.Game(chance, *decks, **options)
    met = set()
    while True:
        assert not chance.queue
        assert_same_table(batch, plain)
        if plain.over:
            assert (setup.endings[batch.states[0].ending] == "truncated") == plain.truncated
            return met
        assert_same_question(batch, plain)
        met.add(QUESTIONS[batch.states[0].stage])
        action = rng.choice(plain.legal_actions())
        events = batch.play_logged(0, action)
        met.update(event.kind for event in events)
        chance.note(events)
        plain.play(action)


def assert_same_table(batch, plain):
    scene = batch.scene(0)
    assert (scene.actor, set(scene.winners)) == (plain.actor, plain.winners)
    assert (scene.goal, batch.states[0].turns) == (plain.brains, plain.turns)
    assert Counter(scene.supply) == plain.supply
    assert [(die.colour, die.value) for die in scene.hand] == plain.hand
    for seat, (board, other) in enumerate(zip(scene.boards, plain.boards, strict=True)):
        assert (board.brains, board.cogwheel) == (plain.scores[seat], other.cogwheel)
        assert {n for n, space in enumerate(board.spaces) if space.filled} == other.filled
        assert [n for n, space in enumerate(board.spaces) if space.open] == plain.open_spaces(seat)
    for colour, deck in (("green", scene.green), ("red", scene.red)):
        assert (deck.face_up and deck.face_up.name) == getattr(plain, f"{colour}_card")
        unseen = plain.unseen[colour] or [name for name, _ in plain.decks[colour]]
        assert Counter({card.name: card.unseen for card in deck.cards}) == Counter(unseen)


def assert_same_question(batch, plain):
    view = batch.view(0)
    players = plain.players
    asked = QUESTIONS[view.question]
    assert list(view.legal_actions) == plain.legal_actions()
    assert PURPOSES.get(asked, asked) == (plain.purpose or plain.question)
    assert (plain.actor + view.turn) % players == plain.turn_seat
    assert (view.rolls_left, view.repeats) == (plain.rolls_left, plain.repeats)
    assert view.has_placed == bool(plain.placed)
    if plain.target is not None:
        assert (plain.actor + view.target) % players == plain.target
    hand = list(zip(view.hand_colours, view.hand_values, strict=True))
    assert [(COLOURS[colour - 1], value) for colour, value in hand if colour] == plain.hand
    assert (plain.hand[view.die - 1] if view.die else None) == plain.die
    for steps, values in enumerate(view.boards):
        board = plain.boards[(plain.actor + steps) % players]
        assert values == tuple(board.value(n) if n in board.filled else 0 for n in range(12))


def decks(effects):
    cards = st.lists(st.tuples(st.integers(1, 8), effects), min_size=1, max_size=8)
    return cards.map(
        lambda cards: [
            {"name": f"Card {number}", "copies": copies, **does}
            for number, (copies, does) in enumerate(cards)
        ]
    )


SETTINGS = st.fixed_dictionaries(
    {},
    optional={
        "rolls": st.integers(1, 9),
        "passing": st.booleans(),
        "pair": st.sampled_from(["same", "mixed"]),
        "one_way": st.booleans(),
        "wild": st.integers(1, 6),
        "straight": st.sampled_from(["must", "never"]),
        "rot": st.booleans(),
        "rainbow": st.booleans(),
    },
).filter(lambda settings: not (settings.get("rainbow") and settings.get("pair") == "same"))
STEPS = st.sampled_from(["swap", "rotate", "purge"]) | st.builds(
    "{} {}".format,
    st.sampled_from(["gain", "lose", "strike", "plague", "gamble"]),
    st.integers(1, 3) | st.integers(1, 12),
)
BUILT_IN = st.sampled_from(["house", "none"])


@hypothesis.settings(max_examples=60, deadline=None, derandomize=True, database=None)
@hypothesis.given(
    seed=st.integers(0, 2**32),
    players=st.integers(2, 4),
    brains=st.none() | st.integers(1, 4),
    max_turns=st.just(120) | st.integers(1, 120),
    green_deck=decks(st.fixed_dictionaries({"settings": SETTINGS})) | BUILT_IN,
    red_deck=decks(st.fixed_dictionaries({"steps": st.lists(STEPS, max_size=4)})) | BUILT_IN,
)
@pytest.mark.slow
def test_the_engine_matches_the_reference_with_any_decks_and_options(**game):
    compare(**game)


@pytest.mark.parametrize("players", [2, 3, 4])
def test_the_engine_matches_the_reference_on_every_event_of_the_house_decks(players):
    met = set().union(*(compare(seed, players=players, brains=4) for seed in range(5)))
    never_asked = {"receiver", "victim"} if players == 2 else set()
    assert met == {*EventKind, *QUESTIONS} - never_asked
