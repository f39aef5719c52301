"""Bradley-Terry ratings, on the Elo scale."""

import math

import numpy as np

MEAN_RATING = 1500
ELO_PER_LOGIT = 400 / math.log(10)
PRIOR_WINS = 0.5
"""Given to both sides of every pair, so that winning or losing everything has a finite rating."""
RESAMPLES = 1000


def bradley_terry(beats: np.ndarray, prior: float | np.ndarray = PRIOR_WINS) -> np.ndarray:
    """The maximum-likelihood ratings, `[..., agents]`, if i beat j `beats[..., i, j]` times.

    The model is `P(i beats j) = 1 / (1 + exp(strength[j] - strength[i]))`, fitted by Newton's
    method. Any leading axes are a batch.
    """
    agents = beats.shape[-1]
    beats = beats + prior * (1 - np.eye(agents))
    meetings = beats + beats.swapaxes(-1, -2)
    strength = np.zeros(beats.shape[:-1])
    for _ in range(200):
        expected = 1 / (1 + np.exp(strength[..., None, :] - strength[..., :, None]))
        gradient = (beats - meetings * expected).sum(axis=-1)
        weights = meetings * expected * (1 - expected)
        hessian = weights.sum(axis=-1)[..., None] * np.eye(agents) - weights
        # Only differences matter, so the Hessian is singular. Adding 1 pins the mean at zero.
        step = np.linalg.solve(hessian + 1, gradient[..., None])[..., 0]
        longest = np.abs(step).max(axis=-1, keepdims=True)
        strength += step / np.maximum(longest, 1)
        if longest.max() < 1e-6:
            break
    return MEAN_RATING + ELO_PER_LOGIT * strength


def rating_intervals(
    beats: np.ndarray, most_in_a_deal: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """The low and high ends of each rating's 95% interval, both `[agents]`.

    `beats` is `[blocks, winners, losers]`, by block of deals. `most_in_a_deal` is `[agents]`: how
    often each agent could beat one rival in a single deal.

    This is Rubin's Bayesian bootstrap over the blocks, since tables share their deals. A bootstrap
    gives no weight to outcomes that a small sample lacks. So each agent also gets half a win of
    random weight, as in Jeffreys's interval for a rate, and each interval is widened by the most
    that one more deal could move the rating.
    """
    agents, total = beats.shape[-1], beats.sum(axis=0)
    resampled = np.tensordot(rng.exponential(size=(RESAMPLES, len(beats))), beats, 1)
    prior = rng.gamma(PRIOR_WINS / (agents - 1), size=resampled.shape) + 1e-7
    low, high = np.quantile(bradley_terry(resampled, prior), [0.025, 0.975], axis=0)

    rating, own = bradley_terry(total), np.arange(agents)
    sweeps = np.zeros((agents, agents, agents))  # sweeps[i]: a deal in which i beats everybody
    sweeps[own, own] = most_in_a_deal[:, None]
    after_a_win = bradley_terry(total + sweeps)[own, own]
    after_a_loss = bradley_terry(total + sweeps.swapaxes(1, 2))[own, own]
    one_deal = np.maximum(after_a_win - rating, rating - after_a_loss)
    return np.minimum(low, rating) - one_deal, np.maximum(high, rating) + one_deal
