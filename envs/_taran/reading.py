"""Kernels that read an observation back. Compiled agents know a game only through these.

Each rounds to the nearest value that a game could give, so noise changes nothing.
"""

from typing import Any

import numpy as np

from taran_rl._common.compiling import as_int, inlined, kernel, lanes
from taran_rl.envs._taran.cards import SLOT_BITS, Kind, Kinds, Strength, make_kind
from taran_rl.envs._taran.observation import ATTACK_AT, HAND_AT, TRICKS_AT, attacked_at, plays_at, unseen_at
from taran_rl.envs._taran.rules import play_strength
from taran_rl.envs._taran.state import HAND, PLAY, Rules


@inlined
def _whole(value: float, scale: int) -> int:
    """Clamped, so that a damaged observation cannot send a kernel outside its arrays."""
    return min(max(as_int(value * scale + 0.5), 0), scale)


@inlined
def read_kind(observation: np.ndarray, index: int, rules: Rules) -> Kind:
    return _whole(observation[index], 2 * rules.ranks + 1)


@inlined
def _kinds(values: Any, rules: Rules) -> Kinds:
    """`read_kind` for lanes."""
    scale = 2 * rules.ranks + 1
    return lanes.pack(min(max(values * scale + 0.5, 0), scale))


@inlined
def read_hand(observation: np.ndarray, rules: Rules) -> Kinds:
    return _kinds(lanes.load(observation, HAND_AT, HAND), rules)


@inlined
def _strength_at(observation: np.ndarray, index: int, rules: Rules) -> Strength:
    return play_strength(_kinds(lanes.load(observation, index, PLAY), rules))


@inlined
def read_attack(observation: np.ndarray, rules: Rules) -> Strength:
    """The strength of the attack on the table, or 0."""
    attack = _kinds(lanes.load(observation, ATTACK_AT, PLAY), rules)
    return play_strength(attack) * (attack != 0)


@inlined
def read_play_strength(observation: np.ndarray, side: int, trick: int, rules: Rules) -> Strength:
    """The strength of an earlier play. Side 0 is the observer."""
    return _strength_at(observation, plays_at(side, rules) + PLAY * trick, rules)


@inlined
def read_attacked(observation: np.ndarray, trick: int, rules: Rules) -> bool:
    return observation[attacked_at(rules) + trick] > 0.5


@inlined
def read_tricks(observation: np.ndarray, side: int, rules: Rules) -> int:
    return _whole(observation[TRICKS_AT + side], rules.tricks)


@inlined
def read_tricks_done(observation: np.ndarray, rules: Rules) -> int:
    return min(read_tricks(observation, 0, rules) + read_tricks(observation, 1, rules), rules.tricks - 1)


@inlined
def read_unseen(observation: np.ndarray, rank: int, rules: Rules) -> int:
    return _whole(observation[unseen_at(rules) + max(rank, 1) - 1], rules.suits)


@inlined
def list_unseen(observation: np.ndarray, rules: Rules, kinds: np.ndarray) -> int:
    """Write the kinds of the unseen cards, sorted, and return their number. `kinds` has room for a deck."""
    count = 0
    for rank in range(1, rules.ranks + 1):
        left = read_unseen(observation, rank, rules)
        has_trump = observation[unseen_at(rules) + rules.ranks + rank - 1] > 0.5
        for index in range(left):
            kinds[count] = make_kind(rank, has_trump and index == left - 1)
            count += 1
    return count


@inlined
def read_opponent_hand(observation: np.ndarray, rules: Rules) -> Kinds:
    """The unseen cards as a hand, which they are once the stock is empty."""
    kinds = 0
    for rank in range(rules.ranks, 0, -1):
        has_trump = observation[unseen_at(rules) + rules.ranks + rank - 1] > 0.5
        for index in range(read_unseen(observation, rank, rules)):
            kinds = kinds << SLOT_BITS | make_kind(rank, has_trump and index == 0)
    return kinds


@inlined
def read_play(observation: np.ndarray, side: int, trick: int, rules: Rules) -> Kinds:
    """What a side laid in a trick. Side 0 is the observer."""
    at = plays_at(side, rules) + PLAY * trick
    play = 0
    for slot in range(PLAY):
        play |= max(read_kind(observation, at + slot, rules), make_kind(1, 0)) << SLOT_BITS * slot
    return play


@kernel
def read_moves_made(observation: np.ndarray, rules: Rules) -> int:
    return 2 * read_tricks_done(observation, rules) + (read_attack(observation, rules) > 0)
