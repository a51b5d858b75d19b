"""A Taran observation as readable cards and as text, and cards as an action."""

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
from taran_rl.envs._taran.text import Card, Cards, read_cards, rules_in_words, spelt

_CARD_OF_KIND = [Card(kind // 2, bool(kind % 2)) for kind in range(2 * MAX_CARDS + 2)]
_EVERY_CARD = frozenset(_CARD_OF_KIND[2:])


class Trick(NamedTuple):
    """A finished trick, as one player sees it.

    In a group, `theirs` is the strongest play of another side, and `won` is for the player's side.
    """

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
    _to_move: bool = field(default=False, repr=False)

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

    def kept(self, play: Iterable[Card] | str) -> Cards:
        """The reserve that `play` leaves."""
        slots = SLOTS[action_for(self.hand, play)]
        return tuple(card for slot, card in enumerate(self.hand) if slot not in slots)

    def wins(self, play: Iterable[Card] | str) -> bool:
        """Whether `play` beats the attack on the table. False if there is none to see."""
        return bool(self.attack) and bool(beats(strength(play), strength(self.attack), self._rules))

    def describe(self, rules: bool = False) -> str:
        """The whole view in plain words, for a person or a language model. With `rules`, those come first."""
        parts = [_past(self), _cards_known(self), _present(self)]
        return "\n\n".join("\n".join(part) for part in ([rules_in_words(self._rules)] if rules else []) + parts)

    def __str__(self) -> str:
        unseen_attack = "against an attack face down" if self.defending else "no attack yet"
        turn = f"against {spelt(self.attack)}" if self.attack else unseen_attack
        return f"hand {spelt(self.hand)}, {turn}, tricks {self.tricks}-{self.opponent_tricks}, stock {self.stock}"


def strength(play: Iterable[Card] | str) -> int:
    """A number that is higher for the stronger of two plays. Only its order has meaning.

    No cards, such as the reserve of the last trick, have the lowest: 0.
    """
    if isinstance(play, tuple | list) and not play:
        return 0
    ranks, trump_ranks = zip(
        *((int(card.rank), int(card.rank * card.trump)) for card in _three_cards(play)), strict=True
    )
    return int(strength_of_cards(ranks, trump_ranks))


def action_for(hand: Iterable[Card] | str, play: Iterable[Card] | str) -> int:
    """The action that plays three cards, given in any order, from `hand`. The mask always offers it.

    Either may be typed, as in "4 4 5*".
    """
    held = _sorted_cards(hand, range(PLAY, HAND + 1), "a hand is three to six Cards")
    wanted = _three_cards(play)
    for action, slots in enumerate(SLOTS.tolist()):
        if slots[-1] < len(held) and [held[slot] for slot in slots] == wanted:
            return action
    raise InputError(f"cannot play {spelt(wanted)} from the hand {spelt(held)}")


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
        _to_move=any(whole("turn", 1)),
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


def _who(place: int, rules: Rules) -> str:
    if place == 0 or rules.seats == 2:
        return "your opponent" if place else "you"
    return f"{'opponent' if place % rules.sides else 'partner'} {place}"


def _laid(trick: TrickPlays, rules: Rules) -> str:
    """The plays that can be seen, in the order laid."""
    places = ((trick.attacker + turn) % rules.seats for turn in range(rules.seats))
    return "; ".join(
        f"{_who(place, rules)} {'attacked with' if place == trick.attacker else 'laid'} {spelt(trick.plays[place])}"
        for place in places
        if trick.plays[place]
    )


def _past(view: View) -> list[str]:
    rules = view._rules
    lines = ["The other players are numbered by how many seats after you they sit."] if rules.seats > 2 else []
    finished = view.plays_by_trick[: len(view.history)]
    for number, trick in enumerate(finished, 1):
        lines.append(f"Trick {number}: {_laid(trick, rules)}. It went to {_who(trick.leader or 0, rules)}.")
    if rules.sides < rules.seats:
        counts = [f"your side: {view.tricks}", f"the other side: {view.opponent_tricks}"]
    else:
        winners = [trick.leader for trick in finished]
        counts = [f"{_who(place, rules)}: {winners.count(place)}" for place in range(rules.seats)]
    return [*lines, f"Tricks played: {len(finished)} of {rules.tricks}. Won by {', '.join(counts)}."]


def _cards_known(view: View) -> list[str]:
    return [
        f"Cards out: {spelt(view.out) or 'none'}",
        f"Cards that you have not seen, {view.stock} of them in the stock: {spelt(view.unseen) or 'none'}",
        f"Your hand (a star marks a trump): {spelt(view.hand) or 'empty'}",
    ]


def _present(view: View) -> list[str]:
    rules = view._rules
    trick = view.plays_by_trick[-1] if len(view.plays_by_trick) > len(view.history) else None
    lines = []
    if trick and trick.leader is not None:
        leader = f" The strongest play so far was laid by {_who(trick.leader, rules)}." if rules.seats > 2 else ""
        lines.append(f"On the table: {_laid(trick, rules)}.{leader}")
    elif view.defending:
        lines.append("On the table: your opponent attacked with three cards face down.")
    if not (trick and view._to_move):
        return [*lines, "The game is over." if _is_decided(view) else "It is not your move."]
    if rules.seats > 2:
        later = [_who(place, rules) for place in range(1, trick.attacker or rules.seats)]
        lines.append(f"Still to lay after you: {', '.join(later) or 'nobody'}.")
    lines.append(f"You {'defend' if view.defending else 'attack'}. Choose one of these plays:")
    return lines + [_offer(view, play) for play in view.plays]


def _is_decided(view: View) -> bool:
    rules = view._rules
    winners = [(trick.leader or 0) % rules.sides for trick in view.plays_by_trick[: len(view.history)]]
    *_, second, first = sorted(map(winners.count, range(rules.sides)))
    left = rules.tricks - len(winners)
    return not left or bool(rules.stops_early and first - second > left)


def _offer(view: View, play: Cards) -> str:
    ranks = [card.rank for card in play]
    notes = ["a strike" if len(set(ranks)) == 1 else f"sum {sum(ranks)}"]
    if view.attack:
        notes.append(f"{'beats' if view.wins(play) else 'loses to'} {spelt(view.attack)}")
    return f"  {spelt(play)} ({', '.join(notes)}, keeps {spelt(view.kept(play)) or 'nothing'})"


def _cards(kinds: Iterable[Kind]) -> Cards:
    return tuple(_CARD_OF_KIND[kind] for kind in kinds if kind)


def _three_cards(play: Any) -> list[Card]:
    return _sorted_cards(play, (PLAY,), "a play is three Cards")


def _sorted_cards(given: Any, counts: Container[int], expected: str) -> list[Card]:
    typed = read_cards(given) if isinstance(given, str) else given
    try:
        cards = sorted(typed)
        sound = len(cards) in counts and all(card in _EVERY_CARD for card in cards)
    except (TypeError, ValueError):
        sound = False
    if not sound:
        raise InputError(f"{expected}, not {shown(given)}")
    return [Card(*card) for card in cards]
