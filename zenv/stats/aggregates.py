"""Statistics over runs and games, after Agarwal et al. (2021), "Deep Reinforcement Learning at the
Edge of the Statistical Precipice".

Each statistic takes one array `[..., runs]` for each game, and reduces the last axis.
"""

import math
from collections.abc import Callable, Sequence

import numpy as np
from scipy import stats

RESAMPLES = 10_000


def interquartile_mean(*games: np.ndarray) -> np.ndarray:
    """The mean of the middle half of all runs, with each game weighing the same.

    It is `scipy.stats.trim_mean(runs, 0.25)`, after each game's runs have been repeated until all
    games have equally many. Weights stand for the repeats, which could be very many.
    """
    counts = [game.shape[-1] for game in games]
    common = math.lcm(*counts)
    repeats = np.repeat([float(common // count) for count in counts], counts)
    total = common * len(games)
    cut = total // 4

    scores = np.concatenate(games, axis=-1)
    order = scores.argsort(axis=-1)
    ends = np.clip(repeats[order].cumsum(axis=-1), float(cut), float(total - cut))
    kept = np.diff(ends, axis=-1, prepend=float(cut))  # each run's repeats in the middle half
    return np.average(np.take_along_axis(scores, order, -1), axis=-1, weights=kept)


def probability_of_improvement(*games: np.ndarray) -> np.ndarray:
    """P(a run of X beats a run of Y), averaged over games. `games` is X's arrays, then Y's."""
    half = len(games) // 2
    return np.mean(list(map(_share_of_pairs_won, games[:half], games[half:])), axis=0)


def _share_of_pairs_won(ours: np.ndarray, theirs: np.ndarray) -> np.ndarray:
    """The Mann-Whitney U statistic, divided by the number of pairs. A tie counts half."""
    n, m = ours.shape[-1], theirs.shape[-1]
    ranks = stats.rankdata(np.concatenate([ours, theirs], axis=-1), axis=-1)
    return (ranks[..., :n].sum(axis=-1) - n * (n + 1) / 2) / (n * m)


def bootstrap(
    statistic: Callable[..., np.ndarray], games: Sequence[Sequence[float]], seed: int
) -> tuple[float, float | None, float | None]:
    """The statistic, and its 95% stratified bootstrap interval: runs are redrawn in each game.

    One run shows nothing of the spread between runs, so it gives no interval.
    """
    samples = [np.sort(game) for game in games]  # so that the order of the folders changes nothing
    value = float(statistic(*samples))
    if min(map(len, samples)) < 2:
        return value, None, None
    low, high = stats.bootstrap(
        samples,
        lambda *resampled, axis: statistic(*resampled),  # the axis is always the last
        n_resamples=RESAMPLES,
        batch=1000,
        method="percentile",
        rng=np.random.default_rng(seed),
    ).confidence_interval
    return value, float(low), float(high)
