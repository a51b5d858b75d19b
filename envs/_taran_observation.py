"""Taran's observation, version 0. It is frozen: docs/observations.md describes each slice.

A card's value is its kind over `2 * ranks + 1`, which is (rank + ½ if trump) / (ranks + ½).
Indices are cast to unsigned where Numba would otherwise test each for a negative value.
"""

from typing import Any

import numpy as np

from taran_rl._common.kernel import inlined, kernel
from taran_rl.envs import _taran_rules as taran
from taran_rl.envs._taran_rules import ACTIONS, HAND, OFFERS, PLAY, STRIKE, SUM_SHIFT, Rules, State

# Where the slices begin that have one length for every deck.
HAND_AT, PAIRS_AT, ATTACK_AT, TURN_AT, TRICKS_AT, STRENGTH_AT, WINS_AT, HELD_AT = 0, 6, 11, 14, 16, 18, 38, 58
GLANCE = TURN_AT
_THIRDS = (np.minimum(np.arange(8), PLAY) / PLAY).astype(np.float32)
_UNSEEN_TRUMP = np.array([1, 0], np.float32)


def slice_sizes(rules: Rules) -> dict[str, int]:
    return {
        "hand": HAND,
        "hand_pairs": HAND - 1,
        "attack": PLAY,
        "turn": 2,
        "tricks": 2,
        "play_strength": ACTIONS,
        "play_wins": ACTIONS,
        "held": rules.ranks,
        "unseen": rules.ranks,
        "unseen_trumps": rules.ranks,
        "attacked": rules.tricks,
        "own_plays": PLAY * rules.tricks,
        "opponent_plays": PLAY * rules.tricks,
    }


@inlined
def unseen_at(rules: Rules) -> int:
    return HELD_AT + rules.ranks


@inlined
def attacked_at(rules: Rules) -> int:
    return HELD_AT + 3 * rules.ranks


@inlined
def plays_at(side: int, rules: Rules) -> int:
    """Side 0 is the observer."""
    return attacked_at(rules) + rules.tricks * (1 + PLAY * side)


@kernel
def observe_rows(
    games: np.ndarray,
    rows: np.ndarray,
    seats: np.ndarray,
    plain_rules: Any,
    observations: np.ndarray,
    masks: np.ndarray,
) -> None:
    rules = Rules(*plain_rules)
    for index, row in enumerate(rows):
        seat = seats[index] if len(seats) else games[row].player
        observe(games[row], np.int64(seat), rules, observations[index], masks[index])


@inlined
def observe(game: State, seat: Any, rules: Rules, out: np.ndarray, mask: np.ndarray) -> None:
    """`out` must be all zeros. One of length GLANCE gets only the slices that fit: the hand and the attack."""
    seat &= 1
    kinds = taran.kinds_of(game.hands[seat], rules)
    to_move = (game.player == seat) & (game.end == 0)
    offer = taran.offer_of(kinds) if to_move else taran.NO_OFFER
    for action in range(ACTIONS):
        mask[action] = OFFERS[offer, action]
    _write_hand(kinds, rules, out)
    attack = _write_attack(game, rules, out)
    if len(out) == GLANCE:
        return
    out[TURN_AT] = to_move & (not taran.is_defending(game))
    out[TURN_AT + 1] = to_move & taran.is_defending(game)
    for side in range(2):
        out[TRICKS_AT + side] = np.float32(game.tricks[seat ^ side]) * np.float32(1 / rules.tricks)
    _write_counts(game, kinds, rules, out)
    _write_history(game, seat, rules, out)
    if to_move:
        _write_plays(kinds, attack, rules, out)


@inlined
def _value(kind: Any, rules: Rules) -> Any:
    return np.float32(np.int32(kind)) * np.float32(1 / (2 * rules.ranks + 1))


@inlined
def _write_hand(kinds: Any, rules: Rules, out: np.ndarray) -> None:
    for slot in range(HAND):
        out[HAND_AT + slot] = _value(taran.kind_in(kinds, slot), rules)
    for slot in range(HAND - 1):
        rank, next_rank = taran.kind_in(kinds, slot) >> 1, taran.kind_in(kinds, slot + 1) >> 1
        out[PAIRS_AT + slot] = (rank > 0) & (rank == next_rank)


@inlined
def _write_counts(game: State, kinds: Any, rules: Rules, out: np.ndarray) -> None:
    for low in range(0, rules.ranks, 8):
        # The hand's tally for eight ranks at once, a byte each, in the form of `shown`.
        tally = 0
        for slot in range(HAND):
            kind = taran.kind_in(kinds, slot)
            place = (kind >> 1) - 1 - low
            tally += (2 + (kind & 1)) * (place >> 3 == 0) << 8 * (place & 7)
        for rank in range(low, min(low + 8, rules.ranks)):
            own, tally = tally & 255, tally >> 8
            seen = own + np.int64(game.shown[np.uint64(rank)])
            out[np.uint64(HELD_AT + rank)] = _THIRDS[own >> 1 & 7]
            left = np.float32(np.int32(rules.suits - (seen >> 1)))
            out[np.uint64(unseen_at(rules) + rank)] = left * np.float32(1 / rules.suits)
            out[np.uint64(unseen_at(rules) + rules.ranks + rank)] = _UNSEEN_TRUMP[seen & 1]


@inlined
def _write_history(game: State, seat: Any, rules: Rules, out: np.ndarray) -> None:
    for trick in range(taran.current_trick(game) + (taran.is_defending(game) | (game.end == 0))):
        out[np.uint64(attacked_at(rules) + trick)] = game.attackers[trick] == seat
        both = taran.kinds_of(game.plays[seat, trick] | np.int64(game.plays[seat ^ 1, trick]) << 8 * PLAY, rules)
        for side in range(2):
            for slot in range(PLAY):
                at = np.uint64(plays_at(side, rules) + PLAY * trick + slot)
                out[at] = _value(taran.kind_in(both, PLAY * side + slot), rules)


@inlined
def _write_attack(game: State, rules: Rules, out: np.ndarray) -> Any:
    """Returns the attack's strength; with none on the table, one that no play beats."""
    defending = taran.is_defending(game)
    kinds = taran.kinds_of(game.plays[~game.player & 1, taran.current_trick(game)], rules) if defending else 0
    for slot in range(PLAY):
        out[ATTACK_AT + slot] = _value(taran.kind_in(kinds, slot), rules)
    return taran.play_strength(kinds) if defending else 2 * STRIKE


@inlined
def _write_plays(kinds: Any, attack: Any, rules: Rules, out: np.ndarray) -> None:
    taran.all_strengths(kinds, out[STRENGTH_AT:])
    # Strengths are mapped into (0, 1) in the same order, and strikes have the top quarter.
    point = 1 / ((PLAY * rules.ranks + 1) << SUM_SHIFT)
    for action in range(ACTIONS):
        strength = out[STRENGTH_AT + action]
        plain = strength * np.float32(0.75 * point)
        strike = (strength - np.float32(STRIKE)) * np.float32(0.25 * point) + np.float32(0.75)
        out[STRENGTH_AT + action] = strike if strength >= np.float32(STRIKE) else plain
        out[WINS_AT + action] = taran.beats(np.int32(strength), attack, rules)
    if not taran.is_full(kinds):
        for action in range(1, ACTIONS):
            out[STRENGTH_AT + action] = out[WINS_AT + action] = 0


@kernel
def info_rows(games: np.ndarray, rows: np.ndarray, seats: np.ndarray, infos: np.ndarray) -> None:
    for index, row in enumerate(rows):
        game, seat = games[row], seats[index]
        infos[index, 0], infos[index, 1], infos[index, 2] = game.tricks[seat], game.tricks[1 - seat], game.end
