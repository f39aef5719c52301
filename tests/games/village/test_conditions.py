"""What the rules allow only if, or unless, something holds: each from both sides."""

import itertools

import pytest

from tests.games.village.positions import Position, cards, tally

# Cures and free actions


def test_a_black_cures_only_a_face_up_red_of_its_rank():
    game = Position("Kr", "Qr", a="Qb 5r", held=["Jr, Qb", "10r, Qb"]).play("draw-a")
    assert game.legal == {"bank", "discard", "drop-q"}


def test_free_actions_take_a_black_from_ones_own_reserve():
    assert Position("Qr", a="5r", held=["Qr Qr", "Qb Qb Qb"]).legal == {"draw-a"}


def test_a_banked_black_cannot_cure_a_teammate():
    assert Position(a="5r", held=["Qb", "Qr"]).legal == {"draw-a", "drop-q"}


def test_a_cure_discards_both_cards():
    game = Position("Qr Kr", a="Qb 5r")
    before = game.s.discards.copy()
    game.play("draw-a", "cure-village")
    assert (game.s.discards - before).tolist() == tally(cards("Qr Qb")).tolist()


def test_any_number_of_free_actions_leave_the_turn_where_it_was():
    game = Position("Qr Qr Kr", a="5r", zombies="2b 3b", held=["Qb Qb, Jb"], refill_cured=False)
    game.play("spend-on-village-q", "drop-j", "spend-on-village-q")
    assert (game.village, game.scene.phase, game.scene.zombies_left) == (". . Kr", "draw", 2)


# Bombs


@pytest.mark.parametrize("colours", list(itertools.product("rb", repeat=3)), ids="".join)
def test_three_cards_with_a_black_are_a_bomb_in_any_order(colours):
    game = Position(a=" ".join(f"Q{colour}" for colour in colours) + " 5r")
    for colour in colours:
        assert "detonate-q" not in game.legal
        game.play("draw-a", *["bank"] * (colour == "b"))
    assert ("detonate-q" in game.legal) == ("b" in colours)


def test_of_two_bombs_the_older_goes_off_and_the_other_keeps_its_blacks():
    game = Position(a="5r", held=["Qr Qr Qb, Qr Qb Qb"]).play("detonate-q")
    assert game.held() == "Qb Qb"


def test_a_bomb_takes_the_reds_of_an_older_pile_and_spares_other_ranks():
    game = Position(a="5r", held=["Jr, Qr Qr Qr, Qb Qb Qb"]).play("detonate-q")
    assert game.held() == "Jr"


def test_a_bomb_may_go_off_although_it_hits_nothing():
    game = Position(a="5r", held=["Qb Qb Qb"]).play("detonate-q")
    assert (game.village, game.held()) == ("Kr", "")


# Room for a card


def test_a_card_needs_no_space_if_its_rank_has_an_unfinished_pile():
    game = Position(a="Qr Qb 5r", held=["Qr"], reserve=1).play("draw-a", "draw-a", "bank")
    assert game.held() == "Qr Qr Qb"


def test_a_black_is_never_banked_with_a_teammate():
    assert Position(a="Qb 5r", held=["Jr", "Qb"], reserve=1).play("draw-a").legal == {"discard"}


def test_a_red_goes_to_a_teammate_only_if_ones_own_reserve_has_no_room():
    game = Position(a="5r 6r", held=["", "5r"]).play("draw-a")
    assert (game.held(0), game.held(1)) == ("5r", "5r")


def test_teammates_are_tried_in_turn_order_and_not_from_seat_0():
    game = Position(a="5b 6r", held=["", "Jr", ""], reserve=1).play("draw-a", "discard", "draw-a")
    assert [game.held(seat) for seat in range(3)] == ["", "Jr", "2r"]


def test_a_teammates_black_cannot_make_room():
    game = Position(a="5r 6r", held=["Qr", "Jb"], reserve=1).play("draw-a")
    assert game.scene.ending == "overflow"


def test_with_discard_a_red_is_thrown_away_only_if_no_teammate_has_room():
    game = Position(a="5r 6r", held=["Qr", ""], reserve=1, overflow="discard")
    assert game.play("draw-a").held(1) == "5r"
    game.play("draw-a")
    assert (game.held(0), game.held(1), game.scene.ending) == ("Qr", "5r", None)


# The wrap-up


@pytest.mark.parametrize(
    ("a", "b", "held", "actions", "phase"),
    [
        ("Qb 5r", "", "Qr Qr", ["draw-a", "bank"], "wrap-up"),
        ("Qb 5r", "", "Qr", ["draw-a", "bank"], "draw"),
        ("Qr 5r", "", "Qr Qr, Jb", ["draw-a"], "draw"),
        ("6r 5r", "", "Qr Qr Qb", ["draw-a"], "draw"),
        ("Qr 5r", "", "Qr Qr Qb", ["draw-a"], "draw"),
        ("5r", "", "Jb", ["draw-a"], "wrap-up"),
        ("5r", "6r", "Jb", ["draw-a"], "draw"),
        ("5r", "", "Jr", ["draw-a"], "draw"),
    ],
    ids=["a new bomb", "two cards", "three reds", "an old bomb", "beside an old bomb",
         "the last card", "the last of pile A", "the last card and no black"],
)  # fmt: skip
def test_a_wrap_up_follows_only_a_new_bomb_or_a_players_last_card(a, b, held, actions, phase):
    game = Position(a=a, b=b, held=[held, ""]).play(*actions)
    assert (game.scene.phase, game.scene.actor) == (phase, 0 if phase == "wrap-up" else 1)


def test_a_red_that_waited_for_room_can_make_a_bomb():
    game = Position(a="Qr 5r", held=["Qr Qb Qb"], reserve=1).play("draw-a", "drop-q")
    assert (game.held(), game.scene.phase) == ("Qr Qr Qb", "wrap-up")


def test_a_wrap_up_lasts_while_a_free_action_is_left():
    game = Position(a="Qr 5r", held=["Qr Qb, Jb"]).play("draw-a", "detonate-q")
    assert game.legal == {"done", "drop-j"}
    assert game.play("drop-j").legal == {"draw-a"}


# Zombie cards, attacks and refills


def test_a_black_zombie_card_does_nothing():
    game = Position("", "Qr 2b", a="5r 6r", zombies="3b 9r").play("draw-a")
    assert (game.village, game.scene.zombies_left, game.s.attacked) == ("## ##", 1, False)


def test_an_empty_zombie_pile_brings_no_attack():
    assert Position("Kr", "Qr", a="5r 6r").play("draw-a").village == "Kr ##"


def test_a_replacement_stays_hidden_until_the_next_attack_and_reds_stay_up():
    game = Position("Kr", "2b", a="5r 5r 5r 6r", zombies="9r Qr 3b 8r 4b")
    assert [game.play("draw-a").village for _ in range(3)] == ["Kr ##", "Kr ##", "Kr Qr"]


def test_a_refill_that_takes_the_last_zombie_card_is_no_attack():
    game = Position("Qr Kr", "Jr", a="5r 6r", zombies="9r", held=["Qb"])
    assert game.play("spend-on-village-q", "draw-a").village == "## Kr ##"


@pytest.mark.parametrize(("refill", "village"), [(True, "## Kr ##"), (False, ". Kr")])
def test_bombed_places_are_refilled_lowest_first_while_cards_last(refill, village):
    game = Position("Qr Kr Qr Qr", a="5r", zombies="2b 3b", held=["Qb Qb Qb"], refill_cured=refill)
    assert game.play("detonate-q").village == village


def test_without_refills_an_attack_still_replaces_blacks_but_fills_no_empty_place():
    game = Position("Qr Kr", "2b", a="5r 6r", zombies="9r 8r 7r", held=["Qb"], refill_cured=False)
    game.play("spend-on-village-q", "draw-a")
    assert (game.village, game.scene.zombies_left) == (". Kr ##", 1)
