"""An agent that looks its moves up in a table over the public tree: a solution, or a best response."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from taran_rl._common.errors import InputError
from taran_rl._common.kernel import inlined, kernel
from taran_rl.agents import _counter as counter
from taran_rl.agents._imagining import moves_made, observed_play
from taran_rl.agents._tree import Members, Tree, build_tree, lay_out_endings
from taran_rl.agents._tree_size import require_fit
from taran_rl.envs import _taran_reading as reading
from taran_rl.envs import _taran_rules as taran
from taran_rl.envs._taran import Taran
from taran_rl.envs._taran_rules import Rules


class Table:
    """`weights` has an entry for each move of each information set; a set of zeros plays uniformly.

    `attacks`, if given, has the attack for each hand of each ending. Other endings are played exactly.
    """

    def __init__(self, game: Taran, arrays: Mapping[str, np.ndarray], by_history: bool) -> None:
        require_fit(game, "no table can hold it")
        self._rules, self._tree = game.rules, build_tree(game.rules)
        self._weights, self._attacks = arrays["weights"], arrays.get("attacks", np.empty(0, np.uint8))
        self._ending_start, starts, *_ = lay_out_endings(self._tree, by_history)
        self._ending_ignores_history = not by_history
        forms = [(array.shape, array.dtype) for array in (self._weights, self._attacks)]
        wanted = [((self._tree.nodes.first_entry[-1],), np.float32), ((starts[-1] * ("attacks" in arrays),), np.uint8)]
        if forms != wanted or not (np.isfinite(self._weights) & (self._weights >= 0)).all():
            raise InputError("the table does not fit its game")

    def __call__(self, observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
        probabilities, space = np.zeros(masks.shape), counter.make_workspace(self._rules)
        table = self._weights, self._attacks, self._ending_start
        _look_up(observations, masks, self._tree, *table, self._rules, space, probabilities)
        return probabilities


@kernel
def _look_up(
    observations: Any,
    masks: Any,
    tree: Tree,
    weights: Any,
    attacks: Any,
    ending_start: Any,
    rules: Rules,
    space: counter.Workspace,
    out: Any,
) -> None:
    for row in range(len(masks)):
        observation, hand = observations[row], reading.hand(observations[row], rules)
        moves = moves_made(observation, rules)
        if not masks[row, 0]:  # the player is not to move
            continue
        if not taran.is_full(hand):
            out[row, 0] = 1
        elif moves > tree.depth or (moves == tree.depth and not len(attacks)):
            counter.weigh_observed(observation, rules, space)
            out[row, counter.best_offered(hand, space.worth)] = 1
        else:
            node = _find_node(observation, moves, tree, rules)
            index = _place_in(tree.pool_hands, tree.nodes.pool[node], tree.hands, hand)
            if moves == tree.depth:
                out[row, attacks[ending_start[node - tree.level_start[moves]] + index] % taran.ACTIONS] = 1
            else:
                _read_set(tree, node, index, weights, out[row])


@inlined
def _place_in(members: Members, pool: Any, groups: np.ndarray, kinds: Any) -> int:
    """The place of a hand or triple among those of a pool; the nearest, if it is not there."""
    low, high = members.start[pool], members.start[pool + 1] - 1
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if groups[members.member[middle]] < kinds else (low, middle)
    return low - members.start[pool]


@inlined
def _find_node(observation: np.ndarray, moves: int, tree: Tree, rules: Rules) -> int:
    node, seat = 0, 0 if reading.attacked(observation, 0, rules) else 1
    for move in range(moves):
        play = observed_play(observation, tree.nodes.mover[node] ^ seat, move >> 1, rules)
        child = _place_in(tree.pool_plays, tree.nodes.pool[node], tree.triples, play)
        if move & 1 and tree.lots == 2:
            child = 2 * child + (seat if reading.attacked(observation, (move >> 1) + 1, rules) else 1 - seat)
        node = tree.nodes.first_child[node] + child
    return node


@inlined
def _read_set(tree: Tree, node: int, index: int, weights: np.ndarray, out: np.ndarray) -> None:
    hands, start = tree.pool_hands.member[tree.pool_hands.start[tree.nodes.pool[node]] :], tree.moves.start
    entry = tree.nodes.first_entry[node]
    for earlier in range(index):
        entry += np.int64(start[hands[earlier] + 1] - start[hands[earlier]])
    first, total = np.int64(start[hands[index]]), 0.0
    count = np.int64(start[hands[index] + 1]) - first
    for move in range(count):
        total += weights[entry + move]
    for move in range(count):
        out[tree.moves.action[first + move]] = weights[entry + move] / total if total else 1 / count
