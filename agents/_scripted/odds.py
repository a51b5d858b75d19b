"""What card counting tells a player about the next draw."""

import numpy as np

from taran_rl._common.compiling import inlined

_ONE_MORE, _TWO_MORE = range(2)  # the columns of `odds`


@inlined
def set_odds(odds: np.ndarray, rank: int, outs: int, unseen: int) -> None:
    """The chances that three cards drawn from `unseen` hold at least one, and two, of a rank's `outs`."""
    others = unseen - outs
    per_draw = 1 / max(unseen * (unseen - 1) * (unseen - 2), 1)
    odds[rank, _ONE_MORE] = 1 - others * (others - 1) * (others - 2) * per_draw
    odds[rank, _TWO_MORE] = outs * (outs - 1) * (3 * others + outs - 2) * per_draw


@inlined
def strike_chance(low: int, middle: int, high: int, odds: np.ndarray) -> float:
    """The chance that the next draw completes a strike with the kept ranks (a hair high, with a pair)."""
    if low == high:
        return 1.0
    if low == middle or middle == high:
        return odds[middle, _ONE_MORE] + odds[low + high - middle, _TWO_MORE]
    return odds[low, _TWO_MORE] + odds[middle, _TWO_MORE] + odds[high, _TWO_MORE]
