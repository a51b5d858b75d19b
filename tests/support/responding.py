"""For the tests of best responses."""

import numpy as np

from taran_rl.eval import match


def moody(observations, masks):
    """A mixed policy that depends on all of the observation, its history too."""
    weights = np.exp(
        2 * np.sin(observations @ np.sin(np.outer(np.arange(1, observations.shape[1] + 1), np.arange(1, 21))))
    )
    return weights * masks / (weights * masks).sum(axis=1, keepdims=True)


def assert_earns(response, target, figure, games, **rules):
    result = match(response, target, games, **rules)
    low, high = result.interval
    assert abs(result.score - (figure + 1) / 2) < 0.85 * (high - low)  # a 99.9% interval
