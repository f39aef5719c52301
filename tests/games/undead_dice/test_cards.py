"""Each house card in a set position. Cogwheel 1 gives spaces 2n and 2n + 1 the value n + 1."""

import pytest

from tests.games.undead_dice.tabletop import HOUSE, Tabletop
from tests.reference import undead_dice as reference
from tests.soak.decks import for_reference

ALL = set(range(12))


def spaces(*numbers):
    return [f"space-{number}" for number in numbers]


def test_the_house_decks_have_the_sizes_of_the_printed_ones():
    assert [card.copies for card in HOUSE.green_cards] == [1] * 12
    assert sum(card.copies for card in HOUSE.red_cards) == 20


def test_the_house_decks_hold_the_cards_of_the_reference():
    green = [
        (card.name, card.settings.model_dump(exclude_defaults=True)) for card in HOUSE.green_cards
    ]
    assert green == reference.HOUSE_GREEN
    red = [card.model_dump() for card in HOUSE.red_cards]
    assert for_reference(red, house_deck=None) == reference.HOUSE_RED


@pytest.mark.parametrize(("card", "rolls"), [("Haste", 2), (None, 3), ("Overtime", 4)])
def test_haste_and_overtime_change_the_number_of_rolls(card, rolls):
    tabletop = Tabletop([], [], green=card, red="Purge").play("choose-yyy", (4, 5, 6))
    while tabletop.asked == (0, "straight"):
        tabletop.play("play-on", (4, 5, 6))
    assert (tabletop.count("ROLL"), tabletop.asked) == (rolls, (1, "dice"))


def test_selfish_stops_dice_from_being_passed():
    assert Tabletop([0, 1], [2, 3], green="Selfish").play("choose-yyy", (4, 3, 3)).boards[1] == {
        2,
        3,
    }


@pytest.mark.parametrize(
    ("card", "refused", "taken", "board"),
    [("Purist", (1, 5, 5), (5, 5, 1), {0, 1}), ("Mixer", (5, 5, 1), (1, 5, 5), {2, 3})],
)
def test_purist_and_mixer_restrict_the_colours_of_a_starting_pair(card, refused, taken, board):
    assert Tabletop([], [], green=card).play("choose-rry", refused, (1, 1, 1)).boards[0] == set()
    tabletop = Tabletop([], [], green=card).play("choose-rry", taken, (1,), (1,))
    assert tabletop.boards[0] == board


def test_one_way_lets_a_board_grow_only_clockwise():
    tabletop = Tabletop([4, 5], [], green="One Way").play("choose-yyy", (2, 4, 4))
    assert tabletop.boards[0] == {4, 5, 6}


@pytest.mark.parametrize(("card", "wild"), [("Lucky Six", 6), ("Lucky One", 1)])
def test_a_wild_value_fits_any_space_of_its_colour_but_makes_no_pair(card, wild):
    tabletop = Tabletop([4, 5], [], green=card).play("choose-ybb", (wild, 3, 3))
    assert (tabletop.asked, tabletop.legal) == ((0, "place"), spaces(3, 6))
    assert tabletop.play("space-3").scene.boards[0].spaces[3].value == 2

    passed = Tabletop([0, 1], [6, 7], green=card).play("choose-ybb", (wild, 3, 3))
    assert passed.boards[1] == {5, 6, 7}
    no_pair = Tabletop([], [], green=card).play("choose-rrr", (wild, 2, 4), (2, 2, 2))
    assert no_pair.boards[0] == set()


@pytest.mark.parametrize(
    ("card", "legal"),
    [(None, ["draw", "play-on"]), ("Curiosity", ["draw"]), ("Cold Feet", ["play-on"])],
)
def test_curiosity_and_cold_feet_force_the_answer_to_a_straight(card, legal):
    assert Tabletop([], [], green=card, red="Purge").play("choose-rrr", (2, 3, 4)).legal == legal


def test_rot_costs_a_die_after_a_turn_that_places_nothing():
    tabletop = Tabletop([0, 1], [2, 3], green="Rot").play("choose-yyy", (3, 1, 1))
    assert (tabletop.boards[1], tabletop.asked) == ({2, 3, 4}, (0, "lose"))
    assert tabletop.play("space-0").boards[0] == {1}
    assert Tabletop([0, 1], [], green="Rot").play("choose-rbb", (2, 1, 1)).asked == (1, "dice")
    assert Tabletop([0, 1], [], green="Rot").draw_card().boards[0] == {0, 1}


def test_rainbow_forces_one_die_of_each_colour_while_the_supply_allows():
    assert Tabletop([], [], green="Rainbow").legal == ["choose-ryb"]
    reds = [11, 0, 1, 2]
    without_red = ["choose-yyy", "choose-yyb", "choose-ybb", "choose-bbb"]
    assert Tabletop(reds, reds, green="Rainbow").legal == without_red


def test_spare_part_gains_one_die():
    tabletop = Tabletop([4, 5], [], red="Spare Part").draw_card()
    assert tabletop.legal == spaces(3, 6)
    assert (tabletop.play("space-6").boards[0], tabletop.asked) == ({4, 5, 6}, (1, "dice"))


def test_lightning_gains_two_dice_in_turn():
    tabletop = Tabletop([4, 5], [], red="Lightning").draw_card().play("space-6")
    assert tabletop.legal == spaces(3, 7)
    assert tabletop.play("space-7").boards[0] == {4, 5, 6, 7}


def test_a_gain_on_an_empty_board_is_one_pair_whatever_the_green_card():
    tabletop = Tabletop([], [], green="Purist", red="Lightning").draw_card()
    assert tabletop.legal == spaces(*range(12))
    tabletop.play("space-7", 2)
    assert (tabletop.boards[0], tabletop.asked) == ({6, 7}, (1, "dice"))
    assert tabletop.scene.boards[0].spaces[7].value == 2


def test_grave_robber_strikes_an_opponent_and_then_gains_a_die():
    tabletop = Tabletop([4, 5], [], [8, 9], red="Grave Robber").draw_card()
    assert (tabletop.asked, tabletop.scene.question.board) == ((0, "strike"), 2)
    assert tabletop.play("space-9").play("space-3").boards == [{3, 4, 5}, set(), {8}]


def test_sabotage_takes_the_cogwheel_with_the_last_die():
    tabletop = Tabletop([4, 5], [0, 1], [8, 9], red="Sabotage").draw_card()
    assert tabletop.legal == ["player-1", "player-2"]
    assert tabletop.play("player-1").play("space-1").boards == [{4, 5}, set(), {8, 9}]
    assert tabletop.scene.boards[1].cogwheel is None


def test_plague_makes_each_opponent_lose_a_die():
    tabletop = Tabletop([4, 5], [0, 1], [], [8, 9], red="Plague").draw_card()
    assert tabletop.asked == (1, "lose")
    assert tabletop.play("space-0").asked == (3, "lose")
    assert tabletop.play("space-9").boards == [{4, 5}, {1}, set(), {8}]


@pytest.mark.parametrize(("card", "order"), [("Body Swap", [1, 0, 2]), ("Carousel", [1, 2, 0])])
def test_body_swap_and_carousel_exchange_boards(card, order):
    tabletop = Tabletop([0], [1], [2], cogwheels=(4, 5, 6), red=card).draw_card()
    assert tabletop.boards == [{seat} for seat in order]
    assert [board.cogwheel for board in tabletop.scene.boards] == [4 + seat for seat in order]


def test_purge_removes_the_rolled_value_from_every_board():
    tabletop = Tabletop([3, 4, 5, 6], [0, 1, 2], cogwheels=(1, 3), red="Purge").draw_card(3)
    assert tabletop.boards == [{3, 6}, {2}]


@pytest.mark.parametrize(
    ("roll", "question", "size"), [(1, "lose", 1), (3, "lose", 1), (4, "gain", 5), (6, "gain", 5)]
)
def test_gamble_loses_or_gains_dice_by_a_roll(roll, question, size):
    tabletop = Tabletop([3, 4, 5], [], red="Gamble").draw_card(roll)
    for _ in range(2):
        assert tabletop.asked == (0, question)
        tabletop.play(tabletop.legal[0])
    assert (len(tabletop.boards[0]), tabletop.asked) == (size, (1, "dice"))


def test_a_full_ring_cuts_a_card_short():
    tabletop = Tabletop(ALL - {5}, [0, 1], red=["gain 2", "lose 1"]).draw_card()
    assert (tabletop.scene.boards[0].brains, tabletop.count("REMOVE")) == (1, 0)
