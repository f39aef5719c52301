import numpy as np
import pytest
from scipy.stats import chisquare

import zenv
from tests.games.village.positions import (
    cards_in_play,
    dealt,
    hidden_cards,
    positions_of,
    summaries,
    tally,
)
from tests.suite import assert_same
from tests.suite.test_by_hand import fields_of, fuzz
from zenv import ZenvError
from zenv.engine.chance import game_keys
from zenv.games.village.deal import VILLAGE

FULL = {"pile_reds": {"K": 1}, "hand_rank": 3, "phase": 2}
RED_ACE = {"showing": {"A": 1}}


def assert_sound(s):
    """Every card is somewhere, and the running counts are those of the cards."""
    assert (cards_in_play(s) + s.discards == 4).all()
    assert s.discards.min() >= 0
    for name, value in summaries(s).items():
        assert_same(s[name], np.array(value))


@pytest.mark.parametrize("options", [{}, {"players": 3, "reserve": 2, "refill_cured": False}])
@pytest.mark.slow
def test_a_rebuilt_record_lacks_only_the_hidden_order_and_the_last_zombie(options):
    """Good play reaches the late positions and the phases that random play seldom does."""
    games = dealt(6, **options)
    phases = set()
    lacking = {"deck", "last_zombie", "made_bomb", "serial", "decisions", "paid"}
    for rows in positions_of(games, "heuristic"):
        for s, view in zip(games.states[rows], games.views(rows), strict=True):
            rebuilt = zenv.position("village", fields_of(view), **options).world().states[0]
            for name in set(s.dtype.names) - lacking - {"dice_stream", "bot_stream"}:
                assert_same(rebuilt[name], s[name])
            assert rebuilt.made_bomb == s.made_bomb or not s.left[s.actor].any()
            assert_same(rebuilt.deck < 0, s.deck < 0)
            assert_sound(rebuilt)
            phases.add(view.phase)
    assert phases >= {0, 1, 3}


def test_whatever_is_accepted_accounts_for_every_card():
    for view in fuzz("village", {"players": 2}, 150, seed=1):
        assert_sound(view.world().states[0])


def test_the_unseen_cards_follow_from_those_that_show():
    fields = {"hand_rank": 12, "pile_reds": {"5": 1}, "b_rank": 4, "b_black": False}
    view = zenv.position("village", fields)
    assert (view.phase, view.cards_left, view.free_spaces) == (1, ((32, 34),), (6,))
    assert view.unseen_reds == (4, 4, 4, 4, 2, *[4] * 8)
    assert view.unseen_blacks == (3, *[4] * 11, 3)  # and one black zombie card, made up


def test_the_places_follow_from_the_reds_that_show():
    view = zenv.position("village", {"showing": {"K": 2, "5": 1}})
    assert view.village == (4, 12, 12, *[13] * 13)
    assert (view.attacked, view.cards_left, view.zombies_left) == (1, ((33, 34),), 20 - 1 - 13)


def test_a_red_with_no_room_waits_for_a_free_action():
    view = zenv.position("village", {**FULL, "pile_blacks": {"K": 1}}, reserve=1)
    assert [view.action_names[a] for a in view.legal_actions] == ["spend-on-reserve-k", "drop-k"]


def test_fields_set_the_options_that_they_show():
    options = zenv.position("village", {"refill_cured": 0, "discard_overflow": 1}).options
    assert (options["refill_cured"], options["overflow"]) == (False, "discard")


def test_hidden_cards_are_resampled_fairly():
    world = zenv.position("village", {"showing": {"K": 2}, "pile_blacks": {"K": 2}}).world()
    unseen = tally(hidden_cards(world.states[0])).ravel()
    worlds = world.take(np.zeros(5000, np.int64))
    worlds.resample(worlds.rows, game_keys(0, worlds.rows))
    for place in (0, VILLAGE - 20, VILLAGE + 15):  # in pile A, the zombie pile and the Village
        found = tally(worlds.states["deck"][:, place]).ravel()
        assert not found[unseen == 0].any()
        assert chisquare(found[unseen > 0], 5000 * unseen[unseen > 0] / unseen.sum()).pvalue > 1e-3


@pytest.mark.parametrize(
    ("fields", "options", "message"),
    [
        ({"pile_reds": {"K": 2}, "pile_blacks": {"K": 2}}, {}, "pile_reds, pile_blacks: .* than 3"),
        ({"pile_reds": {"K": [0, 1]}}, {}, "pile_reds: .* after an empty one"),
        ({"pile_reds": {"K": 1, "Q": 1}}, {"reserve": 1}, "pile_reds: a Reserve has 2 piles"),
        ({"free_spaces": 3}, {}, r"free_spaces\[0\]: .* make this 7, not 3"),
        ({"phase": 1}, {}, "hand_rank: in phase 1, a card is in hand"),
        ({"phase": 0, "hand_rank": 1}, {}, "hand_rank: in phase 0, no card"),
        (FULL, {}, "phase: .* no Reserve has room"),
        (FULL, {"reserve": 1}, "phase: the game is lost"),
        (FULL, {"reserve": 1, "overflow": "discard"}, "phase: .* is discarded"),
        ({"phase": 3}, {}, "phase: .* banked black"),
        ({"village": [0, 1, 2, 3] * 4}, {}, "village: the game is lost"),
        ({"attacked": 1}, {}, "attacked: the game is won"),
        ({**RED_ACE, "attacked": 0}, {}, "attacked: only an attack"),
        ({"village": [0] + [13] * 15, "showing": {"2": 1}}, {}, r"showing\[A\]"),
        ({"village": [0] + [14] * 15, "zombies_left": 1}, {}, "village: no place stays empty"),
        ({"village": [0] + [13] * 15}, {"zombie_pile": 2}, "village: .* cannot refill 15"),
        ({"cards_left": [35, 33]}, {}, "cards_left: .* only 34"),
        ({**RED_ACE, "cards_left": [0, 0]}, {}, "cards_left: the game is lost"),
        ({"cards_left": [[17, 17], [16, 17]]}, {}, "cards_left: .* one a round"),
        ({"cards_left": [34, 34], "pile_reds": {"K": 1}}, {}, "cards_left: too few"),
        ({**RED_ACE, "cards_left": [34, 34]}, {}, "cards_left: no attack comes before"),
        ({"cards_left": [3, 2]}, {}, "village: after 63 rounds an attack has come"),
        ({"cards_left": [33, 34], "zombies_left": 20}, {}, "zombies_left: .* 19 of 20"),
        ({**RED_ACE, "zombies_left": 5}, {}, "zombies_left: at most 4 of 20"),
        ({"cards_left": [34, 34], "b_rank": -1}, {}, "b_rank: this is -1 just when"),
        ({"showing": {"K": 4}, "b_rank": 12}, {}, "showing, b_rank: 5 red Ks show"),
        ({"b_rank": 0, "unseen_reds": [4] * 13}, {}, r"unseen_reds\[A\]: at most 3"),
        ({"unseen_reds": [3] * 13}, {}, "unseen_reds: 91 cards are unseen, but 103"),
        ({"unseen_reds": [4] * 13, "unseen_blacks": [4] * 13}, {}, "b_rank: no card is left"),
        ({"zombies_left": 19, "unseen_blacks": [4] * 13}, {}, "unseen_blacks: with no attack"),
        ({"discard_overflow": 1}, {"overflow": "lose"}, "discard_overflow: .* make this 0"),
    ],
)
def test_impossible_positions_are_refused(fields, options, message):
    with pytest.raises(ZenvError, match=f"^{message}"):
        zenv.position("village", fields, **options)
