"""Bradley-Terry ratings, on the Elo scale."""

import math

import numpy as np

MEAN_RATING = 1500
ELO_PER_LOGIT = 400 / math.log(10)
PRIOR_WINS = 0.5
"""Given to both sides of every pair, so that winning or losing everything has a finite rating."""


def bradley_terry(beats: np.ndarray) -> np.ndarray:
    """The likeliest ratings if i beat j `beats[..., i, j]` times. Leading axes are fits apart."""
    agents = beats.shape[-1]
    beats = beats + PRIOR_WINS * (1 - np.eye(agents))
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
        if longest.max() < 1e-9:
            break
    return MEAN_RATING + ELO_PER_LOGIT * strength
