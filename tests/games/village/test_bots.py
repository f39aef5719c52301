import math
import zlib

import numpy as np
import pytest

from tests.games.village.positions import Position, advice, dealt, played_out, positions_of
from zenv.engine.endings import FIRST_GAME_ENDING

GAMES, PUBLISHED_GAMES = 20_000, 200_000
FOUR_ERRORS = 4 * math.sqrt(1 / GAMES + 1 / PUBLISHED_GAMES)


@pytest.mark.parametrize(
    ("bot", "players", "decisions", "spread", "endings"),
    [
        ("random", 1, 34.65, 16.4, (0.0000, 0.1440, 0.8560, 0.0000)),
        ("greedy", 1, 41.59, 18.5, (0.0066, 0.0576, 0.9357, 0.0001)),
        ("greedy", 2, 42.68, 17.2, (0.0079, 0.0172, 0.9747, 0.0003)),
    ],
)
def test_endings_and_game_lengths_match_a_separate_implementation(
    bot, players, decisions, spread, endings
):
    states = played_out(bot, GAMES, players=players).states
    assert states["decisions"].mean() == pytest.approx(decisions, abs=FOUR_ERRORS * spread)
    for ending, share in enumerate(endings, FIRST_GAME_ENDING):
        # The shares are rounded, and a few rare games are no normal variable.
        margin = FOUR_ERRORS * math.sqrt(share * (1 - share)) + 4 / GAMES
        assert np.mean(states["ending"] == ending) == pytest.approx(share, abs=margin)


@pytest.mark.parametrize(("players", "least"), [(1, 0.24), (2, 0.04), (3, 0.16), (4, 0.20)])
def test_heuristic_wins_at_least_its_expected_share(players, least):
    wins = played_out("heuristic", 4000, players=players).states["won"][:, 0]
    assert wins.mean() - 3 * wins.std() / math.sqrt(len(wins)) > least


@pytest.mark.parametrize(
    ("players", "checksum"), [(1, 3365390148), (2, 1920549422), (3, 1052417185), (4, 1985854055)]
)
def test_heuristic_plays_as_it_always_did(players, checksum):
    """It is the default teammate, so its play is part of the environment's id."""
    states = played_out("heuristic", 200, players=players).states
    assert (
        zlib.crc32(states["discards"].tobytes() + bytes(states["decisions"].tolist())) == checksum
    )


def test_heuristic_banks_a_black_where_greedy_spends_it():
    game = Position("Qr Qr", a="Qb Qr 5r", held=["Qr"]).play("draw-a")
    assert (game.choice("heuristic"), game.choice("greedy")) == ("bank", "cure-village")


def test_heuristic_takes_a_win_that_is_there():
    game = Position("Qr Qr Kr", a="5r 6r", held=["Qr Qr Qb, Kb"])
    for _ in range(2):
        game.play(game.choice("heuristic"))
    assert game.scene.ending == "won"


@pytest.mark.parametrize(("overflow", "choice"), [("lose", "draw-a"), ("discard", "detonate-q")])
def test_heuristic_makes_room_early_only_if_a_red_would_not_wait(overflow, choice):
    game = Position(a="Kr Kb", held=["Qr Qr Qb"], reserve=1, overflow=overflow)
    assert game.choice("heuristic") == choice


def test_heuristic_leaves_a_fatal_card_on_b():
    assert Position(a="Kb", b="5r", held=["Qr"], reserve=1).choice("heuristic") == "draw-a"


def test_heuristic_frees_the_space_that_the_village_does_not_need():
    game = Position("Qr Qr", a="5r Qb 6r", held=["Qb, Jb"], reserve=2).play("draw-a")
    assert game.choice("heuristic") == "drop-j"


@pytest.mark.parametrize("players", [1, 4])
def test_greedy_takes_the_first_legal_action_in_its_order(players):
    order = [2, 3, *range(59, 62), *range(7, 46), 4, 1, 0, 5, 6, *range(46, 59)]
    batch = dealt(30, players=players)
    for rows in positions_of(batch, "heuristic"):  # which builds the bombs that greedy would not
        legal = [np.flatnonzero(mask) for mask in batch.masks(rows)]
        firsts = [min(actions, key=order.index) for actions in legal]
        assert advice(batch, "greedy", rows).tolist() == firsts


def test_alone_the_game_can_hardly_be_won_with_four_spaces():
    assert played_out("heuristic", 4000, reserve=4).states["won"][:, 0].mean() < 0.02
