import numpy as np
import pytest

from tests.games.undead_dice.table import Table
from tests.suite import assert_same, positions
from zenv.games.undead_dice import GAME
from zenv.games.undead_dice.answers import COLUMNS


def answers(batch):
    at = batch.setup.encoder("features").layout.slices["answers"]
    rows = batch.observe(batch.rows, "features")[0][:, at].reshape(len(batch), 12, -1)
    return dict(zip(COLUMNS, np.moveaxis(rows, 2, 0), strict=True))


def test_the_rows_of_answers_line_up_with_their_actions():
    batch, _ = positions(GAME, {"players": 3}, keep=2000)
    columns = answers(batch)
    legal = batch.masks(batch.rows)[:, GAME.symmetry.actions].any(axis=2)
    assert_same(columns.pop("legal"), legal)
    for column in columns.values():
        assert column[legal].any()
        assert not column[~legal].any()


def test_hands_are_compared_by_the_dice_that_they_place():
    # Only space 5 is open: a hand places a die unless all its yellows miss three times.
    table = Table(set(range(12)) - {5}, [])
    yellows = np.array([name.count("y") for name in table.legal])
    expected = 1 - (5 / 6) ** (3 * yellows)
    placed = answers(table.batch)["placed"][0, :10]
    assert placed == pytest.approx(4 * (expected - expected.mean()), abs=1e-3)


def test_a_strike_that_opens_a_gap_is_worth_less_than_one_at_the_end():
    columns = answers(Table([], range(3, 11), red="Sabotage").draw_card().batch)
    assert columns["saved"][0, 3] > columns["saved"][0, 5]
    assert columns["opened"][0, 3] - columns["opened"][0, 5] == 2
