"""What to call a position's mean score, which is a win chance only where games are won or lost."""

import functools

import numpy as np

from zenv.engine.batch import Batch
from zenv.engine.chance import game_keys
from zenv.engine.lineup import Lineup
from zenv.engine.setup import Setup
from zenv.players.loading import resolve

WIN_CHANCE = "win chance"
EXPECTED_SCORE = "expected score"
WHAT_SCORES_ARE = (
    "A win scores 100%, and a shared win is split. A draw scores an equal share among rivals, "
    "and otherwise 50%."
)
_SAMPLE_GAMES = 500


def measure_of(setup: Setup, *seen: Batch) -> str:
    """`EXPECTED_SCORE` if a seat gets part of a win, in random games or in those that were seen."""
    has_partial_scores = _random_play_has_partial_scores(setup) or any(
        map(_has_partial_scores, seen)
    )
    return EXPECTED_SCORE if has_partial_scores else WIN_CHANCE


@functools.lru_cache(maxsize=16)
def _random_play_has_partial_scores(setup: Setup) -> bool:
    games = Batch.dealt(setup, game_keys(0, np.arange(_SAMPLE_GAMES)))
    Lineup([resolve("random", setup)]).play_out(games)
    return _has_partial_scores(games)


def _has_partial_scores(games: Batch) -> bool:
    scores = games.results().scores
    return bool(((scores > 0) & (scores < 1)).any())
