import numpy as np
import pytest

from tests.games.undead_dice.tabletop import Tabletop
from tests.suite import assert_same, positions
from zenv.games.undead_dice import GAME
from zenv.games.undead_dice.ring import FULL
from zenv.games.undead_dice.state import ASK_DICE, FIRST_SPACE


def features(batch):
    numbers = batch.observe(batch.rows, "features")[0]
    return {name: numbers[:, at] for name, at in places(batch).items()}


def places(batch):
    return batch.setup.encoder("features").layout.places()


@pytest.mark.parametrize(("field", "first_action"), [("hands", 0), ("spaces", FIRST_SPACE)])
def test_answers_line_up_with_their_actions(field, first_action):
    batch, _ = positions(GAME, {"players": 3}, keep=2000)
    answers = features(batch)[field]
    legal = batch.masks(batch.rows)[:, first_action:][:, : answers.shape[1]]
    assert answers[legal].any(axis=0).all()
    assert not answers[~legal].any()


def test_hands_are_compared_by_the_dice_that_they_place():
    # Only space 5 is open: a hand places a die unless all its yellows miss three times.
    tabletop = Tabletop(set(range(12)) - {5}, [])
    yellows = np.array([name.count("y") for name in tabletop.legal])
    expected = 1 - (5 / 6) ** (3 * yellows)
    placed = features(tabletop.batch)["hands"][0, :, 0]
    assert placed == pytest.approx(4 * (expected - expected.mean()), abs=1e-3)


def test_a_space_is_credited_with_the_dice_in_hand_that_it_makes_room_for():
    tabletop = Tabletop([0, 1], [], green={"wild": 6, "rolls": 1}).play("choose-rry", (6, 1, 2))
    assert tabletop.legal == ["space-2", "space-11"]
    seen = features(tabletop.batch)
    assert_same(seen["spaces"][0, [2, 11], 0], [2, -2])  # the yellow 2 wants space 3
    assert_same(seen["matches"][0], [2, 2, 1, 1, 0, 0, 0, 0, 0, 0, 0, 1])
    assert_same(seen["wild"][0], [[0, 0, 0, 0, 0, 1], [0] * 6])


def test_a_strike_that_opens_a_gap_is_worth_less_than_one_at_the_end():
    tabletop = Tabletop([], range(3, 11), red="Sabotage").draw_card()
    saved = features(tabletop.batch)["spaces"][0, :, 2]
    assert saved[3] > saved[5]


@pytest.mark.parametrize(("cogwheel", "chance"), [(1, 0), (3, 1 / 5)])
def test_a_die_is_passed_only_if_the_other_board_wants_another_value(cogwheel, chance):
    lacking = set(range(12)) - {5}
    seen = features(Tabletop(lacking, lacking, cogwheels=(1, cogwheel)).batch)
    assert seen["passes"][0] == pytest.approx(np.array([[0, 3 * chance, 0]] * 2))
    assert seen["offsets"][0, 1].argmax() == cogwheel - 1


def test_turning_the_rings_by_a_colour_moves_each_row_to_the_next():
    batch, _ = positions(GAME, {"players": 3}, keep=2000)
    batch = batch.take(np.flatnonzero(batch.states["stage"] == ASK_DICE))
    turned = batch.take(batch.rows)
    boards = batch.states["boards"].astype(int)
    cogwheels = batch.states["cogwheels"]
    turned.states["boards"] = (boards << 4 | boards >> 8) & FULL
    turned.states["cogwheels"] = np.where(cogwheels, (cogwheels + 3) % 6 + 1, 0)
    turned.states["supply"] = np.roll(batch.states["supply"], 1, axis=1)
    turned.refresh_masks()

    rows = [np.concatenate([*GAME.symmetry.features(places(batch), c)], None) for c in range(3)]
    (before, masks), (after, turned_masks) = (
        b.observe(b.rows, "features") for b in (batch, turned)
    )
    assert (before != after).any(axis=1).mean() > 0.5
    np.testing.assert_allclose(after[:, rows], np.roll(before[:, rows], 1, axis=1), atol=1e-5)
    actions = GAME.symmetry.actions
    assert_same(turned_masks[:, actions], np.roll(masks[:, actions], 1, axis=1))
