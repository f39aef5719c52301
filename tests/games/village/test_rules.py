"""Set positions for each action and each ending."""

import pytest

from tests.games.village.positions import Position, dealt, played_out
from zenv.engine.setup import Setup
from zenv.errors import ZenvError

FIFTEEN_REDS = "Ar Ar Ar Ar 5r 5r 5r 5r 6r 6r 6r 6r 7r 7r 7r"


@pytest.mark.parametrize(
    ("players", "zombie_pile", "each", "zombies"),
    [(1, 20, 34, 20), (3, 20, 11, 22), (4, 20, 8, 24), (1, 1, 43, 2), (4, 60, 3, 64)],
)
def test_the_deal_gives_each_pile_its_size(players, zombie_pile, each, zombies):
    scene = dealt(1, players=players, zombie_pile=zombie_pile).scene(0)
    assert {(seat.cards_in_a, seat.cards_in_b) for seat in scene.seats} == {(each, each)}
    assert scene.zombies_left == zombies
    assert all(place.face_down for place in scene.village)


@pytest.mark.parametrize(
    ("options", "spaces"),
    [({}, 7), ({"Players": "1"}, 7), ({"players": 2}, 4), ({"players": 3, "reserve": 7}, 7)],
)
def test_the_reserve_is_stored_as_a_number_that_suits_the_players(options, spaces):
    assert Setup("village", options).stored_options["reserve"] == spaces


@pytest.mark.parametrize(
    ("name", "value"),
    [("players", 5), ("reserve", 0), ("reserve", 14), ("zombie_pile", 61), ("overflow", "win")],
)
def test_a_bad_option_is_named(name, value):
    with pytest.raises(ZenvError, match=f"village: {name}: "):
        Setup("village", {name: value})


@pytest.mark.parametrize("players", [1, 2, 3, 4])
def test_actions_have_their_documented_numbers(players):
    names = Setup("village", {"players": players}).action_names
    assert len(names) == 58 + players
    plain = ["draw-a", "draw-b", "cure-village", "cure-reserve", "bank", "discard"]
    assert list(names[:6]) == plain
    assert list(names[59:]) == [f"cure-teammate-{steps}" for steps in range(1, players)]
    firsts = ("done", "spend-on-village-a", "spend-on-reserve-a", "detonate-a", "drop-a", "drop-k")
    assert [names.index(name) for name in firsts] == [6, 7, 20, 33, 46, 58]


def test_drawing_from_b_shows_its_next_card():
    game = Position(a="5r", b="7b 8r").play("draw-b")
    assert (game.scene.hand.short, game.scene.seats[0].top_of_b.short) == ("7b", "8r")


def test_an_empty_pile_cannot_be_drawn():
    assert Position(a="5r").legal == {"draw-a"}
    assert Position(b="5r").legal == {"draw-b"}


def test_a_red_goes_to_the_reserve_without_a_decision():
    game = Position(a="5r 6r").play("draw-a")
    assert (game.held(), game.scene.phase) == ("5r", "draw")


@pytest.mark.parametrize(
    ("action", "village", "held"),
    [
        ("cure-village", "Kr . Qr", "Qr"),
        ("cure-reserve", "Kr Qr Qr", ""),
        ("bank", "Kr Qr Qr", "Qr Qb"),
        ("discard", "Kr Qr Qr", "Qr"),
    ],
)
def test_each_use_of_a_black_card_has_its_effect(action, village, held):
    game = Position("Kr Qr Qr", a="Qb 5r", held=["Qr"]).play("draw-a", action)
    assert (game.village, game.held(), game.scene.hand) == (village, held, None)


def test_discarding_is_a_decision_even_when_it_is_the_only_action():
    assert Position(a="Qb 5r", held=["6r"], reserve=1).play("draw-a").legal == {"discard"}


@pytest.mark.parametrize(
    ("action", "village", "held"),
    [
        ("spend-on-village-q", "Kr . Qr", "Qr Qb"),
        ("spend-on-reserve-q", "Kr Qr Qr", "Qb"),
        ("detonate-q", "Kr", ""),
        ("drop-q", "Kr Qr Qr", "Qr Qb"),
    ],
)
def test_free_actions_leave_the_card_in_hand_alone(action, village, held):
    game = Position("Kr Qr Qr", a="Qb 5r", held=["Qr Qb Qb"]).play("draw-a", action)
    assert (game.village, game.held(), game.scene.hand.short) == (village, held, "Qb")


@pytest.mark.parametrize(("refill", "village"), [(True, "## Kr"), (False, ". Kr")])
def test_a_cured_place_is_refilled_at_once(refill, village):
    game = Position("Qr Kr", a="5r", zombies="2b", held=["Qb"], refill_cured=refill)
    assert game.play("spend-on-village-q").village == village


def test_a_fourth_red_starts_a_new_pile_and_three_reds_are_no_bomb():
    game = Position(a="Qr Qb 5r", held=["Qr Qr Qr"]).play("draw-a", "draw-a", "bank")
    assert game.held() == "Qr Qr Qr, Qr Qb"
    assert "detonate-q" not in game.legal


def test_a_fourth_black_needs_a_space_and_survives_the_bomb():
    full = Position(a="Qb 5r", held=["Qb Qb Qb"], reserve=1).play("draw-a")
    assert "bank" not in full.legal
    game = Position(a="Qb 5r", held=["Qb Qb Qb"]).play("draw-a", "bank")
    assert game.held() == "Qb Qb Qb, Qb"
    assert game.play("detonate-q").held() == "Qb"


def test_cards_leave_the_newest_pile_and_join_the_oldest():
    game = Position(a="Qr 5r", held=["Qr Qr Qb, Qr"]).play("drop-q")
    assert game.held() == "Qr Qr, Qr"
    assert game.play("draw-a").held() == "Qr Qr Qr, Qr"
    game = Position(a="5r", held=["Qr Qr Qb, Qr Qb"])
    assert game.play("spend-on-reserve-q").held() == "Qr Qr Qb"


def test_a_bomb_spares_face_down_reds_and_teammates():
    game = Position("Qr Kr", "Qr", a="5r", held=["Qb Qb Qb, Qr Qb", "Qr"]).play("detonate-q")
    assert (game.village, game.held(0), game.held(1)) == (". Kr ##", "Qb", "Qr")


def test_a_new_bomb_may_wait():
    game = Position(a="Qr 5r", zombies="2b 3b", held=["Qr Qb"]).play("draw-a")
    assert (game.scene.prompt, game.scene.zombies_left) == ("Detonate or wait", 2)
    assert (game.play("done").held(), game.scene.zombies_left) == ("Qr Qr Qb", 1)


def test_done_is_played_automatically_when_it_is_the_only_action():
    game = Position(a="Qr 5r", held=["Qr Qb"]).play("draw-a", "detonate-q")
    assert game.scene.phase == "draw"


def test_a_red_goes_in_the_moment_there_is_room():
    game = Position(a="5r 6r", held=["Qb Qb"], reserve=1).play("draw-a")
    assert game.legal == game.play("drop-q").legal == {"drop-q"}
    assert (game.play("drop-q").held(), game.scene.phase) == ("5r", "draw")


def test_with_discard_a_red_is_thrown_away_although_room_could_be_made():
    game = Position(a="5r 6r", held=["Qb"], reserve=1, overflow="Discard").play("draw-a")
    assert (game.held(), game.scene.phase) == ("Qb", "draw")


def test_the_first_teammate_with_room_takes_a_red_and_no_wrap_up_follows():
    game = Position(a="5r 6r", held=["Qb", "Jr", "5r 5b", ""], reserve=1).play("draw-a")
    assert (game.held(2), game.held(3), game.scene.actor) == ("5r 5r 5b", "", 1)


def test_a_black_cures_a_teammate():
    game = Position(a="5b 6r", held=["", "Jr", "5r", "5r"]).play("draw-a")
    assert game.legal == {"bank", "discard", "cure-teammate-2", "cure-teammate-3"}
    assert (game.play("cure-teammate-3").held(3), game.held(2)) == ("", "5r")


def test_in_company_the_zombie_card_follows_the_last_seat():
    game = Position(a="5r 6r", zombies="2b 3b", held=["", ""])
    assert [game.play("draw-a").scene.zombies_left for _ in range(3)] == [2, 1, 1]


def test_an_attack_replaces_blacks_from_the_lowest_place_while_cards_last():
    game = Position("", "2b Qr 3b 4b Jr", a="5r 6r", zombies="9r 8r 7b").play("draw-a")
    assert game.village == "## Qr ## . Jr"


@pytest.mark.parametrize(("showing", "village"), [("", "Qr"), ("Kr", "Kr ##")])
def test_the_last_zombie_card_attacks_only_if_none_has(showing, village):
    assert Position(showing, "Qr", a="5r 6r", zombies="2b").play("draw-a").village == village


@pytest.mark.parametrize(
    ("position", "actions", "ending"),
    [
        ({"face_down": "Qr", "a": "Kb 5r"}, ["draw-a", "cure-village"], "won"),
        ({"showing": "Kr Kr", "a": "5r", "held": ["Kr Kr Kb"]}, ["detonate-k"], "won"),
        ({"showing": "", "face_down": "2b", "a": "5r 6r", "zombies": "9r"}, ["draw-a"], "won"),
        ({"showing": FIFTEEN_REDS, "face_down": "Qr", "a": "8r 8r", "zombies": "9r"},
         ["draw-a"], "overrun"),
        ({"a": "5r 6r", "held": ["Qr"], "reserve": 1}, ["draw-a"], "overflow"),
        ({"a": "5r 6r", "held": ["Qr Qb"], "reserve": 1}, ["draw-a", "drop-q"], "overflow"),
        ({"showing": "", "face_down": "2b", "a": "5r", "zombies": "9r"}, ["draw-a"], "exhausted"),
        ({"a": "5r", "held": ["Kb"]}, ["draw-a", "done"], "exhausted"),
        ({"a": "5r", "held": ["Kb"]}, ["draw-a", "spend-on-village-k"], "won"),
    ],
)  # fmt: skip
def test_each_ending_is_reached_in_its_own_way(position, actions, ending):
    game = Position(**position)
    assert game.play(*actions[:-1]).scene.ending is None
    assert game.play(actions[-1]).scene.ending == ending
    assert game.batch.collect_rewards(game.batch.rows).item() == (1 if ending == "won" else -1)


@pytest.mark.parametrize(
    ("position", "actions"),
    [
        ({"showing": FIFTEEN_REDS, "face_down": "Qb", "a": "8r 8r", "zombies": "9r Qr"},
         ["draw-a"]),
        ({"showing": FIFTEEN_REDS, "a": "8r 8r", "zombies": "9r Qr"}, ["draw-a"]),
        ({"showing": "Kr Kr", "a": "Kb 5r"}, ["draw-a", "cure-village"]),
        ({"showing": "Kr Qr", "a": "5r", "held": ["Kr Kr Kb"]}, ["detonate-k"]),
        ({"showing": "", "face_down": "Qr", "a": "5b 6r", "zombies": "2b 3b", "held": ["5r"]},
         ["draw-a", "cure-reserve"]),
        ({"a": "5r", "held": ["", ""]}, ["draw-a"]),
    ],
    ids=["a face-down place", "an empty place", "a red after a cure", "a red after a bomb",
         "no attack yet", "a teammate's cards"],
)  # fmt: skip
def test_the_game_goes_on_just_short_of_an_ending(position, actions):
    assert Position(**position).play(*actions).scene.ending is None


def test_reds_in_a_reserve_do_not_prevent_a_win_and_the_team_shares_it():
    game = Position(a="Kb 5r", held=["Qr", "Jr Jr"]).play("draw-a", "cure-village")
    assert game.scene.ending == "won"
    assert game.batch.collect_rewards(game.batch.rows).tolist() == [[1, 1]]


def test_no_zombie_card_follows_the_last_card_of_all():
    game = Position(a="5r", zombies="9r 8r").play("draw-a")
    assert (game.scene.ending, game.scene.zombies_left) == ("exhausted", 2)


def test_four_players_lose_if_their_cards_run_out_before_any_attack():
    states = played_out("greedy", 400, players=4, zombie_pile=60, reserve=13).states
    never_attacked = states[states["attacked"] == 0]
    assert len(never_attacked) > 0
    assert {Setup("village").endings[code] for code in never_attacked["ending"]} == {"exhausted"}
    assert not never_attacked["won"].any()
