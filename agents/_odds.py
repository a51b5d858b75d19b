"""What card counting tells a player about the next draw."""

from typing import Any

import numpy as np

from taran_rl._common.kernel import inlined


@inlined
def set_odds(odds: np.ndarray, rank: int, outs: Any, unseen: Any) -> None:
    """The chances that three cards drawn from `unseen` hold at least one, and two, of a rank's `outs`."""
    others, per_draw = unseen - outs, 1 / max(unseen * (unseen - 1) * (unseen - 2), 1)
    odds[rank, 0] = 1 - others * (others - 1) * (others - 2) * per_draw
    odds[rank, 1] = outs * (outs - 1) * (3 * others + outs - 2) * per_draw


@inlined
def strike_chance(low: Any, middle: Any, high: Any, odds: np.ndarray) -> float:
    """The chance that the next draw completes a strike with the kept ranks (a hair high, with a pair)."""
    if low == high:
        return 1.0
    if low == middle or middle == high:
        return odds[middle, 0] + odds[low + high - middle, 1]
    return odds[low, 1] + odds[middle, 1] + odds[high, 1]
