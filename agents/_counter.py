"""`counter`: plays as the game's author advises.

It counts the cards that are out, spends as little as will take a trick, holds on to trumps, and
keeps pairs whose third card may still come. Once the stock is empty, counting has shown it the
other hand, and it plays the ending exactly.
"""

from typing import Any, NamedTuple

import numpy as np

from taran_rl._common.kernel import helper, inlined, kernel
from taran_rl.agents._compiled import Compiled
from taran_rl.agents._ending import ending_values
from taran_rl.agents._odds import set_odds, strike_chance
from taran_rl.envs import _taran_reading as reading
from taran_rl.envs import _taran_rules as taran
from taran_rl.envs._taran_rules import ACTIONS, HAND, OFFERS, PLAY, Rules

# What things are worth, in tricks.
HIGH_RESERVE = 0.75  # a reserve of three top cards, over one of nothing
STRIKE_TO_COME = 0.7
KEPT_TRUMP = 0.01
LAST_CHANCE = 1.5  # this trick, if losing it loses the game
# The opponent's best sum is about three average cards and this many standard deviations.
BEST_OF_SIX = 1.25
DOUBT = 1.6  # in the same unit: how far above that an attack must be, to be sure to stand


class Workspace(NamedTuple):
    unseen: np.ndarray  # by rank
    odds: np.ndarray
    strengths: np.ndarray
    worth: np.ndarray  # by action


def make_workspace(rules: Rules) -> Workspace:
    ranks = rules.ranks + 1
    return Workspace(np.zeros(ranks, np.int64), np.zeros((ranks, 2)), np.zeros(ACTIONS, np.int32), np.zeros(ACTIONS))


class Counter(Compiled):
    _ending_ignores_history = True

    def _choose(self, observations: np.ndarray, actions: np.ndarray) -> None:
        _choose_rows(observations, self._rules, make_workspace(self._rules), actions)


@helper
def weigh_plays(hand: Any, attack: Any, opponent_tricks: Any, rules: Rules, space: Workspace) -> None:
    """Set each play's worth: its chance to take this trick, plus the reserve that it leaves for the next."""
    count, likely_best, spread = _count_cards(space.unseen, rules)
    for slot in range(HAND):
        rank = taran.kind_in(hand, slot) >> 1
        set_odds(space.odds, rank, space.unseen[rank], count)
    stake = LAST_CHANCE if opponent_tricks == rules.tricks // 2 else 1.0
    per_point, steepness = HIGH_RESERVE / (PLAY * rules.ranks), 0.5 / (DOUBT * spread + 0.01)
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
        kept = taran.pick(hand, ACTIONS - 1 - action)
        low, middle, high = taran.kind_in(kept, 0), taran.kind_in(kept, 1), taran.kind_in(kept, 2)
        space.worth[action] = (
            stake * chance
            + per_point * ((low >> 1) + (middle >> 1) + (high >> 1))
            + STRIKE_TO_COME * strike_chance(low >> 1, middle >> 1, high >> 1, space.odds)
            + KEPT_TRUMP * ((low & 1) + (middle & 1) + (high & 1))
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
def best_offered(hand: Any, worth: np.ndarray) -> int:
    chosen, offer = 0, taran.offer_of(hand)
    for action in range(1, ACTIONS):
        if OFFERS[offer, action] and worth[action] > worth[chosen]:
            chosen = action
    return chosen


@helper
def weigh_observed(observation: np.ndarray, rules: Rules, space: Workspace) -> None:
    """Set each play's worth from an observation with a full hand: exactly, once the stock is empty."""
    hand, attack = reading.hand(observation, rules), reading.attack(observation, rules)
    tricks, opponent_tricks = reading.tricks(observation, 0, rules), reading.tricks(observation, 1, rules)
    if rules.tricks - tricks - opponent_tricks <= 2:
        other = reading.opponent_hand(observation, rules)
        ending_values(hand, other, attack, tricks - opponent_tricks, rules, space.strengths, space.worth)
    else:
        for rank in range(1, rules.ranks + 1):
            space.unseen[rank] = reading.unseen_of_rank(observation, rank, rules)
        weigh_plays(hand, attack, opponent_tricks, rules, space)


@kernel
def _choose_rows(observations: np.ndarray, rules: Rules, space: Workspace, actions: np.ndarray) -> None:
    for row in range(len(actions)):
        hand = reading.hand(observations[row], rules)
        if taran.is_full(hand):
            weigh_observed(observations[row], rules, space)
            actions[row] = best_offered(hand, space.worth)
