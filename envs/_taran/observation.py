"""Taran's observation, version 0. It is frozen: docs/observations.md describes each slice.

A card's value is its kind over `2 * ranks + 1`, which is (rank + ½ if trump) / (ranks + ½).
Little here branches on the game, since the games of a batch are at different points.
"""

from typing import Any

import numpy as np

from taran_rl._common.compiling import as_int, inlined, kernel, lanes
from taran_rl.envs._taran.cards import (
    ACTIONS,
    EACH_ACTION,
    NO_OFFER,
    OFFERS,
    SLOT_BITS,
    STRIKE,
    SUM_SHIFT,
    Kinds,
    cards_in,
    in_slot,
    is_full,
    kinds_of,
    offer_of,
    rank_of,
    tally_of,
    trumps_in,
)
from taran_rl.envs._taran.plays import strengths_of
from taran_rl.envs._taran.rules import beats, current_trick, play_strength, plays_on_table
from taran_rl.envs._taran.state import HAND, MAX_TRICKS, PLAY, Rules, State

# Where the slices begin that have one length for every deck.
HAND_AT = 0
PAIRS_AT = HAND_AT + HAND
ATTACK_AT = PAIRS_AT + HAND - 1
TURN_AT = ATTACK_AT + PLAY
TRICKS_AT = TURN_AT + 2
STRENGTH_AT = TRICKS_AT + 2
WINS_AT = STRENGTH_AT + ACTIONS
HELD_AT = WINS_AT + ACTIONS
BRIEF_SIZE = TURN_AT
_HAND_SLOTS = (0, 1, 2, 3, 4, 5)
_PLAY_SLOTS = (0, 1, 2)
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
        observe(games[row], as_int(seat), rules, observations[index], masks[index])


@inlined
def observe(game: State, seat: int, rules: Rules, out: np.ndarray, mask: np.ndarray) -> None:
    """An `out` of length BRIEF_SIZE gets only the slices that fit: the hand and the attack."""
    seat &= 1
    kinds = kinds_of(game.hands[seat], rules)
    to_move = (game.player == seat) & (game.end == 0)
    offer = offer_of(kinds) if to_move else NO_OFFER
    lanes.store(mask, 0, lanes.load(OFFERS[offer], 0, ACTIONS))
    _write_hand(kinds, rules, out)
    defending = plays_on_table(game, rules) == 1
    attack = defending * kinds_of(game.plays[~game.player & 1, defending * current_trick(game, rules)], rules)
    lanes.store(out, ATTACK_AT, _values(attack, _PLAY_SLOTS, rules))
    if len(out) == BRIEF_SIZE:
        return
    out[TURN_AT] = to_move & (not defending)
    out[TURN_AT + 1] = to_move & defending
    for side in range(2):
        out[TRICKS_AT + side] = np.float32(game.tricks[seat ^ side]) * np.float32(1 / rules.tricks)
    _write_plays(kinds, attack, to_move, rules, out)
    _write_counts(game, kinds, rules, out)
    _write_history(game, seat, rules, out)


@inlined
def _values(kinds: Kinds, slots: tuple[int, ...], rules: Rules) -> Any:
    return lanes.unpack(kinds, slots) * (1 / (2 * rules.ranks + 1))


@inlined
def _write_hand(kinds: Kinds, rules: Rules, out: np.ndarray) -> None:
    lanes.store(out, HAND_AT, _values(kinds, _HAND_SLOTS, rules))
    ranks = rank_of(lanes.unpack(kinds, _LEFT_SLOTS))
    next_ranks = rank_of(lanes.unpack(kinds, _RIGHT_SLOTS))
    lanes.store(out, PAIRS_AT, (ranks > 0) & (ranks == next_ranks))


@inlined
def _write_plays(kinds: Kinds, attack: Kinds, to_move: bool, rules: Rules, out: np.ndarray) -> None:
    lawful = lanes.of(EACH_ACTION) < to_move * (1 + (ACTIONS - 1) * is_full(kinds))
    strengths = lanes.where(lawful, strengths_of(kinds), 0)
    # Strengths are mapped into (0, 1) in the same order, and strikes have the top quarter.
    point = 1 / ((PLAY * rules.ranks + 1) << SUM_SHIFT)
    plain = strengths * (0.75 * point)
    strikes = (strengths - STRIKE) * (0.25 * point) + 0.75
    lanes.store(out, STRENGTH_AT, lanes.where(strengths < STRIKE, plain, strikes))
    to_beat = play_strength(attack) + 2 * STRIKE * (attack == 0)
    lanes.store(out, WINS_AT, beats(strengths, to_beat, rules))


@inlined
def _write_counts(game: State, kinds: Kinds, rules: Rules, out: np.ndarray) -> None:
    """The highest ranks go first, since they spill into the slices that follow. Write the history afterwards."""
    for low in range((rules.ranks - 1) // _AT_ONCE * _AT_ONCE, -1, -_AT_ONCE):
        ranks = lanes.of(_FROM_ONE) + low
        own = ranks * 0  # the hand's tally, in the form of `shown`
        for slot in range(HAND):
            kind = in_slot(kinds, slot)
            own = own + lanes.where(ranks == rank_of(kind), tally_of(kind), 0)
        seen = own + lanes.load(game.shown, low, _AT_ONCE)
        lanes.store(out, HELD_AT + low, min(cards_in(own), PLAY) * (1 / PLAY))
        lanes.store(out, unseen_at(rules) + low, (rules.suits - cards_in(seen)) * (1 / rules.suits))
        lanes.store(out, unseen_at(rules) + rules.ranks + low, 1 - trumps_in(seen))


@inlined
def _write_history(game: State, seat: int, rules: Rules, out: np.ndarray) -> None:
    begun = current_trick(game, rules) + (plays_on_table(game, rules) | (game.end == 0))
    for start in range(0, rules.tricks, _AT_ONCE):  # this spills into the plays, so they come second
        low = min(start, MAX_TRICKS - _AT_ONCE)
        attacked = (lanes.load(game.attackers, low, _AT_ONCE) == seat) & (lanes.of(_FROM_ONE) + low < begun + 1)
        lanes.store(out, attacked_at(rules) + low, attacked)
    for pair in range((rules.tricks + 1) >> 1):
        trick = np.uint64(min(2 * pair, rules.tricks - 2))  # an odd last trick pairs with the one before
        for side in range(2):
            plays = game.plays[seat ^ side]
            both = kinds_of(plays[trick] | as_int(plays[trick + np.uint64(1)]) << SLOT_BITS * PLAY, rules)
            lanes.store(out, plays_at(side, rules) + PLAY * as_int(trick), _values(both, _HAND_SLOTS, rules))


@kernel
def info_rows(games: np.ndarray, rows: np.ndarray, seats: np.ndarray, infos: np.ndarray) -> None:
    for index, row in enumerate(rows):
        game = games[row]
        seat = seats[index]
        for column, value in enumerate((game.tricks[seat], game.tricks[1 - seat], game.end)):
            infos[index, column] = value
