from pathlib import Path

import pytest

from tests.games.undead_dice.tabletop import CARDS, Tabletop
from zenv.games.undead_dice import GAME
from zenv.games.undead_dice.scene import Answer
from zenv.games.undead_dice.sentences import describe


def test_the_docs_list_every_house_card():
    page = (Path(__file__).parents[3] / "docs" / "undead-dice.md").read_text("utf-8")
    for card in CARDS.values():
        assert f"| {card.name} | {card.copies} | {describe(card)} |" in page


def test_a_question_says_what_each_answer_picks():
    tabletop = Tabletop([0, 1], [2, 3], [3, 6])
    assert tabletop.scene.question.answers[0].dice == ["red", "red", "red"]
    question = tabletop.play("choose-yyy", (3, 1, 1)).scene.question
    assert (question.prompt, question.die) == ("Choose who gets the yellow 3.", 2)
    assert [answer.seat for answer in question.answers] == [1, 2]
    question = tabletop.play("player-2").scene.question
    assert (question.board, question.answers[0]) == (2, Answer(16, "space-4", "Space 4", space=4))


@pytest.mark.parametrize(
    ("green", "prompt"),
    [
        (None, "A straight: draw a red card, or play on?"),
        ("Curiosity", "Curiosity: a straight must draw a red card."),
        ("Cold Feet", "Cold Feet: a straight cannot draw a red card."),
    ],
)
def test_a_straight_offers_only_what_the_green_card_allows(green, prompt):
    tabletop = Tabletop([0, 1], [2, 3], green=green, red="Purge").play("choose-rrr", (1, 2, 3))
    assert tabletop.scene.question.prompt == prompt


def test_a_turn_is_told_step_by_step():
    tabletop = Tabletop([4, 5], [0], red="Grave Robber").draw_card().play("space-6")
    names = ["Ann", "Bob"]
    options = tabletop.batch.setup.options
    assert [GAME.drawing.narrate(event, names, options) for event in tabletop.events] == [
        "Ann takes 3 red.",
        "Ann rolls red 1, red 1, red 1.",
        "Three of a kind.",
        "Ann returns 3 dice to the supply.",
        "Ann draws Grave Robber: Remove 1 die from an opponent's board. Gain 1 die.",
        "Ann strikes Bob.",
        "Ann removes the red 1 on space 0 from Bob.",
        "Ann gains a yellow 4 on space 6.",
        "It is the turn of Bob.",
    ]


def explained(tabletop):
    names = ["Ann", "Bob", "Cy"]
    options = tabletop.batch.setup.options
    return " ".join(GAME.drawing.explain(event, names, options) for event in tabletop.events)


@pytest.mark.parametrize(
    ("boards", "green", "hand", "rolls", "reason"),
    [
        ([[0, 1], []], None, "bbb", [(1, 1, 3)], "stops with 2 rolls left: no die in hand has"),
        ([[1, 2], []], "One Way", "rrr", [(1, 1, 3)], "space. One Way: Boards grow only clockwise"),
        ([[0, 1], []], "Haste", "rrr", [(4, 4, 5)] * 2, "the last roll: Haste allows only 2."),
        ([[0, 1, 11], []], "Lucky Six", "rbb", [(6, 1, 1)], "red 6 on space 2, as a 2: Lucky Six"),
        ([[], []], "Mixer", "rrr", [(2, 2, 5)], "pair of 2s cannot start the ring. Mixer: A"),
        ([[], []], "Purist", "ryb", [(2, 2, 5)], "Purist: A starting pair must be of one colour."),
        ([[0, 1], [8, 9]], "Selfish", "bbb", [(1, 1, 4)], "blue 4 fits a rival's ring, but under"),
        ([[0, 1], [8, 9], []], None, "bbb", [(1, 1, 4)], "passed until every ring is started"),
        ([[0, 1], []], "Rot", "bbb", [(1, 1, 4)], "which under Rot costs a die"),
    ],
)
def test_a_turn_gives_its_reasons(boards, green, hand, rolls, reason):
    assert reason in explained(Tabletop(*boards, green=green).play(f"choose-{hand}", *rolls))


def test_a_pass_that_nobody_could_use_needs_no_reason():
    tabletop = Tabletop([0, 1], [8, 9], green="Selfish").play("choose-bbb", (1, 1, 2))
    assert "passed" not in explained(tabletop)


@pytest.mark.parametrize(
    ("boards", "red", "rolls", "reason"),
    [
        ([[0, 1], []], "Sabotage", [], "No rival has a die for Sabotage to remove."),
        ([[0, 1], [4]], "Sabotage", [], "The ring of Bob is empty, so Sabotage finds no die"),
        ([[0, 1], []], "Plague", [], "The ring of Bob is empty, so Plague finds no die"),
        ([[], []], "Gamble", [1], "The ring of Ann is empty, so Gamble finds no die"),
        ([[0, 1], []], "Purge", [6], "No ring holds a 6, so Purge removes nothing."),
        ([[], []], "Body Swap", [], "nothing changes"),
        ([[], [], []], "Carousel", [], "nothing changes"),
    ],
)
def test_a_card_with_no_effect_says_so(boards, red, rolls, reason):
    assert reason in explained(Tabletop(*boards, red=red).draw_card(*rolls))


def test_a_prompt_names_the_card_behind_it():
    tabletop = Tabletop([], [], red="Spare Part").draw_card()
    assert tabletop.scene.question.prompt.startswith(
        "Spare Part: an empty ring gains a starting pair"
    )
    assert "Spare Part brings a starting pair" in explained(tabletop.play("space-0", 3))
    asked = {
        "Rainbow": Tabletop([], [], green="Rainbow"),
        "Rot": Tabletop([0, 1], [], green="Rot").play("choose-bbb", (1, 1, 4)),
        "Lucky Six": Tabletop([0, 1], [], green="Lucky Six").play("choose-rbb", (6, 1, 1)),
        "Plague": Tabletop([], [0, 1], red="Plague").draw_card(),
        "Sabotage": Tabletop([], [0, 1], [0, 1], red="Sabotage").draw_card(),
        "Lightning": Tabletop([0, 1], [], red="Lightning").draw_card(),
    }
    for card, tabletop in asked.items():
        assert card in tabletop.scene.question.prompt


def test_the_snapshots_of_events_ask_nothing():
    """Their masks are those of the last decision, so they could offer stale answers."""
    tabletop = Tabletop([], [], [], red_deck="house", green_deck="house")
    events = tabletop.batch.deal_logged(0, 1)
    while tabletop.scene.question:
        events += tabletop.batch.play_logged(0, tabletop.scene.question.answers[-1].action)
    assert not any(
        GAME.drawing.scene(e.state, tabletop.batch.setup.options).question for e in events
    )
