"""What the rules allow only if, or unless, something holds: each from both sides.

Cogwheel 1 gives spaces 2n and 2n + 1 the value n + 1.
"""

import pytest

from tests.games.undead_dice.tabletop import Tabletop

ALL = set(range(12))
ONE_ROLL = {"rolls": 1}

# Starting a board, and what fits it


@pytest.mark.parametrize(
    ("hand", "segment"), [("rrb", 0), ("ryb", 1), ("yyb", 2), ("ybb", 3), ("bbb", 4), ("rbb", 5)]
)
def test_a_starting_pair_goes_on_the_segment_of_its_colours_and_sets_every_value(hand, segment):
    tabletop = Tabletop([], [], green=ONE_ROLL).play(f"choose-{hand}", (5, 5, 2))
    assert tabletop.boards[0] == {2 * segment, 2 * segment + 1}
    values = [space.value for space in tabletop.scene.boards[0].spaces]
    assert values[2 * segment :] + values[: 2 * segment] == [5, 5, 6, 6, 1, 1, 2, 2, 3, 3, 4, 4]


def test_a_starting_pair_must_come_from_one_roll():
    tabletop = Tabletop([], [], green={"rolls": 2}).play("choose-yyy", (1, 2, 4), (4, 5, 1))
    assert tabletop.boards[0] == set()


def test_a_pair_starts_only_an_empty_board():
    assert Tabletop([0, 1], [], green=ONE_ROLL).play("choose-yyb", (3, 3, 1)).boards[0] == {0, 1}


@pytest.mark.parametrize(
    ("hand", "value", "placed"),
    [("rbb", 2, {2}), ("rbb", 6, {11}), ("rbb", 3, set()), ("ybb", 2, set())],
    ids=["upwards", "round from 0 to 11", "another value", "another colour, or not open"],
)
def test_a_die_fits_only_an_open_space_of_its_colour_and_value(hand, value, placed):
    tabletop = Tabletop([0, 1], [], green=ONE_ROLL).play(f"choose-{hand}", (value, 4, 4))
    assert tabletop.boards[0] == {0, 1} | placed


@pytest.mark.parametrize(
    ("green", "open_spaces"), [(None, [0, 3, 5, 7, 10]), ("One Way", [0, 5, 7])]
)
def test_any_empty_space_beside_a_die_is_open_unless_the_round_is_one_way(green, open_spaces):
    ring = Tabletop([4, 6, 11], [], green=green).scene.boards[0].spaces
    assert [number for number, space in enumerate(ring) if space.open] == open_spaces


def test_a_board_keeps_its_cogwheel_until_its_last_die_goes_and_then_needs_a_pair():
    tabletop = Tabletop([], [0, 1], red=["strike 1"]).draw_card().play("space-0")
    assert tabletop.scene.boards[1].cogwheel == 1
    tabletop = Tabletop([], [0], green=ONE_ROLL, red=["strike 1"]).draw_card()
    tabletop.play("choose-rbb", (1, 4, 4))
    assert (tabletop.boards[1], tabletop.scene.boards[1].spaces[8].value) == ({8, 9}, 4)


# Choosing, rolling and placing


def test_a_supply_of_three_is_asked_for_although_there_is_one_answer():
    assert Tabletop(ALL - {3, 4}, ALL - {8}).legal == ["choose-yyb"]


@pytest.mark.parametrize("roll", [(4, 4, 4), (3, 4, 5)])
def test_two_dice_draw_no_red_card(roll):
    """One die is placed first, so the third value of the second roll belongs to no die."""
    tabletop = Tabletop([0, 1], [], green={"rolls": 2}, red="Purge")
    tabletop.play("choose-rrr", (2, 4, 4), roll)
    assert (tabletop.count("ROLL"), tabletop.count("CARD"), tabletop.asked) == (2, 0, (1, "dice"))


def test_a_triple_of_any_colours_draws_a_card_on_a_later_roll_too():
    tabletop = Tabletop([], [], red=[]).play("choose-ryb", (1, 2, 4), (5, 5, 5))
    assert (tabletop.count("CARD"), tabletop.boards[0], tabletop.asked) == (1, set(), (1, "dice"))


def test_a_straight_does_not_run_from_6_to_1():
    assert Tabletop([], [], green=ONE_ROLL, red=[]).play("choose-ryb", (5, 6, 1)).asked == (
        1,
        "dice",
    )


@pytest.mark.parametrize(
    ("answer", "boards"), [("draw", [{0, 1}, {2, 3}]), ("play-on", [{0, 1, 2}, {2, 3, 4}])]
)
def test_a_straights_dice_are_placed_and_passed_only_if_no_card_is_drawn(answer, boards):
    tabletop = Tabletop([0, 1], [2, 3], green=ONE_ROLL, red=[]).play("choose-ryb", (2, 3, 4))
    tabletop.play(answer)
    assert (tabletop.boards, tabletop.asked, tabletop.scene.hand) == (boards, (1, "dice"), [])
    assert sum(tabletop.scene.supply.values()) == 24 - len(boards[0]) - len(boards[1])


@pytest.mark.parametrize(
    ("wild", "roll", "order"),
    [(None, (6, 3, 5), [4, 8, 11]), (None, (2, 2, 5), [2, 3, 8]), (2, (2, 3, 5), [4, 8, 2])],
    ids=["by value", "then by colour", "wild dice last"],
)
def test_dice_are_placed_in_order(wild, roll, order):
    tabletop = Tabletop(ALL - {6, *order}, [], green={"rolls": 1, "wild": wild})
    tabletop.play("choose-ryb", roll)
    assert [event.values[0] for event in tabletop.events if event.kind.name == "PLACE"] == order


def test_every_die_in_hand_is_rolled_again_even_one_that_cannot_help():
    tabletop = Tabletop([0, 1], [], green={"rolls": 2}).play("choose-ryb", (1, 3, 3), (4, 5, 5))
    last_roll = [event.state for event in tabletop.events if event.kind.name == "ROLL"][-1]
    assert last_roll.values.tolist() == [4, 5, 5]


# Passing


def test_nothing_is_passed_while_ones_own_board_is_empty():
    assert Tabletop([], [2, 3], green=ONE_ROLL).play("choose-yyy", (3, 1, 6)).boards[1] == {2, 3}


def test_a_die_is_passed_only_if_it_does_not_fit_ones_own_board():
    tabletop = Tabletop([2, 3], [2, 3], green=ONE_ROLL).play("choose-ybb", (3, 1, 1))
    assert tabletop.boards == [{2, 3, 4}, {2, 3}]


@pytest.mark.parametrize(("first", "last", "board"), [(3, 6, {2, 3}), (6, 3, {2, 3, 4})])
def test_dice_are_passed_as_they_were_last_rolled(first, last, board):
    tabletop = Tabletop([8, 9], [2, 3], green={"rolls": 2})
    assert tabletop.play("choose-ybb", (first, 1, 1), (1, 1, last)).boards[1] == board


def test_only_players_whom_the_die_fits_are_offered():
    tabletop = Tabletop([0, 1], [2, 3], [8, 9], [2, 3]).play("choose-yyy", (3, 1, 1))
    assert tabletop.legal == ["player-1", "player-3"]


# Green cards


@pytest.mark.parametrize(
    ("roll", "cards", "asked"),
    [((6, 6, 6), 1, "dice"), ((4, 5, 6), 0, "straight"), ((2, 2, 6), 0, "dice"),
     ((2, 3, 6), 0, "dice")],
)  # fmt: skip
def test_a_wild_die_has_its_own_value_in_triples_and_straights(roll, cards, asked):
    tabletop = Tabletop([0, 1], [], green={"rolls": 1, "wild": 6}, red=[]).play("choose-yyy", roll)
    assert (tabletop.count("CARD"), tabletop.asked[1]) == (cards, asked)


def test_a_wild_die_fits_no_other_colour():
    assert Tabletop([4, 5], [], green="Lucky Six").play("choose-bbb", (6, 1, 1)).boards[0] == {4, 5}


def test_rot_spares_a_turn_that_placed_only_on_an_earlier_roll_or_only_a_pair():
    rot = {"rolls": 2, "rot": True}
    earlier = Tabletop([0, 1], [], green=rot).play("choose-rrr", (2, 4, 4), (4, 4))
    assert (earlier.boards[0], earlier.asked) == ({0, 1, 2}, (1, "dice"))
    pair = Tabletop([], [], green=rot).play("choose-rrb", (2, 2, 4))
    assert (pair.boards[0], pair.asked) == ({0, 1}, (1, "dice"))


@pytest.mark.parametrize(("answer", "asked"), [("draw", (1, "dice")), ("play-on", (0, "lose"))])
def test_rot_follows_a_straight_unless_it_drew_a_card(answer, asked):
    tabletop = Tabletop([0, 1], [], green="Rot", red=[]).play("choose-yyy", (3, 4, 5))
    assert tabletop.play(answer).asked == asked


def test_curiosity_forces_nothing_without_a_red_deck():
    tabletop = Tabletop([0, 1], [], green={"rolls": 1, "straight": "must"})
    assert tabletop.play("choose-rrr", (2, 3, 4)).boards[0] == {0, 1, 2}


def test_cold_feet_does_not_keep_a_triple_from_drawing():
    assert Tabletop([], [], green="Cold Feet", red=[]).draw_card().count("CARD") == 1


# Red cards


def test_a_gain_fills_only_an_open_space_under_one_way_too():
    tabletop = Tabletop([4, 5], [], green="One Way", red=["gain 2"]).draw_card()
    assert tabletop.boards[0] == {4, 5, 6, 7}


def test_a_pair_ends_the_gain_but_not_the_card():
    tabletop = Tabletop([], [], red=["gain 3", "lose 1"]).draw_card().play("space-4", 1)
    assert (tabletop.asked, tabletop.legal) == ((0, "lose"), ["space-4", "space-5"])


@pytest.mark.parametrize(
    ("step", "boards"),
    [("lose 3", [set(), {8}]), ("strike 3", [{4}, set()]), ("plague 3", [{4}, set()])],
)
def test_a_step_takes_dice_only_while_there_are_any(step, boards):
    tabletop = Tabletop([4], [8], red=[step]).draw_card()
    assert (tabletop.boards, tabletop.asked) == (boards, (1, "dice"))
    assert sum(tabletop.scene.supply.values()) == 23


def test_a_strike_without_a_victim_is_skipped_and_the_card_goes_on():
    assert Tabletop([4, 5], [], [], red="Grave Robber").draw_card().asked == (0, "gain")


def test_a_strike_keeps_to_one_victim():
    tabletop = Tabletop([], [0], [8, 9], red="Sabotage").draw_card().play("player-1")
    assert (tabletop.boards, tabletop.asked) == ([set(), set(), {8, 9}], (1, "dice"))


def test_a_plague_takes_all_its_dice_from_one_opponent_before_the_next():
    tabletop = Tabletop([4], [0, 1, 2], [7, 8, 9], red=["plague 2"]).draw_card()
    for seat in (1, 1, 2, 2):
        assert tabletop.asked == (seat, "lose")
        tabletop.play(tabletop.legal[0])
    assert tabletop.boards == [{4}, {2}, {9}]


# Rounds and the game


@pytest.mark.parametrize(("players", "needed"), [(2, 3), (3, 2), (4, 2)])
def test_only_the_last_brain_wins_the_game(players, needed):
    for brains, winners in [(needed - 2, []), (needed - 1, [0])]:
        tabletop = Tabletop(ALL - {5}, *[[]] * (players - 1), red="Spare Part")
        tabletop.s.scores[0] = brains
        assert tabletop.draw_card().scene.winners == winners


def test_a_full_ring_ends_the_round_before_any_die_is_passed():
    tabletop = Tabletop(ALL - {5}, ALL - {4, 6}).play("choose-yyy", (3, 3, 4))
    assert [board.brains for board in tabletop.scene.boards] == [1, 0]
    assert tabletop.count("PASS") == 0


def test_turns_of_every_seat_and_kind_count_towards_the_limit():
    tabletop = Tabletop([], [], green=ONE_ROLL, red=[], max_turns=2).draw_card()
    assert tabletop.asked == (1, "dice")
    tabletop.play("choose-ryb", (1, 2, 4))
    assert tabletop.batch.setup.endings[tabletop.s.ending] == "truncated"
