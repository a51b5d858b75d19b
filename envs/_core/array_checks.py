"""Checks users' arrays before they reach the kernels, which check no index."""

from typing import Any

import numpy as np

from taran_rl._common.errors import InputError, shown

# A value may lie this far outside [0, 1]. Noise and half precision stay within it, and another scale does not.
_TOLERANCE = 0.01
_ONE_AS_BITS = np.float32(1).view(np.uint32)


def checked_observations(given: Any, size: int, game: str) -> np.ndarray:
    """Return the observations as a contiguous float32 array [N, size], after checking their shape and range."""
    observations = as_numbers(given, "observations")
    if observations.shape[1:] != (size,):
        raise InputError(f"{game} takes observations [N, {size}], not {list(observations.shape)}")
    with np.errstate(over="ignore"):
        observations = np.require(observations, np.float32, ("C", "W", "A"))
    # As bits, negative numbers and NaN are above 1 too, so a valid array takes only one pass.
    if observations.view(np.uint32).max(initial=0) > _ONE_AS_BITS:
        low, high = observations.min(), observations.max()
        if not (low >= -_TOLERANCE and high <= 1 + _TOLERANCE):
            found = "hold NaN" if np.isnan(low) else f"run from {low:g} to {high:g}"
            raise InputError(f"observations of {game} lie in [0, 1], and these {found}; give them as the env does")
    return observations


def checked_masks(given: Any, count: int, actions: int, game: str) -> np.ndarray:
    """Return the masks as a contiguous int8 array [count, actions], after checking that they hold only 0 and 1."""
    masks = as_numbers(given, "masks")
    if masks.shape != (count, actions):
        raise InputError(f"{game} takes masks [{count}, {actions}], a row an observation, not {list(masks.shape)}")
    is_binary = masks.view(np.uint8).max(initial=0) <= 1 if masks.itemsize == 1 else ((masks == 0) | (masks == 1)).all()
    if not is_binary:
        raise InputError("masks hold 1 for an action that is offered and 0 for the others; these hold other values")
    return np.require(masks, np.int8, ("C", "W", "A"))


def as_numbers(given: Any, what: str) -> np.ndarray:
    try:
        array = np.asarray(given)
    except (TypeError, ValueError, RuntimeError) as error:  # torch raises the last, for a tensor with a gradient
        raise InputError(f"{what} must be an array of numbers: {error}") from None
    if array.dtype.kind not in "biuf":
        raise InputError(f"{what} must be an array of numbers, not {shown(given)}")
    return array
