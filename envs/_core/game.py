"""Defines `Game`, through which the adapters step any game. It holds only options: callers own the states."""

import abc
import copy
import functools
import itertools
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, ClassVar

import numpy as np
from gymnasium import spaces

from taran_rl._common import metering
from taran_rl._common.compiling import inlined, kernel
from taran_rl._common.errors import InputError, check_choice, check_int, shown
from taran_rl._common.threads import MAX_THREADS, map_row_chunks
from taran_rl.envs._core.array_checks import checked_observations
from taran_rl.envs._core.deals import Deal, check_deal_keys
from taran_rl.envs._core.options import Option, Setup
from taran_rl.envs._core.scene import Scene, seat_name
from taran_rl.envs._core.traits import Traits

PLAYERS_TO_MOVE = np.empty(0, np.int8)  # an empty `seats` means the player to move in each game
FORFEIT = 2  # a game's `end`, after an unlawful action
_FULL_STATES_PER_CHUNK = 256
_DEALS_PER_THREAD = 4096  # a deal takes about twice as long as an observation


def state_fields(seats: int) -> list[tuple[Any, ...]]:
    """Return the NumPy fields with which every game's state record begins."""
    return [
        ("key", "u8"),  # all that is random in the game is drawn from it
        ("moves", "u2"),
        ("player", "i1"),  # the seat to move
        ("end", "u1"),  # 0 until the game is over, and then why
        ("rewards", "f8", (seats,)),  # by seat, and 0 until the end
    ]


class Game(abc.ABC):
    """The rules of a game in which each seat moves at least once. A state is a record that begins with `state_fields`.

    Methods work in place on the `rows` (int64) of an array of states. `seats` (int8) and `actions` (int64) have one
    entry for each row.
    """

    family: ClassVar[str]  # games of one family differ only in their options
    option_table: ClassVar[tuple[Option, ...]] = ()
    info_keys: ClassVar[tuple[str, ...]]
    deal_keys: ClassVar[tuple[str, ...]]
    dtype: np.dtype
    # The baselines read only this many leading columns of an observation. None means all of them.
    brief_size: int | None = None
    unlawful = "is masked"  # what messages say of an unlawful action
    threads = 1  # for dealing, stepping and observing many games

    def __init__(self, setup: Setup, traits: Traits, actions: int, sizes: Mapping[str, int]) -> None:
        """`sizes` gives the length of each named slice of the observation, in order."""
        self.name, self.options, self.stored_rules = setup
        self.traits = traits
        self.actions = actions
        self.seat_names = tuple(map(seat_name, range(traits.seats)))
        stops = itertools.accumulate(sizes.values())
        self.slices = {key: slice(stop - sizes[key], stop) for key, stop in zip(sizes, stops, strict=True)}
        self.observation_size = sum(sizes.values())

    def __str__(self) -> str:
        return f"{self.name} ({_format_options(self.stored_rules, self.stored_rules)})"

    def describe(self) -> dict[str, Any]:
        """Return the name and rule options by which stored files identify this game."""
        return {"game": self.name, "rules": dict(self.stored_rules)}

    def is_compatible_with(self, other: "Game") -> bool:
        """Return whether an agent made for this game can play the other."""
        return self.family == other.family and self._options_that_shape_agents() == other._options_that_shape_agents()

    def incompatibility(self, other: "Game") -> str:
        """Return a message on why an agent made for this game cannot play the other, and what to choose instead."""
        own, others = self._options_that_shape_agents(), other._options_that_shape_agents()
        if self.family == other.family:
            differing = [key for key in own if own[key] != others[key]]
            reason = f"it needs {_format_options(own, differing)}, not {_format_options(others, differing)}"
        elif self.traits.seats != other.traits.seats:
            reason = f"it needs {self.traits.seats} players, not {other.traits.seats}"
        else:
            reason = "it needs the observations of that game"
        return f"{reason}; choose the game {self.name}" + (f" with {_format_options(own, own)}" if own else "")

    def _options_that_shape_agents(self) -> dict[str, Any]:
        return {option.name: self.options[option.name] for option in self.option_table if option.shapes_agents}

    def same_rules(self, other: "Game") -> bool:
        return self.family == other.family and self.options == other.options

    def refusal(self, tool: str, reason: str) -> InputError:
        """Return the error by which a tool says that it cannot handle this game."""
        return InputError(f"{tool} cannot handle the game {self.name}: {reason}")

    def require_partners(self) -> None:
        """Raise an error unless the game has partners. Call this when a user has given a `partner`."""
        if not self.traits.has_partners:
            raise InputError(
                f"nobody has a partner in {self}; leave that out, or choose the game group with partners=True "
                "and players=4 or 6"
            )

    def observation_space(self) -> spaces.Box:
        return spaces.Box(0.0, 1.0, (self.observation_size,), np.float32)

    def start(self, keys: np.ndarray) -> np.ndarray:
        """Return an array of states, with a new game dealt from each random key."""
        states = np.zeros(len(keys), self.dtype)
        states["key"] = keys
        self.deal(states, np.arange(len(keys)), advance=False)
        return states

    def with_threads(self, threads: Any) -> "Game":
        """Return a copy that shares its rows among this many threads. No result depends on the number."""
        other = copy.copy(self)
        other.threads = check_int("threads", threads, 1, MAX_THREADS)
        return other

    def deal_next(self, states: np.ndarray, rows: np.ndarray) -> None:
        """Deal the next game in each of the rows, as `deal` does, but sharing them among the threads."""
        map_row_chunks(functools.partial(self.deal, states), self.threads, rows, least=_DEALS_PER_THREAD)

    def fix_deal(self, states: np.ndarray, row: int, deal: Deal) -> None:
        """Restart one game from a user's `deal`. Whatever that leaves out stays as it was drawn."""
        check_deal_keys(deal, self.deal_keys)
        if deal:
            self._set_deal(states[row], {**self.read_deal(states[row]), **deal})

    def observe(
        self, states: np.ndarray, rows: np.ndarray, seats: np.ndarray = PLAYERS_TO_MOVE, width: int | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return new observations [N, D] and masks [N, A]. A `width` of `brief_size` gives only the first columns."""
        observations = np.empty((len(rows), width or self.observation_size), np.float32)
        masks = np.empty((len(rows), self.actions), np.int8)
        if self.threads == 1:
            self._observe_into(states, rows, seats, observations, masks)
        else:  # `PLAYERS_TO_MOVE` is empty, and so is each thread's slice of it
            map_row_chunks(
                functools.partial(self._observe_into, states), self.threads, rows, seats, observations, masks
            )
        return observations, masks

    def infos(self, states: np.ndarray, rows: np.ndarray, seats: np.ndarray) -> np.ndarray:
        """Return each seat's info values, as [N, len(info_keys)]."""
        infos = np.empty((len(rows), len(self.info_keys)), np.int64)
        self._infos_into(states, rows, seats, infos)
        return infos

    def check_observations(self, observations: Any) -> np.ndarray:
        """Return users' observations as a checked array [N, D]. No kernel may read any that skipped this."""
        return checked_observations(observations, self.observation_size, self.name)

    def check_action(self, action: Any) -> int:
        if isinstance(action, np.integer):
            action = int(action)
        elif type(action) is not int:
            array = _as_array(action)
            if array.shape != () or array.dtype.kind not in "iu":
                raise self._outside_space(action)
            action = int(array)
        if not 0 <= action < self.actions:
            raise self._outside_space(action)
        return action

    def check_actions(self, actions: Any, count: int) -> np.ndarray:
        array = _as_array(actions).copy()  # another thread may write to the caller's, once it has been checked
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
        actions = self.actions_to_play(states, rows, actions, on_illegal)
        if metering.is_on:
            metering.count_steps(np.count_nonzero(states["end"][rows] == 0))
        if self.threads == 1:
            forfeits = self.move_or_forfeit(states, rows, actions)
        else:
            forfeits = sum(map_row_chunks(functools.partial(self.move_or_forfeit, states), self.threads, rows, actions))
        if forfeits:
            self.warn_of_forfeit()

    def warn_of_forfeit(self) -> None:
        advice = 'follow the mask, or pass on_illegal="correct" to have a forced move played for you'
        warnings.warn(f"a game was forfeited by an action that {self.unlawful}; {advice}", stacklevel=4)

    def actions_to_play(self, states: np.ndarray, rows: np.ndarray, actions: np.ndarray, on_illegal: str) -> np.ndarray:
        """Apply `on_illegal`: raise at an unlawful action, replace it by a forced move, or leave it to forfeit."""
        if on_illegal == "raise" and (index := self._first_unlawful(states, rows, actions)) >= 0:
            where = f" in game {rows[index]}" if len(states) > 1 else ""
            raise InputError(f"action {actions[index]}{where} {self.unlawful}")
        if on_illegal == "correct":
            _, masks = self.observe(states, rows, width=self.brief_size)
            return np.where(masks.sum(axis=1) == 1, masks.argmax(axis=1), actions)
        return actions

    def move_and_hold(
        self, states: np.ndarray, actions: np.ndarray, rewards: np.ndarray, finished: np.ndarray, players: np.ndarray
    ) -> int:
        """Move in every game, fill `rewards`, `finished` and `players`, and return the number of forfeits.

        A finished game stays finished, and pays its rewards only once.
        """
        was_finished = states["end"] != 0
        forfeits = self.move_or_forfeit(states, np.arange(len(states)), actions)
        _read_results(states, rewards, finished, players)
        rewards[was_finished] = 0
        return forfeits

    def move_and_redeal(
        self, states: np.ndarray, actions: np.ndarray, rewards: np.ndarray, finished: np.ndarray, players: np.ndarray
    ) -> int:
        """Do as `move_and_hold`, but deal each finished game anew. A subclass may do it all in one kernel."""
        forfeits = self.move_or_forfeit(states, np.arange(len(states)), actions)
        _read_results(states, rewards, finished, players)
        if len(ended := finished.nonzero()[0]):
            self.deal(states, ended)
            players[ended] = states["player"][ended]
        return forfeits

    def turn_taker(self, states: np.ndarray, observation: np.ndarray, mask: np.ndarray) -> Callable[[int], int]:
        """Return a fast path for a single game: a function that plays an action, and fills `observation` and `mask`.

        The action -1 only observes. The function returns a status code, which differs whenever the player to move or
        any seat's info does. Or it returns -1, having done nothing, and the caller must use `step` and `observe`.
        """
        return lambda action: -1

    def move_or_forfeit(self, states: np.ndarray, rows: np.ndarray, actions: np.ndarray) -> int:
        """Do as `move`, but a masked action loses for its player's side. Return the number of such forfeits.

        A game may override this and `_first_unlawful` with its own test, which saves an observation at each move.
        """
        forfeited = rows[self._are_masked(states, rows, actions)]
        sides = self.traits.sides
        shares = (np.arange(self.traits.seats) % sides != states["player"][forfeited, None] % sides) / (sides - 1)
        self.rewards(states)[forfeited] = self.traits.rewards(shares)
        states["end"][forfeited] = FORFEIT
        self.move(states, rows, actions)
        return len(forfeited)

    def _first_unlawful(self, states: np.ndarray, rows: np.ndarray, actions: np.ndarray) -> int:
        """Return the index of the first unlawful action, or -1 if there is none."""
        masked = self._are_masked(states, rows, actions)
        return int(masked.argmax()) if masked.any() else -1

    def _are_masked(self, states: np.ndarray, rows: np.ndarray, actions: np.ndarray) -> np.ndarray:
        _, masks = self.observe(states, rows)
        return (masks[np.arange(len(rows)), actions] == 0) & (states["end"][rows] == 0)

    def rewards(self, states: np.ndarray) -> np.ndarray:
        """Return the final rewards [N, seats]. They share their memory with the states."""
        return states["rewards"][..., : self.traits.seats]

    def tricks(self, states: np.ndarray) -> np.ndarray:
        """Return how many tricks each side has won, as [N, sides]."""
        raise self.refusal("counting tricks", "it has none")

    def first_attackers(self, states: np.ndarray) -> np.ndarray:
        """Return the seat that attacked in each game's first trick."""
        raise self.refusal("finding the attacker", "it has no tricks")

    @property
    def state_size(self) -> int:
        """The length of a row of `full_states`."""
        return self.full_states(self.start(np.zeros(1, np.uint64))).shape[1]

    def full_states(self, states: np.ndarray) -> np.ndarray:
        """Return [N, S] values in [0, 1]: every seat's observation, and then what no player sees."""
        seats = np.arange(self.traits.seats, dtype=np.int8)
        hidden, seen_size = self._hidden(states), len(seats) * self.observation_size
        whole = np.empty((len(states), seen_size + hidden.shape[1]), np.float32)
        whole[:, seen_size:] = hidden
        # Observe in small chunks, since allocating a second array of the result's size would take most of the time.
        for start in range(0, len(states), _FULL_STATES_PER_CHUNK):
            rows = np.arange(start, min(start + _FULL_STATES_PER_CHUNK, len(states)))
            observations, _ = self.observe(states, rows.repeat(len(seats)), np.tile(seats, len(rows)))
            whole[start : start + len(rows), :seen_size] = observations.reshape(len(rows), -1)
        return whole

    def narrate(self, history: Sequence[Any], names: Sequence[str]) -> list[str]:
        """Return a finished game as lines of text. `history` holds its state before each move and after the last."""
        raise self.refusal("replay", "it has no narration")

    @abc.abstractmethod
    def deal(self, states: np.ndarray, rows: np.ndarray, advance: bool = True) -> None:
        """Deal from each game's random key. With `advance`, first replace the key by the next in its sequence."""

    @abc.abstractmethod
    def read_deal(self, state: Any) -> dict[str, Any]:
        """Return the deal of a game that has not begun, in the form that `fix_deal` takes."""

    @abc.abstractmethod
    def _observe_into(
        self, states: np.ndarray, rows: np.ndarray, seats: np.ndarray, observations: np.ndarray, masks: np.ndarray
    ) -> None:
        """Fill the observations and masks of these rows and seats. An empty `seats` means the players to move."""

    @abc.abstractmethod
    def scene(self, state: Any, seat: int, reveal: bool = False) -> Scene:
        """Return what `seat` sees on the table. With `reveal`, that includes the other hands."""

    @abc.abstractmethod
    def _set_deal(self, state: Any, deal: Deal) -> None:
        """Check a whole deal, and restart one game from it."""

    @abc.abstractmethod
    def move(self, states: np.ndarray, rows: np.ndarray, actions: np.ndarray) -> object:
        """Play a lawful action in each unfinished game."""

    @abc.abstractmethod
    def _infos_into(self, states: np.ndarray, rows: np.ndarray, seats: np.ndarray, infos: np.ndarray) -> None: ...

    @abc.abstractmethod
    def _hidden(self, states: np.ndarray) -> np.ndarray:
        """Return what no player sees, as [N, H] values in [0, 1]."""


def copies_of(states: np.ndarray, count: int) -> np.ndarray:
    """Return a new array in which each state is repeated `count` times in a row."""
    as_bytes = states.view(np.uint8).reshape(len(states), -1)  # NumPy copies records field by field
    return as_bytes.repeat(count, axis=0).view(states.dtype)[:, 0]


@inlined
def read_result(game: Any, row: int, rewards: np.ndarray, finished: np.ndarray) -> None:
    """Copy one game's rewards, and whether it is over, into a row of the arrays that a step returns."""
    for seat in range(2 if len(game.rewards) == 2 else rewards.shape[1]):  # the compiler unrolls a constant loop
        rewards[row, seat] = game.rewards[seat]
    finished[row] = game.end != 0


@kernel
def _read_results(games: np.ndarray, rewards: np.ndarray, finished: np.ndarray, players: np.ndarray) -> None:
    for row in range(len(games)):
        read_result(games[row], row, rewards, finished)
        players[row] = games[row].player


def _format_options(options: Mapping[str, Any], keys: Iterable[str]) -> str:
    return ", ".join(f"{key}={options[key]}" for key in keys)


def _as_array(actions: Any) -> np.ndarray:
    try:
        return np.asarray(actions)
    except (ValueError, TypeError, RuntimeError) as error:  # ragged lists, and tensors that NumPy cannot read
        raise InputError(f"expected integer actions, not {shown(actions)}") from error


def check_on_illegal(on_illegal: Any) -> str:
    return check_choice("on_illegal", on_illegal, ("forfeit", "raise", "correct"))
