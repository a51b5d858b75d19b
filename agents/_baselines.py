"""The four baselines. They are frozen: published scores depend on them."""

from typing import Any

import numpy as np

from taran_rl._common import lanes
from taran_rl._common.kernel import inlined, kernel
from taran_rl.agents._compiled import Compiled
from taran_rl.envs import _taran_reading as reading
from taran_rl.envs import _taran_rules as taran
from taran_rl.envs._policy import Shortcut
from taran_rl.envs._taran import Taran
from taran_rl.envs._taran_rules import EACH_ACTION, STRIKE, Rules

STRONGEST, WEAKEST, CHEAPEST_WIN = range(3)
# How each attacks, and how it defends.
HABITS = {"highest": (STRONGEST, STRONGEST), "thrifty": (STRONGEST, CHEAPEST_WIN), "bait": (WEAKEST, CHEAPEST_WIN)}
BASELINES = ("random", *HABITS)


class Uniform:
    _ending_ignores_history = True

    def __call__(self, observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
        probabilities = np.empty(masks.shape)
        _spread(masks, probabilities)
        return probabilities

    @property
    def _shortcut(self) -> Shortcut:
        return Shortcut(lambda _, masks: masks, glances=True)


class Baseline(Compiled):
    _glances = _ending_ignores_history = True

    def __init__(self, game: Taran, name: str) -> None:
        super().__init__(game)
        self._habits = HABITS[name]

    def _choose(self, observations: np.ndarray, actions: np.ndarray) -> None:
        _choose_rows(observations, *self._habits, self._rules, actions)


@inlined
def by_habit(kinds: Any, attack: Any, habit: int, rules: Rules) -> Any:
    """Among equal plays the lowest action wins, and that is always one that the mask offers."""
    if not taran.is_full(kinds):
        return 0
    strengths = taran.strengths_of(kinds)
    sign, bonus = 1 - 2 * (habit == STRONGEST), 2 * STRIKE * (habit == CHEAPEST_WIN)
    costs = sign * strengths - lanes.where(taran.beats(strengths, attack, rules), bonus, 0)
    return lanes.least(costs * 32 + lanes.of(EACH_ACTION)) & 31


@kernel
def _choose_rows(observations: np.ndarray, attacking: int, defending: int, rules: Rules, actions: np.ndarray) -> None:
    for row in range(len(actions)):
        hand, attack = reading.hand(observations[row], rules), reading.attack(observations[row], rules)
        actions[row] = by_habit(hand, attack, defending if attack else attacking, rules)


@kernel
def _spread(masks: np.ndarray, probabilities: np.ndarray) -> None:
    for row in range(len(masks)):
        count = 0
        for action in range(masks.shape[1]):
            count += masks[row, action] != 0
        share = 1 / max(count, 1)
        for action in range(masks.shape[1]):
            probabilities[row, action] = share * (masks[row, action] != 0)
