"""The one type of every loaded agent."""

import dataclasses
from collections.abc import Callable
from typing import Any

import numpy as np

from taran_rl._common.errors import InputError
from taran_rl.agents._specs.spec import ParsedSpec
from taran_rl.envs._core import (
    Capabilities,
    Game,
    OwnPolicy,
    Policy,
    Shortcut,
    ask,
    capabilities_of,
    checked_masks,
    one_hot,
)


class Agent(OwnPolicy):
    """A policy that knows its spec and its game, and checks what it is given."""

    def __init__(self, spec: str, game: Game, make: Callable[[Game], Policy], source: ParsedSpec | None = None) -> None:
        """`make` holds all that was loaded, so the agent stays the same whatever becomes of its files.

        `spec` is its name. `source` is what it was loaded from, unless it was given as a function.
        """
        self.spec = spec
        self.source = source
        self._game = game
        self._make = make
        self._policy = make(game)
        self._capabilities = capabilities_of(self._policy)

    @property
    def capabilities(self) -> Capabilities:
        return self._capabilities

    def for_game(self, game: Game) -> "Agent":
        if not self._game.fits(game):
            raise InputError(f"agent {self.spec} was loaded for {self._game}, not {game}: {self._game.misfit(game)}")
        return self if self._game.same_rules(game) else Agent(self.spec, game, self._make, self.source)

    def __reduce__(self) -> tuple[Any, ...]:
        return Agent, (self.spec, self._game, self._make, self.source)

    def __call__(self, observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
        """[N, D], [N, A] -> probabilities [N, A]"""
        game = self._game
        try:
            observations = game.check_observations(observations)
            masks = checked_masks(masks, len(observations), game.actions, game.name)
        except InputError as error:
            raise InputError(f"agent {self.spec}: {error}") from None
        return self.answer(observations, masks)

    def answer(self, observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
        return self._policy(observations, masks)

    def __repr__(self) -> str:
        return f"<agent {self.spec} for {self._game.name}>"


class Greedy(OwnPolicy):
    """Another policy's likeliest action."""

    def __init__(self, agent: Agent, game: Game) -> None:
        self._agent = agent.for_game(game)

    def __call__(self, observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
        return one_hot(ask(self._agent, observations, masks).argmax(axis=1), masks)

    @property
    def capabilities(self) -> Capabilities:
        inner = self._agent.capabilities
        if (shortcut := inner.shortcut) is None:
            return inner
        likeliest = Shortcut(lambda *both: _likeliest(shortcut.answer(*both)), shortcut.is_brief)
        return dataclasses.replace(inner, shortcut=likeliest)


def _likeliest(answer: np.ndarray) -> np.ndarray:
    return answer if answer.ndim == 1 else answer.argmax(axis=1)
