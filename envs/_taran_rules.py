"""The rules of Taran, as kernels. Every view, agent and solver plays by these.

A *card* is `rank << suit_bits | place`, where `place` counts the plain suits in order and is all
ones for the trump, so that cards sort by (rank, is trump, suit). A *kind* is `2 * rank + is trump`:
all that matters about a card. 0 is an empty slot in both. A hand or a play is one integer,
a byte a slot with the lowest card first, so that it stays in a register; `kinds` is one of kinds.
"""

import itertools
from typing import Any, NamedTuple

import numpy as np

from taran_rl._common import lanes
from taran_rl._common.kernel import helper, inlined, kernel
from taran_rl.envs._random import FIRST_LOT_DRAW, NEXT_KEY_DRAW, TRUMP_DRAW, draw, draw_below, shuffle

HAND, PLAY, ACTIONS = 6, 3, 20
MIN_CARDS, MAX_CARDS, MAX_TRICKS = 12, 120, 20
WINNER, ALTERNATE, LOT = range(3)
PLAYED_OUT, FORFEIT = 1, 2
LAST_TRICK_OFFER, NO_OFFER = 32, 33
_EACH_SLOT = 0x010101010101
STRIKE, SUM_SHIFT, TRUMP_BITS = 1 << 16, 7, 127

# The slots that each action plays. It keeps those of action `19 - action`.
SLOTS = np.array(list(itertools.combinations(range(HAND), PLAY)), np.uint8)
_FIRSTS, _SECONDS, _THIRDS = map(tuple, SLOTS.T.tolist())
EACH_ACTION = tuple(range(ACTIONS))

STATE = np.dtype(
    [
        ("key", "u8"),
        ("moves", "u2"),
        ("player", "i1"),
        ("end", "u1"),
        ("reward", "i1"),  # player_0's
        ("trump", "u1"),
        ("tricks", "u1", 2),
        ("hands", "i8", 2),
        ("plays", "i4", (2, MAX_TRICKS)),  # by seat and trick
        ("attackers", "u1", MAX_TRICKS),  # tricks to come hold their lots
        ("shown", "u1", MAX_CARDS),  # for each rank, twice the cards played, plus one if its trump was
        ("deck", "u1", MAX_CARDS),
    ],
    align=True,
)
State = Any  # one record of STATE


class Rules(NamedTuple):
    ranks: int
    suits: int
    suit_bits: int
    tricks: int
    tricks_to_stop: int
    next_attacker: int
    defender_takes_ties: int


def _offers() -> np.ndarray:
    """Masks, by which neighbouring slots hold equal kinds: of such twins the first is played first."""
    offers = np.zeros((NO_OFFER + 1, ACTIONS), np.int8)
    for twins, (action, slots) in itertools.product(range(LAST_TRICK_OFFER), enumerate(SLOTS.tolist())):
        offers[twins, action] = not any(slot and twins >> (slot - 1) & 1 and slot - 1 not in slots for slot in slots)
    offers[LAST_TRICK_OFFER, 0] = 1
    return offers


OFFERS = _offers()


@kernel
def make_card(rank: int, place: int, rules: Rules) -> int:
    """`place` counts the plain suits from 0; the last place is the trump."""
    return rank << rules.suit_bits | ((1 << rules.suit_bits) - 1 if place == rules.suits - 1 else place)


@kernel
def kinds_of(cards: Any, rules: Rules) -> Any:
    """The kinds of up to six cards, all at once. Adding 1 to a trump's place carries out of it."""
    places = np.int64(cards) & _EACH_SLOT * ((1 << rules.suit_bits) - 1)
    return (cards - places >> rules.suit_bits - 1) | (places + _EACH_SLOT >> rules.suit_bits & _EACH_SLOT)


@inlined
def cards_of(kinds: Any, rules: Rules) -> Any:
    """Some cards of these kinds, for those who reason without suits."""
    trumps = kinds & _EACH_SLOT
    return (kinds - trumps << rules.suit_bits - 1) | trumps * ((1 << rules.suit_bits) - 1)


@inlined
def kind_in(kinds: Any, slot: Any) -> Any:
    return kinds >> 8 * slot & 255


@inlined
def pick(hand: Any, action: Any) -> Any:
    """The three cards, or kinds, that an action plays."""
    first, second, third = SLOTS[action & 31, 0], SLOTS[action & 31, 1], SLOTS[action & 31, 2]
    return kind_in(hand, first) | kind_in(hand, second) << 8 | kind_in(hand, third) << 16


@inlined
def with_card(hand: Any, held: int, card: Any) -> Any:
    """Sort a card in among the `held`, without a branch, since its place cannot be predicted."""
    below = 0
    for slot in range(held):
        below += 8 * (kind_in(hand, slot) < card)
    lower = hand & (1 << below) - 1
    return lower | np.int64(card) << below | hand - lower << 8


@inlined
def is_full(kinds: Any) -> Any:
    """Six cards, as in every trick but the last."""
    return kind_in(kinds, HAND - 1) != 0


@kernel
def strength(first: Any, second: Any, third: Any) -> Any:
    """Orders plays of three kinds: a strike first, then the sum of ranks, then the highest trump."""
    is_strike = (first >> 1 == second >> 1) & (second >> 1 == third >> 1)
    total = (first >> 1) + (second >> 1) + (third >> 1)
    top_trump = max(max(first & 0 - (first & 1), second & 0 - (second & 1)), third & 0 - (third & 1)) >> 1
    return is_strike * STRIKE | total << SUM_SHIFT | top_trump


@kernel
def parts_of(strength: Any) -> tuple[Any, Any, Any]:
    """Whether it is a strike, the sum of its ranks, and its highest trump (0 for none)."""
    return strength >= STRIKE, (strength & (STRIKE - 1)) >> SUM_SHIFT, strength & TRUMP_BITS


@kernel
def play_strength(kinds: Any) -> Any:
    return strength(kind_in(kinds, 0), kind_in(kinds, 1), kind_in(kinds, 2))


@inlined
def action_strength(kinds: Any, action: int) -> Any:
    return play_strength(pick(kinds, action))


@inlined
def strengths_of(kinds: Any) -> Any:
    """`action_strength` for every action, as lanes."""
    return strength(lanes.unpack(kinds, _FIRSTS), lanes.unpack(kinds, _SECONDS), lanes.unpack(kinds, _THIRDS))


@inlined
def all_strengths(kinds: Any, out: np.ndarray) -> None:
    lanes.store(out, 0, strengths_of(kinds))


@kernel
def beats(defence: Any, attack: Any, rules: Rules) -> Any:
    """Whether a defence of this strength takes the trick."""
    return defence + rules.defender_takes_ties > attack


@inlined
def offer_of(kinds: Any) -> int:
    """The row of OFFERS that is the action mask of a sorted hand."""
    twins = 0
    for slot in range(HAND - 1):
        twins |= (kind_in(kinds, slot) == kind_in(kinds, slot + 1)) << slot
    return twins if is_full(kinds) else LAST_TRICK_OFFER


@inlined
def next_attacker(attacker: Any, winner: Any, lot: Any, rules: Rules) -> Any:
    rule = rules.next_attacker
    return (rule == WINNER) * winner + (rule == ALTERNATE) * (1 - attacker) + (rule == LOT) * lot


@inlined
def is_decided(tricks: Any, other_tricks: Any, rules: Rules) -> Any:
    return max(tricks, other_tricks) >= rules.tricks_to_stop or tricks + other_tricks == rules.tricks


@inlined
def final_reward(tricks: Any, other_tricks: Any) -> Any:
    return 1 * (tricks > other_tricks) - (tricks < other_tricks)


@inlined
def current_trick(game: State) -> Any:
    return np.int64(game.moves) >> 1


@inlined
def is_defending(game: State) -> Any:
    return game.moves & 1 == 1


@kernel
def laid_strength(game: State, seat: Any, trick: int, rules: Rules) -> Any:
    return play_strength(kinds_of(game.plays[seat & 1, trick], rules))


@helper
def deal(game: State, rules: Rules) -> None:
    """Shuffle, pick the trump and draw the lots, all from the game's key."""
    for rank in range(rules.ranks):
        for place in range(rules.suits):
            game.deck[rank * rules.suits + place] = make_card(rank + 1, place, rules)
    shuffle(game.deck, rules.ranks * rules.suits, game.key)
    game.trump = draw_below(game.key, TRUMP_DRAW, rules.suits)
    for trick in range(rules.tricks):
        game.attackers[trick] = draw_below(game.key, FIRST_LOT_DRAW + trick, 2)
    begin(game, rules)


@kernel
def begin(game: State, rules: Rules) -> None:
    """Start a game whose deck, trump and lots are in place."""
    game.moves = game.end = game.reward = 0
    game.player = game.attackers[0]
    for seat in range(2):
        game.tricks[seat] = hand = 0
        for slot in range(HAND):
            hand = with_card(hand, slot, game.deck[HAND * seat + slot])
        game.hands[seat] = hand
        for trick in range(rules.tricks):
            game.plays[seat, trick] = 0
    for rank in range(rules.ranks):
        game.shown[rank] = 0


@inlined
def is_lawful(game: State, action: int) -> Any:
    return (action == 0) | is_full(game.hands[game.player & 1])


@inlined
def move(game: State, action: int, rules: Rules) -> None:
    """Lay three cards for the player to move, and settle the trick if they were the defence."""
    seat, trick = np.int64(game.player & 1), current_trick(game)
    play = game.plays[seat, trick] = pick(game.hands[seat], action)
    game.hands[seat] = pick(game.hands[seat], ACTIONS - 1 - action)
    if is_defending(game):
        _settle(game, trick, 1 - seat, rules)
    else:
        game.player = 1 - seat
    game.moves += 1
    for slot in range(PLAY):
        kind = kind_in(kinds_of(play, rules), slot)
        game.shown[np.uint64((kind >> 1) - 1)] += 2 + (kind & 1)


@kernel
def trick_winner(game: State, trick: int, rules: Rules) -> Any:
    attacker = np.int64(game.attackers[trick])
    attack, defence = (laid_strength(game, attacker, trick, rules), laid_strength(game, 1 - attacker, trick, rules))
    return attacker ^ beats(defence, attack, rules)


@inlined
def _settle(game: State, trick: int, attacker: Any, rules: Rules) -> None:
    winner = trick_winner(game, trick, rules)
    game.tricks[0] += 1 - winner
    game.tricks[1] += winner
    top = 2 * HAND + 2 * PLAY * trick
    if top < rules.ranks * rules.suits:
        for seat in range(2):
            hand, first = game.hands[seat], top + PLAY * (seat != attacker)
            for index in range(PLAY):
                hand = with_card(hand, PLAY + index, game.deck[first + index])
            game.hands[seat] = hand
    if is_decided(game.tricks[0], game.tricks[1], rules):
        game.end = PLAYED_OUT
        game.reward = final_reward(game.tricks[0], game.tricks[1])
    else:
        game.player = next_attacker(attacker, winner, game.attackers[trick + 1], rules)
        game.attackers[trick + 1] = game.player


@kernel
def deal_rows(games: np.ndarray, rows: np.ndarray, advance: bool, plain_rules: Any) -> None:
    rules = Rules(*plain_rules)
    for row in rows:
        if advance:
            games[row].key = draw(games[row].key, NEXT_KEY_DRAW)
        deal(games[row], rules)


@kernel
def first_unlawful(games: np.ndarray, rows: np.ndarray, actions: np.ndarray) -> int:
    for index, row in enumerate(rows):
        if not games[row].end and not is_lawful(games[row], actions[index]):
            return index
    return -1


@kernel
def step_rows(games: np.ndarray, rows: np.ndarray, actions: np.ndarray, plain_rules: Any) -> int:
    """Make one move in each unfinished game. Returns how many were forfeited."""
    rules, forfeits = Rules(*plain_rules), 0
    for index, row in enumerate(rows):
        game = games[row]
        if game.end:
            continue
        if is_lawful(game, actions[index]):
            move(game, actions[index], rules)
        else:
            game.end, game.reward = FORFEIT, 2 * game.player - 1
            forfeits += 1
    return forfeits
