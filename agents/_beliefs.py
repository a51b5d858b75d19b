"""What an opponent's plays say about its reserve, when its policy is known.

A belief has a weight for each reserve: the chance that the policy made the plays seen, summed over
the draws that lead to that reserve. It depends on public cards alone, so games can share it.
"""

from typing import Any

import numpy as np

from taran_rl._common.kernel import allocating, inlined
from taran_rl.agents._imagining import moves_made, observed_play, replay_observed
from taran_rl.envs import _taran_reading as reading
from taran_rl.envs import _taran_rules as taran
from taran_rl.envs._policy import Policy, ask
from taran_rl.envs._taran import Taran
from taran_rl.envs._taran_observation import observe
from taran_rl.envs._taran_rules import ACTIONS, PLAY, Rules

MAX_RANKS = 24
_REMEMBERED_WEIGHTS = 2**23


class Beliefs:
    def __init__(self, policy: Policy, game: Taran) -> None:
        self._policy, self._game, self._games = policy, game, np.zeros(1, taran.STATE)
        kinds = 2 * game.rules.ranks
        self._flat = np.ones(kinds * (kinds + 1) * (kinds + 2) // 6, np.float32)
        self._known: dict[tuple[int, ...], np.ndarray] = {}

    def reserves(self, observation: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The reserves that the opponent may hold, and their cumulative weights; none if nothing is known."""
        rules, belief, history = self._game.rules, self._flat, ()
        for move, (side, play) in enumerate(_public_moves(observation, rules).tolist()):
            history += (side, play)  # type: ignore[assignment]
            if side == 1:
                if history not in self._known:
                    if len(self._known) * len(belief) > _REMEMBERED_WEIGHTS:
                        del self._known[next(iter(self._known))]
                    self._known[history] = self._after(observation, move, play, belief)
                belief = self._known[history]
        return _posterior(observation, belief, rules)

    def _after(self, observation: np.ndarray, move: int, play: int, before: np.ndarray) -> np.ndarray:
        observations, masks, places, actions, priors = _hands(
            observation, move, play, before, self._game.rules, self._games
        )
        belief = np.zeros_like(before)
        if len(masks):
            belief[places] = priors * ask(self._policy, observations, masks)[np.arange(len(masks)), actions]
        # A play that the policy never makes shows that someone else is playing.
        return belief / belief.max() if belief.any() else self._flat


@inlined
def _place_of(kinds: Any) -> Any:
    low, middle, high = taran.kind_in(kinds, 0) - 2, taran.kind_in(kinds, 1) - 2, taran.kind_in(kinds, 2) - 2
    return high * (high + 1) * (high + 2) // 6 + middle * (middle + 1) // 2 + low


@allocating
def _public_moves(observation: np.ndarray, rules: Rules) -> np.ndarray:
    """[moves, 2]: the side that moved, and its play."""
    moves = np.empty((moves_made(observation, rules), 2), np.int64)
    for move in range(len(moves)):
        moves[move, 0] = (move & 1) == reading.attacked(observation, move >> 1, rules)
        moves[move, 1] = observed_play(observation, moves[move, 0], move >> 1, rules)
    return moves


@allocating
def _triples(counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distinct triples among cards counted by kind, and the ways to pick each."""
    triples = np.empty(len(counts) ** 3 // 6, np.int64)
    ways, found = np.empty(len(triples)), 0
    for high in range(2, len(counts)):
        for middle in range(2, high + 1):
            for low in range(2, middle + 1):
                same, run = np.int64(middle == high), np.int64(low == middle) + np.int64(low == high)
                count = counts[high] * max(counts[middle] - same, 0) * max(counts[low] - run, 0)
                if count > 0:
                    triples[found], ways[found] = low | middle << 8 | high << 16, count / (1 + same) / (1 + run)
                    found += 1
    return triples[:found], ways[:found]


@allocating
def _hands(observation: Any, move: int, play: int, before: Any, rules: Rules, games: Any) -> tuple[Any, ...]:
    """For each hand from which the opponent could have made a play: its observation and mask, the place
    of its reserve in a belief, the action, and the weight before that action."""
    game, counts = games[0], np.zeros(2 * rules.ranks + 2, np.int64)
    replay_observed(observation, move, rules, game)
    for rank in range(1, rules.ranks + 1):
        counts[2 * rank + 1] = 1 - (game.shown[rank - 1] & 1)
        counts[2 * rank] = rules.suits - (game.shown[rank - 1] >> 1) - counts[2 * rank + 1]
    for slot in range(PLAY):
        counts[taran.kind_in(play, slot)] -= 1
    reserves = _triples(counts)[0]
    size = len(reserves)
    observations, masks = np.zeros((size, len(observation)), np.float32), np.empty((size, ACTIONS), np.int8)
    places, actions, priors, found = np.empty(size, np.int64), np.empty(size, np.int64), np.empty(size), 0
    for reserve in reserves:
        hand, prior, twins = play, 0.0, 0
        for slot in range(PLAY):
            hand = taran.with_card(hand, PLAY + slot, taran.kind_in(reserve, slot))
        for action in range(ACTIONS - 1, -1, -1):
            prior += before[_place_of(taran.pick(hand, action))]
            if taran.pick(hand, action) == play:
                twins, actions[found] = twins + 1, action
        if prior and twins:
            game.hands[1] = taran.cards_of(hand, rules)
            observe(game, 1, rules, observations[found], masks[found])
            places[found], priors[found] = _place_of(reserve), prior / twins
            found += 1
    return observations[:found], masks[:found], places[:found], actions[:found], priors[:found]


@allocating
def _posterior(observation: np.ndarray, belief: np.ndarray, rules: Rules) -> tuple[np.ndarray, np.ndarray]:
    kinds, counts = np.zeros(taran.MAX_CARDS, np.int64), np.zeros(2 * rules.ranks + 2, np.int64)
    for index in range(reading.list_unseen(observation, rules, kinds)):
        counts[kinds[index]] += 1
    (reserves, cumulative), found, total = _triples(counts), 0, 0.0
    for index in range(len(reserves)):
        weight = cumulative[index] * belief[_place_of(reserves[index])]
        if weight:
            total += weight
            reserves[found], cumulative[found] = reserves[index], total
            found += 1
    return reserves[:found], cumulative[:found]
