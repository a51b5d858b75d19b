"""Statistics over training seeds, after Agarwal et al. (arXiv 2108.13264).

`scores` are [seeds, tasks], for one setting. The bootstrap is stratified by setting. They train anew
for each task, and so resample each task's runs apart; here one run is judged on all, so it is resampled whole.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, stdtrit

_RESAMPLES = 2000


class Estimate(NamedTuple):
    """With one seed there is no interval."""

    value: float
    low: float | None
    high: float | None


def interquartile_mean(scores: np.ndarray) -> Estimate:
    from scipy.stats import trim_mean  # slow to import

    seeds = len(scores)
    picks = np.random.default_rng(0).integers(seeds, size=(_RESAMPLES if seeds > 1 else 1, seeds))
    resampled = scores[picks].reshape(len(picks), -1)
    return _estimate(trim_mean(scores, 0.25, axis=None), trim_mean(resampled, 0.25, axis=1), seeds)


def probability_of_improvement(scores: np.ndarray, other: np.ndarray) -> Estimate:
    """The chance that a run of one beats a run of the other, on a task picked at random. A tie counts ½."""
    rng = np.random.default_rng(0)
    wins = (1 + np.sign(scores[:, None] - other[None]).mean(axis=2)) / 2

    def shares(seeds: int) -> np.ndarray:
        return rng.multinomial(seeds, np.full(seeds, 1 / seeds), _RESAMPLES) / seeds

    resampled = (shares(len(scores)) @ wins * shares(len(other))).sum(axis=1).clip(0, 1)
    return _estimate(wins.mean(), resampled, min(len(scores), len(other)))


def _estimate(value: float, resampled: np.ndarray, seeds: int) -> Estimate:
    if seeds == 1:
        return Estimate(float(value), None, None)
    # Plain percentiles are too narrow with few seeds. These are widened as Student's t widens the normal.
    tail = ndtr(np.sqrt(seeds / (seeds - 1)) * stdtrit(seeds - 1, 0.025))
    return Estimate(float(value), *np.quantile(resampled, (tail, 1 - tail)).tolist())
