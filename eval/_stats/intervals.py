"""Intervals for a mean score, from counts of evenly spaced scores.

`counts[k]` is how many independent units scored `k / (len(counts) - 1)`: three counts for single
games (loss, draw, win), five for pairs.
"""

import numpy as np

Interval = tuple[float, float]
ALPHA = 0.05
Z = 1.9599639845400545  # `normal_limit(ALPHA)`, written out so that a match need not wait for SciPy to load
# Shares of its wealth that each bettor stakes: between them they suit any edge, down to the tiniest.
_STAKES = 0.9 * 0.5 ** np.arange(14)


def normal_limit(alpha: float) -> float:
    """How many standard errors a normal interval reaches to each side, if it may miss with chance `alpha`."""
    if alpha == ALPHA:
        return Z
    from scipy.special import ndtri

    return float(-ndtri(alpha / 2))


def mean_score(counts: np.ndarray) -> float:
    """Added up in whole numbers, since a sum of thirds would differ in its last digit from one processor to another."""
    return float(counts @ np.arange(len(counts)) / (counts.sum() * (len(counts) - 1)))


def variance(counts: np.ndarray) -> float:
    return float(counts @ (_scores(counts) - mean_score(counts)) ** 2 / counts.sum())


def fixed_interval(counts: np.ndarray, alpha: float = ALPHA) -> Interval:
    """For a number of games fixed beforehand.

    The normal interval, after adding z²/2 losses and as many wins (as Agresti and Coull do for a
    proportion) and half a game of continuity correction. Those keep it valid with few games, all
    wins or all draws, and cost nothing with many.
    """
    if not counts.sum():
        return 0.0, 1.0
    z = normal_limit(alpha)
    padded = counts.astype(float)
    padded[[0, -1]] += z * z / 2
    centre = mean_score(padded)
    half = z * np.sqrt(variance(padded) / padded.sum()) + 0.5 / counts.sum()
    return max(0.0, float(centre - half)), min(1.0, float(centre + half))


def anytime_interval(counts: np.ndarray, alpha: float = ALPHA) -> Interval:
    """A confidence sequence: it holds at every look at once, so one may stop at any of them.

    It is the set of means against which betting has not made a fortune (Waudby-Smith and Ramdas,
    arXiv 2010.09686). Averaging over fixed stakes makes the wealth a function of the counts alone.
    """
    return _lowest_mean(counts, alpha), 1 - _lowest_mean(counts[::-1], alpha)


def rules_out(counts: np.ndarray, mean: float, alpha: float = ALPHA) -> bool:
    """Whether `anytime_interval` leaves out `mean`. Much quicker than finding the interval."""
    return max(_fortune(mean, counts, alpha), _fortune(1 - mean, counts[::-1], alpha)) > 0


def _scores(counts: np.ndarray) -> np.ndarray:
    return np.arange(len(counts)) / (len(counts) - 1)


def _fortune(mean: float, counts: np.ndarray, alpha: float) -> float:
    """The log of the wealth won by betting on scores above `mean`, less the log of 2 / alpha."""
    log_wealths = np.log1p(_STAKES[:, None] * (_scores(counts) / mean - 1)) @ counts
    return float(np.logaddexp.reduce(log_wealths) - np.log(len(_STAKES) * 2 / alpha))


def _lowest_mean(counts: np.ndarray, alpha: float) -> float:
    from scipy.optimize import brentq  # slow to import, and most matches never need it

    tiny = 1e-12
    return 0.0 if _fortune(tiny, counts, alpha) <= 0 else float(brentq(_fortune, tiny, 1, (counts, alpha)))
