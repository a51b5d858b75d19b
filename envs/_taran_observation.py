"""Taran's observation, version 0. It is frozen: docs/observations.md describes each slice.

A card's value is its kind over `2 * ranks + 1`, which is (rank + ½ if trump) / (ranks + ½).
Little here branches on the game, since the games of a batch are at different points.
"""

from typing import Any

import numpy as np

from taran_rl._common import lanes
from taran_rl._common.kernel import inlined, kernel
from taran_rl.envs import _taran_rules as taran
from taran_rl.envs._taran_rules import ACTIONS, EACH_ACTION, HAND, OFFERS, PLAY, STRIKE, SUM_SHIFT, Rules, State

# Where the slices begin that have one length for every deck.
HAND_AT, PAIRS_AT, ATTACK_AT, TURN_AT, TRICKS_AT, STRENGTH_AT, WINS_AT, HELD_AT = 0, 6, 11, 14, 16, 18, 38, 58
GLANCE = TURN_AT
_HAND_SLOTS, _PLAY_SLOTS = (0, 1, 2, 3, 4, 5), (0, 1, 2)
_LEFT_SLOTS, _RIGHT_SLOTS = _HAND_SLOTS[:-1], _HAND_SLOTS[1:]
_AT_ONCE = 8  # ranks or tricks; it divides the length of `shown`, and is less than that of the history
_FROM_ONE = tuple(range(1, _AT_ONCE + 1))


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
    """An `out` of length GLANCE gets only the slices that fit: the hand and the attack."""
    seat &= 1
    kinds = taran.kinds_of(game.hands[seat], rules)
    to_move = (game.player == seat) & (game.end == 0)
    offer = taran.offer_of(kinds) if to_move else taran.NO_OFFER
    lanes.store(mask, 0, lanes.load(OFFERS[offer], 0, ACTIONS))
    _write_hand(kinds, rules, out)
    defending = taran.is_defending(game)
    attack = defending * taran.kinds_of(game.plays[~game.player & 1, defending * taran.current_trick(game)], rules)
    lanes.store(out, ATTACK_AT, _values(attack, _PLAY_SLOTS, rules))
    if len(out) == GLANCE:
        return
    out[TURN_AT] = to_move & (not defending)
    out[TURN_AT + 1] = to_move & defending
    for side in range(2):
        out[TRICKS_AT + side] = np.float32(game.tricks[seat ^ side]) * np.float32(1 / rules.tricks)
    _write_plays(kinds, attack, to_move, rules, out)
    _write_counts(game, kinds, rules, out)
    _write_history(game, seat, rules, out)


@inlined
def _values(kinds: Any, slots: tuple[int, ...], rules: Rules) -> Any:
    return lanes.unpack(kinds, slots) * (1 / (2 * rules.ranks + 1))


@inlined
def _write_hand(kinds: Any, rules: Rules, out: np.ndarray) -> None:
    lanes.store(out, HAND_AT, _values(kinds, _HAND_SLOTS, rules))
    ranks, next_ranks = lanes.unpack(kinds, _LEFT_SLOTS) >> 1, lanes.unpack(kinds, _RIGHT_SLOTS) >> 1
    lanes.store(out, PAIRS_AT, (ranks > 0) & (ranks == next_ranks))


@inlined
def _write_plays(kinds: Any, attack: Any, to_move: Any, rules: Rules, out: np.ndarray) -> None:
    lawful = lanes.of(EACH_ACTION) < to_move * (1 + (ACTIONS - 1) * taran.is_full(kinds))
    strengths = lanes.where(lawful, taran.strengths_of(kinds), 0)
    # Strengths are mapped into (0, 1) in the same order, and strikes have the top quarter.
    point = 1 / ((PLAY * rules.ranks + 1) << SUM_SHIFT)
    plain, strikes = strengths * (0.75 * point), (strengths - STRIKE) * (0.25 * point) + 0.75
    lanes.store(out, STRENGTH_AT, lanes.where(strengths < STRIKE, plain, strikes))
    to_beat = taran.play_strength(attack) + 2 * STRIKE * (attack == 0)
    lanes.store(out, WINS_AT, taran.beats(strengths, to_beat, rules))


@inlined
def _write_counts(game: State, kinds: Any, rules: Rules, out: np.ndarray) -> None:
    """The highest ranks go first, since they spill into the slices that follow. Write the history afterwards."""
    for low in range((rules.ranks - 1) // _AT_ONCE * _AT_ONCE, -1, -_AT_ONCE):
        ranks = lanes.of(_FROM_ONE) + low
        own = ranks * 0  # the hand's tally, in the form of `shown`
        for slot in range(HAND):
            kind = taran.kind_in(kinds, slot)
            own = own + lanes.where(ranks == kind >> 1, 2 + (kind & 1), 0)
        seen = own + lanes.load(game.shown, low, _AT_ONCE)
        lanes.store(out, HELD_AT + low, min(own >> 1, PLAY) * (1 / PLAY))
        lanes.store(out, unseen_at(rules) + low, (rules.suits - (seen >> 1)) * (1 / rules.suits))
        lanes.store(out, unseen_at(rules) + rules.ranks + low, 1 - (seen & 1))


@inlined
def _write_history(game: State, seat: Any, rules: Rules, out: np.ndarray) -> None:
    begun = taran.current_trick(game) + (taran.is_defending(game) | (game.end == 0))
    for low in range(0, rules.tricks, _AT_ONCE):  # this spills into the plays, so they come second
        attacked = (lanes.load(game.attackers, low, _AT_ONCE) == seat) & (lanes.of(_FROM_ONE) + low < begun + 1)
        lanes.store(out, attacked_at(rules) + low, attacked)
    for pair in range((rules.tricks + 1) >> 1):
        trick = np.uint64(min(2 * pair, rules.tricks - 2))  # an odd last trick pairs with the one before
        for side in range(2):
            plays = game.plays[seat ^ side]
            both = taran.kinds_of(plays[trick] | np.int64(plays[trick + np.uint64(1)]) << 8 * PLAY, rules)
            lanes.store(out, plays_at(side, rules) + PLAY * np.int64(trick), _values(both, _HAND_SLOTS, rules))


@kernel
def info_rows(games: np.ndarray, rows: np.ndarray, seats: np.ndarray, infos: np.ndarray) -> None:
    for index, row in enumerate(rows):
        game, seat = games[row], seats[index]
        infos[index, 0], infos[index, 1], infos[index, 2] = game.tricks[seat], game.tricks[1 - seat], game.end
