from pathlib import Path

import pytest

from tests.games.undead_dice.table import CARDS, Table
from zenv.games.undead_dice import GAME
from zenv.games.undead_dice.scene import Answer
from zenv.games.undead_dice.wording import describe


def test_the_docs_list_every_house_card():
    page = (Path(__file__).parents[3] / "docs" / "undead-dice.md").read_text("utf-8")
    for card in CARDS.values():
        assert f"| {card.name} | {card.copies} | {describe(card)} |" in page


def test_a_question_says_what_each_answer_picks():
    table = Table([0, 1], [2, 3], [3, 6])
    assert table.scene.question.answers[0].dice == ["red", "red", "red"]
    question = table.play("choose-yyy", (3, 1, 1)).scene.question
    assert (question.prompt, question.die) == ("Choose who gets the yellow 3.", 2)
    assert [answer.seat for answer in question.answers] == [1, 2]
    question = table.play("player-2").scene.question
    assert (question.board, question.answers[0]) == (2, Answer(16, "space-4", "Space 4", space=4))


@pytest.mark.parametrize(
    ("green", "prompt"),
    [
        (None, "A straight: draw a red card, or play on?"),
        ("Curiosity", "A straight: this round, it must draw a red card."),
        ("Cold Feet", "A straight: this round, it cannot draw a red card."),
    ],
)
def test_a_straight_offers_only_what_the_green_card_allows(green, prompt):
    table = Table([0, 1], [2, 3], green=green, red="Purge").play("choose-rrr", (1, 2, 3))
    assert table.scene.question.prompt == prompt


def test_a_turn_is_told_step_by_step():
    table = Table([4, 5], [0], red="Grave Robber").draw_card().play("space-6")
    names, options = ["Ann", "Bob"], table.batch.setup.options
    assert [GAME.drawing.narrate(event, names, options) for event in table.events] == [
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


def test_the_snapshots_of_events_ask_nothing():
    """Their masks are those of the last decision, so they could offer stale answers."""
    table = Table([], [], [], red_deck="house", green_deck="house")
    events = table.batch.deal_logged(0, 1)
    while table.scene.question:
        events += table.batch.play_logged(0, table.scene.question.answers[-1].action)
    assert not any(GAME.drawing.scene(e.state, table.batch.setup.options).question for e in events)
