"""A function from a readable view to three cards, as an agent."""

import functools
import sys
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from taran_rl._common.errors import InputError
from taran_rl.envs._core import Game, OwnPolicy, Policy, make_game
from taran_rl.envs._taran import Card, View, action_for, as_taran, view_of

Choice = Callable[[View], Iterable[Card]]


def strategy(choose: Choice) -> Policy:
    """Turn a function from a `View` to three of its `Card`s into an agent. It works as a decorator.

    `load`, and all that takes a spec, fit the agent to their game; called directly, it plays Taran.
    """
    if not callable(choose):
        raise InputError("strategy takes a function from a view to three cards")
    return _Strategy(choose, make_game("taran"))


class _Strategy(OwnPolicy):
    def __init__(self, choose: Choice, game: Game) -> None:
        functools.update_wrapper(self, choose, updated=())
        self._choose = choose
        self._game = as_taran(game, "a strategy")

    def for_game(self, game: Game) -> "_Strategy":
        return _Strategy(self._choose, game)

    def __getstate__(self) -> dict[str, Any]:
        """Pickle finds a function by its name, which the decorator has taken, so lead it on through us."""
        named = getattr(sys.modules.get(self.__module__), getattr(self._choose, "__qualname__", ""), None)
        if isinstance(named, _Strategy) and named._choose is self._choose:
            self._choose.__qualname__ += "._choose"
        return vars(self)

    def __call__(self, observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
        probabilities = np.zeros(masks.shape, np.float32)
        to_move = observations[:, self._game.slices["turn"]].any(axis=1)
        probabilities[~to_move, 0] = masks[~to_move, 0]  # a vector env asks about its finished games too
        for row in np.flatnonzero(to_move & masks.any(axis=1)):
            view = view_of(self._game, observations[row])
            try:
                probabilities[row, self._action(view)] = 1
            except Exception as error:
                error.taran_position = str(view)  # type: ignore[attr-defined]
                raise
        return probabilities

    def _action(self, view: View) -> int:
        cards = self._choose(view)
        try:
            return action_for(view.hand, cards)
        except InputError as error:
            # The function has returned, so no traceback leads back to it.
            code = getattr(self._choose, "__code__", None)
            raise InputError(f"{error} ({code.co_filename}, line {code.co_firstlineno})" if code else error) from None
