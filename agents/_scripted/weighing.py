"""What a card counter makes of each play: its chance to take this trick, and the reserve that it leaves."""

from typing import NamedTuple

import numpy as np

from taran_rl._common.compiling import helper, inlined
from taran_rl.agents._scripted.odds import held_strike_chance, set_odds, strike_chance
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
# In a group a trick is rarer, and takes more.
GROUP_STAKE = 1.3
PARTNER_TO_COME = 0.6  # the share of a trick that is left to play for, for each partner who lays later


class CountingSpace(NamedTuple):
    unseen: np.ndarray  # by rank
    odds: np.ndarray
    no_strike_above: np.ndarray  # by rank, from 0: the chance that an unknown hand has none
    strengths: np.ndarray
    worth: np.ndarray  # by action


def counting_space(rules: Rules) -> CountingSpace:
    ranks = rules.ranks + 1
    return CountingSpace(
        np.zeros(ranks, np.int64), np.zeros((ranks, 2)), np.ones(ranks), np.zeros(ACTIONS, np.int32), np.zeros(ACTIONS)
    )


@helper
def weigh_plays(hand: Kinds, attack: Strength, opponent_tricks: int, rules: Rules, space: CountingSpace) -> None:
    """Set each play's worth, for two players. Against an attack that lies face down, `attack` is 0."""
    likely_best, steepness = _prepare(hand, rules, space)
    stake = LAST_CHANCE if opponent_tricks == rules.tricks // 2 else 1.0
    offer = taran.offer_of(hand)
    for action in range(ACTIONS):
        if not OFFERS[offer, action]:
            space.worth[action] = -np.inf
            continue
        play = space.strengths[action]
        chance = 1.0 * taran.beats(play, attack, rules) if attack else _stands(play, likely_best, steepness, space)
        space.worth[action] = _with_reserve(stake * chance, taran.kept_by(hand, action), rules, space)


@helper
def weigh_group_plays(hand: Kinds, best: Strength, leader: int, laid: int, rules: Rules, space: CountingSpace) -> None:
    """Set each play's worth, when `laid` plays are on the table, and the `best` is from the place `leader`."""
    likely_best, steepness = _prepare(hand, rules, space)
    rivals, partners = still_to_lay(laid, rules)
    stake = GROUP_STAKE * PARTNER_TO_COME**partners
    partner_leads = laid > 0 and leader % rules.sides == 0
    if_left = partner_leads * _stands(best, likely_best, steepness, space) ** rivals
    offer = taran.offer_of(hand)
    for action in range(ACTIONS):
        if not OFFERS[offer, action]:
            space.worth[action] = -np.inf
            continue
        play = space.strengths[action]
        takes_over = laid == 0 or taran.beats(play, best, rules)
        chance = _stands(play, likely_best, steepness, space) ** rivals if takes_over else if_left
        space.worth[action] = _with_reserve(stake * chance, taran.kept_by(hand, action), rules, space)


@inlined
def still_to_lay(laid: int, rules: Rules) -> tuple[int, int]:
    """How many rivals, and how many partners, lay after the player to move."""
    later = rules.seats - 1 - laid
    return later - later // rules.sides, later // rules.sides


@inlined
def _prepare(hand: Kinds, rules: Rules, space: CountingSpace) -> tuple[float, float]:
    """Set the odds and the strengths. Returns what `_stands` needs to know of the sums."""
    count, likely_best, spread = _count_cards(space.unseen, rules)
    for slot in range(HAND):
        rank = taran.rank_in(hand, slot)
        set_odds(space.odds, rank, space.unseen[rank], count)
    if rules.face_down or rules.seats > 2:  # face up between two, where it is frozen, it trusts any strike to stand
        for rank in range(rules.ranks, 0, -1):
            has_none = 1 - held_strike_chance(space.unseen[rank], count)
            space.no_strike_above[rank - 1] = space.no_strike_above[rank] * has_none
    taran.all_strengths(hand, space.strengths)
    return likely_best, 0.5 / (DOUBT * spread + 0.01)


@inlined
def _stands(play: Strength, likely_best: float, steepness: float, space: CountingSpace) -> float:
    """Roughly the chance that one unknown hand does not beat a play."""
    is_strike, total, _ = taran.parts_of(play)
    if is_strike:
        return space.no_strike_above[total // PLAY]
    return space.no_strike_above[0] * min(max(0.5 + (total - likely_best) * steepness, 0.0), 1.0)


@inlined
def _with_reserve(worth: float, kept: Kinds, rules: Rules, space: CountingSpace) -> float:
    low, middle, high = taran.rank_in(kept, 0), taran.rank_in(kept, 1), taran.rank_in(kept, 2)
    trumps = 0
    for slot in range(PLAY):
        trumps += taran.is_trump(taran.in_slot(kept, slot))
    return (
        worth
        + HIGH_RESERVE / (PLAY * rules.ranks) * (low + middle + high)
        + STRIKE_TO_COME * strike_chance(low, middle, high, space.odds) * space.no_strike_above[middle]
        + KEPT_TRUMP * trumps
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
