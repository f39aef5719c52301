"""Bradley-Terry ratings, on the Elo scale."""

import math

import numpy as np

MEAN_RATING = 1500
ELO_PER_LOGIT = 400 / math.log(10)
PRIOR_WINS = 0.5
"""Given to both sides of every pair, so that winning or losing everything has a finite rating."""
RESAMPLES = 1000


def bradley_terry(beats: np.ndarray, prior: float | np.ndarray = PRIOR_WINS) -> np.ndarray:
    """The likeliest ratings if i beat j `beats[..., i, j]` times. Leading axes are a batch."""
    agents = beats.shape[-1]
    beats = beats + prior * (1 - np.eye(agents))
    meetings = beats + beats.swapaxes(-1, -2)
    strength = np.zeros(beats.shape[:-1])
    for _ in range(200):
        expected = 1 / (1 + np.exp(strength[..., None, :] - strength[..., :, None]))
        slope = (beats - meetings * expected).sum(axis=-1)
        weights = meetings * expected * (1 - expected)
        curvature = weights.sum(axis=-1)[..., None] * np.eye(agents) - weights
        # Newton's step. Only differences matter, so the added ones hold the mean at zero.
        step = np.linalg.solve(curvature + 1, slope[..., None])[..., 0]
        longest = np.abs(step).max(axis=-1, keepdims=True)
        strength += step / np.maximum(longest, 1)
        if longest.max() < 1e-6:
            break
    return MEAN_RATING + ELO_PER_LOGIT * strength


def rating_intervals(
    beats: np.ndarray, most_in_a_deal: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """From `beats` by block of deals, and how often each agent could beat one rival in a deal.

    This is Rubin's Bayesian bootstrap, since tables share deals. Alone it would be sure that what
    a few deals have not shown cannot happen. So each agent also has half a win of random weight,
    as in Jeffreys's interval for a rate, and its interval grows by what one more deal could do.
    """
    agents, total = beats.shape[-1], beats.sum(axis=0)
    resampled = np.tensordot(rng.exponential(size=(RESAMPLES, len(beats))), beats, 1)
    prior = rng.gamma(PRIOR_WINS / (agents - 1), size=resampled.shape) + 1e-7
    low, high = np.quantile(bradley_terry(resampled, prior), [0.025, 0.975], axis=0)

    rating, own = bradley_terry(total), np.arange(agents)
    sweeps = np.zeros((agents, agents, agents))
    sweeps[own, own] = most_in_a_deal[:, None]
    after_a_win = bradley_terry(total + sweeps)[own, own]
    after_a_loss = bradley_terry(total + sweeps.swapaxes(1, 2))[own, own]
    one_deal = np.maximum(after_a_win - rating, rating - after_a_loss)
    return np.minimum(low, rating) - one_deal, np.maximum(high, rating) + one_deal
