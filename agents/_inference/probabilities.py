"""Turns any network's logits into an agent's probabilities."""

from collections.abc import Callable

import numpy as np

from taran_rl._common.compiling import kernel
from taran_rl._common.errors import InputError

MASKED = -1e30  # below any logit, yet finite, so that 0 × log 0 is 0
MIN_PROBABILITY = 1e-12  # stands in for 0, so that its logarithm is finite
ROWS_AT_ONCE = 2048  # more falls out of the processor's cache


class Overflow(InputError):
    def __init__(self, message: str = "the network overflows: its logits hold NaN or infinity") -> None:
        super().__init__(message)


def probabilities_from(
    logits_for: Callable[[np.ndarray], np.ndarray], observations: np.ndarray, masks: np.ndarray
) -> np.ndarray:
    """Return the masked softmax of `logits_for`, which is called only on the observations that leave a choice."""
    check_shapes(observations, masks)
    offered = np.ascontiguousarray(masks != 0)
    probabilities = offered.astype(np.float32)
    choices = np.flatnonzero(np.einsum("ij->i", probabilities) > 1)  # far quicker than `sum` on short rows
    for start in range(0, len(choices), ROWS_AT_ONCE):
        rows = choices[start : start + ROWS_AT_ONCE]
        softmax(logits_for(observations.take(rows, 0)), offered, rows, probabilities)
    return probabilities


def check_shapes(observations: np.ndarray, masks: np.ndarray) -> None:
    if observations.ndim != 2 or masks.ndim != 2 or len(observations) != len(masks):
        shapes = f"{list(observations.shape)} and {list(masks.shape)}"
        raise InputError(f"an agent takes observations [N, D] and masks [N, A], not {shapes}")


def softmax(logits: np.ndarray, offered: np.ndarray, rows: np.ndarray, out: np.ndarray) -> None:
    """Write the softmax of row `i` of `logits`, over the offered actions alone, into row `rows[i]` of `out`."""
    if not _softmax(logits, offered, rows, np.empty(offered.shape[1] + 1, np.uint64), out):
        raise Overflow


@kernel
def _softmax(logits: np.ndarray, offered: np.ndarray, rows: np.ndarray, actions: np.ndarray, out: np.ndarray) -> bool:
    """Return whether every row was finite. `actions` is scratch space, in which the offered actions are listed."""
    for index, row in enumerate(rows):
        count = 0
        top = np.float32(-np.inf)
        total = np.float32(0)
        for action in range(offered.shape[1]):
            actions[count] = action
            count += offered[row, action]
        for action in actions[:count]:
            top = max(top, logits[index, action])
        for action in actions[:count]:
            out[row, action] = np.exp(logits[index, action] - top)
            total += out[row, action]
        if not np.isfinite(total):
            return False
        for action in actions[:count]:
            out[row, action] /= total
    return True
