"""The engine against the plain reference rules, move for move."""

import random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.games.village.positions import advice, cards_in_play, dealt, piles_of, summaries
from tests.reference import village as reference
from zenv.games.village.cards import COLOURS, COPIES, NO_CARD
from zenv.games.village.deal import VILLAGE
from zenv.games.village.state import PHASES

OPTIONS = st.fixed_dictionaries(
    {"players": st.integers(1, 4)},
    optional={
        "reserve": st.integers(1, 13),
        "zombie_pile": st.integers(1, 60),
        "refill_cured": st.booleans(),
        "overflow": st.sampled_from(["lose", "discard"]),
    },
)


def plain(cards):
    return [None if card == NO_CARD else (card // 2, COLOURS[card % 2]) for card in cards]


def plain_cards(s):
    a, b, zombies = piles_of(s)
    village = plain(s.deck[VILLAGE:].tolist())
    return village, [plain(pile) for pile in a], [plain(pile) for pile in b], plain(zombies)


def counted(cards):
    counts = np.zeros((13, 2), int)
    for rank, colour in cards:
        counts[rank, COLOURS.index(colour)] += 1
    return counts


def assert_same(batch, game):
    s = batch.states[0]
    assert plain_cards(s) == (game.village, game.piles_a, game.piles_b, game.zombies)
    assert s.face_up.tolist() == game.face_up
    assert plain([s.hand]) == [game.hand]
    assert s.attacked == game.attacked
    assert np.array_equal(s.discards, counted(game.discards))
    assert np.array_equal(COPIES - s.unseen, counted(game.seen.elements()))
    piles = np.zeros_like(s.piles)
    for seat, reserve in enumerate(game.reserves):
        ranks = [reference.rank_of(pile) for pile in reserve.piles]
        for number, (rank, pile) in enumerate(zip(ranks, reserve.piles, strict=True)):
            piles[seat, rank, ranks[:number].count(rank)] = counted(pile)[rank]
    assert np.array_equal(s.piles, piles)
    assert batch.setup.endings[s.ending] == (game.ending or "running")
    assert set(np.flatnonzero(s.won)) == game.winners
    if not game.over:
        assert (s.actor, PHASES[s.phase]) == (game.actor, game.phase)
        assert np.flatnonzero(s.legal).tolist() == game.legal_actions()


def assert_consistent(s):
    assert (cards_in_play(s) + s.discards == COPIES).all()
    for name, value in summaries(s).items():
        assert np.array_equal(s[name], value), name


@settings(max_examples=120)
@given(OPTIONS, st.integers(0, 2**32), st.sampled_from([0, 0.1, 0.4, 1]))
@pytest.mark.slow
def test_every_move_matches_and_all_104_cards_are_accounted_for(options, seed, whimsy):
    """Random moves alone would rarely build a bomb, so `heuristic` makes the others."""
    batch = dealt(1, seed, **options)
    rng = random.Random(seed)
    game = reference.Game(*plain_cards(batch.states[0]), **options)
    assert_same(batch, game)
    while not game.over:
        advised = int(advice(batch, "heuristic")[0])
        assert advised in game.legal_actions()
        action = rng.choice(game.legal_actions()) if rng.random() < whimsy else advised
        game.play(action)
        batch.play(batch.rows, np.array([action]))
        assert_same(batch, game)
        assert_consistent(batch.states[0])
