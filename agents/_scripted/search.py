"""`search`: tries each play on many deals that fit what it knows, and between two solves the last two tricks."""

import numpy as np

from taran_rl._common.compiling import kernel
from taran_rl._common.errors import check_int
from taran_rl.agents._scripted.deterministic import Deterministic
from taran_rl.agents._scripted.rollouts import COUNTING, RolloutSpace, best_by_rollouts, rollout_space
from taran_rl.envs._taran import Rules, Taran

DEFAULT_SEARCH_DEALS, MAX_DEALS = 128, 100_000  # the default is frozen
_DEALS_A_CALL = 2**14  # a kernel cannot be interrupted, so each call is kept short


class Search(Deterministic):
    ending_ignores_history = True

    def __init__(self, game: Taran, deals: int = DEFAULT_SEARCH_DEALS) -> None:
        super().__init__(game)
        self._deals = check_int("the number of deals to search", deals, 1, MAX_DEALS)

    def _choose(self, observations: np.ndarray, actions: np.ndarray) -> None:
        space = rollout_space(self._rules)
        step = max(1, _DEALS_A_CALL // self._deals)
        no_beliefs = np.empty(0, np.int64), np.empty(0)
        for start in range(0, len(actions), step):
            rows = slice(start, start + step)
            _choose_rows(observations[rows], self._deals, *no_beliefs, self._rules, space, actions[rows])


@kernel
def _choose_rows(
    observations: np.ndarray,
    deals: int,
    reserves: np.ndarray,
    weights: np.ndarray,
    rules: Rules,
    space: RolloutSpace,
    actions: np.ndarray,
) -> None:
    for row in range(len(actions)):
        actions[row] = best_by_rollouts(observations[row], deals, COUNTING, reserves, weights, rules, space)
