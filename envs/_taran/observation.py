"""Writes what a player sees, version 0, into the slices of `layout.py`. It is frozen.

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
    is_full,
    kinds_of,
    offer_of,
    rank_of,
    tally_of,
    trumps_in,
)
from taran_rl.envs._taran.layout import (
    ATTACK_AT,
    HAND_AT,
    PAIRS_AT,
    TRICKS_AT,
    TURN_AT,
    attacked_at,
    held_at,
    leader_at,
    opponent_attacked_at,
    plays_at,
    strengths_at,
    unseen_at,
)
from taran_rl.envs._taran.plays import strengths_of
from taran_rl.envs._taran.rules import (
    beats,
    current_trick,
    is_lawful,
    most_tricks_against,
    move,
    play_strength,
    plays_on_table,
    seat_after,
    side_tricks,
    strongest_seat,
)
from taran_rl.envs._taran.state import FORFEIT, MAX_TRICKS, PLAY, Rules, State, stock_after, with_known_seats

_HAND_SLOTS = (0, 1, 2, 3, 4, 5)
_PLAY_SLOTS = (0, 1, 2)
_LEFT_SLOTS, _RIGHT_SLOTS = _HAND_SLOTS[:-1], _HAND_SLOTS[1:]
_AT_ONCE = 8  # ranks or tricks; it divides the length of `shown`, and is less than that of the history
_FROM_ONE = tuple(range(1, _AT_ONCE + 1))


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
        game = games[np.uint64(row)]
        seat = seats[index] if len(seats) else game.player
        observe(game, as_int(seat), rules, observations[index], masks[index])


@kernel
def observe_brief_rows(
    games: np.ndarray,
    rows: np.ndarray,
    seats: np.ndarray,
    plain_rules: Any,
    observations: np.ndarray,
    masks: np.ndarray,
) -> None:
    """Only the first BRIEF_SIZE columns. A match of baselines needs no more, and so compiles no more."""
    for index, row in enumerate(rows):
        game, out = games[np.uint64(row)], observations[index]
        rules = with_known_seats(game, Rules(*plain_rules))
        seat = as_int(np.uint8(seats[index] if len(seats) else game.player))
        _, attack, leader = _observe_brief(game, seat, rules, out, masks[index])
        if rules.face_down:
            lanes.store(out, ATTACK_AT, _values(attack * (seat == leader), _PLAY_SLOTS, rules))


@kernel
def take_turn(games: np.ndarray, plain_rules: Any, observation: np.ndarray, mask: np.ndarray, action: int) -> int:
    """For `Game.turn_taker`. An unlawful action takes the usual way."""
    rules = Rules(*plain_rules)
    game = games[0]
    if action >= 0:
        if not is_lawful(game, action):
            return -1
        move(game, action, rules)
    observe(game, as_int(game.player), rules, observation, mask)
    standing = as_int(game.player) * (FORFEIT + 1) + as_int(game.end)
    for seat in range(len(game.tricks)):
        standing = standing * (MAX_TRICKS + 1) + as_int(game.tricks[seat])
    return standing


@inlined
def _observe_brief(game: State, seat: int, rules: Rules, out: np.ndarray, mask: np.ndarray) -> tuple[Kinds, Kinds, int]:
    """The mask, the hand and the attack, as if face up. Returns the last two, and the seat that laid the attack."""
    kinds = kinds_of(game.hands[seat], rules)
    offer = offer_of(kinds) if (game.player == seat) & (game.end == 0) else NO_OFFER
    lanes.store(mask, 0, lanes.load(OFFERS[offer], 0, ACTIONS))
    _write_hand(kinds, rules, out)

    laid = plays_on_table(game, rules)
    defending = laid > 0
    trick = defending * current_trick(game, rules)  # after the last trick there is no current one to read
    leader = ~game.player & 1 if rules.seats == 2 else strongest_seat(game, trick, laid, rules)
    attack = defending * kinds_of(game.plays[leader, trick], rules)
    lanes.store(out, ATTACK_AT, _values(attack, _PLAY_SLOTS, rules))
    return kinds, attack, leader


@inlined
def observe(game: State, seat: int, rules: Rules, out: np.ndarray, mask: np.ndarray) -> None:
    rules = with_known_seats(game, rules)
    seats = rules.seats
    seat = as_int(np.uint8(seat))
    to_move = (game.player == seat) & (game.end == 0)
    defending = plays_on_table(game, rules) > 0
    trick = defending * current_trick(game, rules)
    kinds, attack, leader = _observe_brief(game, seat, rules, out, mask)

    out[TURN_AT] = to_move & (not defending)
    out[TURN_AT + 1] = to_move & defending
    for place in range(seats):
        tricks = game.tricks[np.uint8(seat_after(seat, place, rules.seats))]
        out[TRICKS_AT + place] = np.float32(tricks) * np.float32(1 / rules.tricks)
    _write_plays(kinds, attack, to_move, rules, out)
    _write_counts(game, kinds, attack * (seat != leader), rules, out)
    begun = current_trick(game, rules) + (defending | (game.end == 0))
    _write_history(game, seat, begun, rules, out)
    if rules.face_down:
        _hide_attack(attack * (seat != leader), trick, rules, out)
    if seats > 2:
        _write_group(game, seat, begun, leader, rules, out)


@inlined
def _hide_attack(hidden: Kinds, trick: int, rules: Rules, out: np.ndarray) -> None:
    """Face down, only the attacker knows the attack until both plays are turned up. `hidden` is 0 for the attacker."""
    may_see = hidden == 0
    for at in (ATTACK_AT, plays_at(1, rules) + PLAY * trick):
        lanes.store(out, at, lanes.load(out, at, PLAY) * may_see)
    lanes.store(out, strengths_at(rules) + ACTIONS, lanes.of(EACH_ACTION) * 0)  # no play is known to win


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
    lanes.store(out, strengths_at(rules), lanes.where(strengths < STRIKE, plain, strikes))
    to_beat = play_strength(attack) + 2 * STRIKE * (attack == 0)
    lanes.store(out, strengths_at(rules) + ACTIONS, beats(strengths, to_beat, rules))


@inlined
def _write_counts(game: State, kinds: Kinds, face_down: Kinds, rules: Rules, out: np.ndarray) -> None:
    """The highest ranks go first, since they spill into the slices that follow. Write the history afterwards."""
    for low in range((rules.ranks - 1) // _AT_ONCE * _AT_ONCE, -1, -_AT_ONCE):
        own = _tallies(kinds, _HAND_SLOTS, low)
        seen = own + lanes.load(game.shown, low, _AT_ONCE)
        if rules.face_down:
            seen = seen - _tallies(face_down, _PLAY_SLOTS, low)
        lanes.store(out, held_at(rules) + low, min(cards_in(own), PLAY) * (1 / PLAY))
        lanes.store(out, unseen_at(rules) + low, (rules.suits - cards_in(seen)) * (1 / rules.suits))
        lanes.store(out, unseen_at(rules) + rules.ranks + low, 1 - trumps_in(seen))


@inlined
def _tallies(kinds: Kinds, slots: tuple[int, ...], low: int) -> Any:
    """Of some cards, for the lanes of the ranks above `low`. They are added up in one number, with four bits a rank."""
    cards = lanes.unpack(kinds, slots)
    places = rank_of(cards) - (low + 1)
    each = lanes.where(places & -_AT_ONCE, 0, tally_of(cards) << 4 * (places & _AT_ONCE - 1))
    return lanes.total(each) >> 4 * (lanes.of(_FROM_ONE) - 1) & 15


@inlined
def _write_history(game: State, seat: int, begun: int, rules: Rules, out: np.ndarray) -> None:
    for start in range(0, rules.tricks, _AT_ONCE):  # this spills into the plays, so they come second
        low = min(start, MAX_TRICKS - _AT_ONCE)
        attacked = (lanes.load(game.attackers, low, _AT_ONCE) == seat) & (lanes.of(_FROM_ONE) + low < begun + 1)
        lanes.store(out, attacked_at(rules) + low, attacked)
    for pair in range((rules.tricks + 1) >> 1):
        trick = np.uint64(min(2 * pair, rules.tricks - 2))  # an odd last trick pairs with the one before
        for place in range(rules.seats):
            plays = game.plays[np.uint8(seat_after(seat, place, rules.seats))]
            both = kinds_of(plays[trick] | as_int(plays[trick + np.uint64(1)]) << SLOT_BITS * PLAY, rules)
            lanes.store(out, plays_at(place, rules) + PLAY * as_int(trick), _values(both, _HAND_SLOTS, rules))


@inlined
def _write_group(game: State, seat: int, begun: int, leader: int, rules: Rules, out: np.ndarray) -> None:
    laid = plays_on_table(game, rules)
    out[leader_at(rules)] = (laid > 0) & (leader == seat)
    for place in range(1, rules.seats):
        other = seat_after(seat, place, rules.seats)
        at = opponent_attacked_at(place, rules)
        for trick in range(rules.tricks):
            out[at + trick] = (game.attackers[trick] == other) & (trick < begun)
        out[leader_at(rules) + place] = (laid > 0) & (leader == other)
        has_laid = game.plays[other, current_trick(game, rules)] != 0
        out[leader_at(rules) + rules.seats + place - 1] = (game.end == 0) & (not has_laid)


@kernel
def info_rows(games: np.ndarray, rows: np.ndarray, seats: np.ndarray, infos: np.ndarray) -> None:
    for index, row in enumerate(rows):
        game = games[row]
        seat = seats[index]
        for column, value in enumerate((game.tricks[seat], game.tricks[1 - seat], game.end)):
            infos[index, column] = value


@kernel
def group_info_rows(
    games: np.ndarray, rows: np.ndarray, seats: np.ndarray, plain_rules: Any, infos: np.ndarray
) -> None:
    rules = Rules(*plain_rules)
    for index, row in enumerate(rows):
        game = games[row]
        side = seats[index] % rules.sides
        own = as_int(game.tricks[seats[index]])
        against = most_tricks_against(game, side, rules)
        for column, value in enumerate((own, side_tricks(game, side, rules), against, as_int(game.end))):
            infos[index, column] = value


@kernel
def stock_rows(games: np.ndarray, plain_rules: Any, values: np.ndarray) -> None:
    rules = Rules(*plain_rules)
    cards = rules.ranks * rules.suits
    for row in range(len(games)):
        game = games[row]
        stock = game.deck[cards - stock_after(current_trick(game, rules), rules) : cards]
        for index in range(len(stock)):
            values[row, index] = kinds_of(stock[index], rules) / (2 * rules.ranks + 1)
