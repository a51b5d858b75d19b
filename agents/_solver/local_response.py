"""Local best response (Lisý and Bowling, arXiv 1612.07547): an agent built to beat one known policy.

It keeps an exact belief about that policy's reserve, and tries each play on deals drawn from it. In
the ending it asks the policy how it would answer each attack, or face down, what it would lay. It
still sees observations only.
"""

import numpy as np

from taran_rl._common.compiling import kernel
from taran_rl._common.errors import InputError, check_int
from taran_rl.agents._scripted import (
    COUNTING,
    HABITS,
    MAX_DEALS,
    Baseline,
    Counter,
    Deterministic,
    best_by_rollouts,
    best_offered,
    ending_space,
    probe_positions,
    rollout_space,
    two_tricks,
)
from taran_rl.agents._solver.beliefs import MAX_RANKS, Beliefs
from taran_rl.envs import _taran as taran
from taran_rl.envs._core import Policy, ask
from taran_rl.envs._taran import ACTIONS, Rules, Taran

DEFAULT_RESPONSE_DEALS = 200


class LocalResponse(Deterministic):
    def __init__(self, target: Policy, game: Taran, deals: int = DEFAULT_RESPONSE_DEALS) -> None:
        super().__init__(game)
        if game.rules.ranks > MAX_RANKS:
            raise InputError(f"local best response takes up to {MAX_RANKS} ranks; use the PPO exploiter")
        self._target = target
        self._deals = check_int("deals", deals, 1, MAX_DEALS)
        self._beliefs = Beliefs(target, game)
        self._habits = _nearest_habits(target, game)

    def _choose(self, observations: np.ndarray, actions: np.ndarray) -> None:
        rules = self._rules
        space = rollout_space(self._rules)
        blind = ending_space() if rules.face_down else None
        ending = 2 * (rules.tricks - 2)
        for row, observation in enumerate(observations):
            moves = taran.read_moves_made(observation, rules)
            if moves == ending:
                questions = 1 if rules.face_down else ACTIONS  # one for each attack that it can tell apart
                seen = np.zeros((questions, len(observation)), np.float32)
                masks = np.empty((questions, ACTIONS), np.int8)
                _observe_as_opponent(observation, rules, space.games, seen, masks)
                replies = ask(self._target, seen, masks).astype(np.float64)
                actions[row] = _best_in_ending(observation, replies, rules, space.totals)
            else:
                reserves, weights = (
                    self._beliefs.reserves(observation) if 0 < moves < ending else (np.empty(0, int), np.empty(0))
                )
                actions[row] = best_by_rollouts(
                    observation, self._deals, self._habits, reserves, weights, rules, space, blind
                )


def _nearest_habits(target: Policy, game: Taran) -> tuple[int, int]:
    """Rollouts cannot afford to ask the policy, so they use the scripted agent that agrees with it most."""
    positions = probe_positions(game)
    answers = ask(target, *positions)
    models = {COUNTING: Counter(game), **{habits: Baseline(game, name) for name, habits in HABITS.items()}}
    return max(models, key=lambda habits: float((answers * models[habits](*positions)).sum()))


@kernel
def _observe_as_opponent(
    observation: np.ndarray, rules: Rules, games: np.ndarray, out: np.ndarray, masks: np.ndarray
) -> None:
    """What it sees in the ending: after each of the first attacks, or before its own."""
    for action in range(len(out)):
        taran.replay_observed(observation, taran.read_moves_made(observation, rules), rules, games[0])
        if games[0].player == 0:
            taran.lay(games[0], taran.laid_by(taran.read_hand(observation, rules), action), rules)
        games[0].hands[1] = taran.cards_of(taran.read_opponent_hand(observation, rules), rules)
        taran.observe(games[0], 1, rules, out[action], masks[action])


@kernel
def _best_in_ending(observation: np.ndarray, replies: np.ndarray, rules: Rules, worth: np.ndarray) -> int:
    """`replies` has the opponent's mix against each action, or one mix against all."""
    hand = taran.read_hand(observation, rules)
    other = taran.read_opponent_hand(observation, rules)
    lead = taran.read_tricks(observation, 0, rules) - taran.read_tricks(observation, 1, rules)
    for action in range(ACTIONS):
        play = taran.action_strength(hand, action)
        reserve = taran.reserve_strength(hand, action)
        worth[action] = 0
        for reply in range(ACTIONS):
            answer = taran.action_strength(other, reply)
            kept = taran.reserve_strength(other, reply)
            if taran.read_defending(observation):
                reward = -two_tricks(answer, kept, play, reserve, -lead, rules)
            else:
                reward = two_tricks(play, reserve, answer, kept, lead, rules)
            worth[action] += replies[action % len(replies), reply] * reward
    return best_offered(hand, worth)
