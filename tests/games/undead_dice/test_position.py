from collections import Counter

import numpy as np
import pytest

import zenv
from tests.suite.test_by_hand import covered, fields_of
from zenv import ZenvError
from zenv.games.undead_dice.cards import COUNTED_STEPS
from zenv.games.undead_dice.numbering import SHAPES
from zenv.games.undead_dice.ring import FULL, SPACES, VALUE_OF

NO_CARDS = {"green_deck": "none", "red_deck": "none"}
NO_RED = {"red_deck": "none"}
EMPTY = [0] * SPACES


def board(*spaces, cogwheel=1):
    return [int(VALUE_OF[cogwheel, space]) * (space in spaces) for space in range(SPACES)]


def alone(*spaces):
    return {"boards": [board(*spaces), EMPTY]}


def test_the_supply_the_cogwheels_and_the_open_spaces_follow_from_the_boards():
    view = zenv.position("undead-dice", {"boards": [board(2, 3, 4, cogwheel=5), EMPTY, EMPTY]})
    assert (view.supply, view.cogwheels) == ((11, 10, 12), (5, 0, 0))
    assert np.flatnonzero(view.open).tolist() == [1, 5]


def test_one_setting_names_its_green_card_and_none_leaves_the_plain_rules():
    view = zenv.position("undead-dice", {"rolls": 4})
    assert (view.rolls_left, view.green_unseen, view.green_traits[:2]) == (4, 11, (1, 0))
    assert "Overtime" in view.world().text(0)
    view = zenv.position("undead-dice", {})
    assert (view.rolls, view.passing, view.wild, view.red_unseen) == (3, 1, 0, 20)
    assert "Green card" not in view.world().text(0)


def test_the_tallies_give_back_the_unseen_cards_of_the_house_decks():
    real = covered("undead-dice", {"players": 3}, 30)
    for row in real.rows:
        rebuilt = zenv.position("undead-dice", fields_of(real.view(row)))
        assert rebuilt.world().scene(0) == turned(real, row)


def turned(batch, row):
    """The scene with the actor in seat 0."""
    world = batch.take(row[None])
    s = world.states[0]
    for name in ("scores", "boards", "cogwheels"):
        s[name][: s.players] = np.roll(s[name][: s.players], -s.actor)
    s.actor = s.roller = s.target = 0
    return world.scene(0)


def different_cards(most):
    rng = np.random.default_rng(0)
    steps = rng.choice([f"{kind} {n + 1}" for kind in COUNTED_STEPS for n in range(most)], (64, 4))
    return [{"name": f"Card {n}", "steps": each} for n, each in enumerate(steps.tolist())]


def test_a_search_that_is_cut_short_does_not_call_the_position_impossible(monkeypatch):
    monkeypatch.setattr("zenv.games.undead_dice.unseen_cards._MAX_NODES", 1)
    deck = different_cards(12)
    counts = Counter()
    amounts = Counter()
    for kind, amount in (step.split() for card in deck[:20] for step in card["steps"]):
        counts[kind] += 1
        amounts[kind] += int(amount)
    with pytest.raises(ZenvError, match="gave up the search"):
        zenv.position("undead-dice", {"red_steps": counts, "red_amounts": amounts}, red_deck=deck)


def test_a_deck_of_many_different_cards_is_found_from_its_tallies():
    options = {"red_deck": different_cards(3)}
    real = covered("undead-dice", options, 4)
    for view in real.views(real.rows):
        rebuilt = zenv.position("undead-dice", fields_of(view), **options)
        assert fields_of(rebuilt) == fields_of(view)
        assert sorted(rebuilt.world().states["piles"][0, 1]) == list(range(64))


def test_without_cards_only_the_boards_that_the_solver_numbers_are_accepted():
    others = np.random.default_rng(0).choice(FULL, 200)
    for shape in {*SHAPES.tolist(), *others.tolist()} - {FULL}:
        fields = alone(*(space for space in range(SPACES) if shape >> space & 1))
        if shape in SHAPES:
            assert zenv.position("undead-dice", fields, **NO_CARDS).legal_actions
        else:
            with pytest.raises(ZenvError, match="one unbroken arc"):
                zenv.position("undead-dice", fields, **NO_CARDS)


@pytest.mark.parametrize(("fields", "options"), [({}, {}), ({"rot": 1}, NO_RED)])
def test_a_card_that_removes_dice_allows_any_board(fields, options):
    view = zenv.position("undead-dice", {**alone(1, 5), **fields}, **options)
    assert view.supply == (7, 7, 8)


@pytest.mark.parametrize(
    ("fields", "options", "message"),
    [
        ({"question": 2}, {}, "question: .* the start of a turn"),
        ({"question": 10}, {}, "question: .* the game is over"),
        ({"hand_values": [1, 0, 0]}, {}, "hand_values: .* the start of a turn"),
        ({"rolls_left": 1}, {}, "rolls_left: .* make this 3"),
        ({"turn": 2}, {}, "turn: with 2 players"),
        ({"scores": [0, 2], "brains": 2}, {}, "scores: the game is over"),
        (alone(*range(12)), {}, r"boards\[0\]: the round is over"),
        ({"boards": [[1, 2, *EMPTY[2:]], EMPTY]}, {}, r"boards\[0\]\[1\]: .* takes a 1, not a 2"),
        ({"boards": [board(*range(11))] * 2}, {}, "boards: the supply has fewer than 3"),
        ({**alone(1, 2, 3), "one_way": 1}, NO_RED, r"boards\[0\]: .* arc"),
        ({**alone(0, 1), "pair": 2}, NO_RED, r"boards\[0\]: .* arc"),
        ({**alone(0, 1), "rainbow": 1}, NO_RED, r"boards\[0\]: .* arc"),
        ({**alone(0, 1), "supply": [8, 8, 8]}, {}, r"supply\[red\]: .* make this 6"),
        ({"wild": 6, "rot": 1}, {}, "wild, rot: no card of the green deck"),
        ({"wild": 6}, NO_CARDS, "wild: no card of the green deck"),
        ({"scores": [1, 0], "green_unseen": 11}, {}, "green_unseen: .* round 2, in which 10"),
        ({"rot": 1, "green_traits": [1] * 16}, {}, "green_traits: found no 11 cards"),
        ({"red_unseen": 21}, {}, "red_unseen: 1 to 20"),
        ({"red_unseen": 1}, NO_RED, "red_unseen: .* make this 0"),
        ({"red_steps": {"swap": 3}}, {}, "red_steps: found no cards"),
    ],
)
def test_impossible_positions_are_refused(fields, options, message):
    with pytest.raises(ZenvError, match=f"^{message}"):
        zenv.position("undead-dice", fields, **options)
