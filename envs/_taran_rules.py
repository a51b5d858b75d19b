"""The rules of Taran, as kernels. Every view, agent and solver plays by these.

A *card* is `rank << suit_bits | place`, where `place` counts the plain suits in order and is all
ones for the trump, so that cards sort by (rank, is trump, suit). A *kind* is `2 * rank + is trump`:
all that matters about a card. 0 is an empty slot in both. `kinds` is a sorted hand in one integer,
a byte a slot, which stays in a register.
"""

import itertools
from typing import Any, NamedTuple

import numpy as np

from taran_rl._common.kernel import inlined, kernel
from taran_rl.envs._random import FIRST_LOT_DRAW, NEXT_KEY_DRAW, TRUMP_DRAW, draw, draw_below, shuffle

HAND, PLAY, ACTIONS = 6, 3, 20
MIN_CARDS, MAX_CARDS, MAX_TRICKS = 12, 120, 20
WINNER, ALTERNATE, LOT = range(3)
PLAYED_OUT, FORFEIT = 1, 2
LAST_TRICK_OFFER, NO_OFFER = 32, 33
STRIKE, SUM_SHIFT, TRUMP_BITS = 1 << 16, 7, 127

# The slots that each action plays. It keeps those of action `19 - action`.
SLOTS = np.array(list(itertools.combinations(range(HAND), PLAY)), np.uint8)

STATE = np.dtype(
    [
        ("key", "u8"),
        ("moves", "u2"),
        ("player", "i1"),
        ("end", "u1"),
        ("reward", "i1"),  # player_0's
        ("trump", "u1"),
        ("tricks", "u1", 2),
        ("hands", "u1", (2, HAND)),
        ("attackers", "u1", MAX_TRICKS),  # tricks to come hold their lots
        ("plays", "u1", (2, MAX_TRICKS * PLAY)),  # by seat, in order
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


@inlined
def make_card(rank: int, place: int, rules: Rules) -> int:
    """`place` counts the plain suits from 0; the last place is the trump."""
    return rank << rules.suit_bits | ((1 << rules.suit_bits) - 1 if place == rules.suits - 1 else place)


@inlined
def kind_of(card: Any, rules: Rules) -> Any:
    trump_place = (1 << rules.suit_bits) - 1
    return 2 * (np.int64(card) >> rules.suit_bits) + (np.int64(card) & trump_place == trump_place)


@inlined
def card_of(kind: Any, rules: Rules) -> int:
    """Some card of this kind, for those who reason without suits."""
    return (kind >> 1) << rules.suit_bits | (kind & 1) * ((1 << rules.suit_bits) - 1)


@inlined
def kinds_of(hand: np.ndarray, rules: Rules) -> Any:
    kinds = 0
    for slot in range(HAND):
        kinds |= kind_of(hand[slot], rules) << 8 * slot
    return kinds


@inlined
def kind_in(kinds: Any, slot: Any) -> Any:
    return kinds >> 8 * slot & 255


@inlined
def is_full(kinds: Any) -> Any:
    """Six cards, as in every trick but the last."""
    return kind_in(kinds, HAND - 1) != 0


@inlined
def strength(first: Any, second: Any, third: Any) -> Any:
    """Orders plays of three kinds: a strike first, then the sum of ranks, then the highest trump."""
    is_strike = (first >> 1 == second >> 1) & (second >> 1 == third >> 1)
    total = (first >> 1) + (second >> 1) + (third >> 1)
    top_trump = max(first & -(first & 1), second & -(second & 1), third & -(third & 1)) >> 1
    return is_strike * STRIKE | total << SUM_SHIFT | top_trump


@inlined
def action_strength(kinds: Any, action: int) -> Any:
    slots = SLOTS[action]
    return strength(kind_in(kinds, slots[0]), kind_in(kinds, slots[1]), kind_in(kinds, slots[2]))


@inlined
def all_strengths(kinds: Any, out: np.ndarray) -> None:
    """`action_strength` for every action. These loops unroll, and then share their partial sums."""
    action = 0
    for first in range(HAND - 2):
        for second in range(first + 1, HAND - 1):
            for third in range(second + 1, HAND):
                out[action] = strength(kind_in(kinds, first), kind_in(kinds, second), kind_in(kinds, third))
                action += 1


@inlined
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
    if rules.next_attacker == WINNER:
        return np.int64(winner)
    return 1 - np.int64(attacker) if rules.next_attacker == ALTERNATE else np.int64(lot)


@inlined
def is_decided(tricks: Any, other_tricks: Any, rules: Rules) -> Any:
    return max(tricks, other_tricks) >= rules.tricks_to_stop or tricks + other_tricks == rules.tricks


@inlined
def final_reward(tricks: Any, other_tricks: Any) -> Any:
    return np.int64(tricks > other_tricks) - np.int64(tricks < other_tricks)


@inlined
def current_trick(game: State) -> Any:
    return np.int64(game.moves) >> 1


@inlined
def is_defending(game: State) -> Any:
    return game.moves & 1 == 1


@inlined
def laid_strength(game: State, seat: Any, trick: int, rules: Rules) -> Any:
    laid, at = game.plays[seat], PLAY * trick
    return strength(kind_of(laid[at], rules), kind_of(laid[at + 1], rules), kind_of(laid[at + 2], rules))


@inlined
def take_card(hand: np.ndarray, held: int, card: Any) -> None:
    """Sort a card in among the first `held`: by arithmetic, since a branch here cannot be predicted."""
    carried = np.int64(card)
    for slot in range(held):
        gap = np.int64(hand[slot]) - carried
        excess = gap & ~(gap >> 63)
        hand[slot] -= excess
        carried += excess
    hand[held] = carried


@kernel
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
        game.tricks[seat] = 0
        for slot in range(HAND):
            take_card(game.hands[seat], slot, game.deck[HAND * seat + slot])
        for index in range(PLAY * rules.tricks):
            game.plays[seat, index] = 0
    for rank in range(rules.ranks):
        game.shown[rank] = 0


@inlined
def is_lawful(game: State, action: int) -> Any:
    return game.hands[game.player, SLOTS[action, PLAY - 1]] != 0


@kernel
def move(game: State, action: int, rules: Rules) -> None:
    """Lay three cards for the player to move, and settle the trick if they were the defence."""
    seat, trick = np.int64(game.player), current_trick(game)
    hand = game.hands[seat]
    for index in range(PLAY):
        card = game.plays[seat, PLAY * trick + index] = hand[SLOTS[action, index]]
        kind = kind_of(card, rules)
        game.shown[(kind >> 1) - 1] += 2 + (kind & 1)
    for index in range(PLAY):
        hand[index] = hand[SLOTS[ACTIONS - 1 - action, index]]
    for index in range(PLAY, HAND):
        hand[index] = 0
    if is_defending(game):
        _settle(game, trick, 1 - seat, rules)
    else:
        game.player = 1 - seat
    game.moves += 1


@inlined
def trick_winner(game: State, trick: int, rules: Rules) -> Any:
    attacker = np.int64(game.attackers[trick])
    attack, defence = (laid_strength(game, attacker, trick, rules), laid_strength(game, 1 - attacker, trick, rules))
    return attacker ^ beats(defence, attack, rules)


@inlined
def _settle(game: State, trick: int, attacker: Any, rules: Rules) -> None:
    winner = trick_winner(game, trick, rules)
    game.tricks[winner] += 1
    top = 2 * HAND + 2 * PLAY * trick
    if top < rules.ranks * rules.suits:
        for index in range(PLAY):
            take_card(game.hands[attacker], PLAY + index, game.deck[top + index])
            take_card(game.hands[1 - attacker], PLAY + index, game.deck[top + PLAY + index])
    if is_decided(game.tricks[0], game.tricks[1], rules):
        game.end = PLAYED_OUT
        game.reward = final_reward(game.tricks[0], game.tricks[1])
    else:
        game.player = next_attacker(attacker, winner, game.attackers[trick + 1], rules)
        game.attackers[trick + 1] = game.player


@kernel
def deal_rows(games: np.ndarray, rows: np.ndarray, advance: bool, rules: Rules) -> None:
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
def step_rows(games: np.ndarray, rows: np.ndarray, actions: np.ndarray, rules: Rules) -> int:
    """Make one move in each unfinished game. Returns how many were forfeited."""
    forfeits = 0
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
