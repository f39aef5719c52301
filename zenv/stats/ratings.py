"""Bradley-Terry ratings, on the Elo scale."""

import math

import numpy as np

from zenv.stats.estimate import Estimate

MEAN_RATING = 1500
ELO_PER_LOGIT = 400 / math.log(10)
PRIOR_WINS = 0.5
"""Given to both sides of every pair, so that winning or losing everything has a finite rating."""
RAREST_WIN = 1e-10
"""An interval allows for a win that was never seen to be as rare as this."""
RESAMPLES = 1000
MAX_ITERATIONS, TOLERANCE = 200, 1e-6


def bradley_terry(beats: np.ndarray, prior: float | np.ndarray = PRIOR_WINS) -> np.ndarray:
    """The maximum-likelihood ratings, `[..., agents]`, if i beat j `beats[..., i, j]` times.

    The model is `P(i beats j) = 1 / (1 + exp(strength[j] - strength[i]))`, fitted by Newton's
    method. Any leading axes are a batch.
    """
    agents = beats.shape[-1]
    beats = beats + prior * (1 - np.eye(agents))
    meetings = beats + beats.swapaxes(-1, -2)
    strength = np.zeros(beats.shape[:-1])
    for _ in range(MAX_ITERATIONS):
        expected = 1 / (1 + np.exp(strength[..., None, :] - strength[..., :, None]))
        gradient = (beats - meetings * expected).sum(axis=-1)
        weights = meetings * expected * (1 - expected)
        hessian = weights.sum(axis=-1)[..., None] * np.eye(agents) - weights
        # Only differences matter, so the Hessian is singular. Adding 1 pins the mean at zero.
        step = np.linalg.solve(hessian + 1, gradient[..., None])[..., 0]
        longest = np.abs(step).max(axis=-1, keepdims=True)
        strength += step / np.maximum(longest, 1)
        if longest.max() < TOLERANCE:
            break
    return MEAN_RATING + ELO_PER_LOGIT * strength


def with_forfeits(
    beats: np.ndarray, forfeits: np.ndarray, prior: float | np.ndarray = PRIOR_WINS
) -> np.ndarray:
    """Like `bradley_terry`, where i also forfeited to j `forfeits[..., i, j]` times.

    A forfeit says nothing about its winner. So all are first rated without the forfeits, and each
    offender is then rated again, with its forfeits as losses, against those first ratings.
    """
    first = bradley_terry(beats, prior)
    if not forfeits.any():
        return first
    wins = beats + prior * (1 - np.eye(beats.shape[-1]))
    meetings = wins + wins.swapaxes(-1, -2) + forfeits
    rivals = (first - MEAN_RATING) / ELO_PER_LOGIT
    strength = rivals.copy()
    for _ in range(MAX_ITERATIONS):
        expected = 1 / (1 + np.exp(rivals[..., None, :] - strength[..., :, None]))
        gradient = (wins - meetings * expected).sum(axis=-1)
        curvature = (meetings * expected * (1 - expected)).sum(axis=-1)
        step = np.clip(gradient / curvature, -1, 1)
        strength += step
        if np.abs(step).max() < TOLERANCE:
            break
    return MEAN_RATING + ELO_PER_LOGIT * (strength - strength.mean(axis=-1, keepdims=True))


def ratings(
    beats: np.ndarray, forfeits: np.ndarray, most_in_a_deal: np.ndarray, rng: np.random.Generator
) -> list[Estimate]:
    """Each agent's rating, with its 95% interval.

    Args:
        beats: `[blocks, winners, losers]`, by independent blocks of deals.
        forfeits: `[blocks, offenders, rivals]`
        most_in_a_deal: `[agents]`: how often each could beat one rival in a single deal.

    This is Rubin's Bayesian bootstrap over the blocks. A bootstrap gives no weight to outcomes that
    a small sample lacks. So each agent also gets half a win of random weight, as in Jeffreys's
    interval for a rate, and each interval is widened by the most that one more deal could move it.
    """
    blocks, agents, _ = beats.shape
    weights = rng.exponential(size=(RESAMPLES, blocks))
    prior = rng.gamma(PRIOR_WINS / (agents - 1), size=(RESAMPLES, agents, agents)) + 1e-7
    resampled = with_forfeits(
        np.tensordot(weights, beats, 1), np.tensordot(weights, forfeits, 1), prior
    )
    low, high = np.quantile(resampled, [0.025, 0.975], axis=0)

    all_beats = beats.sum(axis=0)
    all_forfeits = forfeits.sum(axis=0)
    rating = with_forfeits(all_beats, all_forfeits)
    own = np.arange(agents)
    sweeps = np.zeros((agents, agents, agents))  # sweeps[i]: a deal in which i beats everybody
    sweeps[own, own] = most_in_a_deal[:, None]
    after_a_win = with_forfeits(all_beats + sweeps, all_forfeits)[own, own]
    after_a_loss = with_forfeits(all_beats + sweeps.swapaxes(1, 2), all_forfeits)[own, own]
    one_deal = np.maximum(after_a_win - rating, rating - after_a_loss)

    lowest, highest = _extremes(all_beats, all_forfeits, rating)
    low = np.minimum(low, lowest) - one_deal
    high = np.maximum(high, highest) + one_deal
    return [Estimate(*each) for each in np.transpose([rating, low, high]).tolist()]


def _extremes(beats: np.ndarray, forfeits: np.ndarray, rating: np.ndarray) -> np.ndarray:
    """`[2, agents]`: how low and how high each rating goes, if wins never seen hardly ever happen.

    Where some agents have never beaten the rest, only the prior keeps them from being infinitely
    far behind. That moves the others too, since the mean rating is fixed.
    """
    agents = len(beats)
    wins = beats + forfeits.T
    reaches = (wins > 0) | np.eye(agents, dtype=bool)  # [winners, losers], by any chain of wins
    for between in range(agents):
        reaches |= reaches[:, [between]] & reaches[between]
    if reaches.all():
        return np.stack([rating, rating])

    # Both are `[agents, winners, losers]`. They push away those above an agent, or those below it.
    for_lowest = ~reaches & ~reaches[:, None, :]
    for_highest = ~reaches & ~reaches.T[:, :, None]
    least_prior = RAREST_WIN * max((wins + wins.T).max(), 1)
    prior = np.where([for_lowest, for_highest], least_prior, PRIOR_WINS)
    lowest, highest = with_forfeits(beats, forfeits, prior).diagonal(axis1=1, axis2=2)
    return np.stack([np.minimum(lowest, rating), np.maximum(highest, rating)])
