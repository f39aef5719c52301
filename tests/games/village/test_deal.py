"""Nothing that a player gets depends on the hidden cards."""

import numpy as np
import pytest

from tests.games.village.positions import advice, dealt, hidden_cards, positions_of, summaries
from zenv.engine.chance import game_keys
from zenv.engine.encodings import ENCODINGS


def reshuffled(batch, seed):
    other = batch.take(batch.rows)
    other.resample(other.rows, game_keys(seed, other.rows))
    return other


@pytest.fixture(params=[{}, {"players": 3, "zombie_pile": 40}], ids=["alone", "three"])
def games(request):
    """Positions from all stages of play, the ends included."""
    batch = dealt(6, **request.param)
    stages = [batch.states[rows] for rows in positions_of(batch, "heuristic")]
    return type(batch)(batch.setup, np.concatenate([*stages, batch.states]).view(batch.setup.dtype))


def test_reshuffling_moves_only_hidden_cards(games):
    other = reshuffled(games, 1)
    assert (other.states["deck"] != games.states["deck"]).any(axis=1).mean() > 0.9
    for s, twin in zip(games.states, other.states, strict=True):
        assert sorted(hidden_cards(s)) == sorted(hidden_cards(twin))
        assert all(np.array_equal(s[name], value) for name, value in summaries(twin).items())


def test_reshuffling_forgets_how_the_cards_lay(games):
    once, twice = reshuffled(games, 2), reshuffled(reshuffled(games, 1), 2)
    assert np.array_equal(once.states["deck"], twice.states["deck"])


def test_nothing_shown_changes_with_the_hidden_cards(games):
    other = reshuffled(games, 1)
    other.refresh_masks()
    for encoding in ENCODINGS:
        for seat in range(games.setup.players):
            seen = [batch.observe(batch.rows, encoding, seat) for batch in (games, other)]
            np.testing.assert_equal(*seen)
    for bot in ("greedy", "heuristic"):
        assert np.array_equal(advice(games, bot), advice(other, bot))
    for row in games.rows:
        assert games.scene(row) == other.scene(row)
    for row in games.rows[::97]:
        assert str(games.view(row)) == str(other.view(row))
        assert np.array_equal(games.picture(row), other.picture(row))
