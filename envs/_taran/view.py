"""A Taran observation as readable cards, and cards as an action."""

import itertools
from collections.abc import Container, Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from taran_rl._common.errors import InputError, shown
from taran_rl.envs._core import make_game
from taran_rl.envs._taran.cards import SLOTS, Kind
from taran_rl.envs._taran.game import Taran, as_taran
from taran_rl.envs._taran.rules import beats, strength_of_cards
from taran_rl.envs._taran.state import HAND, MAX_CARDS, PLAY, Rules, stock_after


class Card(NamedTuple):
    """A card as a player needs it. Plain suits are all alike; a trump prints with a star."""

    rank: int
    trump: bool = False

    def __repr__(self) -> str:
        return f"{self.rank}{'*' if self.trump else ''}"


Cards = tuple[Card, ...]
_CARD_OF_KIND = [Card(kind // 2, bool(kind % 2)) for kind in range(2 * MAX_CARDS + 2)]
_EVERY_CARD = frozenset(_CARD_OF_KIND[2:])


class Trick(NamedTuple):
    """In a group, `theirs` is the strongest play of another side, and `won` is for the player's side."""

    mine: Cards
    theirs: Cards
    attacked: bool
    won: bool


class TrickPlays(NamedTuple):
    """All the plays of a trick. Seats are given by their place: 0 is the player, 1 the seat after it, and so on."""

    attacker: int
    plays: tuple[Cards, ...]  # by place; empty if not yet laid, or face down
    leader: int | None  # whose play is the strongest so far


@dataclass(frozen=True)
class View:
    """All that one player knows. Groups of cards are sorted, lowest first."""

    hand: Cards
    attack: Cards  # the strongest play on the table; empty if there is none to see
    tricks: int  # of the player's side
    opponent_tricks: int  # of the best other side
    history: tuple[Trick, ...]
    unseen: Cards  # the other hands and the stock, together
    stock: int
    _rules: Rules = field(repr=False)
    defending: bool = False  # whether the player is to move, and is not the attacker
    plays_by_trick: tuple[TrickPlays, ...] = ()  # each finished trick and, for the player to move, the one under way

    @property
    def out(self) -> Cards:
        """The cards of the finished tricks."""
        return tuple(
            sorted(card for trick in self.plays_by_trick[: len(self.history)] for play in trick.plays for card in play)
        )

    @property
    def plays(self) -> list[Cards]:
        """Every distinct play from the hand, in the order of the actions."""
        return list(dict.fromkeys(itertools.combinations(self.hand, PLAY)))

    def kept(self, play: Iterable[Card]) -> Cards:
        """The reserve that `play` leaves."""
        slots = SLOTS[action_for(self.hand, play)]
        return tuple(card for slot, card in enumerate(self.hand) if slot not in slots)

    def wins(self, play: Iterable[Card]) -> bool:
        """Whether `play` beats the attack on the table. False if there is none to see."""
        return bool(self.attack) and bool(beats(strength(play), strength(self.attack), self._rules))

    def __str__(self) -> str:
        unseen_attack = "against an attack face down" if self.defending else "no attack yet"
        turn = f"against {_spelt(self.attack)}" if self.attack else unseen_attack
        return f"hand {_spelt(self.hand)}, {turn}, tricks {self.tricks}-{self.opponent_tricks}, stock {self.stock}"


def strength(play: Iterable[Card]) -> int:
    """A number that is higher for the stronger of two plays. Only its order has meaning.

    No cards, such as the reserve of the last trick, have the lowest: 0.
    """
    if isinstance(play, tuple | list) and not play:
        return 0
    return int(strength_of_cards(*(int(2 * card.rank + card.trump) for card in _three_cards(play))))


def action_for(hand: Iterable[Card], play: Iterable[Card]) -> int:
    """The action that plays three cards, given in any order, from `hand`. The mask always offers it."""
    held = _sorted_cards(hand, range(PLAY, HAND + 1), "a hand is three to six Cards")
    wanted = _three_cards(play)
    for action, slots in enumerate(SLOTS.tolist()):
        if slots[-1] < len(held) and [held[slot] for slot in slots] == wanted:
            return action
    raise InputError(f"cannot play {_spelt(wanted)} from the hand {_spelt(held)}")


def read_observation(observation: Any, game: str = "taran", **rules: Any) -> View:
    """What one observation says: the flat array, or the dict of the PettingZoo views."""
    played = as_taran(make_game(game, rules), "read_observation")
    flat = observation.get("observation") if isinstance(observation, dict) else observation
    try:
        checked = played.check_observations([flat])[0]
    except InputError as error:
        raise InputError(f"expected one observation, of {played.observation_size} numbers: {error}") from None
    return view_of(played, checked)


def view_of(game: Taran, observation: np.ndarray) -> View:
    """`observation` has passed the gate."""
    rules = game.rules

    def whole(name: str, scale: int) -> list[int]:
        values = observation[game.slices[name]].tolist() if name in game.slices else []
        return [min(max(round(value * scale), 0), scale) for value in values]

    def kinds(name: str) -> list[Kind]:
        return whole(name, 2 * rules.ranks + 1)

    by_place = whole("tricks", rules.tricks)
    attacked = whole("attacked", 1) + whole("opponent_attacked", 1)
    laid = kinds("own_plays") + kinds("opponent_plays")
    done = sum(by_place)
    signs_of_a_trick = whole("turn", 1) + attacked[done :: rules.tricks] + laid[PLAY * done :: PLAY * rules.tricks]
    under_way = done < rules.tricks and any(signs_of_a_trick)
    plays_by_trick = tuple(
        _trick_plays(trick, attacked, laid, rules) for trick in range(min(done + under_way, rules.tricks))
    )
    if not all(len(play) == PLAY for trick in plays_by_trick[:done] for play in trick.plays):
        raise InputError("this observation counts a trick, and lacks its plays")
    if [sum(trick.leader == place for trick in plays_by_trick[:done]) for place in range(rules.seats)] != by_place:
        raise InputError(f"this observation's tricks do not follow from its plays under {game}; give its rules")
    unseen: list[Card] = []
    for rank, count, trumps in zip(itertools.count(1), whole("unseen", rules.suits), whole("unseen_trumps", 1)):
        unseen += [Card(rank)] * (count - trumps) + [Card(rank, True)] * trumps
    tricks, *others = (sum(by_place[side :: rules.sides]) for side in range(rules.sides))
    return View(
        hand=_cards(kinds("hand")),
        attack=_cards(kinds("attack")),
        tricks=tricks,
        opponent_tricks=max(others),
        history=tuple(_summary(trick, rules.sides) for trick in plays_by_trick[:done]),
        unseen=tuple(unseen),
        stock=stock_after(done, rules),
        _rules=rules,
        defending=bool(whole("turn", 1)[1]),
        plays_by_trick=plays_by_trick,
    )


def _trick_plays(trick: int, attacked: list[int], laid: list[Kind], rules: Rules) -> TrickPlays:
    """`attacked` and `laid` run place by place, and then trick by trick. For two, `attacked` has the player's alone."""
    flags = attacked[trick :: rules.tricks]
    attacker = flags.index(1) if 1 in flags else 1
    starts = (PLAY * (rules.tricks * place + trick) for place in range(rules.seats))
    plays = tuple(_cards(laid[start : start + PLAY]) for start in starts)
    leader = None
    for place in (*range(attacker, rules.seats), *range(attacker)):
        if plays[place] and (leader is None or beats(strength(plays[place]), strength(plays[leader]), rules)):
            leader = place
    return TrickPlays(attacker, plays, leader)


def _summary(trick: TrickPlays, sides: int) -> Trick:
    theirs = [play for place, play in enumerate(trick.plays) if place % sides]
    strongest = max(theirs, key=strength) if len(theirs) > 1 else theirs[0]
    return Trick(trick.plays[0], strongest, trick.attacker == 0, trick.leader is not None and trick.leader % sides == 0)


def _cards(kinds: Iterable[Kind]) -> Cards:
    return tuple(_CARD_OF_KIND[kind] for kind in kinds if kind)


def _three_cards(play: Any) -> list[Card]:
    return _sorted_cards(play, (PLAY,), "a play is three Cards")


def _sorted_cards(given: Any, counts: Container[int], expected: str) -> list[Card]:
    try:
        cards = sorted(given)
        sound = len(cards) in counts and all(card in _EVERY_CARD for card in cards)
    except (TypeError, ValueError):
        sound = False
    if not sound:
        raise InputError(f"{expected}, not {shown(given)}")
    return [Card(*card) for card in cards]


def _spelt(cards: Iterable[Card]) -> str:
    return " ".join(map(repr, cards))
