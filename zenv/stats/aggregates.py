"""Statistics over runs and games, after Agarwal et al. (2021), "Deep Reinforcement Learning at the
Edge of the Statistical Precipice".

Their percentile bootstrap is far too narrow with few runs, so the intervals here are others.
"""

import math
from collections.abc import Sequence

import numpy as np
from scipy import stats

from zenv.stats.estimate import Estimate
from zenv.stats.means import margin_between_runs, t_quantile
from zenv.stats.rates import rate

RESAMPLES = 1000

Runs = Sequence[Sequence[float]]
"""For each game, a figure of each run."""


def interquartile_mean(games: Runs, seed: int, least_margins: Sequence[float] = ()) -> Estimate:
    """The mean of the middle half of all runs, with each game weighing the same.

    The value drops a quarter of the runs at each end, rounded down. The interval is for the mean of
    exactly the middle half, which more and more runs would tend to. One run of a game shows nothing
    of the spread between runs, so the interval is then infinite.

    Args:
        least_margins: For each game, the margin that the luck of the deals gives its runs' mean.
    """
    samples = [np.sort(game) for game in games]  # so that the order of the folders changes nothing
    value = float(_middle_mean(samples, rounds_down=True))
    if min(map(len, samples)) < 2:
        return Estimate(value, -math.inf, math.inf)

    margins = [margin_between_runs(game) for game in games]
    if least_margins:
        margins = list(map(max, margins, least_margins))
    resampled = _bootstrap_margin(samples, np.random.default_rng(seed))
    below = max(resampled, _effect_of_shifts(samples, [-margin for margin in margins]))
    above = max(resampled, _effect_of_shifts(samples, margins))
    exact = float(_middle_mean(samples))
    return Estimate(value, min(value, exact) - below, max(value, exact) + above)


def _bootstrap_margin(samples: list[np.ndarray], rng: np.random.Generator) -> float:
    """Student's margin for the bootstrap's standard error. Runs are redrawn within each game."""
    redrawn = [rng.choice(game, (RESAMPLES, len(game))) for game in samples]
    fewest = min(map(len, samples))
    variance = _middle_mean(redrawn).var() * fewest / (fewest - 1)  # Bessel's correction
    return t_quantile(fewest - 1) * math.sqrt(variance)


def _effect_of_shifts(samples: list[np.ndarray], shifts: Sequence[float]) -> float:
    """How far the statistic moves when one game's runs are shifted, added in quadrature.

    A bootstrap cannot see that a game whose few runs were all dropped may belong in the middle.
    """
    before = _middle_mean(samples)
    effects = []
    for game, shift in enumerate(shifts):
        shifted = list(samples)
        shifted[game] = samples[game] + shift
        effects.append(_middle_mean(shifted) - before)
    return math.hypot(*effects)


def _middle_mean(games: Sequence[np.ndarray], rounds_down: bool = False) -> np.ndarray:
    """From an array `[..., runs]` for each game, the interquartile mean over the last axis.

    With `rounds_down` it is `scipy.stats.trim_mean(runs, 0.25)`, after each game's runs have been
    repeated until all games have equally many. Weights stand for the repeats, which could be many.
    """
    counts = [game.shape[-1] for game in games]
    common = math.lcm(*counts)
    repeats = np.repeat([float(common // count) for count in counts], counts)
    total = common * len(games)
    cut = total // 4 if rounds_down else total / 4

    scores = np.concatenate(games, axis=-1)
    order = scores.argsort(axis=-1)
    ends = np.clip(repeats[order].cumsum(axis=-1), float(cut), float(total - cut))
    kept = np.diff(ends, axis=-1, prepend=float(cut))  # each run's repeats in the middle half
    return np.average(np.take_along_axis(scores, order, -1), axis=-1, weights=kept)


def probability_of_improvement(ours: Runs, theirs: Runs) -> Estimate:
    """The chance that a run of ours beats one of theirs, averaged over the games.

    Whatever the distributions, a game's share of pairs won varies no more than a rate does in as
    many trials as the smaller side has runs (van Dantzig's bound). So it gets that rate's interval.
    """
    probability = float(np.mean(list(map(_share_of_pairs_won, ours, theirs))))
    trials = len(ours) * min(map(len, (*ours, *theirs)))
    found = rate(probability * trials, trials)
    return Estimate(probability, found.ci_low, found.ci_high)


def _share_of_pairs_won(ours: Sequence[float], theirs: Sequence[float]) -> float:
    """The Mann-Whitney U statistic, divided by the number of pairs. A tie counts half."""
    n, m = len(ours), len(theirs)
    ranks = stats.rankdata([*ours, *theirs])
    return (ranks[:n].sum() - n * (n + 1) / 2) / (n * m)
