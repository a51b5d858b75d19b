"""A Taran observation as readable cards, and cards as an action."""

import itertools
from collections.abc import Container, Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from taran_rl._common.errors import InputError, shown
from taran_rl.envs._core import make_game
from taran_rl.envs._taran.cards import SLOTS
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
    mine: Cards
    theirs: Cards
    attacked: bool
    won: bool


@dataclass(frozen=True)
class View:
    """All that one player knows. Groups of cards are sorted, lowest first."""

    hand: Cards
    attack: Cards  # empty until the attacker has played
    tricks: int
    opponent_tricks: int
    history: tuple[Trick, ...]
    unseen: Cards  # the opponent's hand and the stock, together
    stock: int
    _rules: Rules = field(repr=False)

    @property
    def out(self) -> Cards:
        """The cards of the finished tricks."""
        return tuple(sorted(card for trick in self.history for card in trick.mine + trick.theirs))

    @property
    def plays(self) -> list[Cards]:
        """Every distinct play from the hand, in the order of the actions."""
        return list(dict.fromkeys(itertools.combinations(self.hand, PLAY)))

    def kept(self, play: Iterable[Card]) -> Cards:
        """The reserve that `play` leaves."""
        slots = SLOTS[action_for(self.hand, play)]
        return tuple(card for slot, card in enumerate(self.hand) if slot not in slots)

    def wins(self, play: Iterable[Card]) -> bool:
        """Whether `play` takes the trick from the attack on the table. False if there is none."""
        return bool(self.attack) and bool(beats(strength(play), strength(self.attack), self._rules))

    def __str__(self) -> str:
        turn = f"against {_spelt(self.attack)}" if self.attack else "no attack yet"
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
        return [min(max(round(value * scale), 0), scale) for value in observation[game.slices[name]].tolist()]

    def cards(name: str) -> Cards:
        return tuple(_CARD_OF_KIND[kind] for kind in whole(name, 2 * rules.ranks + 1) if kind)

    tricks, opponent_tricks = whole("tricks", rules.tricks)
    own, other = cards("own_plays"), cards("opponent_plays")
    history = []
    for trick, attacked in enumerate(whole("attacked", 1)[: tricks + opponent_tricks]):
        mine = own[PLAY * trick : PLAY * (trick + 1)]
        theirs = other[PLAY * trick : PLAY * (trick + 1)]
        if len(mine) != PLAY or len(theirs) != PLAY:
            raise InputError(f"this observation counts a trick {trick + 1}, and lacks its plays")
        attack, defence = (mine, theirs) if attacked else (theirs, mine)
        beaten = beats(strength(defence), strength(attack), rules)
        history.append(Trick(mine, theirs, bool(attacked), beaten != bool(attacked)))
    if sum(trick.won for trick in history) != tricks:
        raise InputError(f"this observation's tricks do not follow from its plays under {game}; give its rules")
    unseen: list[Card] = []
    for rank, count, trumps in zip(itertools.count(1), whole("unseen", rules.suits), whole("unseen_trumps", 1)):
        unseen += [Card(rank)] * (count - trumps) + [Card(rank, True)] * trumps
    stock = stock_after(len(history), rules)
    return View(cards("hand"), cards("attack"), tricks, opponent_tricks, tuple(history), tuple(unseen), stock, rules)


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
