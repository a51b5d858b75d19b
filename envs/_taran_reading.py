"""Kernels that read an observation back. Compiled agents know a game only through these."""

from typing import Any

import numpy as np

from taran_rl._common import lanes
from taran_rl._common.kernel import inlined
from taran_rl.envs import _taran_observation as layout
from taran_rl.envs import _taran_rules as taran
from taran_rl.envs._taran_rules import HAND, PLAY, Rules


@inlined
def _whole(value: Any, scale: int) -> Any:
    """Clamped, so that a damaged observation cannot send a kernel outside its arrays."""
    return min(max(np.int64(value * scale + 0.5), 0), scale)


@inlined
def kind_at(observation: np.ndarray, index: int, rules: Rules) -> Any:
    return _whole(observation[index], 2 * rules.ranks + 1)


@inlined
def _kinds(values: Any, rules: Rules) -> Any:
    """`kind_at` for lanes."""
    scale = 2 * rules.ranks + 1
    return lanes.pack(min(max(values * scale + 0.5, 0), scale))


@inlined
def hand(observation: np.ndarray, rules: Rules) -> Any:
    return _kinds(lanes.load(observation, layout.HAND_AT, HAND), rules)


@inlined
def strength_at(observation: np.ndarray, index: int, rules: Rules) -> Any:
    return taran.play_strength(_kinds(lanes.load(observation, index, PLAY), rules))


@inlined
def attack(observation: np.ndarray, rules: Rules) -> Any:
    """The strength of the attack on the table, or 0."""
    return strength_at(observation, layout.ATTACK_AT, rules) * (observation[layout.ATTACK_AT] > 0)


@inlined
def played(observation: np.ndarray, side: int, trick: int, rules: Rules) -> Any:
    """The strength of an earlier play. Side 0 is the observer."""
    return strength_at(observation, layout.plays_at(side, rules) + PLAY * trick, rules)


@inlined
def attacked(observation: np.ndarray, trick: int, rules: Rules) -> Any:
    return observation[layout.attacked_at(rules) + trick] > 0


@inlined
def tricks(observation: np.ndarray, side: int, rules: Rules) -> Any:
    return _whole(observation[layout.TRICKS_AT + side], rules.tricks)


@inlined
def tricks_done(observation: np.ndarray, rules: Rules) -> Any:
    return min(tricks(observation, 0, rules) + tricks(observation, 1, rules), rules.tricks - 1)


@inlined
def unseen_of_rank(observation: np.ndarray, rank: int, rules: Rules) -> Any:
    return _whole(observation[layout.unseen_at(rules) + max(rank, 1) - 1], rules.suits)


@inlined
def list_unseen(observation: np.ndarray, rules: Rules, kinds: np.ndarray) -> int:
    """Write the kinds of the unseen cards, sorted, and return their number. `kinds` has room for a deck."""
    count = 0
    for rank in range(1, rules.ranks + 1):
        left = unseen_of_rank(observation, rank, rules)
        has_trump = observation[layout.unseen_at(rules) + rules.ranks + rank - 1] > 0
        for index in range(left):
            kinds[count] = 2 * rank + (has_trump and index == left - 1)
            count += 1
    return count


@inlined
def opponent_hand(observation: np.ndarray, rules: Rules) -> Any:
    """The unseen cards as a hand, which they are once the stock is empty."""
    kinds = 0
    for rank in range(rules.ranks, 0, -1):
        has_trump = observation[layout.unseen_at(rules) + rules.ranks + rank - 1] > 0
        for index in range(unseen_of_rank(observation, rank, rules)):
            kinds = kinds << 8 | 2 * rank + (has_trump and index == 0)
    return kinds
