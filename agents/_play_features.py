"""What the play-scoring network sees: a few numbers for each play, and for the position.

All of it is worked out from the observation. Stored weights depend on it, so it is frozen; other
features need a new kind of network.
"""

from typing import Any

import numpy as np

from taran_rl._common.kernel import allocating, helper, inlined
from taran_rl.agents._ending import ending_values, last_trick
from taran_rl.agents._odds import set_odds, strike_chance
from taran_rl.envs import _taran_observation as layout
from taran_rl.envs import _taran_reading as reading
from taran_rl.envs import _taran_rules as taran
from taran_rl.envs._taran_rules import ACTIONS, OFFERS, PLAY, SLOTS, STRIKE, TRUMP_BITS, Rules

PLAY_FEATURES = 16
_STRIKE_CHANCE, _WINS, _ENDING = 0, 1, 2
_SUMMARY = 26
_PER_PLAY_SLICES = layout.HELD_AT - layout.STRENGTH_AT


def position_size(observation_size: int) -> int:
    return _SUMMARY + observation_size - _PER_PLAY_SLICES


@allocating
def describe(observations: np.ndarray, rules: Rules) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Positions [N, P]; the distinct plays of all rows [M, PLAY_FEATURES]; and `20 * row + action` for each."""
    count, size = observations.shape
    positions = np.zeros((count, _SUMMARY + size - _PER_PLAY_SLICES), np.float32)
    plays = np.empty((count * ACTIONS, PLAY_FEATURES), np.float32)
    places = np.empty(count * ACTIONS, np.int64)
    odds = np.zeros((rules.ranks + 1, 2))
    scratch, endings = np.zeros(ACTIONS, np.int32), np.zeros(ACTIONS)
    used = 0
    for row in range(count):
        observation, position = observations[row], positions[row]
        hand, attack = reading.hand(observation, rules), reading.attack(observation, rules)
        likely_best = _describe_unseen(observation, rules, odds, position)
        _describe_course(observation, attack, rules, position)
        stock_is_empty = _solve_ending(observation, hand, attack, rules, scratch, endings)
        offer, first = taran.offer_of(hand), used
        for action in range(ACTIONS):
            if OFFERS[offer, action]:
                _describe_play(hand, action, attack, likely_best, odds, rules, plays[used])
                if stock_is_empty:
                    plays[used, _STRIKE_CHANCE], plays[used, _ENDING] = 0, endings[action]
                places[used] = ACTIONS * row + action
                used += 1
        _describe_best(plays[first:used], position)
    return positions, plays[:used], places[:used]


@helper
def _describe_unseen(observation: np.ndarray, rules: Rules, odds: np.ndarray, out: np.ndarray) -> float:
    """Counts the unseen cards, and sets the odds. Returns roughly the best sum in six of them."""
    count = total = squares = triples = 0
    for rank in range(1, rules.ranks + 1):
        left = reading.unseen_of_rank(observation, rank, rules)
        count += left
        total += left * rank
        squares += left * rank * rank
        triples += left * (left - 1) * (left - 2)
    for rank in range(1, rules.ranks + 1):
        set_odds(odds, rank, reading.unseen_of_rank(observation, rank, rules), count)
    mean = total / max(count, 1)
    spread = np.sqrt(max(squares / max(count, 1) - mean * mean, 0.0))
    out[0], out[1] = 8 * (mean - (rules.ranks + 1) / 2) / rules.ranks, 4 * spread / rules.ranks - 1
    out[2] = min(ACTIONS * triples / max(count * (count - 1) * (count - 2), 1), 2.0)
    return PLAY * mean + 2 * spread


@helper
def _describe_course(observation: np.ndarray, attack: Any, rules: Rules, out: np.ndarray) -> None:
    """The score, the attack, the last two tricks, and the observation itself.

    Once both hands are known the history can tell nothing, and is left out. An exact best response
    may then ask about each ending once, not once for every way to reach it.
    """
    done = reading.tricks_done(observation, rules)
    lead = reading.tricks(observation, 0, rules) - reading.tricks(observation, 1, rules)
    out[3], out[4], out[5] = lead / 2, lead / (rules.tricks - done), rules.tricks - done <= 2
    out[6], out[7] = (_centred_sum(attack, rules) if attack else 0), attack >= STRIKE
    for back in range(0 if out[5] else min(done, 2)):
        trick, at = done - 1 - back, 8 + 6 * back
        mine, theirs = (reading.played(observation, 0, trick, rules), reading.played(observation, 1, trick, rules))
        their_cards = layout.plays_at(1, rules) + PLAY * trick
        out[at], out[at + 1] = 2 * reading.attacked(observation, trick, rules) - 1, np.sign(mine - theirs)
        out[at + 2], out[at + 3] = _centred_sum(theirs, rules), theirs >= STRIKE
        out[at + 4], out[at + 5] = (2 * observation[their_cards] - 1, 2 * observation[their_cards + PLAY - 1] - 1)
    for index in range(layout.STRENGTH_AT):
        out[_SUMMARY + index] = observation[index]
    for index in range(layout.HELD_AT, layout.attacked_at(rules) if out[5] else len(observation)):
        out[_SUMMARY + index - _PER_PLAY_SLICES] = observation[index]


@helper
def _solve_ending(observation: np.ndarray, hand: Any, attack: Any, rules: Rules, scratch: Any, values: Any) -> bool:
    left = rules.tricks - reading.tricks_done(observation, rules)
    if left > 2:
        return False
    lead = reading.tricks(observation, 0, rules) - reading.tricks(observation, 1, rules)
    other = reading.opponent_hand(observation, rules)
    if taran.is_full(hand):
        ending_values(hand, other, attack, lead, rules, scratch, values)
    elif attack:
        values[0] = -last_trick(attack, taran.action_strength(hand, 0), -lead, rules)
    else:
        values[0] = last_trick(taran.action_strength(hand, 0), taran.action_strength(other, 0), lead, rules)
    return True


@inlined
def _describe_play(hand: Any, action: int, attack: Any, likely_best: float, odds: Any, rules: Rules, out: Any) -> None:
    keeping = ACTIONS - 1 - action
    play, reserve = taran.action_strength(hand, action), taran.action_strength(hand, keeping)
    first, second, third = (
        taran.kind_in(hand, SLOTS[keeping, 0]),
        taran.kind_in(hand, SLOTS[keeping, 1]),
        taran.kind_in(hand, SLOTS[keeping, 2]),
    )
    low, middle, high = first >> 1, second >> 1, third >> 1
    scale = 1 / rules.ranks
    wins = attack > 0 and taran.beats(play, attack, rules)
    has_pair = (low == middle) | (middle == high)
    margin = (taran.parts_of(play)[1] - likely_best) * 2 * scale
    out[_STRIKE_CHANCE], out[_ENDING] = 2 * strike_chance(low, middle, high, odds), 0
    out[_WINS] = 2 * wins - 1 if attack else 0
    out[3] = 0 if attack else 1 if play >= STRIKE else min(max(margin, -1), 1)
    out[4], out[5], out[6] = _centred_sum(play, rules), play >= STRIKE, (play & TRUMP_BITS) * scale
    out[7], out[8], out[9] = 3 * (low * scale - 0.3), 3 * (middle * scale - 0.55), 3 * (high * scale - 0.8)
    out[10], out[11], out[12] = reserve >= STRIKE, has_pair, has_pair * middle * scale
    out[13], out[14] = (reserve & TRUMP_BITS) * scale, (first & 1) + (second & 1) + (third & 1)
    out[15] = attack > 0


@helper
def _describe_best(plays: np.ndarray, out: np.ndarray) -> None:
    """The best that the hand offers, which the value of the position turns on."""
    for at, feature in enumerate((_STRIKE_CHANCE, _WINS, _ENDING, 3, 4, 5)):
        best = plays[0, feature]
        for index in range(1, len(plays)):
            best = max(best, plays[index, feature])
        out[20 + at] = best


@inlined
def _centred_sum(strength: Any, rules: Rules) -> float:
    return (taran.parts_of(strength)[1] - 1.5 * (rules.ranks + 1)) * (1.2 / rules.ranks)
