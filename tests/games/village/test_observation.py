import itertools

import numpy as np
import pytest

from tests.games.village.positions import Position
from zenv.engine.setup import Setup
from zenv.games.village import GAME
from zenv.games.village.features import COLUMNS

QUEEN = 11


def features(batch):
    numbers = batch.observe(batch.rows, "features")[0][0]
    layout = batch.setup.encoder("features").layout
    return {f.name: numbers[at].reshape(f.shape_for(layout.players)) for f, at in layout}


def queen_columns(game, seat=0):
    return dict(zip(COLUMNS, features(game.batch)["ranks"][QUEEN, seat], strict=True))


def test_a_position_has_the_expected_view():
    game = Position("Qr Kr", "2b", "Qb 5r", "7b", held=["Qr Qr Qb, Qr", "Jb"]).play("draw-a")
    view, teammate = game.batch.view(0), game.batch.view(0, observer=1)
    assert (view.phase, view.hand_rank, view.village[:4]) == (1, QUEEN, (11, 12, 13, 14))
    assert (view.pile_reds[0][QUEEN], view.pile_blacks[0][QUEEN]) == ((2, 1, 0), (1, 0, 0))
    assert view.unseen_reds == (0, 1, 1, 1, 1, *[0] * 8)
    assert view.unseen_blacks == (0, 1, *[0] * 11)
    assert (view.b_rank, view.b_black, view.free_spaces) == ((6, -1), (1, 0), (2, 3))
    assert (teammate.cards_left, teammate.seat, teammate.actor) == (((3, 0), (1, 1)), 1, 1)


def test_a_ranks_feature_row_is_copied_for_the_hand_and_pile_b():
    game = Position("Qr Kr", a="Qb Qr", b="Kb", held=["Qr Qr"]).play("draw-a")
    assert {name: value for name, value in queen_columns(game).items() if value} == {
        **{"showing": 0.5, "uncovered": 1, "unseen_reds": 0.5, "reds": 1, "piles": 1},
        **{"open": 1, "stuck": 1, "hand_black": 1, "risk_without": 1},
    }
    seen = features(game.batch)
    assert np.array_equal(seen["hand_row"], seen["ranks"][QUEEN])
    assert np.array_equal(seen["b_row"], seen["ranks"][QUEEN + 1])


@pytest.mark.parametrize("showing", [1, 2, 3])
@pytest.mark.parametrize(("reds", "blacks"), [(0, 0), (1, 0), (0, 1), (0, 2)])
def test_the_risk_feature_matches_an_enumeration_of_the_unseen_cards(showing, reds, blacks):
    more_reds = 4 - showing - reds
    more_blacks = 2
    coming = "Qr " * more_reds + "Qb " * more_blacks
    game = Position("Qr " * showing, "2b 3b", coming, held=["Qr " * reds + "Qb " * blacks])
    lost = 2 / (2 + more_reds + more_blacks)
    risk = 0
    for comes in itertools.product((0, 1), repeat=more_reds + more_blacks):
        cures = blacks + sum(comes[more_reds:])
        if cures < showing and not (cures and reds + blacks + sum(comes) >= 3):
            risk += np.prod([1 - lost if came else lost for came in comes])
    assert queen_columns(game)["risk"] ** 2 == pytest.approx(risk, abs=1e-6)


def test_symmetry_pairs_each_row_with_its_ranks_actions():
    names = GAME.action_names(1)
    verbs = ("spend-on-village", "spend-on-reserve", "detonate", "drop")
    assert [names[action] for action in GAME.symmetry.actions[QUEEN]] == [f"{v}-q" for v in verbs]


def test_layouts_depend_on_the_players_alone():
    variant = Setup("village", {"reserve": 13, "zombie_pile": 1, "overflow": "discard"})
    for encoding in ("features", "onehot", "dict"):
        assert variant.encoder(encoding).space() == Setup("village").encoder(encoding).space()


def shaped_rewards(game, *actions):
    """What each action pays each seat."""
    game.batch.collect_rewards(game.batch.rows, shaped=True)
    return np.array([game.play(a).batch.collect_rewards(game.batch.rows, True)[0] for a in actions])


def test_the_shaped_reward_pays_the_team_for_covering_reds_and_for_turns():
    game = Position("Qr Qr Qr Kr", a="Qb 5r", held=["Qb", "Jr"])
    a_turn = 0.5 / 32  # the four piles were dealt eight cards each
    assert shaped_rewards(game, "draw-a", "bank") == pytest.approx(
        np.outer([0, 0.05 + a_turn], [1, 1])
    )


def test_a_shaped_loss_keeps_its_credit_and_a_shaped_win_totals_one():
    lost = Position("Qr Qr", a="5r 6r", held=["Jr"], reserve=1).play("draw-a").batch
    assert lost.collect_rewards(lost.rows, True).item() == pytest.approx(-1.1)
    won = Position(a="5r Kb 6r").play("draw-a", "draw-a", "cure-village").batch
    assert won.collect_rewards(won.rows, True).item() == 1
