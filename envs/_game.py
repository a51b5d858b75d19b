"""What the views need from a game. A game holds its options; the states are arrays that callers own."""

import abc
import itertools
import warnings
from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np
from gymnasium import spaces

from taran_rl._common.errors import InputError, check_choice, check_keys, shown
from taran_rl.envs._scene import Scene

Deal = Mapping[str, Any]
MOVERS = np.empty(0, np.int8)  # as `seats`: the player to move, in each game
ON_ILLEGAL = ("forfeit", "raise")


class Game(abc.ABC):
    """States are records with at least `key`, `moves`, `player`, `end` and `reward` (player_0's).

    Methods work on the `rows` (int64) of an array of states; `seats` (int8) and `actions` (int64)
    have one entry a row.
    """

    family: ClassVar[str]
    dtype: ClassVar[np.dtype]
    info_keys: ClassVar[tuple[str, ...]]
    deal_keys: ClassVar[tuple[str, ...]]
    # The options that fix the shape and meaning of observations and actions.
    shape_options: ClassVar[tuple[str, ...]]
    # How many leading columns of an observation the baselines read, if not all.
    glance: ClassVar[int | None] = None

    def __init__(self, name: str, options: dict[str, Any], actions: int, sizes: Mapping[str, int]) -> None:
        self.name, self.options, self.actions = name, options, actions
        stops = itertools.accumulate(sizes.values())
        self.slices = {key: slice(stop - sizes[key], stop) for key, stop in zip(sizes, stops, strict=True)}
        self.observation_size = sum(sizes.values())

    def __str__(self) -> str:
        return f"{self.name} ({', '.join(f'{key}={value}' for key, value in self.options.items())})"

    def describe(self) -> dict[str, Any]:
        """The keys by which stored files name a game."""
        return {"game": self.name, "rules": dict(self.options)}

    def fits(self, other: "Game") -> bool:
        """Whether an agent made for one game can read the other."""
        return self.family == other.family and all(self.options[k] == other.options[k] for k in self.shape_options)

    def same_rules(self, other: "Game") -> bool:
        return self.family == other.family and self.options == other.options

    def observation_space(self) -> spaces.Box:
        return spaces.Box(0.0, 1.0, (self.observation_size,), np.float32)

    def start(self, keys: np.ndarray) -> np.ndarray:
        """A new game for each key."""
        states = np.zeros(len(keys), self.dtype)
        states["key"] = keys
        self.deal(states, np.arange(len(keys)), advance=False)
        return states

    def fix_deal(self, states: np.ndarray, row: int, deal: Deal) -> None:
        """Restart a game from `deal`; what that leaves out stays as it was drawn."""
        if not isinstance(deal, Mapping):
            raise InputError(f"a deal is a dict with any of {', '.join(self.deal_keys)}, not {shown(deal)}")
        check_keys("deal key", deal, self.deal_keys)
        if deal:
            self._set_deal(states[row], {**self.read_deal(states[row]), **deal})

    def observe(
        self, states: np.ndarray, rows: np.ndarray, seats: np.ndarray = MOVERS, width: int | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """Fresh observations [N, D] and masks [N, A]. A `width` of `glance` gives only the first columns."""
        observations = np.empty((len(rows), width or self.observation_size), np.float32)
        masks = np.empty((len(rows), self.actions), np.int8)
        self._observe_into(states, rows, seats, observations, masks)
        return observations, masks

    def infos(self, states: np.ndarray, rows: np.ndarray, seats: np.ndarray) -> np.ndarray:
        """[N, len(info_keys)]"""
        infos = np.empty((len(rows), len(self.info_keys)), np.int64)
        self._infos_into(states, rows, seats, infos)
        return infos

    def check_action(self, action: Any) -> int:
        if type(action) is not int:
            array = np.asarray(action)
            if array.shape != () or array.dtype.kind not in "iu":
                raise self._outside_space(action)
            action = int(array)
        if not 0 <= action < self.actions:
            raise self._outside_space(action)
        return action

    def check_actions(self, actions: Any, count: int) -> np.ndarray:
        array = np.asarray(actions)
        if array.shape != (count,) or array.dtype.kind not in "iu":
            raise InputError(f"expected {count} integer actions, not {array.dtype} with shape {array.shape}")
        checked = np.ascontiguousarray(array, np.int64)
        if checked.view(np.uint64).max() >= self.actions:  # negative numbers wrap round to huge ones
            raise self._outside_space(array[(array < 0) | (array >= self.actions)][0].item())
        return checked

    def _outside_space(self, action: Any) -> InputError:
        return InputError(f"action {shown(action)} is outside the action space, 0 to {self.actions - 1}")

    def step(self, states: np.ndarray, rows: np.ndarray, actions: np.ndarray, on_illegal: str = "raise") -> None:
        """Make one move in each unfinished game. The actions must lie in the action space."""
        if on_illegal == "raise" and (index := self._first_unlawful(states, rows, actions)) >= 0:
            where = f" in game {rows[index]}" if len(states) > 1 else ""
            raise InputError(f"action {actions[index]}{where} names an empty slot; the last trick takes action 0")
        if self._move(states, rows, actions):
            warnings.warn("an action named an empty slot and forfeited the game; follow the mask", stacklevel=3)

    def _first_unlawful(self, states: np.ndarray, rows: np.ndarray, actions: np.ndarray) -> int:
        return -1

    def full_state(self, states: np.ndarray) -> np.ndarray:
        """Everything about the first game, hidden cards too, in [0, 1]."""
        both = self.observe(states, np.zeros(2, np.int64), np.arange(2, dtype=np.int8))[0]
        return np.concatenate([both.ravel(), self._hidden(states[0])], dtype=np.float32)

    @abc.abstractmethod
    def deal(self, states: np.ndarray, rows: np.ndarray, advance: bool = True) -> None:
        """Deal from each game's key, after moving on to its next key if `advance`."""

    @abc.abstractmethod
    def read_deal(self, state: Any) -> dict[str, Any]:
        """The deal of a game that has not begun, as `fix_deal` takes it."""

    @abc.abstractmethod
    def _observe_into(
        self, states: np.ndarray, rows: np.ndarray, seats: np.ndarray, observations: np.ndarray, masks: np.ndarray
    ) -> None: ...

    @abc.abstractmethod
    def scene(self, state: Any, seat: int, reveal: bool = False) -> Scene:
        """What `seat` sees on the table; with `reveal`, the other hand too."""

    @abc.abstractmethod
    def _set_deal(self, state: Any, deal: Deal) -> None: ...

    @abc.abstractmethod
    def _move(self, states: np.ndarray, rows: np.ndarray, actions: np.ndarray) -> int:
        """Returns the number of forfeits."""

    @abc.abstractmethod
    def _infos_into(self, states: np.ndarray, rows: np.ndarray, seats: np.ndarray, infos: np.ndarray) -> None: ...

    @abc.abstractmethod
    def _hidden(self, state: Any) -> np.ndarray:
        """What neither player sees, with a fixed length."""


def check_on_illegal(on_illegal: Any) -> str:
    return check_choice("on_illegal", on_illegal, ON_ILLEGAL)


def check_deck(deck: Any, ranks: range, suits: int) -> list[tuple[int, int]]:
    """A whole deck as (rank, suit) pairs, each card once."""
    try:
        cards = np.asarray(deck)
    except ValueError:
        cards = np.empty(0)
    if cards.ndim != 2 or cards.shape[1] != 2 or cards.dtype.kind not in "iu":
        raise InputError(f"a deck is a list of (rank, suit) pairs of whole numbers, not {shown(deck)}")
    left = set(itertools.product(ranks, range(suits)))
    pairs = [(rank, suit) for rank, suit in cards.tolist()]
    for card in pairs:
        if card[0] not in ranks or not 0 <= card[1] < suits:
            raise InputError(
                f"the deck has no card {card}: ranks run from {ranks[0]} to {ranks[-1]}, suits from 0 to {suits - 1}"
            )
        if card not in left:
            missing = sorted(left - set(pairs))
            raise InputError(
                f"card {card} is repeated in the deck" + (f", and {missing[0]} is missing" if missing else "")
            )
        left.remove(card)
    if left:
        raise InputError(f"card {min(left)} is missing from the deck, which must hold all {len(ranks) * suits}")
    return pairs
