"""Keeps what an agent carries through a game: the state of one with memory, or the member that a mixture drew."""

import inspect
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from taran_rl._common.errors import InputError, shown
from taran_rl.envs._core.array_checks import as_numbers
from taran_rl.envs._core.game import Game
from taran_rl.envs._core.policy import Memory, Policy, ask, capabilities_of, checked_probabilities, name_of
from taran_rl.envs._core.randomness import FIRST_MEMBER_DRAW, uniforms


def has_memory(policy: Any) -> bool:
    """Return whether a user's callable has memory: it has `initial_state`, and its call needs a third argument."""
    if not hasattr(policy, "initial_state"):
        return False
    # A torch module's call takes anything, and passes it to `forward`.
    return any(_needs_three_arguments(call) for call in (policy, getattr(policy, "forward", None)))


def _needs_three_arguments(call: Any) -> bool:
    try:
        parameters = inspect.signature(call).parameters.values()
    except (TypeError, ValueError):
        return False
    positional = (inspect.Parameter.POSITIONAL_ONLY, inspect.Parameter.POSITIONAL_OR_KEYWORD)
    return sum(each.kind in positional and each.default is each.empty for each in parameters) >= 3


def refuse_memory(policy: Policy, tool: str) -> None:
    """Refuse an agent with memory, on behalf of a `tool` that queries positions without playing up to them."""
    for member, _ in capabilities_of(policy).members:
        refuse_memory(member, tool)
    if capabilities_of(policy).memory:
        raise InputError(
            f"agent {name_of(policy)} has memory, and {tool} needs one that acts on its observation alone; "
            "for a lower bound use `taran exploit --method ppo`, or taran_rl.train.exploit_with_ppo"
        )


def refuse_mixture(policy: Policy, tool: str) -> None:
    if capabilities_of(policy).members:
        raise InputError(
            f"agent {name_of(policy)} is a mixture, which {tool} cannot take in this game; a mixture's exploitability "
            "is exact in the dark games, and elsewhere `taran exploit --method ppo` gives a lower bound"
        )


def initial_state_of(policy: Policy, count: int) -> np.ndarray:
    """Return the checked initial state of an agent with memory, with `count` rows."""
    given = _memory_of(policy).initial_state(count)
    return _as_rows(given, count, f"agent {name_of(policy)}: what initial_state({count}) returned")


def ask_with_state(
    policy: Policy, observations: np.ndarray, masks: np.ndarray, state: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Query an agent with memory, and return its checked probabilities and new state. It may overwrite `state`."""
    answer = _memory_of(policy).answer(observations, masks.copy(), state)
    if not isinstance(answer, tuple | list) or len(answer) != 2:
        raise InputError(
            f"agent {name_of(policy)} has memory, so it must return (probabilities, new_state), not {shown(answer)}"
        )
    probabilities = checked_probabilities(policy, answer[0], masks)
    return probabilities, checked_state(answer[1], len(masks), state, f"agent {name_of(policy)}: the new state")


def checked_state(given: Any, count: int, like: np.ndarray, what: str) -> np.ndarray:
    """Return a copy of `given`, after checking that it has `count` rows with the shape and type of those of `like`."""
    state = _as_rows(given, count, what)
    if state.shape[1:] != like.shape[1:]:
        raise InputError(f"{what} has shape {state.shape}; initial_state sets it at {(count, *like.shape[1:])}")
    if np.can_cast(state.dtype, like.dtype, "same_kind"):
        cast = state.astype(like.dtype)
        if like.dtype.kind == "f" or np.array_equal(cast, state):  # floats may round, but no integer may wrap
            return cast
    raise InputError(f"{what} has type {state.dtype}, and does not fit the {like.dtype} that initial_state sets")


def _as_rows(given: Any, count: int, what: str) -> np.ndarray:
    """Return a state as an array of numbers with `count` rows, or refuse it under the name `what`."""
    if isinstance(given, tuple):  # an LSTM's pair would pass for two rows
        raise InputError(f"{what} is a tuple; join its parts into one array, with a row for each observation")
    state = as_numbers(given, what)
    if state.shape[:1] != (count,):
        raise InputError(f"{what} has shape {state.shape}; its length must be {count}, a row for each observation")
    return state


def _memory_of(policy: Policy) -> Memory:
    memory = capabilities_of(policy).memory
    assert memory is not None
    return memory


def _with_members(policies: Sequence[Policy]) -> list[Policy]:
    """Return the policies, followed by the members of any mixtures among them, at any depth."""
    found = list(policies)
    for policy in found:
        found += [member for member, _ in capabilities_of(policy).members]
    return found


class _AgentStates(NamedTuple):
    begun: np.ndarray  # [games, seats]: whether the agent has moved there since the deal
    states: np.ndarray  # [games, seats, ...]


class Memories:
    """The states of the agents with memory in `size` games, with one for each game and seat."""

    def __init__(self, game: Game, size: int) -> None:
        self._shape = size, game.traits.seats
        self._kept: dict[Policy, _AgentStates] = {}

    def with_state(self, policy: Policy, games: np.ndarray, rows: np.ndarray) -> Policy:
        """Return the policy as one without memory, good for one call about the players to move in these rows."""
        members, memory = capabilities_of(policy).members, capabilities_of(policy).memory
        if not members and not memory:
            return policy
        seats = games["player"][rows]

        def ask_with_memory(observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
            states = self._initialized_states(policy, rows, seats)
            probabilities, states[rows, seats] = ask_with_state(policy, observations, masks, states[rows, seats])
            return probabilities

        def ask_members(observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
            keys = games["key"][rows]  # a seat's member follows from the game's key, so it need not be stored
            draws = np.choose(seats, [uniforms(keys, FIRST_MEMBER_DRAW + seat) for seat in range(self._shape[1])])
            drawn = np.searchsorted(np.cumsum([weight for _, weight in members])[:-1], draws, side="right")
            probabilities = np.empty(masks.shape)
            for index in np.unique(drawn):
                own = np.flatnonzero(drawn == index)
                member = self.with_state(members[index][0], games, rows[own])
                probabilities[own] = ask(member, observations[own], masks[own])
            return probabilities

        return ask_members if members else ask_with_memory

    def forget(self, rows: np.ndarray) -> None:
        """Drop the states in these rows, in which new games have been dealt."""
        for policy, kept in list(self._kept.items()):
            kept.begun[rows] = False
            if not kept.begun.any():  # the agent may never be seated again, so let it go
                del self._kept[policy]

    def arrays(self, policies: Sequence[Policy]) -> dict[str, np.ndarray]:
        """Return all the states as arrays for `restore`, named by each agent's index in `policies`."""
        arrays = {}
        for index, policy in enumerate(_with_members(policies)):
            if kept := self._kept.get(policy) if capabilities_of(policy).memory else None:
                arrays[f"{index}/places"] = np.argwhere(kept.begun).copy()
                arrays[f"{index}/states"] = kept.states[kept.begun]
        return arrays

    def restore(self, policies: Sequence[Policy], arrays: Mapping[str, np.ndarray]) -> None:
        self._kept.clear()
        for index, policy in enumerate(_with_members(policies)):
            if f"{index}/places" in arrays and capabilities_of(policy).memory:
                rows, seats = arrays[f"{index}/places"].T
                states = self._initialized_states(policy, rows, seats)
                what = f"agent {name_of(policy)}: the saved state"
                states[rows, seats] = checked_state(arrays[f"{index}/states"], len(rows), states[0], what)

    def _initialized_states(self, policy: Policy, rows: np.ndarray, seats: np.ndarray) -> np.ndarray:
        """Return all the policy's states, after initializing those of the (row, seat) pairs where it has not moved."""
        kept = self._kept.get(policy)
        if kept:
            is_new = ~kept.begun[rows, seats]
            rows, seats = rows[is_new], seats[is_new]
            if not len(rows):
                return kept.states
        first = initial_state_of(policy, len(rows))
        if not kept:
            blank = np.zeros((*self._shape, *first.shape[1:]), first.dtype)
            kept = self._kept[policy] = _AgentStates(np.zeros(self._shape, bool), blank)
        what = f"agent {name_of(policy)}: a later initial state"
        kept.states[rows, seats] = checked_state(first, len(rows), kept.states[0], what)
        kept.begun[rows, seats] = True
        return kept.states
