"""How cards are packed into integers, so that a whole hand stays in one register.

The helpers for kinds and strengths have no branches, so they also work on the lanes of all 20 plays at once.
"""

import itertools
from typing import Any

import numpy as np

from taran_rl._common.compiling import as_int, inlined, kernel, lanes
from taran_rl.envs._taran.state import HAND, PLAY, Rules

# `rank << suit_bits | place`. The place counts the plain suits in order, and is all ones for the trump,
# so that cards sort by (rank, is trump, suit). 0 is an empty slot.
CardCode = int
# `2 * rank + is trump`: all that matters about a card. 0 is an empty slot.
Kind = int
# Up to six `CardCode`s, a byte a slot, with the lowest card in the lowest byte.
Hand = int
# The same, of `Kind`s.
Kinds = int
# Of a play: the stronger play has the higher number. 0 is no play.
Strength = int
# Of some cards of one rank: twice their number, plus one if the trump is among them. Tallies add up.
Tally = int

ACTIONS = 20
EACH_ACTION = tuple(range(ACTIONS))
# The slots that each action lays.
SLOTS = np.array(list(itertools.combinations(range(HAND), PLAY)), np.uint8)
_FIRSTS, _SECONDS, _THIRDS = map(tuple, SLOTS.T.tolist())

SLOT_BITS = 8
_ONE_IN_EACH_SLOT = 0x010101010101

# The fields of a strength, from the highest: the strike, the sum, the top trump.
STRIKE = 1 << 16
SUM_SHIFT = 7
_TRUMP_BITS = (1 << SUM_SHIFT) - 1

# The rows of OFFERS below these stand for which neighbouring slots hold equal kinds, a bit a pair.
LAST_TRICK_OFFER, NO_OFFER = 32, 33


def _offers() -> np.ndarray:
    """Every action mask. Of equal kinds, only the play that takes the first is offered."""
    offers = np.zeros((NO_OFFER + 1, ACTIONS), np.int8)
    for twins, (action, slots) in itertools.product(range(LAST_TRICK_OFFER), enumerate(SLOTS.tolist())):
        offers[twins, action] = not any(slot and twins >> (slot - 1) & 1 and slot - 1 not in slots for slot in slots)
    offers[LAST_TRICK_OFFER, 0] = 1
    return offers


OFFERS = _offers()


@kernel
def make_card(rank: int, place: int, rules: Rules) -> CardCode:
    """`place` counts the plain suits from 0; the last place is the trump."""
    return rank << rules.suit_bits | ((1 << rules.suit_bits) - 1 if place == rules.suits - 1 else place)


@inlined
def make_kind(rank: int, trump: int) -> Kind:
    return 2 * rank + trump


@inlined
def rank_of(kind: Kind) -> int:
    return kind >> 1


@inlined
def is_trump(kind: Kind) -> int:
    return kind & 1


@inlined
def trump_rank_of(kind: Kind) -> int:
    """0 for a plain card."""
    return (kind & 0 - (kind & 1)) >> 1


@inlined
def tally_of(kind: Kind) -> Tally:
    return 2 + (kind & 1)


@inlined
def cards_in(tally: Tally) -> int:
    return tally >> 1


@inlined
def trumps_in(tally: Tally) -> int:
    return tally & 1


@kernel
def kinds_of(cards: Hand, rules: Rules) -> Kinds:
    """All six at once. Adding 1 to a trump's place carries out of it."""
    places = as_int(cards) & _ONE_IN_EACH_SLOT * ((1 << rules.suit_bits) - 1)
    doubled_ranks = cards - places >> rules.suit_bits - 1
    return doubled_ranks | (places + _ONE_IN_EACH_SLOT >> rules.suit_bits & _ONE_IN_EACH_SLOT)


@inlined
def cards_of(kinds: Kinds, rules: Rules) -> Hand:
    """Some cards of these kinds, for those who reason without suits."""
    trumps = kinds & _ONE_IN_EACH_SLOT
    return (kinds - trumps << rules.suit_bits - 1) | trumps * ((1 << rules.suit_bits) - 1)


@inlined
def in_slot(hand: Hand | Kinds, slot: int) -> CardCode | Kind:
    return hand >> SLOT_BITS * slot & 255


@inlined
def rank_in(kinds: Kinds, slot: int) -> int:
    return kinds >> SLOT_BITS * slot + 1 & 127


@inlined
def is_full(hand: Hand | Kinds) -> bool:
    """Six cards, as in every trick but the last."""
    return in_slot(hand, HAND - 1) != 0


@inlined
def with_card(hand: Hand | Kinds, held: int, card: CardCode | Kind) -> Hand | Kinds:
    """Sort a card in among the `held`, without a branch, since its place cannot be predicted."""
    return lanes.sort_in(hand, held, card)


@inlined
def opposite(action: int) -> int:
    """The action that lays the cards which this one keeps."""
    return ACTIONS - 1 - action


@inlined
def laid_by(hand: Hand | Kinds, action: int) -> Hand | Kinds:
    row = action & 31  # tells the compiler that it is not negative
    first = in_slot(hand, SLOTS[row, 0])
    second = in_slot(hand, SLOTS[row, 1])
    third = in_slot(hand, SLOTS[row, 2])
    return first | second << SLOT_BITS | third << 2 * SLOT_BITS


@inlined
def kept_by(hand: Hand | Kinds, action: int) -> Hand | Kinds:
    return laid_by(hand, opposite(action))


@inlined
def laid_by_each_action(kinds: Kinds) -> tuple[Any, Any, Any]:
    """The lowest, the middle and the highest kind of every play, as lanes."""
    return lanes.unpack(kinds, _FIRSTS), lanes.unpack(kinds, _SECONDS), lanes.unpack(kinds, _THIRDS)


@inlined
def offer_of(kinds: Kinds) -> int:
    """The row of OFFERS that is the action mask of a sorted hand."""
    twins = 0
    for slot in range(HAND - 1):
        twins |= (in_slot(kinds, slot) == in_slot(kinds, slot + 1)) << slot
    return twins if is_full(kinds) else LAST_TRICK_OFFER


@inlined
def make_strength(is_strike: int, total: int, top_trump: int) -> Strength:
    """Compares as the tuple of its arguments does."""
    return is_strike * STRIKE | total << SUM_SHIFT | top_trump


@inlined
def sum_of(strength: Strength) -> int:
    return (strength & (STRIKE - 1)) >> SUM_SHIFT


@inlined
def top_trump_of(strength: Strength) -> int:
    """Its rank, or 0 for none."""
    return strength & _TRUMP_BITS


@kernel
def parts_of(strength: Strength) -> tuple[bool, int, int]:
    """The arguments of `make_strength`."""
    return strength >= STRIKE, sum_of(strength), top_trump_of(strength)


@inlined
def tally_index(kind: Kind) -> int:
    """Its rank's place in `State.shown`. An empty slot, which only a made-up game can lay, stays inside it."""
    return max(rank_of(kind), 1) - 1
