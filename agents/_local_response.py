"""Local best response (Lisý and Bowling, arXiv 1612.07547): an agent built to beat one known policy.

It keeps an exact belief about that policy's reserve, and tries each play on deals drawn from it. In
the ending it asks the policy how it would answer each attack. It still sees observations only.
"""

from typing import Any

import numpy as np

from taran_rl._common.errors import InputError, check_int
from taran_rl._common.kernel import kernel
from taran_rl.agents import _counter as counter
from taran_rl.agents._baselines import HABITS, Baseline
from taran_rl.agents._beliefs import MAX_RANKS, Beliefs
from taran_rl.agents._compiled import Compiled
from taran_rl.agents._ending import two_tricks
from taran_rl.agents._imagining import lay, moves_made, replay_observed
from taran_rl.agents._probes import probe_positions
from taran_rl.agents._rollouts import COUNTING, best_by_rollouts, make_workspace
from taran_rl.agents._search import MAX_DEALS
from taran_rl.envs import _taran_reading as reading
from taran_rl.envs import _taran_rules as taran
from taran_rl.envs._policy import Policy, ask
from taran_rl.envs._taran import Taran
from taran_rl.envs._taran_observation import observe
from taran_rl.envs._taran_rules import ACTIONS, Rules

DEFAULT_DEALS = 200


class LocalResponse(Compiled):
    def __init__(self, target: Policy, game: Taran, deals: int = DEFAULT_DEALS) -> None:
        super().__init__(game)
        if game.rules.ranks > MAX_RANKS:
            raise InputError(f"local best response takes up to {MAX_RANKS} ranks; use the PPO exploiter")
        self._target, self._deals = target, check_int("deals", deals, 1, MAX_DEALS)
        self._beliefs, self._habits = Beliefs(target, game), _nearest_habits(target, game)

    def _choose(self, observations: np.ndarray, actions: np.ndarray) -> None:
        rules, space = self._rules, make_workspace(self._rules)
        ending = 2 * (rules.tricks - 2)
        for row, observation in enumerate(observations):
            moves = moves_made(observation, rules)
            if moves == ending:
                seen, masks = np.zeros((ACTIONS, len(observation)), np.float32), np.empty((ACTIONS, ACTIONS), np.int8)
                _observe_each_attack(observation, rules, space.games, seen, masks)
                defences = ask(self._target, seen, masks).astype(np.float64)
                actions[row] = _best_attack(observation, defences, rules, space.totals)
            else:
                reserves, weights = (
                    self._beliefs.reserves(observation) if 0 < moves < ending else (np.empty(0, int), np.empty(0))
                )
                actions[row] = best_by_rollouts(observation, self._deals, self._habits, reserves, weights, rules, space)


def _nearest_habits(target: Policy, game: Taran) -> tuple[int, int]:
    """Rollouts cannot afford to ask the policy, so they use the scripted agent that agrees with it most."""
    positions = probe_positions(game)
    answers = ask(target, *positions)
    models = {COUNTING: counter.Counter(game), **{habits: Baseline(game, name) for name, habits in HABITS.items()}}
    return max(models, key=lambda habits: float((answers * models[habits](*positions)).sum()))


@kernel
def _observe_each_attack(observation: np.ndarray, rules: Rules, games: Any, out: Any, masks: Any) -> None:
    for action in range(ACTIONS):
        replay_observed(observation, moves_made(observation, rules), rules, games[0])
        lay(games[0], taran.pick(reading.hand(observation, rules), action), rules)
        games[0].hands[1] = taran.cards_of(reading.opponent_hand(observation, rules), rules)
        observe(games[0], 1, rules, out[action], masks[action])


@kernel
def _best_attack(observation: np.ndarray, defences: np.ndarray, rules: Rules, worth: np.ndarray) -> int:
    hand, other = reading.hand(observation, rules), reading.opponent_hand(observation, rules)
    lead = reading.tricks(observation, 0, rules) - reading.tricks(observation, 1, rules)
    for action in range(ACTIONS):
        attack, reserve = taran.action_strength(hand, action), taran.action_strength(hand, ACTIONS - 1 - action)
        worth[action] = 0
        for reply in range(ACTIONS):
            defence, kept = taran.action_strength(other, reply), taran.action_strength(other, ACTIONS - 1 - reply)
            worth[action] += defences[action, reply] * two_tricks(attack, reserve, defence, kept, lead, rules)
    return counter.best_offered(hand, worth)
