"""Statistics over training seeds, after Agarwal et al. (arXiv 2108.13264).

`scores` are [seeds, tasks]. The bootstrap is stratified: each task's seeds are resampled apart.
"""

from typing import NamedTuple

import numpy as np
from scipy.stats import trim_mean

_RESAMPLES = 2000


class Estimate(NamedTuple):
    """With one seed there is no interval."""

    value: float
    low: float | None
    high: float | None


def interquartile_mean(scores: np.ndarray) -> Estimate:
    seeds, tasks = scores.shape
    picks = np.random.default_rng(0).integers(seeds, size=(_RESAMPLES if seeds > 1 else 1, seeds, tasks))
    resampled = scores[picks, np.arange(tasks)].reshape(len(picks), -1)
    return _estimate(trim_mean(scores, 0.25, axis=None), trim_mean(resampled, 0.25, axis=1), seeds)


def probability_of_improvement(scores: np.ndarray, other: np.ndarray) -> Estimate:
    """The chance that a run of one beats a run of the other, on a task picked at random. A tie counts ½."""
    rng, wins = np.random.default_rng(0), (1 + np.sign(scores.T[:, :, None] - other.T[:, None, :])) / 2

    def shares(seeds: int) -> np.ndarray:
        return rng.multinomial(seeds, np.full(seeds, 1 / seeds), (len(wins), _RESAMPLES)) / seeds

    resampled = (shares(len(scores)) @ wins * shares(len(other))).sum(axis=2).mean(axis=0)
    return _estimate(wins.mean(), resampled, min(len(scores), len(other)))


def _estimate(value: float, resampled: np.ndarray, seeds: int) -> Estimate:
    low, high = np.quantile(resampled, (0.025, 0.975)).tolist() if seeds > 1 else (None, None)
    return Estimate(float(value), low, high)
