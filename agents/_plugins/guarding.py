"""Users' own policies, called so that a failure says where it lies."""

import contextlib
import dataclasses
from collections.abc import Callable
from typing import Any

import numpy as np

from taran_rl._common.errors import InputError
from taran_rl.agents._plugins.importing import PluginName, describe_failure, imports_of, load_plugin
from taran_rl.envs._core import Capabilities, Game, OwnPolicy, capabilities_of
from taran_rl.envs._taran import Taran, view_of

Imports = Callable[[], contextlib.AbstractContextManager[None]]


class Guarded(OwnPolicy):
    """A user's policy. If it raises, the error names it, the place in its file, and the position."""

    def __init__(self, spec: str, game: Game, policy: Any, imports: Imports = contextlib.nullcontext) -> None:
        self._spec = spec
        self._game = game
        self._imports = imports
        self._policy = policy.for_game(game) if isinstance(policy, OwnPolicy) else policy

    @property
    def capabilities(self) -> Capabilities:
        """A shortcut would pass by the guard."""
        return dataclasses.replace(capabilities_of(self._policy), shortcut=None)

    def __call__(self, observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
        with self._imports():
            try:
                return self._policy(observations, masks)
            except (Exception, SystemExit) as error:
                position = getattr(error, "taran_position", None) or self._failing_position(observations, masks)
                where = f"; the position: {position}" if position else ""
                raise InputError(f"agent {self._spec} failed: {describe_failure(error)}{where}") from error

    def _failing_position(self, observations: np.ndarray, masks: np.ndarray) -> str | None:
        """Halve the batch down to a row that fails alone."""
        if not isinstance(self._game, Taran) or not len(masks):
            return None
        while len(masks) > 1:
            half = len(masks) // 2
            rows = slice(half) if self._fails(observations[:half], masks[:half]) else slice(half, None)
            observations = observations[rows]
            masks = masks[rows]
        try:
            return str(view_of(self._game, observations[0])) if self._fails(observations, masks) else None
        except InputError:  # the policy wrote over the observation
            return None

    def _fails(self, observations: np.ndarray, masks: np.ndarray) -> bool:
        try:
            self._policy(observations.copy(), masks.copy())
        except (Exception, SystemExit):
            return True
        return False


class Plugin:
    def __init__(self, name: PluginName) -> None:
        self._name = name
        self._policy = load_plugin(name)
        self._imports = imports_of(name)

    def policy_for(self, game: Game) -> Guarded:
        return Guarded(str(self._name), game, self._policy, self._imports)

    def __reduce__(self) -> tuple[Any, ...]:
        """Another process cannot import the file by a module name, so it loads the plug-in again."""
        return Plugin, (self._name,)
