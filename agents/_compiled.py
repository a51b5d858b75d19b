"""The shell of a deterministic agent whose choice is a kernel."""

import abc

import numpy as np

from taran_rl.envs._policy import Shortcut
from taran_rl.envs._taran import Taran


class Compiled(abc.ABC):
    _glances = False

    def __init__(self, game: Taran) -> None:
        self._rules = game.rules

    def __call__(self, observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
        return one_hot(self._actions(observations, masks), masks)

    @property
    def _shortcut(self) -> Shortcut:
        return Shortcut(self._actions, self._glances)

    def _actions(self, observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
        actions = np.zeros(len(masks), np.int64)
        self._choose(observations, actions)
        return actions

    @abc.abstractmethod
    def _choose(self, observations: np.ndarray, actions: np.ndarray) -> None: ...


def one_hot(actions: np.ndarray, masks: np.ndarray) -> np.ndarray:
    """All weight on `actions`, or on the first offered if the caller masked that; none if nothing is offered."""
    probabilities, rows = np.zeros(masks.shape, np.float32), np.arange(len(masks))
    if len(refused := np.flatnonzero(masks[rows, actions] == 0)):
        actions = actions.copy()
        actions[refused] = masks[refused].argmax(axis=1)
    probabilities[rows, actions] = masks[rows, actions]
    return probabilities
