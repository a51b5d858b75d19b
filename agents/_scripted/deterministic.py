"""The shell of a deterministic agent whose choice is a kernel."""

import abc
from typing import ClassVar

import numpy as np

from taran_rl.envs._core import Capabilities, OwnPolicy, Shortcut, one_hot
from taran_rl.envs._taran import Taran


class Deterministic(OwnPolicy):
    reads_brief: ClassVar[bool] = False
    ending_ignores_history: ClassVar[bool] = False

    def __init__(self, game: Taran) -> None:
        self._rules = game.rules

    def __call__(self, observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
        return one_hot(self._actions(observations, masks), masks)

    @property
    def capabilities(self) -> Capabilities:
        return Capabilities(Shortcut(self._actions, self.reads_brief), self.ending_ignores_history)

    def _actions(self, observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
        actions = np.zeros(len(masks), np.int64)
        self._choose(observations, actions)
        return actions

    @abc.abstractmethod
    def _choose(self, observations: np.ndarray, actions: np.ndarray) -> None: ...
