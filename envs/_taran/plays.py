"""The strengths of the plays that a hand offers."""

from typing import Any

import numpy as np

from taran_rl._common.compiling import inlined, lanes
from taran_rl.envs._taran.cards import Kinds, Strength, laid_by, laid_by_each_action, opposite
from taran_rl.envs._taran.rules import play_strength, strength_of_cards


@inlined
def action_strength(kinds: Kinds, action: int) -> Strength:
    return play_strength(laid_by(kinds, action))


@inlined
def reserve_strength(kinds: Kinds, action: int) -> Strength:
    """Of the three cards that an action keeps."""
    return action_strength(kinds, opposite(action))


@inlined
def strengths_of(kinds: Kinds) -> Any:
    """`action_strength` for every action, as lanes."""
    return strength_of_cards(*laid_by_each_action(kinds))


@inlined
def all_strengths(kinds: Kinds, out: np.ndarray) -> None:
    lanes.store(out, 0, strengths_of(kinds))
