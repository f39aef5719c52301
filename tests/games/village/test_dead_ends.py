"""A game that is called lost is never won, and the reason is the right one."""

import numpy as np
import pytest

import zenv
from zenv.engine.batch import Batch
from zenv.engine.chance import game_keys
from zenv.engine.setup import Setup
from zenv.games.village.dead_ends import _cards_to_clear, why_lost


@pytest.mark.parametrize(
    ("bot", "options"),
    [
        ("heuristic", {}),
        ("heuristic", {"players": 3, "reserve": 13}),
        ("heuristic", {"reserve": 13, "zombie_pile": 40, "refill_cured": False}),
        ("random", {"players": 2, "overflow": "discard"}),
    ],
)
def test_a_game_that_is_called_lost_stays_so_and_is_never_won(bot, options):
    agent = zenv.load_agent(bot, "village", **options)
    games = Batch.dealt(Setup("village", options), game_keys(0, range(60)))
    is_lost = np.zeros(len(games), bool)
    while len(rows := games.running()):
        now = np.array([why_lost(games.states[row]) is not None for row in rows])
        assert (now >= is_lost[rows]).all()
        is_lost[rows] = now
        games.play(rows, agent.choose(games, rows))
    won = games.results().won[:, 0]
    assert not (won & is_lost).any()
    assert is_lost.sum() > (~won).sum() / 2


@pytest.mark.parametrize(
    ("showing", "held", "to_come", "needed"),
    [
        (1, [[0, 0]], [3, 0], None),  # reds alone make no bomb
        (2, [[0, 0]], [2, 1], 3),
        (2, [[0, 0]], [1, 1], None),
        (2, [[2, 0]], [0, 1], 1),
        (2, [[1, 0], [1, 0]], [0, 1], None),  # a bomb's reds lie with two players
        (2, [[0, 1], [0, 1]], [0, 0], 0),
        (3, [[0, 0]], [0, 2], None),
        (4, [[0, 2]], [0, 1], 1),
    ],
)
def test_the_cards_that_a_rank_needs(showing, held, to_come, needed):
    assert _cards_to_clear(showing, np.array(held), np.array(to_come)) == needed


def test_the_proof_does_not_look_at_hidden_cards():
    agent = zenv.load_agent("heuristic", "village")
    games = Batch.dealt(agent.setup, game_keys(1, range(100)))
    for _ in range(30):
        games.play(games.running(), agent.choose(games, games.running()))
    games = games.take(games.running())
    reasons = [why_lost(state) for state in games.states]
    games.resample(games.rows, game_keys(2, games.rows))
    assert any(reasons)
    assert [why_lost(state) for state in games.states] == reasons
