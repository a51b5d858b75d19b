"""`counter`: plays as the game's author advises.

It counts the cards that are out, spends as little as will take a trick, holds on to trumps, and
keeps pairs whose third card may still come. Once the stock is empty, counting has shown it the
other hand, and it plays the ending exactly.
"""

from typing import NamedTuple

import numpy as np

from taran_rl._common.compiling import helper, inlined, kernel
from taran_rl.agents._scripted.deterministic import Deterministic
from taran_rl.agents._scripted.endgame import ending_values
from taran_rl.agents._scripted.odds import set_odds, strike_chance
from taran_rl.envs import _taran as taran
from taran_rl.envs._taran import ACTIONS, HAND, OFFERS, PLAY, Kinds, Rules, Strength

# What things are worth, in tricks.
HIGH_RESERVE = 0.75  # a reserve of three top cards, over one of nothing
STRIKE_TO_COME = 0.7
KEPT_TRUMP = 0.01
LAST_CHANCE = 1.5  # this trick, if losing it loses the game
# The opponent's best sum is about three average cards and this many standard deviations.
BEST_OF_SIX = 1.25
DOUBT = 1.6  # in the same unit: how far above that an attack must be, to be sure to stand


class CountingSpace(NamedTuple):
    unseen: np.ndarray  # by rank
    odds: np.ndarray
    strengths: np.ndarray
    worth: np.ndarray  # by action


def counting_space(rules: Rules) -> CountingSpace:
    ranks = rules.ranks + 1
    return CountingSpace(
        np.zeros(ranks, np.int64), np.zeros((ranks, 2)), np.zeros(ACTIONS, np.int32), np.zeros(ACTIONS)
    )


class Counter(Deterministic):
    ending_ignores_history = True

    def _choose(self, observations: np.ndarray, actions: np.ndarray) -> None:
        _choose_rows(observations, self._rules, counting_space(self._rules), actions)


@helper
def weigh_plays(hand: Kinds, attack: Strength, opponent_tricks: int, rules: Rules, space: CountingSpace) -> None:
    """Set each play's worth: its chance to take this trick, plus the reserve that it leaves for the next."""
    count, likely_best, spread = _count_cards(space.unseen, rules)
    for slot in range(HAND):
        rank = taran.rank_in(hand, slot)
        set_odds(space.odds, rank, space.unseen[rank], count)
    stake = LAST_CHANCE if opponent_tricks == rules.tricks // 2 else 1.0
    per_point = HIGH_RESERVE / (PLAY * rules.ranks)
    steepness = 0.5 / (DOUBT * spread + 0.01)
    taran.all_strengths(hand, space.strengths)
    offer = taran.offer_of(hand)
    for action in range(ACTIONS):
        if not OFFERS[offer, action]:
            space.worth[action] = -np.inf
            continue
        is_strike, total, _ = taran.parts_of(space.strengths[action])
        if attack:
            chance = 1.0 * taran.beats(space.strengths[action], attack, rules)
        else:
            chance = 1.0 if is_strike else min(max(0.5 + (total - likely_best) * steepness, 0.0), 1.0)
        kept = taran.kept_by(hand, action)
        low = taran.in_slot(kept, 0)
        middle = taran.in_slot(kept, 1)
        high = taran.in_slot(kept, 2)
        space.worth[action] = (
            stake * chance
            + per_point * ((taran.rank_of(low)) + (taran.rank_of(middle)) + (taran.rank_of(high)))
            + STRIKE_TO_COME * strike_chance(taran.rank_of(low), taran.rank_of(middle), taran.rank_of(high), space.odds)
            + KEPT_TRUMP * (taran.is_trump(low) + taran.is_trump(middle) + taran.is_trump(high))
        )


@inlined
def _count_cards(unseen: np.ndarray, rules: Rules) -> tuple[int, float, float]:
    """How many cards are unseen, the opponent's likely best sum, and the spread of the ranks."""
    count = total = squares = 0
    for rank in range(1, rules.ranks + 1):
        count += unseen[rank]
        total += unseen[rank] * rank
        squares += unseen[rank] * rank * rank
    mean = total / max(count, 1)
    spread = np.sqrt(max(squares / max(count, 1) - mean * mean, 0.0))
    return count, PLAY * mean + BEST_OF_SIX * spread, spread


@inlined
def best_offered(hand: Kinds, worth: np.ndarray) -> int:
    chosen = 0
    offer = taran.offer_of(hand)
    for action in range(1, ACTIONS):
        if OFFERS[offer, action] and worth[action] > worth[chosen]:
            chosen = action
    return chosen


@helper
def weigh_observed(observation: np.ndarray, rules: Rules, space: CountingSpace) -> None:
    """Set each play's worth from an observation with a full hand: exactly, once the stock is empty."""
    hand = taran.read_hand(observation, rules)
    attack = taran.read_attack(observation, rules)
    tricks = taran.read_tricks(observation, 0, rules)
    opponent_tricks = taran.read_tricks(observation, 1, rules)
    if rules.tricks - tricks - opponent_tricks <= 2:
        other = taran.read_opponent_hand(observation, rules)
        ending_values(hand, other, attack, tricks - opponent_tricks, rules, space.strengths, space.worth)
    else:
        for rank in range(1, rules.ranks + 1):
            space.unseen[rank] = taran.read_unseen(observation, rank, rules)
        weigh_plays(hand, attack, opponent_tricks, rules, space)


@kernel
def _choose_rows(observations: np.ndarray, rules: Rules, space: CountingSpace, actions: np.ndarray) -> None:
    for row in range(len(actions)):
        hand = taran.read_hand(observations[row], rules)
        if taran.is_full(hand):
            weigh_observed(observations[row], rules, space)
            actions[row] = best_offered(hand, space.worth)
